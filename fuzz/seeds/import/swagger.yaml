swagger: "2.0"
host: a.example
basePath: /v1
securityDefinitions: { b: { type: basic } }
paths:
  /a/{id}:
    post:
      consumes: [multipart/form-data]
      parameters:
        - &id { name: id, in: path, type: number, maximum: 5, exclusiveMaximum: true }
        - { name: t, in: header, type: array, items: { type: string }, collectionFormat: pipes }
        - { name: f, in: formData, type: file, required: true }
    put:
      parameters: [*id, { in: body, name: b, schema: { $ref: "#/definitions/A" } }]
definitions:
  A: { type: array, items: { $ref: "#/definitions/A" } }
