//! Gives one tool's schema the definitions that it refers to, nearest first, up to a size.

use std::collections::VecDeque;

use indexmap::IndexSet;
use serde_json::Value;

use super::convert::{Schemas, name_in};
use super::keywords::is_read_only;
use super::notes::{calls_for_loosening, caveats_of, mark_unenforced};
use crate::base::json::{self, Object};
use crate::base::json_schema::{children_mut, outline, walk};
use crate::base::limits::{KIB, MIB};
use crate::formats::openapi::OperationError;
use crate::formats::openapi::lenient::members_of;

/// In some descriptions every schema leads to every other.
pub const MAX_SCHEMA_BYTES: usize = 512 * KIB;
/// What the schemas of one definition may take together, so that it stays quick to load and to list.
const MAX_TOTAL_SCHEMA_BYTES: usize = 48 * MIB;

/// The size that each tool's schema may have, where this many tools send a body.
pub fn schema_byte_budget(writes: usize) -> usize {
    (MAX_TOTAL_SCHEMA_BYTES / writes.max(1)).clamp(4 * KIB, MAX_SCHEMA_BYTES)
}

impl Schemas<'_> {
    /// Returns what the schema cannot enforce.
    pub fn attach_defs(
        &mut self,
        root: &mut Value,
        byte_budget: usize,
    ) -> Result<IndexSet<String>, OperationError> {
        let mut byte_budget = byte_budget.saturating_sub(json::size_of(root, byte_budget));
        let mut definitions = Object::new();
        let mut left_out = Object::new();
        let mut pending = VecDeque::from(names_in(root));
        while let Some(name) = pending.pop_front() {
            if definitions.contains_key(&name) || left_out.contains_key(&name) {
                continue;
            }
            let definition = self.definition(&name)?;
            let size = json::size_of(&definition, byte_budget);
            if size < byte_budget {
                byte_budget -= size;
                pending.extend(names_in(&definition));
                definitions.insert(name, Value::clone(&definition));
            } else {
                left_out.insert(name, outline(&definition));
            }
        }
        if !definitions.is_empty() {
            root["$defs"] = definitions.into();
        }
        finish(root, &left_out);
        let mut caveats = IndexSet::new();
        walk(root, &mut |schema| caveats.extend(caveats_of(schema)));
        if caveats.iter().any(|caveat| calls_for_loosening(caveat)) {
            loosen(root);
        }
        Ok(caveats)
    }
}

fn names_in(schema: &Value) -> Vec<String> {
    let mut names = Vec::new();
    walk(schema, &mut |schema| {
        names.extend(name_in(schema).map(String::from))
    });
    names
}

/// Takes out what was only kept for the conversion's sake.
fn finish(schema: &mut Value, left_out: &Object) {
    let read_only =
        members_of(&schema["properties"]).filter(|(_, property)| is_read_only(property));
    let read_only: Vec<String> = read_only.map(|(name, _)| name.clone()).collect();
    let outline = name_in(schema).and_then(|name| left_out.get(name));
    let Value::Object(keywords) = schema else {
        return;
    };
    keywords.retain(|keyword, value| match (keyword.as_str(), value) {
        ("properties", Value::Object(properties)) => {
            properties.retain(|_, property| !is_read_only(property));
            true
        }
        ("required", Value::Array(names)) => {
            names.retain(|name| !read_only.iter().any(|gone| name == gone));
            !names.is_empty()
        }
        ("format", format) => format != "binary",
        ("$ref", _) => outline.is_none(),
        _ => true,
    });
    if let Some(outline) = outline {
        for (keyword, value) in members_of(outline) {
            keywords.entry(keyword).or_insert_with(|| value.clone());
        }
        mark_unenforced(
            schema,
            "the inside of some nested values, whose schemas would make the tool too large",
        );
    }
    for child in children_mut(schema) {
        finish(child, left_out);
    }
}

/// Forms that lost a constraint may overlap now, and `oneOf` would refuse a value that fits two.
fn loosen(schema: &mut Value) {
    if let Value::Object(keywords) = schema
        && !keywords.contains_key("anyOf")
        && let Some(branches) = keywords.shift_remove("oneOf")
    {
        keywords.insert("anyOf".into(), branches);
    }
    for child in children_mut(schema) {
        loosen(child);
    }
}
