//! The schema that a model sees. It is made from the inputs alone, so it cannot show a pin.

use serde_json::Value;

use crate::base::diagnostic::{Spanned, listed, quoted};
use crate::base::json::Object;
use crate::base::json_schema::{self, Kind, StringFormat, add_note, nested_property};
use crate::plan::{Binding, BodyRestriction, Input, Place, Tool, Undeclared};

const FILE_NOTE: &str = "The file's bytes in base64. To name the file, write a data URL: data:TYPE;name=NAME;base64,BYTES";

pub(super) fn of_tool(tool: &Tool) -> Object {
    let mut root = match tool.request.declared_schema() {
        Some(declared) => from_declared(tool, &declared.document),
        None => from_inputs(tool),
    };
    for rule in &tool.request.body_restrictions {
        add_restriction_note(&mut root, rule);
    }
    let mut root = Value::from(root);
    json_schema::keep_common_patterns(&mut root);
    match root {
        Value::Object(root) => root,
        _ => Object::new(),
    }
}

/// On the place itself if it is listed, or else on the nearest object around it.
fn add_restriction_note(root: &mut Object, rule: &BodyRestriction) {
    let demand = if rule.is_required {
        "be given, and match"
    } else {
        "match"
    };
    let wording = rule.restriction.wording();
    for length in (1..=rule.input.len()).rev() {
        let (outer, inner) = rule.input.split_at(length);
        if let Some(schema) = find_property(root, outer) {
            let note = match inner {
                [] => format!("Must {demand} {wording}."),
                _ => format!("Its {} must {demand} {wording}.", quoted(&inner.join("."))),
            };
            return add_note(schema, &note);
        }
    }
}

/// A rule's exact schema, with one type for each value, since strict clients take no lists of types.
pub fn listed_schema(mut schema: Value) -> Value {
    simplify(&mut schema);
    schema
}

fn simplify(schema: &mut Value) {
    let Value::Object(keywords) = schema else {
        return;
    };
    // One value or a list of them is shown as one value.
    if let Some(Value::Array(mut forms)) = keywords.shift_remove("anyOf")
        && let Value::Object(mut single) = forms.swap_remove(0)
    {
        single.append(keywords);
        *keywords = single;
    }
    if let Some(format) = keywords.shift_remove(StringFormat::KEYWORD) {
        keywords.insert("format".into(), format);
    }
    if let Some(Value::Array(types)) = keywords.get("type") {
        if keywords.contains_key("enum") || types.contains(&"object".into()) {
            keywords.shift_remove("type");
        } else {
            keywords["type"] = "string".into();
        }
    }
    for child in json_schema::children_mut(schema) {
        simplify(child);
    }
}

fn from_inputs(tool: &Tool) -> Object {
    let mut root = json_schema::empty_object();
    for (binding, input) in tool
        .request
        .inputs()
        .filter(|(_, input)| !input.path.is_empty())
    {
        let schema = nested_property(&mut root, &input.path, tool.request.always_needs(binding));
        add_keywords(schema, input);
        add_notes(schema, tool, binding, input);
    }
    for Spanned { value: input, .. } in &tool.request.free_inputs {
        let schema = nested_property(&mut root, &input.path, input.required);
        add_keywords(schema, input);
        add_exclusive_note(schema, tool, input);
    }
    if tool.request.undeclared == Undeclared::Refused {
        root["additionalProperties"] = false.into();
    } else if tool.request.takes_whole_input() {
        root["additionalProperties"] = true.into();
    }
    match root {
        Value::Object(root) => root,
        _ => Object::new(),
    }
}

/// Two bindings may read one input. The one that names a type knows more.
fn add_keywords(schema: &mut Value, input: &Input) {
    let Value::Object(own) = listed_schema(input.schema()) else {
        return;
    };
    for (keyword, value) in own {
        if input.rule.kind.name().is_some() || schema.get(&keyword).is_none() {
            schema[keyword] = value;
        }
    }
}

fn from_declared(tool: &Tool, declared: &Value) -> Object {
    const TYPE_KEYWORDS: [&str; 6] = ["type", "$ref", "anyOf", "oneOf", "allOf", "enum"];
    let mut root = json_schema::portable(declared);
    for (binding, input) in tool.request.inputs() {
        let Some(schema) = find_property(&mut root, &input.path) else {
            continue;
        };
        let has_type = TYPE_KEYWORDS
            .iter()
            .any(|keyword| schema.get(keyword).is_some());
        if input.rule.kind == Kind::Scalar && !has_type {
            schema["type"] = "string".into();
        }
        add_notes(schema, tool, binding, input);
    }
    for Spanned { value: input, .. } in &tool.request.free_inputs {
        if let Some(schema) = find_property(&mut root, &input.path) {
            if schema.as_object().is_some_and(Object::is_empty) {
                add_keywords(schema, input);
            }
            add_exclusive_note(schema, tool, input);
        }
    }
    root
}

fn find_property<'a>(root: &'a mut Object, path: &[String]) -> Option<&'a mut Value> {
    let (first, rest) = path.split_first()?;
    let mut schema = root.get_mut("properties")?.get_mut(first)?;
    for key in rest {
        schema = schema.get_mut("properties")?.get_mut(key)?;
    }
    schema.is_object().then_some(schema)
}

/// What a caller must know that JSON Schema cannot say, or not in a form that strict clients take.
fn add_notes(schema: &mut Value, tool: &Tool, binding: &Binding, input: &Input) {
    if input.rule.file.is_some() {
        add_note(schema, FILE_NOTE);
    }
    if binding.is_restricted() {
        add_note(
            schema,
            &format!("Must match {}.", binding.restrictions_in_words()),
        );
    }
    if input.required && !tool.request.always_needs(binding) && binding.place == Place::Body {
        add_note(schema, "Required once any other body field is given.");
    }
    add_exclusive_note(schema, tool, input);
}

fn add_exclusive_note(schema: &mut Value, tool: &Tool, input: &Input) {
    for group in &tool.controls.exclusive {
        if group.value.iter().any(|name| input.path.is_key(name)) {
            add_note(
                schema,
                &format!("Give at most one of {}.", listed(&group.value)),
            );
        }
    }
}
