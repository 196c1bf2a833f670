//! Proves that one set of values lies within another. "No" only means that no proof was found.

use std::cmp::Ordering;
use std::collections::HashSet;

use serde_json::{Value, json};

use super::shape::{Shape, allows_type};
use crate::json;
use crate::json_schema::{self, Holds, holds, is_well_formed, reference, resolve};

const MOST_STEPS: usize = 200_000;
const DEEPEST: usize = 100;

/// Whether a keyword has no say in what is valid.
pub fn is_annotation(keyword: &str) -> bool {
    const NOTES: [&str; 14] = [
        "title",
        "description",
        "default",
        "examples",
        "deprecated",
        "readOnly",
        "writeOnly",
        "format",
        "contentEncoding",
        "contentMediaType",
        "$comment",
        "$schema",
        "$defs",
        "definitions",
    ];
    NOTES.contains(&keyword)
        || (is_well_formed(keyword, &Value::Null).is_none()
            && !keyword.starts_with('$')
            && !["dependencies", "additionalItems"].contains(&keyword))
}

pub fn is_within(inner: &Shape<'_>, outer: &Shape<'_>) -> bool {
    Prover { inner_root: inner.root, outer_root: outer.root, steps: 0, open: Vec::new(), equal: HashSet::new() }.within(
        inner,
        outer,
        &[],
    )
}

pub fn holds_value(shape: &Shape<'_>, value: &Value) -> bool {
    // The schemas are moved under a key of their own, so that the root's references still resolve.
    let mut is_portable = true;
    json_schema::walk(shape.root, &mut |schema| {
        is_portable &=
            reference(schema).is_none_or(|to| to.starts_with("#/$defs/") || to.starts_with("#/definitions/"));
    });
    let mut schema = json!({ "allOf": [{}] });
    schema["allOf"] = shape.all.iter().copied().cloned().chain([json!({})]).collect();
    for keyword in ["$defs", "definitions"] {
        shape.root.get(keyword).into_iter().for_each(|named| schema[keyword] = named.clone());
    }
    is_portable && json_schema::compile(&schema).is_ok_and(|validator| validator.is_valid(value))
}

type Addresses = Vec<*const Value>;

struct Prover<'a> {
    inner_root: &'a Value,
    outer_root: &'a Value,
    steps: usize,
    /// The claims being proved about enclosing values. A recursive schema comes back to one of them.
    open: Vec<(Addresses, Addresses)>,
    equal: HashSet<(*const Value, *const Value)>,
}

impl<'a> Prover<'a> {
    /// For the inside of an array or an object.
    fn descend(&mut self, inner: &Shape<'a>, outer: &Shape<'a>) -> bool {
        let addresses = |shape: &Shape<'_>| shape.all.iter().copied().map(std::ptr::from_ref).collect();
        let claim = (addresses(inner), addresses(outer));
        if self.open.contains(&claim) {
            return true;
        }
        self.open.push(claim);
        let is_proved = self.open.len() < DEEPEST && self.within(inner, outer, &[]);
        self.open.pop();
        is_proved
    }

    /// `split` lists the alternatives that have been taken apart on the way here.
    fn within(&mut self, inner: &Shape<'a>, outer: &Shape<'a>, split: &[&'a Value]) -> bool {
        self.steps += 1;
        if self.steps > MOST_STEPS || split.len() > 8 {
            return false;
        } else if inner.types().is_empty() || outer.all.iter().all(|schema| self.implies(inner, schema, split)) {
            return true;
        } else if let Some(choices) = inner.choices() {
            return choices
                .iter()
                .all(|choice| holds_value(outer, choice) || (inner.all.len() > 1 && is_surely_outside(inner, choice)));
        }
        let mut alternatives = inner.values_of("anyOf").chain(inner.values_of("oneOf"));
        alternatives.find(|list| !split.iter().any(|done| std::ptr::eq(*done, *list))).is_some_and(|list| {
            json::each(list).iter().all(|branch| self.within(&inner.and(branch), outer, &[split, &[list]].concat()))
        })
    }

    fn implies(&mut self, inner: &Shape<'a>, schema: &'a Value, split: &[&'a Value]) -> bool {
        let Value::Object(keywords) = schema else { return schema == true };
        let types = inner.types();
        let never = |kinds: &[&str]| !kinds.iter().any(|kind| types.contains(kind));
        let outer = Shape { all: vec![schema], root: self.outer_root };
        keywords.iter().filter(|(keyword, _)| !is_annotation(keyword)).all(|(keyword, value)| {
            match (keyword.as_str(), value.as_number()) {
                // Their parts are among the outer schemas already.
                ("allOf", _) => true,
                ("$ref", _) => reference(schema).and_then(|to| resolve(self.outer_root, to)).is_some(),
                ("type", _) => types.iter().all(|kind| allows_type(schema, kind)),
                ("enum", _) => inner
                    .choices()
                    .is_some_and(|choices| choices.iter().all(|choice| json::each(value).contains(choice))),
                ("minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf", _)
                    if never(&["integer", "number"]) =>
                {
                    true
                }
                ("pattern" | "minLength" | "maxLength", _) if never(&["string"]) => true,
                ("items" | "minItems" | "maxItems" | "uniqueItems", _) if never(&["array"]) => true,
                ("properties" | "required" | "additionalProperties" | "minProperties" | "maxProperties", _)
                    if never(&["object"]) =>
                {
                    true
                }
                ("minimum" | "exclusiveMinimum", Some(limit)) => {
                    inner.stays_clear(Ordering::Less, limit, keyword != "minimum")
                }
                ("maximum" | "exclusiveMaximum", Some(limit)) => {
                    inner.stays_clear(Ordering::Greater, limit, keyword != "maximum")
                }
                ("minLength" | "minItems" | "minProperties", Some(limit)) => {
                    json::compare(inner.bound(keyword).unwrap_or(&0.into()), limit).is_ge()
                }
                ("maxLength" | "maxItems" | "maxProperties", Some(limit)) => {
                    inner.bound(keyword).is_some_and(|bound| json::compare(bound, limit).is_le())
                }
                ("required", _) => json::each(value).iter().filter_map(Value::as_str).all(|key| inner.requires(key)),
                ("pattern" | "const" | "multipleOf" | "uniqueItems" | "dependentRequired", _) => {
                    inner.values_of(keyword).any(|own| own == value)
                }
                _ if inner.all.iter().any(|own| self.same(own, schema)) => true,
                ("properties", _) => {
                    outer.keys().iter().all(|key| self.descend(&inner.member(Some(key)), &outer.member(Some(key))))
                }
                ("additionalProperties", _) => {
                    let others = inner
                        .keys()
                        .into_iter()
                        .filter(|key| schema["properties"].get(key).is_none())
                        .map(Some)
                        .chain([None]);
                    let allowed = Shape::new([value], self.outer_root);
                    Vec::from_iter(others).into_iter().all(|key| self.descend(&inner.member(key), &allowed))
                }
                ("items", _) => self.descend(&inner.items(), &Shape::new([value], self.outer_root)),
                ("anyOf", _) => json::each(value).iter().any(|branch| {
                    self.within(inner, &Shape::new([branch], self.outer_root), &[split, &[value]].concat())
                }),
                ("oneOf" | "not", _) => {
                    Vec::from_iter(inner.values_of(keyword)).into_iter().any(|own| self.same_under(keyword, own, value))
                }
                _ => false,
            }
        })
    }

    /// Equal but for wording, each read with its own references.
    fn same(&mut self, inner: &'a Value, outer: &'a Value) -> bool {
        let before = self.equal.clone();
        let is_same = self.same_assuming(inner, outer, 0);
        if !is_same {
            self.equal = before;
        }
        is_same
    }

    fn same_under(&mut self, keyword: &str, inner: &'a Value, outer: &'a Value) -> bool {
        paired(keyword, inner, outer)
            .is_some_and(|pairs| pairs.into_iter().all(|(inner, outer)| self.same(inner, outer)))
    }

    fn same_assuming(&mut self, inner: &'a Value, outer: &'a Value, depth: usize) -> bool {
        let (Value::Object(own), Value::Object(other)) = (inner, outer) else { return inner == outer };
        let count = |keywords: &json::Object| keywords.keys().filter(|keyword| !is_annotation(keyword)).count();
        if count(own) != count(other) || depth > 4 * DEEPEST {
            return false;
        }
        own.iter().filter(|(keyword, _)| !is_annotation(keyword)).all(|(keyword, value)| {
            match (keyword.as_str(), other.get(keyword)) {
                ("$ref", Some(_)) => {
                    let target = |schema, root| resolve(root, reference(schema)?);
                    target(inner, self.inner_root).zip(target(outer, self.outer_root)).is_some_and(|(inner, outer)| {
                        !self.equal.insert((inner, outer)) || self.same_assuming(inner, outer, depth + 1)
                    })
                }
                ("$dynamicRef" | "$recursiveRef", _) | (_, None) => false,
                (_, Some(theirs)) if holds(keyword).is_none() => value == theirs,
                (_, Some(theirs)) => paired(keyword, value, theirs).is_some_and(|pairs| {
                    pairs.into_iter().all(|(inner, outer)| self.same_assuming(inner, outer, depth + 1))
                }),
            }
        })
    }
}

/// The schemas under one keyword of two schemas, side by side.
fn paired<'a>(keyword: &str, a: &'a Value, b: &'a Value) -> Option<Vec<(&'a Value, &'a Value)>> {
    match (holds(keyword)?, a, b) {
        (Holds::One, ..) => Some(vec![(a, b)]),
        (Holds::List, Value::Array(a), Value::Array(b)) if a.len() == b.len() => Some(a.iter().zip(b).collect()),
        (Holds::Named, Value::Object(a), Value::Object(b)) if a.len() == b.len() => {
            a.iter().map(|(key, one)| Some((one, b.get(key)?))).collect()
        }
        _ => None,
    }
}

/// Only for a shape with no references, where failing to validate cannot mean failing to compile.
fn is_surely_outside(shape: &Shape<'_>, value: &Value) -> bool {
    shape.all.iter().any(|schema| {
        !schema.to_string().contains("$ref")
            && json_schema::compile(schema).is_ok_and(|validator| !validator.is_valid(value))
    })
}
