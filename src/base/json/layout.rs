//! Changes the white space of JSON text, and nothing else.

use std::borrow::Cow;
use std::fmt::Write;

use serde_json::Value;

use super::{Token, tokens};

/// Past this, indentation would grow with the square of the text.
const MAX_INDENT_DEPTH: usize = 64;
const MAX_LINE_WIDTH: usize = 100;

/// Takes out indentation, which a model would pay for by the token.
pub fn compact(text: &str) -> Cow<'_, str> {
    let text = text.trim_ascii();
    if memchr::memchr(b'\n', text.as_bytes()).is_none() {
        return text.into();
    }
    tokens(text)
        .map(|(_, range)| &text[range])
        .collect::<String>()
        .into()
}

pub fn indented(text: &str) -> String {
    let mut out = String::with_capacity(text.len() * 2);
    let mut depth = 0;
    let mut previous = Token::Colon;
    for (token, range) in tokens(text) {
        depth -= usize::from(token == Token::Close);
        if previous == Token::Comma || (previous == Token::Open) != (token == Token::Close) {
            start_line(&mut out, depth.min(MAX_INDENT_DEPTH));
        }
        out += &text[range];
        if token == Token::Colon {
            out.push(' ');
        }
        depth += usize::from(token == Token::Open);
        previous = token;
    }
    out
}

fn start_line(out: &mut String, depth: usize) {
    out.push('\n');
    out.extend(std::iter::repeat_n("  ", depth));
}

/// Indented as a person would: what is short stays on one line. `depth` is that of the first line.
pub fn readable(value: &Value, depth: usize, out: &mut String) {
    let (brackets, members): (_, Vec<(Option<&str>, &Value)>) = match value {
        Value::Array(items) => (['[', ']'], items.iter().map(|item| (None, item)).collect()),
        Value::Object(members) => (
            ['{', '}'],
            members
                .iter()
                .map(|(key, member)| (Some(&**key), member))
                .collect(),
        ),
        scalar => {
            *out += &scalar.to_string();
            return;
        }
    };
    let is_short = size_of(value, MAX_LINE_WIDTH) < MAX_LINE_WIDTH;
    out.push(brackets[0]);
    for (index, (key, member)) in members.into_iter().enumerate() {
        if index > 0 {
            *out += if is_short { ", " } else { "," };
        }
        if !is_short {
            start_line(out, depth + 1);
        }
        if let Some(key) = key {
            let _ = write!(out, "{}: ", Value::from(key));
        }
        readable(member, depth + 1, out);
    }
    if !is_short {
        start_line(out, depth);
    }
    out.push(brackets[1]);
}

/// About how many bytes a copy of a value takes in memory.
pub fn memory_of(value: &Value) -> usize {
    let inside = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(memory_of).sum(),
        Value::Object(members) => members
            .iter()
            .map(|(key, member)| std::mem::size_of::<String>() + key.len() + memory_of(member))
            .sum(),
        _ => 0,
    };
    std::mem::size_of::<Value>() + inside
}

/// About how many bytes a value takes as text. Counting stops at `enough`.
pub fn size_of(value: &Value, enough: usize) -> usize {
    let add = |size: usize, (key, member): (usize, &Value)| {
        let size = size + key + size_of(member, enough.saturating_sub(size));
        (size < enough).then_some(size)
    };
    match value {
        Value::String(text) => Some(text.len() + 2),
        Value::Array(items) => items.iter().map(|item| (2, item)).try_fold(2, add),
        Value::Object(members) => members
            .iter()
            .map(|(key, member)| (key.len() + 6, member))
            .try_fold(2, add),
        _ => Some(4),
    }
    .unwrap_or(enough)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layout_keeps_digits_and_strings() {
        let tight = r#"{"b":[0.10,{}],"a":"x, \"y\" ]"}"#;
        let loose = "{\n  \"b\": [\n    0.10,\n    {}\n  ],\n  \"a\": \"x, \\\"y\\\" ]\"\n}";
        assert_eq!(indented(tight), loose);
        assert_eq!(compact(loose), tight);
    }
}
