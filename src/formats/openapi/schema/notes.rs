//! What a schema says in words: its description, and what it no longer enforces.

use serde_json::Value;

use crate::base::json_schema::add_note;
use crate::formats::openapi::lenient::{is_true, text_of};

const NOT_ENFORCED: &str = "Not enforced: ";

/// Notes in the schema itself what it no longer holds a value to, so that the note travels with it.
pub fn mark_unenforced(schema: &mut Value, what: &str) {
    let earlier = schema["$comment"]
        .as_str()
        .map(|text| format!("{text}\n"))
        .unwrap_or_default();
    schema["$comment"] = format!("{earlier}{NOT_ENFORCED}{what}").into();
}

pub fn caveats_of(schema: &Value) -> impl Iterator<Item = String> {
    let notes = schema["$comment"].as_str().unwrap_or_default().lines();
    notes
        .filter_map(|line| line.strip_prefix(NOT_ENFORCED))
        .map(|what| format!("cannot enforce {what}"))
}

/// A `not` or a `oneOf` around a `$recursiveRef` stays, and may refuse valid input: a definition must not come to allow more.
pub fn calls_for_loosening(caveat: &str) -> bool {
    !caveat.contains("`$recursiveRef`")
}

/// Puts the description of `about` before the one that the schema has.
pub fn describe(schema: &mut Value, about: &Value) {
    if let Some(text) = text_of(&about["description"]) {
        let own = std::mem::replace(&mut schema["description"], text.into());
        if let Some(own) = own.as_str().filter(|own| !text.contains(own)) {
            if own.contains(text) {
                schema["description"] = own.into()
            } else {
                add_note(schema, own)
            }
        }
    }
    if is_true(&about["deprecated"]) {
        add_note(schema, "Deprecated.");
    }
}
