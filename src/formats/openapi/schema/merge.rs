//! Two schemas as one that demands what both do. What cannot be merged stays apart, under `allOf`.

use std::cmp::Ordering;
use std::fmt::Write;

use serde_json::{Number, Value, json};

use super::keywords::is_read_only;
use super::notes::mark_unenforced;
use crate::base::diagnostic::quoted;
use crate::base::json::{self, Object};
use crate::base::json_schema::holds;

/// Keywords that take their meaning from the others of their group in the same schema.
const CONDITION: &[&str] = &["if", "then", "else"];
const CONTAINS: &[&str] = &["contains", "minContains", "maxContains"];
const TUPLE: &[&str] = &["prefixItems", "items"];
/// These take theirs from everything in the same schema and beneath it.
const UNEVALUATED: &[&str] = &["unevaluatedProperties", "unevaluatedItems"];
/// A larger `additionalProperties` is not copied to each property that it covers.
const MAX_COPIED_BYTES: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// Of OpenAPI 3.1 and of MCP.
    JsonSchema,
    /// Before 3.1, authors use `allOf` to add properties to a closed object, and to override a type.
    OldOpenApi,
}

impl Dialect {
    /// For two schemas that stand side by side.
    pub fn merge(self, schema: &mut Value, other: Value) {
        let (Value::Object(keywords), Value::Object(mut other)) = (&mut *schema, other) else {
            return;
        };
        self.keep_scope(keywords, &mut other);
        self.keep_scope(&mut other, keywords);
        let mut left_over = take_clashing_groups(keywords, &mut other);
        let mut contradictions = Vec::new();
        for (keyword, value) in other {
            let Some(own) = keywords.get_mut(&keyword) else {
                keywords.insert(keyword, value);
                continue;
            };
            let Some(value) = self.merge_keyword(&keyword, own, value) else {
                continue;
            };
            if self == Self::OldOpenApi && ["type", "enum"].contains(&keyword.as_str()) {
                *own = value;
                contradictions.push(keyword);
            } else {
                left_over.insert(keyword, value);
            }
        }
        add_part(keywords, left_over);
        for keyword in contradictions {
            mark_unenforced(
                schema,
                &format!(
                    "both of two {} keywords that contradict each other",
                    quoted(&keyword)
                ),
            );
        }
    }

    /// For a schema that `outer` applied, so that its `unevaluated…` keywords see both.
    pub fn merge_outer(self, schema: &mut Value, outer: Value) {
        let (Value::Object(keywords), Value::Object(mut outer)) = (&mut *schema, outer) else {
            return;
        };
        let unevaluated = take_all(&mut outer, UNEVALUATED);
        if !unevaluated.is_empty() && has_any(keywords, UNEVALUATED) {
            set_apart(keywords);
        }
        self.merge(schema, outer.into());
        for (keyword, value) in unevaluated {
            schema[keyword] = value;
        }
    }

    /// Gives the value back if the two cannot be written as one.
    fn merge_keyword(self, keyword: &str, own: &mut Value, value: Value) -> Option<Value> {
        match (keyword, own, value) {
            (_, own, value) if *own == value => {}
            ("description" | "format" | "contentMediaType" | "contentEncoding", own, value) => {
                *own = value
            }
            ("$comment", Value::String(own), Value::String(more)) => {
                let _ = write!(own, "\n{more}");
            }
            ("properties", Value::Object(own), Value::Object(more)) => {
                for (name, property) in more {
                    self.merge(own.entry(name).or_insert(json!({})), property);
                }
            }
            ("required" | "allOf", Value::Array(own), Value::Array(mut more)) => {
                more.retain(|item| !own.contains(item));
                own.append(&mut more);
            }
            ("items" | "additionalProperties", own, value) => self.merge_subschema(own, value),
            ("type" | "enum", own, value) => match common(keyword, own, &value) {
                Some(common) => *own = common,
                None => return Some(value),
            },
            (_, Value::Number(own), Value::Number(bound))
                if keyword != "multipleOf" && keyword != "const" =>
            {
                if is_tighter(keyword, &bound, own) {
                    *own = bound;
                }
            }
            (_, _, value) => return Some(value),
        }
        None
    }

    fn merge_subschema(self, own: &mut Value, value: Value) {
        match value {
            Value::Bool(true) => {}
            _ if *own == false => {}
            Value::Object(_) if own.is_object() => self.merge(own, value),
            value => *own = value,
        }
    }

    /// Sees that what `part` demands of keys and items that it does not name still holds for those of `other`.
    fn keep_scope(self, part: &mut Object, other: &mut Object) {
        let evaluates = |keyword: &String| keyword == "$ref" || holds(keyword).is_some();
        if has_any(part, UNEVALUATED) && other.keys().any(evaluates) {
            return set_apart(part);
        }
        let demand = match part.get("additionalProperties") {
            _ if self == Self::OldOpenApi => return,
            Some(Value::Bool(false)) => json!({ "not": {} }),
            Some(Value::Object(demand)) if !demand.is_empty() => demand.clone().into(),
            _ => return,
        };
        let has_patterns = |schema: &Object| schema.contains_key("patternProperties");
        let is_simple =
            !has_patterns(part) && json::size_of(&demand, MAX_COPIED_BYTES) < MAX_COPIED_BYTES;
        if has_patterns(other) {
            return set_apart(part);
        }
        let Some(Value::Object(properties)) = other.get_mut("properties") else {
            return;
        };
        for (name, property) in properties {
            if part
                .get("properties")
                .and_then(|own| own.get(name))
                .is_some()
            {
                continue;
            }
            if !is_simple {
                return set_apart(part);
            }
            self.merge(property, demand.clone());
        }
    }
}

/// Moves a schema under its own `allOf`, but for what gives a tool its arguments.
fn set_apart(keywords: &mut Object) {
    let shape = take_all(
        keywords,
        &["type", "description", "$comment", "properties", "required"],
    );
    let mut apart = std::mem::replace(keywords, shape);
    if let Some(Value::Object(properties)) = keywords.get("properties") {
        let name_only = |(name, property): (&String, &Value)| match is_read_only(property) {
            true => (name.clone(), json!({ "readOnly": true })),
            false => (name.clone(), json!({})),
        };
        apart.insert(
            "properties".into(),
            properties.iter().map(name_only).collect(),
        );
    }
    add_part(keywords, apart);
}

/// Takes from `other` each group of keywords that would get mixed with one of `own`.
fn take_clashing_groups(own: &Object, other: &mut Object) -> Object {
    let has_tuple = own.contains_key("prefixItems") || other.contains_key("prefixItems");
    let mut clashing = Object::new();
    for group in [CONDITION, CONTAINS, TUPLE] {
        let differs = group.iter().any(|key| own.get(*key) != other.get(*key));
        if has_any(own, group) && differs && (group != TUPLE || has_tuple) {
            clashing.extend(take_all(other, group));
        }
    }
    clashing
}

fn add_part(keywords: &mut Object, part: Object) {
    if part.is_empty() {
        return;
    }
    let part = Value::from(part);
    if let Value::Array(parts) = keywords.entry("allOf").or_insert(json!([]))
        && !parts.contains(&part)
    {
        parts.push(part);
    }
}

fn has_any(keywords: &Object, group: &[&str]) -> bool {
    group.iter().any(|keyword| keywords.contains_key(*keyword))
}

fn take_all(keywords: &mut Object, group: &[&str]) -> Object {
    group
        .iter()
        .filter_map(|keyword| keywords.shift_remove_entry(*keyword))
        .collect()
}

fn is_tighter(keyword: &str, bound: &Number, other: &Number) -> bool {
    let tighter = if keyword.to_lowercase().contains("min") {
        Ordering::Greater
    } else {
        Ordering::Less
    };
    json::compare(bound, other) == tighter
}

fn common(keyword: &str, a: &Value, b: &Value) -> Option<Value> {
    let a = json::each(a);
    let b = json::each(b);
    let mut shared: Vec<Value> = a.iter().filter(|item| b.contains(item)).cloned().collect();
    let narrows =
        |a: &[Value], b: &[Value]| a.contains(&"integer".into()) && b.contains(&"number".into());
    if keyword == "type" && !shared.contains(&"integer".into()) && (narrows(a, b) || narrows(b, a))
    {
        shared.insert(0, "integer".into());
    }
    match shared.len() {
        0 => None,
        1 if keyword == "type" => shared.pop(),
        _ => Some(shared.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tighter_demand_holds() {
        let mut schema =
            json!({ "type": ["number", "null"], "minimum": 1, "maximum": 9, "multipleOf": 2 });
        Dialect::JsonSchema.merge(
            &mut schema,
            json!({ "type": "integer", "minimum": 0, "maximum": 5, "multipleOf": 3 }),
        );
        let expected = json!({ "type": "integer", "minimum": 1, "maximum": 5, "multipleOf": 2, "allOf": [{ "multipleOf": 3 }] });
        assert_eq!(schema, expected);
    }
}
