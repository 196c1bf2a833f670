//! Where a value stands in an input, and what it is, in words for a caller.

use std::fmt;

use serde_json::Value;

use super::inexact_digits;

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

/// Calls `visit` with the position and the digits of each marked number in `value`.
pub fn each_inexact(
    value: &Value,
    position: &Position<'_>,
    visit: &mut impl FnMut(&Position<'_>, &str),
) {
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                each_inexact(item, &Position::Item(position, index), visit);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                each_inexact(member, &Position::Key(position, key), visit);
            }
        }
        scalar => {
            if let Some(digits) = inexact_digits(scalar) {
                visit(position, digits);
            }
        }
    }
}

/// A value that the caller sent, briefly.
pub fn show(value: &Value) -> String {
    if inexact_digits(value).is_some() {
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

#[cfg(test)]
mod tests {
    use super::super::parse_marked;
    use super::*;

    #[test]
    fn an_inexact_number_is_found_by_its_position_and_text_is_left_alone() {
        let value = parse_marked(r#"{"a":[1,{"b":1e400}],"c":"1e400","d":1e-400}"#).unwrap();
        let mut found = Vec::new();
        each_inexact(&value, &Position::ROOT, &mut |position, digits| {
            found.push(format!("{position} {digits}"))
        });
        assert_eq!(found, ["a[1].b 1e400", "d 1e-400"]);
    }
}
