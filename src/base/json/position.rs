//! Where a value stands in an input, and what it is, in words for a caller.

use std::fmt;

use serde_json::Value;

const MAX_SHOWN_KEY: usize = 128;
const MAX_SHOWN_STRING: usize = 60;

/// It becomes text only if there is a problem.
pub enum Position<'a> {
    Input(&'a [String]),
    Key(&'a Position<'a>, &'a str),
    Item(&'a Position<'a>, usize),
    Named(&'a str),
}

impl Position<'_> {
    pub const ROOT: Position<'static> = Position::Input(&[]);
}

impl fmt::Display for Position<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let short = |key: &str| key[..key.floor_char_boundary(MAX_SHOWN_KEY)].to_owned();
        match self {
            Self::Input(path) => f.write_str(&short(&path.join("."))),
            Self::Key(Self::Input([]) | Self::Named(""), key) | Self::Named(key) => {
                f.write_str(&short(key))
            }
            Self::Key(parent, key) => write!(f, "{parent}.{}", short(key)),
            Self::Item(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}

/// A value that the caller sent, briefly.
pub fn show(value: &Value) -> String {
    if super::inexact_digits(value).is_some() {
        return "a number with more digits than can be kept".into();
    }
    match value {
        Value::String(text) => {
            let start = &text[..text.floor_char_boundary(MAX_SHOWN_STRING)];
            format!(
                "the string {}{}",
                Value::from(start),
                if start.len() < text.len() { "…" } else { "" }
            )
        }
        Value::Number(number) => format!("the number {number}"),
        Value::Array(items) if items.is_empty() => "an empty array".into(),
        Value::Bool(flag) => format!("the boolean {flag}"),
        _ => super::kind_of(value).into(),
    }
}
