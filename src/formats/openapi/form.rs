//! How the fields of a form or a multipart body are written, and which of them are files.

use serde_json::{Value, json};

use super::lenient::{items_of, text_of};
use super::parameter::{self, Parameter};
use super::{ApiOperation, Argument, Schemas, schema};
use crate::base::json_schema::has_type;
use crate::plan::{Body, Format, Place, Style};

pub const BYTES: &str = "application/octet-stream";

pub fn is_file(schema: &Value) -> bool {
    schema["format"] == "binary"
        || (schema.get("contentMediaType").is_some() && schema.get("contentEncoding").is_none())
}

/// For each form that a property may take, whether it is a file or a list of files.
pub fn file_forms(property: &Value, schemas: &mut Schemas<'_>) -> Vec<bool> {
    let resolved = schemas.resolve_non_null(property);
    let forms = resolved
        .get("oneOf")
        .or(resolved.get("anyOf"))
        .map_or(std::slice::from_ref(&resolved), items_of);
    let is_files = |form: &Value| {
        let form = schemas.resolve_non_null(form);
        is_file(&form) || is_file(&schemas.resolve_non_null(&form["items"]))
    };
    forms
        .iter()
        .filter(|form| form["type"] != "null")
        .map(is_files)
        .collect()
}

/// How one field of a form or a multipart body is written.
pub fn encode(
    argument: &mut Argument,
    encoding: &Value,
    format: Format,
    schemas: &mut Schemas<'_>,
) {
    let resolved = schemas.resolve_non_null(&argument.schema);
    let is_list = has_type(&resolved, "array");
    let element = if is_list {
        schemas.resolve_non_null(&resolved["items"])
    } else {
        resolved.clone()
    };
    let written_type = text_of(&encoding["contentType"]).or(text_of(&element["contentMediaType"]));
    let media_type = written_type.and_then(Body::of_type);
    let is_untyped_bytes = element.get("type").is_none()
        && media_type
            .as_ref()
            .is_some_and(|part| part.format == Format::Binary);
    let forms = file_forms(&argument.schema, schemas);
    if format == Format::Multipart
        && (!forms.is_empty() && !forms.contains(&false) || is_untyped_bytes)
    {
        argument.file = Some(media_type.map_or(BYTES.into(), |part| part.media_type));
        argument.schema = file_schema(&resolved, forms.len() > 1);
        return;
    }
    if format == Format::Multipart {
        let first = text_of(&encoding["contentType"]).and_then(|list| list.split(',').next());
        argument.part_type = first.and_then(Body::of_type).map(|part| part.media_type);
    }
    if let Some(style) =
        parameter::written_style(Place::Body, encoding).filter(|style| *style != Style::Nested)
    {
        argument.style = style;
    } else if media_type.is_some_and(|part| part.format == Format::Json)
        && !has_type(&resolved, "string")
    {
        argument.style = Style::Json;
    }
}

/// A file is given as a string, whatever the description says of its bytes.
fn file_schema(described: &Value, has_several_forms: bool) -> Value {
    let one = json!({ "type": "string" });
    let list = json!({ "type": "array", "items": one });
    let mut schema = if has_several_forms {
        json!({ "anyOf": [one, list] })
    } else if has_type(described, "array") {
        list
    } else {
        one
    };
    for keyword in ["minItems", "maxItems"] {
        if let Some(bound) = described.get(keyword) {
            schema[keyword] = bound.clone();
        }
    }
    schema::describe(&mut schema, described);
    schema
}

/// Swagger 2's form fields, which are parameters.
pub fn read_form_data<'a, 'd: 'a>(
    fields: impl Iterator<Item = &'a Parameter<'d>>,
    consumes: &[&str],
    schemas: &mut Schemas<'d>,
    operation: &mut ApiOperation,
) {
    const FORM: &str = "application/x-www-form-urlencoded";
    let mut arguments: Vec<_> = fields
        .map(|field| field.argument(Place::Body, schemas, &mut operation.caveats))
        .collect();
    if arguments.is_empty() {
        return;
    }
    for argument in &mut arguments {
        encode(argument, &Value::Null, Format::Multipart, schemas);
    }
    let takes = |wanted: &str| {
        consumes
            .iter()
            .any(|media_type| media_type.starts_with(wanted))
    };
    let is_multipart = arguments.iter().any(|argument| argument.file.is_some())
        || (takes("multipart/form-data") && !takes(FORM));
    let optional = !arguments.iter().any(|argument| argument.required);
    let media_type = if is_multipart {
        "multipart/form-data"
    } else {
        FORM
    };
    operation.body = Body::of_type(media_type).map(|body| Body { optional, ..body });
    operation.arguments.append(&mut arguments);
}
