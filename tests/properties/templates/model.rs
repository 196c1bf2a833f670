//! What a call to a template must send, worked out from the description alone.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};

use super::{Call, Condition, Input, MODES, Node, Piece, Quoting, Template, VARIABLE};
use crate::model::{each, text};
use crate::wire::{self, Content, Wire};

#[derive(Debug, Default, PartialEq)]
pub(super) struct Sent {
    pub lookups: Vec<Wire>,
    /// `None` for a refusal.
    pub request: Option<Wire>,
}

struct Refused;

pub(super) fn judge(template: &Template, origin: &str, call: &Call) -> Sent {
    let mut sent = Sent::default();
    // All that needs no look-up comes first, so it is tried with a reply that would do.
    let harmless = serde_json::json!({ "owner": "agent", "sha": "" });
    if !fits(template, &call.input) || request(template, origin, &call.input, &harmless).is_err() {
        return sent;
    }
    let mut found = &Value::Null;
    if template.has_lookup() {
        let Ok(word) = segment(&call.input["word"]) else {
            return sent;
        };
        let mut lookup = Wire {
            method: "GET".into(),
            url: format!("{origin}/found/{word}"),
            ..Wire::default()
        };
        // It has the grant's fixed headers. It has the query pins too if both paths have `word`.
        let pinned = |node: &Node| match fill(node, &call.input, found) {
            Ok(values) if node.is_pin() => Some(text(&values[0])),
            _ => None,
        };
        for (name, node) in &template.query {
            if let Some(value) = pinned(node).filter(|_| has_word(&template.path)) {
                wire::add(&mut lookup.query, name, &value);
            }
        }
        for (name, node) in &template.headers {
            if let Some(value) = pinned(node) {
                lookup.add_header(name, &value);
            }
        }
        sent.lookups.push(lookup);
        match call.status {
            200 => found = &call.reply,
            404 if template.is_lookup_optional => {}
            _ => return sent,
        }
    }
    sent.request = request(template, origin, &call.input, found).ok();
    sent
}

fn has_word(path: &Node) -> bool {
    match path {
        Node::Input(input) | Node::Base64(input) => *input == Input::Word,
        Node::Text(pieces) => pieces
            .iter()
            .any(|piece| matches!(piece, Piece::Hole(Input::Word, _))),
        _ => false,
    }
}

fn fits(template: &Template, given: &Value) -> bool {
    let inputs = template.inputs();
    let is_declared = |key: &String| inputs.iter().any(|input| input.name() == *key);
    if !given.as_object().unwrap().keys().all(is_declared) {
        return false;
    }
    let [least, most] = template.lengths;
    inputs
        .iter()
        .all(|input| match (input, &given[input.name()]) {
            (_, Value::Null) => !input.is_required(),
            (Input::Word, Value::String(word)) => (least..=most).contains(&word.chars().count()),
            (Input::Day, Value::String(day)) => !template.checks_day || is_date(day),
            (Input::Mode, Value::String(mode)) => MODES.contains(&mode.as_str()),
            (Input::Count, count) => count.is_i64() || count.is_u64(),
            (Input::Tags, Value::Array(tags)) => tags.iter().all(Value::is_string),
            (Input::Note, Value::String(_))
            | (Input::Flag, Value::Bool(_))
            | (Input::Extra, Value::Object(_)) => true,
            _ => false,
        })
}

fn is_date(text: &str) -> bool {
    let parts = Vec::from_iter(
        text.split('-')
            .map(|part| (part.len(), part.parse::<u32>())),
    );
    let [(4, Ok(year)), (2, Ok(month)), (2, Ok(day))] = parts[..] else {
        return false;
    };
    let days = match month {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    };
    (1..=days).contains(&day)
}

fn holds(condition: Condition, given: &Value, found: &Value) -> bool {
    match condition {
        Condition::CountAtMost(most) => given["count"].as_i64().is_some_and(|count| count <= most),
        Condition::FewTags => given["tags"].as_array().is_some_and(|tags| tags.len() < 3),
        Condition::NoNote => given["note"].is_null(),
        Condition::Owned => found["owner"] == "agent",
    }
}

fn request(
    template: &Template,
    origin: &str,
    given: &Value,
    found: &Value,
) -> Result<Wire, Refused> {
    if !template
        .conditions
        .iter()
        .all(|condition| holds(*condition, given, found))
    {
        return Err(Refused);
    }
    let last = segment(&fill(&template.path, given, found)?[0])?;
    let mut wire = Wire {
        method: "POST".into(),
        url: format!("{origin}/things/{last}"),
        body: Content::Json(fill(&template.body, given, found)?.remove(0)),
        ..Wire::default()
    };
    for (name, node) in &template.query {
        for value in fill(node, given, found)?.iter().flat_map(each) {
            wire::add(&mut wire.query, name, &text(value));
        }
    }
    for (name, node) in &template.headers {
        for value in fill(node, given, found)? {
            wire.add_header(name, &without_controls(text(&value))?);
        }
    }
    Ok(wire)
}

/// The values that stand in a node's place: none if it is left out, and any number for `each`.
fn fill(node: &Node, given: &Value, found: &Value) -> Result<Vec<Value>, Refused> {
    let value = match node {
        Node::Input(input) | Node::Each(input) | Node::Base64(input) | Node::When(input, _)
            if given[input.name()].is_null() =>
        {
            return Ok(Vec::new());
        }
        Node::When(_, node) => return fill(node, given, found),
        Node::Each(input) => return Ok(each(&given[input.name()]).to_vec()),
        Node::Fixed(value) => value.clone(),
        Node::Input(input) => given[input.name()].clone(),
        Node::Base64(input) => BASE64_STANDARD.encode(text(&given[input.name()])).into(),
        Node::Env => std::env::var(VARIABLE).unwrap().into(),
        Node::Lookup if found["sha"].is_null() => return Err(Refused),
        Node::Lookup => found["sha"].clone(),
        Node::Text(pieces) => pieces
            .iter()
            .map(|piece| write(piece, given))
            .collect::<Result<String, _>>()?
            .into(),
        Node::List(items) => {
            let mut list = Vec::new();
            for item in items {
                list.extend(fill(item, given, found)?);
            }
            list.into()
        }
        Node::Object(members) => {
            let mut object = Map::new();
            for (key, member) in members {
                if let Some(value) = fill(member, given, found)?.pop() {
                    object.insert(key.to_string(), value);
                }
            }
            object.into()
        }
    };
    Ok(vec![value])
}

fn write(piece: &Piece, given: &Value) -> Result<String, Refused> {
    let (input, quoting) = match piece {
        Piece::Fixed(text) => return Ok(text.to_string()),
        Piece::Hole(input, quoting) => (input, quoting),
    };
    // No generated text has a bracket before a hole, where an empty list is still a list.
    if each(&given[input.name()]).is_empty() {
        return Err(Refused);
    }
    let mut items = Vec::new();
    for item in each(&given[input.name()]).iter().map(text) {
        items.push(match quoting {
            Quoting::Bare | Quoting::Raw => item,
            Quoting::Double => format!(
                "\"{}\"",
                without_controls(item)?
                    .replace('\\', r"\\")
                    .replace('"', "\\\"")
            ),
            Quoting::Single if item.contains('\\') => return Err(Refused),
            Quoting::Single => format!("'{}'", without_controls(item)?.replace('\'', "''")),
        });
    }
    Ok(items.join(", "))
}

fn without_controls(text: String) -> Result<String, Refused> {
    if text.contains(char::is_control) {
        Err(Refused)
    } else {
        Ok(text)
    }
}

fn segment(value: &Value) -> Result<String, Refused> {
    let text = without_controls(text(value))?;
    if text.is_empty()
        || text
            .split(['/', '\\'])
            .any(|part| part == "." || part == "..")
    {
        return Err(Refused);
    }
    let encode = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    Ok(text.bytes().map(encode).collect())
}
