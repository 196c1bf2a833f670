//! `--search`: four tools that stand for a catalogue too large to list.

use rmcp::model::Tool as Listed;
use serde::Deserialize;
use serde_json::{Value, json};

use super::listing::{built_in, listed};
use crate::caller::Caller;
use crate::diagnostic::quoted;
use crate::gateway::{Catalog, Entry};
use crate::json::Object;
use crate::outcome::{CallError, ErrorKind, Payload, Reply};

const USUAL_HITS: usize = 10;
const MOST_HITS: usize = 50;
const LONGEST_QUERY: usize = 1000;

pub fn search_tools() -> Vec<Listed> {
    let object = |properties: Value, required: &str| json!({ "type": "object", "properties": properties, "required": [required], "additionalProperties": false });
    let name = json!({ "type": "string", "description": "A name from search_tools." });
    let call = object(
        json!({ "name": name, "arguments": { "type": "object", "description": "The input, as describe_tool shows it." } }),
        "name",
    );
    let search = json!({
        "query": { "type": "string", "description": "What you want to do, in a few words.", "maxLength": LONGEST_QUERY },
        "limit": { "type": "integer", "minimum": 1, "maximum": MOST_HITS, "description": format!("Default: {USUAL_HITS}.") },
    });
    vec![
        built_in(
            "search_tools",
            "Finds this API's tools by words, best match first. Start here.".into(),
            object(search, "query"),
            true,
        ),
        built_in(
            "describe_tool",
            "Shows one tool's description and input schema.".into(),
            object(json!({ "name": name }), "name"),
            true,
        ),
        built_in("call_read_tool", "Calls a tool that only reads.".into(), call.clone(), true),
        built_in("call_tool", "Calls a tool that may change or delete data.".into(), call, false),
    ]
}

pub enum Step {
    Answer(Reply),
    /// Goes through the gateway like any other call, so every guard holds.
    Call {
        tool: String,
        input: Value,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Search {
    query: String,
    limit: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Target {
    name: String,
    arguments: Option<Object>,
}

fn refusal(problem: impl std::fmt::Display) -> CallError {
    CallError::new(ErrorKind::Input, format!("The call was refused, and nothing was sent: {problem}."))
}

/// What a call by this name comes to. Any other tool can still be called by its own.
pub fn resolve(name: &str, input: Value, catalog: &Catalog, caller: &Caller) -> Result<Step, CallError> {
    let answer =
        |value: Value| Ok(Step::Answer(Reply { notices: Vec::new(), payload: Payload::Json(value.to_string()) }));
    if name == "search_tools" {
        let Search { query, limit } = serde_json::from_value(input).map_err(refusal)?;
        let limit = limit.unwrap_or(USUAL_HITS);
        if !(1..=MOST_HITS).contains(&limit) || query.chars().count() > LONGEST_QUERY {
            return Err(refusal(format_args!(
                "`limit` is from 1 to {MOST_HITS}, and `query` at most {LONGEST_QUERY} characters"
            )));
        }
        return answer(catalog.search(&query, caller).take(limit).map(hit).collect());
    } else if !["describe_tool", "call_read_tool", "call_tool"].contains(&name) {
        return Ok(Step::Call { tool: name.into(), input });
    }
    let Target { name: tool, arguments } = serde_json::from_value(input).map_err(refusal)?;
    match (name, catalog.entry(&tool, caller)) {
        // As a result and not a protocol error: the tool that was called does exist.
        (_, Err(error)) if error.kind() == ErrorKind::NoSuchTool => {
            Err(CallError::new(ErrorKind::Input, error.to_string()))
        }
        ("describe_tool", entry) => answer(json!(listed(&tool, entry?))),
        ("call_read_tool", Ok(entry)) if !entry.is_read_only() => Err(CallError::new(
            ErrorKind::Policy,
            format!("{} is not read-only; use `call_tool`. Nothing was sent.", quoted(&tool)),
        )),
        _ => Ok(Step::Call { tool, input: arguments.unwrap_or_default().into() }),
    }
}

fn hit((name, entry): (&str, Entry<'_>)) -> Value {
    let description = entry.description();
    let summary = description.lines().next().unwrap_or_default();
    json!({ "name": name, "summary": summary[..summary.floor_char_boundary(200)], "read_only": entry.is_read_only() })
}
