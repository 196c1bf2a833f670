//! A described schema, tightened by what a grant says of the same input.

use serde_json::{Value, json};

use super::binder::Binder;
use crate::base::diagnostic::{Span, did_you_mean, quoted};
use crate::base::json;
use crate::base::json_schema::{self, Kind, has_type};
use crate::plan::{self, Field, Rule};

impl Binder<'_, '_> {
    pub(super) fn narrow(
        &mut self,
        name: &str,
        described: Value,
        rule: &mut Rule,
        span: Span,
    ) -> Value {
        let mut own = written_keywords(rule);
        if own == json!({}) && rule.fields.is_none() {
            return described;
        }
        let mut schema = self.schemas.resolve_non_null(&described);
        let is_list = has_type(&schema, "array") || rule.kind == Kind::Array;
        if is_list {
            let items = schema.get("items").cloned().unwrap_or(json!({}));
            schema["items"] = self.schemas.resolve_non_null(&items);
            // On an untyped `field`, as on an `array`, the constraints hold for each item.
            if rule.kind.name().is_none() {
                own = for_each_item(own);
            }
            self.check_tightens(name, &schema["items"], &own["items"], span);
        }
        self.check_tightens(name, &schema, &own, span);
        // A type that the grant repeats takes nothing away, not even null.
        if repeats_type(rule.kind, &schema) {
            take_keyword(&mut own, "type");
        }
        self.schemas.dialect().merge(&mut schema, own);
        if let Some(fields) = &mut rule.fields {
            let object = if is_list {
                &mut schema["items"]
            } else {
                &mut schema
            };
            *object = self.narrow_object(name, object, fields, span);
        }
        schema
    }

    /// An object with the named fields alone, under the caller's names.
    fn narrow_object(
        &mut self,
        name: &str,
        described: &Value,
        fields: &mut [Field],
        span: Span,
    ) -> Value {
        self.check_tightens(name, described, &json!({ "type": "object" }), span);
        let shown = quoted(name);
        let mut known = self.schemas.properties_of(described);
        let is_open = known.is_empty();
        known.retain(|_, schema| schema["readOnly"] != true);
        let required: Vec<&str> = json::each(&described["required"])
            .iter()
            .filter_map(Value::as_str)
            .collect();
        for &key in &required {
            if known.contains_key(key) && !fields.iter().any(|field| field.wire_name == key) {
                let key = quoted(key);
                let message =
                    format!("{shown} requires the field {key}, which the grant leaves out");
                self.report.error(span, message, "declare it as a field");
            }
        }

        let mut object =
            json!({ "type": "object", "properties": {}, "additionalProperties": false });
        if let Some(description) = described.get("description") {
            object["description"] = description.clone();
        }
        for field in fields {
            let key = field.wire_name.as_str();
            if !is_open && !known.contains_key(key) {
                let message = format!("{shown} has no field {}", quoted(key));
                let help = did_you_mean(key, known.keys().map(String::as_str));
                self.report.error(span, message, help);
            }
            field.required |= required.contains(&key);
            field.rule.leave_type_open();
            let schema = known.get(key).cloned().unwrap_or(json!({}));
            let schema = self.narrow(key, schema, &mut field.rule, span);
            *json_schema::property(&mut object, &field.name, field.required) = schema;
        }
        object
    }
}

/// What the grant itself says of an input, apart from its fields.
fn written_keywords(rule: &Rule) -> Value {
    let mut own = plan::listed_schema(rule.schema());
    let element = match rule.kind {
        Kind::Array => &mut own["items"],
        _ => &mut own,
    };
    if rule.fields.is_some() {
        *element = json!({});
    } else if rule.element().name().is_none() {
        // What only follows from the rule's constraints is the description's to say.
        take_keyword(element, "type");
    }
    own
}

/// Moves every keyword but the description under `items`.
fn for_each_item(mut own: Value) -> Value {
    let description = take_keyword(&mut own, "description");
    let mut list = json!({ "items": own });
    if let Some(description) = description {
        list["description"] = description;
    }
    list
}

/// Whether the described schema has this type, and no other but null.
fn repeats_type(kind: Kind, described: &Value) -> bool {
    let Some(name) = kind.name() else {
        return false;
    };
    let types = json::each(&described["type"]);
    kind != Kind::Object
        && has_type(described, name)
        && types.iter().all(|other| other == name || other == "null")
}

fn take_keyword(schema: &mut Value, keyword: &str) -> Option<Value> {
    schema.as_object_mut()?.shift_remove(keyword)
}
