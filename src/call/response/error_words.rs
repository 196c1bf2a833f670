//! What a failed reply says in the upstream's own words, without the data that it may quote.

use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::embedded::{Piece, pieces};
use super::{keep, omit};
use crate::base::json::{self, MAX_VALUES};
use crate::call::outcome::Payload;
use crate::plan::Shaping;

/// In lower case, without `_`.
const WORDS: [&str; 11] = [
    "message",
    "msg",
    "error",
    "errors",
    "detail",
    "code",
    "errorcode",
    "errormessage",
    "errormessages",
    "errordescription",
    "errorsummary",
];
/// At the top, these are as often the fields of a record.
const WORDS_INSIDE_AN_ERROR: [&str; 5] = ["title", "reason", "field", "path", "extensions"];
const MAX_DEPTH: usize = 8;

/// For the body of an error. Plain text stays, apart from any JSON in it.
pub fn of_error(shaping: &Shaping, payload: &Payload) -> Payload {
    let text = payload.text().unwrap_or_default();
    if serde_json::from_str::<IgnoredAny>(text).is_ok() {
        return of_json(shaping, text).map_or(Payload::Empty, Payload::Json);
    }
    let mut words = in_text(text, 0);
    if let Some(fields) = &shaping.omit {
        words = omit::omit_in_text(fields, &words);
    }
    if words.is_empty() {
        return Payload::Empty;
    }
    Payload::Text(words)
}

/// `None` if there are none. `omit` holds here too, and so does a choice that `returns` makes inside `errors`.
pub fn of_json(shaping: &Shaping, text: &str) -> Option<String> {
    let mut words = in_value(text.trim_ascii(), 0)?;
    if let Some(fields) = shaping.returned_of_errors()
        && words.starts_with('{')
    {
        let members = json::raw_members(&words).into_iter();
        words = object_of(members.filter_map(|(key, value)| match key.as_str() {
            "errors" => Some((key, keep::keep(fields, value)?)),
            _ => Some((key, value.into())),
        }))?;
    }
    if let Some(fields) = &shaping.omit {
        words = omit::omit(fields, &words)?;
    }
    Some(words).filter(|words| words != "{}")
}

/// `depth` counts the keys and lists that lead to the value.
fn in_value(text: &str, depth: usize) -> Option<String> {
    if depth > MAX_DEPTH {
        return None;
    }
    match text.as_bytes().first()? {
        b'{' => in_object(text, depth, depth > 0),
        b'[' => in_list(text, depth),
        b'"' => Some(Value::from(in_text(&omit::decoded(text), depth + 1)).to_string()),
        _ if text == "null" => None,
        _ => Some(text.into()),
    }
}

fn in_object(text: &str, depth: usize, is_inside_an_error: bool) -> Option<String> {
    let members = json::raw_members(text);
    // As in RFC 9457, an object that carries a failing status is an error itself.
    let has_failing_status = members
        .iter()
        .any(|(key, value)| key == "status" && matches!(value.parse(), Ok(400..=599_u16)));
    let is_inside_an_error = is_inside_an_error || has_failing_status;
    object_of(members.into_iter().filter_map(|(key, value)| {
        let name = key.replace('_', "").to_ascii_lowercase();
        let is_word = WORDS.contains(&name.as_str())
            || (is_inside_an_error && WORDS_INSIDE_AN_ERROR.contains(&name.as_str()));
        if !is_word {
            return None;
        }
        Some((key, in_value(value, depth + 1)?))
    }))
}

fn in_list(text: &str, depth: usize) -> Option<String> {
    if json::has_more_values_than(text, MAX_VALUES) {
        return None;
    }
    let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
    let words: Vec<String> = items
        .into_iter()
        .filter_map(|item| match depth {
            // A list that no key calls errors may be one of records.
            0 => in_object(item.get(), 1, false),
            _ => in_value(item.get(), depth + 1),
        })
        .collect();
    (!words.is_empty()).then(|| format!("[{}]", words.join(",")))
}

/// Servers often paste the body that they got into a message of their own.
fn in_text(text: &str, depth: usize) -> String {
    let mut out = String::new();
    for piece in pieces(text) {
        match piece {
            Piece::Prose(prose) => out += prose,
            Piece::Object(object) => {
                out += in_object(object, depth, false).as_deref().unwrap_or("{…}");
            }
            Piece::Broken(_) => out += "{…",
        }
    }
    out
}

fn object_of(members: impl Iterator<Item = (String, String)>) -> Option<String> {
    let members: Vec<String> = members
        .map(|(key, value)| format!("{}:{value}", Value::from(key)))
        .collect();
    (!members.is_empty()).then(|| format!("{{{}}}", members.join(",")))
}
