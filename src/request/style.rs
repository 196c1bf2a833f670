//! Values as text, in the styles that OpenAPI names.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::Part;
use super::caller_keys::Taken;
use super::problem::{Place, Refusal};
use crate::json;
use crate::plan::{Binding, Kind, Location, Style, Tool};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn encode(text: &str) -> Cow<'_, str> {
    utf8_percent_encode(text, RESERVED).into()
}

pub fn verbatim(text: &str) -> Cow<'_, str> {
    text.into()
}

/// What joins the items of a list, where they share one value.
pub fn separator(style: Style) -> Option<char> {
    match style {
        Style::Delimited(separator) => Some(separator),
        Style::Label { explode: true } => Some('.'),
        Style::Simple { .. }
        | Style::Label { .. }
        | Style::Matrix { explode: false }
        | Style::Form { explode: false } => Some(','),
        _ => None,
    }
}

pub fn add_parts<'t>(
    tool: &'t Tool,
    binding: &'t Binding,
    value: &Value,
    parts: &mut Vec<Part<'t>>,
    refusal: &mut Refusal,
) {
    let escape = if binding.location == Location::Header { verbatim } else { encode };
    let pairs = spread(tool, binding, &binding.name, value, escape, refusal);
    if pairs.is_empty() && binding.input().is_some_and(|input| input.required) {
        refusal.add(&Place::of(binding), "must not be empty");
    }
    parts.extend(pairs.into_iter().map(|(name, text)| Part { binding, name, text: Some(text) }));
}

/// The name and value pairs that one value becomes. The values are escaped, the names not yet.
pub fn spread<'n>(
    tool: &Tool,
    binding: &Binding,
    name: &'n str,
    value: &Value,
    escape: fn(&str) -> Cow<'_, str>,
    refusal: &mut Refusal,
) -> Vec<(Cow<'n, str>, String)> {
    let mut writer = Writer { binding, escape, refusal };
    let pairs = match (binding.style, value) {
        (Style::Json, _) => vec![(name.into(), writer.text(&value.to_string()))],
        (Style::DeepObject | Style::Nested, _) => {
            let mut pairs = Vec::new();
            writer.nest(name.into(), value, &mut pairs);
            pairs
        }
        (_, Value::Array(items)) if items.is_empty() => Vec::new(),
        (_, Value::Object(members)) if members.values().all(Value::is_null) => Vec::new(),
        (Style::Form { explode: true }, Value::Object(members)) => {
            let given = members.iter().filter(|(_, member)| !member.is_null());
            given
                .flat_map(|(key, member)| json::each(member).iter().map(move |item| (key, item)))
                .map(|(key, item)| (key.clone().into(), writer.scalar(item)))
                .collect()
        }
        (Style::Form { explode: true }, _) => {
            json::each(value).iter().map(|item| (name.into(), writer.scalar(item))).collect()
        }
        (style, _) => vec![(name.into(), writer.joined(style, name, value))],
    };
    let mut chosen = pairs.iter().filter(|(key, _)| key != name).peekable();
    if binding.input().is_some() && chosen.peek().is_some() {
        let taken = Taken::beside(tool, binding);
        chosen.for_each(|(key, _)| taken.check(key, refusal));
    }
    pairs
}

struct Writer<'a> {
    binding: &'a Binding,
    escape: fn(&str) -> Cow<'_, str>,
    refusal: &'a mut Refusal,
}

impl Writer<'_> {
    fn text(&mut self, text: &str) -> String {
        if let Some(objection) = self.binding.location.objection_to(text) {
            self.refusal.add(&Place::of(self.binding), objection);
        }
        (self.escape)(text).into_owned()
    }

    fn scalar(&mut self, value: &Value) -> String {
        if !Kind::Scalar.admits(value) {
            self.refusal.add_with(&Place::of(self.binding), || {
                format!("may hold only strings, numbers and booleans, got {}", json::kind_of(value))
            });
            return String::new();
        }
        self.text(&json::plain(value))
    }

    /// `a[b][0]=c`
    fn nest<'n>(&mut self, name: Cow<'n, str>, value: &Value, pairs: &mut Vec<(Cow<'n, str>, String)>) {
        const LONGEST_KEY: usize = 1024;
        let is_plain_list = |items: &[Value]| {
            self.binding.style == Style::Nested
                && !name.ends_with(|c| c == ']' && !name.ends_with("[]"))
                && items.iter().all(|item| Kind::Scalar.admits(item))
        };
        match value {
            // Each item repeats the key, so a long one would multiply the input's size.
            _ if name.len() > LONGEST_KEY => self
                .refusal
                .add(&Place::of(self.binding), format!("has a key longer than the limit of {LONGEST_KEY} bytes")),
            Value::Null => {}
            Value::Array(items) if is_plain_list(items) => {
                pairs.extend(items.iter().map(|item| (name.clone(), self.scalar(item))))
            }
            Value::Array(items) => items
                .iter()
                .enumerate()
                .for_each(|(index, item)| self.nest(format!("{name}[{index}]").into(), item, pairs)),
            Value::Object(members) => {
                members.iter().for_each(|(key, member)| self.nest(format!("{name}[{key}]").into(), member, pairs))
            }
            scalar => pairs.push((name, self.scalar(scalar))),
        }
    }

    /// The styles that make one value of a list or an object.
    fn joined(&mut self, style: Style, name: &str, value: &Value) -> String {
        let explode = matches!(
            style,
            Style::Simple { explode: true } | Style::Label { explode: true } | Style::Matrix { explode: true }
        );
        let between = if let Style::Delimited(separator) = style {
            (self.escape)(&separator.to_string()).into_owned()
        } else {
            ",".into()
        };
        let inner = if explode { "=" } else { &between };
        let pieces: Vec<String> = match value {
            Value::Object(members) => {
                let given = members.iter().filter(|(_, member)| !member.is_null());
                given.map(|(key, member)| format!("{}{}{}", self.text(key), inner, self.scalar(member))).collect()
            }
            _ => json::each(value).iter().map(|item| self.scalar(item)).collect(),
        };
        match style {
            Style::Label { explode } => format!(".{}", pieces.join(if explode { "." } else { "," })),
            Style::Matrix { explode: true } if value.is_object() => format!(";{}", pieces.join(";")),
            Style::Matrix { explode } => {
                let start = format!(";{}=", encode(name));
                format!("{start}{}", pieces.join(if explode { &start } else { "," }))
            }
            _ => pieces.join(&between),
        }
    }
}
