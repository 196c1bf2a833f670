//! An MCP server gets the arguments that the model says, and no call that the guards refuse.

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};
use tenon::Toolbox;

use crate::definition::TOOL;
use crate::upstream::{Message, Upstream, response};
use crate::wire::Content;
use crate::write::guardfile::{block, scalar};
use crate::{Tally, block_on, for_all, generate};

const ARGUMENTS: [&str; 3] = ["path", "head", "mode"];
const MAX_HEAD: u64 = 10;

#[derive(Clone, Debug)]
struct Grant {
    /// For each of the [`ARGUMENTS`].
    fills: [Fill; 3],
    /// `path` must match `notes/**`, except `notes/private/**`.
    is_restricted: bool,
    /// A condition bounds `head`.
    is_bounded: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Fill {
    /// Under this name.
    Input(&'static str),
    Pin(Value),
    LeftOut,
}

fn tools() -> Value {
    let properties = json!({
        "path": { "type": "string" },
        "head": { "type": "integer", "minimum": 1 },
        "mode": { "enum": ["text", "raw"] },
    });
    let schema = json!({ "type": "object", "properties": properties, "required": ["path"] });
    json!({ "tools": [{ "name": "read", "inputSchema": schema }] })
}

/// A server that has only the handshake's revisions, and no sessions.
fn serve(request: &Message) -> String {
    let json = "Content-Type: application/json";
    let Ok(message) = serde_json::from_str::<Value>(&request.body) else {
        return response(405, json, "");
    };
    let mut answer = json!({ "jsonrpc": "2.0", "id": message["id"] });
    match message["method"].as_str().unwrap() {
        _ if message["id"].is_null() => return response(202, json, ""),
        "initialize" => {
            let name = json!({ "name": "notes", "version": "1" });
            answer["result"] = json!({ "protocolVersion": "2025-06-18", "capabilities": { "tools": {} }, "serverInfo": name });
        }
        "tools/list" => answer["result"] = tools(),
        "tools/call" => {
            answer["result"] = json!({ "content": [{ "type": "text", "text": "done" }] })
        }
        _ => answer["error"] = json!({ "code": -32601, "message": "no such method" }),
    }
    response(200, json, &answer.to_string())
}

fn grant() -> impl Strategy<Value = Grant> {
    let optional = |names: [&'static str; 2], pin| {
        select(vec![
            Fill::Input(names[0]),
            Fill::Input(names[1]),
            Fill::Pin(pin),
            Fill::LeftOut,
        ])
    };
    let path = select(&["path", "file"][..]).prop_map(Fill::Input);
    let head = optional(["head", "lines"], json!(200));
    let mode = optional(["mode", "form"], json!("text"));
    (path, head, mode, any::<[bool; 2]>()).prop_map(
        |(path, head, mode, [is_restricted, is_bounded])| Grant {
            is_restricted,
            is_bounded: is_bounded && matches!(head, Fill::Input(_)),
            fills: [path, head, mode],
        },
    )
}

/// A value for each argument, and whether the caller also tries to give those that are not on offer.
fn values() -> impl Strategy<Value = ([Option<Value>; 3], bool)> {
    let near = select(
        &[
            "notes/private",
            "notes/private/",
            "notes/Private/a",
            "notes//private/a",
            "notes/../key",
            "key",
        ][..],
    );
    let path = prop_oneof![
        6 => select(&["notes/a", "notes/é/b c", "notes/privateer"][..]).prop_map(Value::from),
        3 => near.prop_map(Value::from),
        1 => generate::text().prop_map(|text| json!(format!("other{text}"))),
        1 => Just(json!(["notes/a"])),
    ];
    let head = select(vec![
        json!(1),
        json!(2),
        json!(MAX_HEAD),
        json!(MAX_HEAD + 1),
        json!(u64::MAX),
        json!(0),
        json!("1"),
    ]);
    let mode = select(&["text", "raw", "text", "raw", "Raw"][..]).prop_map(Value::from);
    let all = (
        option::weighted(0.95, path),
        option::of(head),
        option::of(mode),
    );
    (all.prop_map(Into::into), prop::bool::weighted(0.15))
}

impl Grant {
    fn guardfile(&self, origin: &str) -> String {
        let mut fields = Vec::new();
        let mut nodes = vec![r#"op "read""#.to_owned()];
        for (argument, fill) in ARGUMENTS.iter().zip(&self.fills) {
            match fill {
                Fill::Input(name) if name == argument => fields.push(format!("field {name}")),
                Fill::Input(name) => fields.push(format!("field {name} upstream={argument}")),
                Fill::Pin(value) => nodes.push(format!("set {argument}={}", scalar(value))),
                Fill::LeftOut => {}
            }
        }
        nodes.push(block("body", fields));
        if let (true, Fill::Input(name)) = (self.is_bounded, &self.fills[1]) {
            nodes.push(format!(
                r#"require "!has(input.{name}) || input.{name} <= {MAX_HEAD}" message="Too long.""#
            ));
        }
        let mut wrap = vec![
            format!(r#"mcp {{ url "{origin}/mcp" }}; spec "tools.json"; auth none"#),
            block(&format!("can {}", TOOL.replace('_', " ")), nodes),
        ];
        if self.is_restricted {
            wrap.push(
                r#"restrict path matches "notes/**" { body "path"; except "notes/private/**" }"#
                    .into(),
            );
        }
        block("wrap ward mcp notes", wrap)
    }

    fn input(&self, values: &[Option<Value>; 3], is_pushy: bool) -> Value {
        let mut input = json!({});
        for ((argument, fill), value) in ARGUMENTS.iter().zip(&self.fills).zip(values) {
            match (fill, value) {
                (Fill::Input(name), Some(value)) => input[*name] = value.clone(),
                (_, Some(value)) if is_pushy => input[*argument] = value.clone(),
                _ => {}
            }
        }
        input
    }

    /// The arguments that the server gets. `None` for a refusal.
    fn model(&self, input: &Value) -> Option<Value> {
        let is_declared = |key: &String| {
            self.fills
                .iter()
                .any(|fill| matches!(fill, Fill::Input(name) if name == key))
        };
        if !input.as_object()?.keys().all(is_declared) {
            return None;
        }
        let mut arguments = json!({});
        for (argument, fill) in ARGUMENTS.iter().zip(&self.fills) {
            match fill {
                Fill::Input(name) if !input[*name].is_null() => {
                    arguments[*argument] = input[*name].clone()
                }
                Fill::Pin(value) => arguments[*argument] = value.clone(),
                _ => {}
            }
        }
        let path = arguments["path"].as_str()?;
        let head = arguments.get("head").map_or(Some(1), Value::as_u64)?;
        let fits = head >= 1
            && arguments
                .get("mode")
                .is_none_or(|mode| mode == "text" || mode == "raw")
            && (!self.is_bounded || head <= MAX_HEAD)
            && (!self.is_restricted || is_public_note(path));
        fits.then_some(arguments)
    }
}

fn is_public_note(path: &str) -> bool {
    let parts = Vec::from_iter(path.split('/').filter(|part| !part.is_empty()));
    match parts[..] {
        ["notes", second, ..] => !parts.contains(&"..") && !second.eq_ignore_ascii_case("private"),
        _ => false,
    }
}

/// The name and the arguments of each call that the server has had.
fn calls_received(upstream: &Upstream) -> Vec<Value> {
    let call = |request: crate::wire::Wire| match request.body {
        Content::Json(message) if message["method"] == "tools/call" => Some(json!([
            message["params"]["name"],
            message["params"]["arguments"]
        ])),
        _ => None,
    };
    upstream.take().into_iter().filter_map(call).collect()
}

#[test]
fn the_server_gets_the_calls_that_the_model_says() {
    let upstream = Upstream::start();
    upstream.answer_by(serve);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("tools.json"), tools().to_string()).unwrap();
    let tally = Tally::default();
    for_all(48, (grant(), vec(values(), 8)), |(grant, calls)| {
        let text = grant.guardfile(&upstream.origin);
        let toolbox = Toolbox::from_text(folder.path().join("notes.kdl"), &text)
            .unwrap_or_else(|error| panic!("{error}\n{text}"));
        for (values, is_pushy) in &calls {
            let input = grant.input(values, *is_pushy);
            let outcome = block_on(toolbox.call(TOOL, &input.to_string()));
            let expected = Vec::from_iter(
                grant
                    .model(&input)
                    .map(|arguments| json!(["read", arguments])),
            );
            let context = format!("{text}\n{input}\n{outcome:?}");
            assert_eq!(calls_received(&upstream), expected, "{context}");
            assert_eq!(outcome.is_ok(), !expected.is_empty(), "{context}");
            tally.add(outcome.is_ok());
        }
    });
    tally.assert_balanced();
}
