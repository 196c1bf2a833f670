//! An import writes an `omit` for the credentials in a reply.

use serde_json::json;

use crate::support::{Reply, Sandbox};

const PATHS: &str = "
  /hooks:
    get:
      operationId: list_hooks
      responses:
        '200':
          description: ok
          content:
            application/json:
              schema:
                properties:
                  value: {type: array, items: {$ref: '#/components/schemas/Hook'}}
                  NextToken: {type: string, format: password}
                  paging: {properties: {token: {type: string}}}
components:
  schemas:
    Hook:
      properties:
        authorization_header: {type: string}
        secret: {type: boolean}
        secret_name: {type: string}
        parent: {$ref: '#/components/schemas/Hook'}
        login: {allOf: [{$ref: '#/components/schemas/Login'}]}
    Login:
      properties:
        token: {type: string}
        sync_password: {type: string, format: password}
        value: {$ref: '#/components/schemas/Password'}
    Password: {type: string, format: password}
";

#[test]
fn credentials_are_omitted_and_page_tokens_are_not() {
    let sandbox = Sandbox::empty().file("api.yaml", &Sandbox::openapi(PATHS));
    let hook = json!({ "authorization_header": "a", "secret": true, "secret_name": "b", "login": { "token": "c", "sync_password": "g", "value": "d" } });
    let page = |hook| json!({ "value": [hook], "NextToken": "e", "paging": { "token": "f" } });
    sandbox.upstream.reply(Reply::json(page(hook)));
    for file in ["out.kdl", "out.json"] {
        sandbox
            .run(&format!("import api.yaml -o {file}"))
            .succeeds();
        let checked = sandbox.run(&format!("check {file}")).succeeds();
        assert!(!checked.stderr.contains("omit"), "{}", checked.stderr);
        let called = sandbox.run(&format!("call {file} list_hooks")).succeeds();
        let shown = json!({ "secret": true, "secret_name": "b", "login": {} });
        assert_eq!(called.json(), page(shown));
    }
}
