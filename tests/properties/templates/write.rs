//! A template in both formats.

use serde_json::{Value, json};

use super::{Condition, Input, MODES, Node, Piece, Quoting, Template, VARIABLE};
use crate::write::guardfile::{block, quote, scalar};
use crate::write::{File, both};

const PATH: &str = "/things/{last}";
const LOOKUP_PATH: &str = "/found/{word}";

pub(super) fn files(template: &Template, origin: &str) -> [File; 2] {
    both(origin, grant(template), operation(template))
}

fn grant(template: &Template) -> Vec<String> {
    let mut parts = vec![
        kdl("path", r#" "last""#, &template.path),
        kdl("body", "", &template.body),
    ];
    for (place, parameters) in [("query", &template.query), ("header", &template.headers)] {
        for (name, node) in parameters {
            parts.push(kdl(place, &format!(" {}", quote(name)), node));
        }
    }
    let mut nodes = vec![
        format!("path {}", quote(PATH)),
        block(
            "input",
            template
                .inputs()
                .into_iter()
                .map(|input| field(template, input)),
        ),
        block("template", parts),
    ];
    if template.has_lookup() {
        let head = format!(
            r#"lookup "found" "{LOOKUP_PATH}" optional=#{}"#,
            template.is_lookup_optional
        );
        nodes.push(match template.left_out_of_lookup().join(" ") {
            names if names.is_empty() => head,
            names => block(&head, [format!("without {names}")]),
        });
    }
    for condition in &template.conditions {
        nodes.push(format!(
            r#"require "{}" message="Not so.""#,
            expression(*condition)
        ));
    }
    nodes
}

fn field(template: &Template, input: Input) -> String {
    let [least, most] = template.lengths;
    let (node, settings) = match input {
        Input::Word => (
            "field",
            format!("type=string min-length={least} max-length={most}"),
        ),
        Input::Day if template.checks_day => ("field", "type=string format=date".into()),
        Input::Note | Input::Day => ("field", "type=string".into()),
        Input::Count => ("field", "type=integer".into()),
        Input::Mode => (
            "field",
            format!("type=string {{ enum {} }}", MODES.join(" ")),
        ),
        Input::Flag => ("field", "type=boolean".into()),
        Input::Tags => ("array", "items=string".into()),
        Input::Extra => ("object", "raw=#true".into()),
    };
    format!(
        "{node} {} required=#{} {settings}",
        input.name(),
        input.is_required()
    )
}

fn kdl(name: &str, arguments: &str, node: &Node) -> String {
    let container = |kind: &str, children: Vec<String>| {
        let head = format!("({kind}){name}{arguments}");
        if children.is_empty() {
            head
        } else {
            block(&head, children)
        }
    };
    match node {
        Node::When(input, node) => kdl(name, &format!("{arguments} when={}", input.name()), node),
        Node::List(items) => container(
            "array",
            items.iter().map(|item| kdl("-", "", item)).collect(),
        ),
        Node::Object(members) => container(
            "object",
            members
                .iter()
                .map(|(key, node)| kdl(&quote(key), "", node))
                .collect(),
        ),
        Node::Fixed(value) => format!("{name}{arguments} {}", scalar(value)),
        _ => {
            let (kind, argument) = hole(node);
            format!("{name}{arguments} ({kind}){}", quote(&argument))
        }
    }
}

fn operation(template: &Template) -> Value {
    let inputs = Vec::from_iter(
        template
            .inputs()
            .into_iter()
            .map(|input| mapping(template, input)),
    );
    let require = template
        .conditions
        .iter()
        .map(|condition| json!({ "that": expression(*condition), "message": "Not so." }));
    let mut operation = json!({
        "path": PATH,
        "inputs": inputs,
        "require": Value::from_iter(require),
        "template": {
            "path": { "last": to_json(&template.path) },
            "query": object(&template.query),
            "header": object(&template.headers),
            "body": to_json(&template.body),
        },
    });
    if template.has_lookup() {
        operation["lookup"] = json!([{ "name": "found", "path": LOOKUP_PATH, "optional": template.is_lookup_optional }]);
        if !template.left_out_of_lookup().is_empty() {
            operation["lookup"][0]["without"] = template.left_out_of_lookup().into();
        }
    }
    operation
}

fn mapping(template: &Template, input: Input) -> Value {
    let [least, most] = template.lengths;
    let mut mapping = match input {
        Input::Word => json!({ "param_type": "string", "min_length": least, "max_length": most }),
        Input::Day if template.checks_day => json!({ "param_type": "string", "format": "date" }),
        Input::Note | Input::Day => json!({ "param_type": "string" }),
        Input::Count => json!({ "param_type": "integer" }),
        Input::Mode => json!({ "param_type": "string", "enum_values": MODES }),
        Input::Flag => json!({ "param_type": "boolean" }),
        Input::Tags => json!({ "param_type": "array", "items": "string" }),
        Input::Extra => json!({ "param_type": "object" }),
    };
    mapping["from_field"] = input.name().into();
    mapping["required"] = input.is_required().into();
    mapping
}

fn to_json(node: &Node) -> Value {
    match node {
        Node::When(input, node) => json!({ "$": { "when": input.name(), "then": to_json(node) } }),
        Node::List(items) => items.iter().map(to_json).collect(),
        Node::Object(members) => object(members),
        Node::Fixed(value) => value.clone(),
        _ => json!({ "$": Value::from_iter([hole(node)]) }),
    }
}

fn object(members: &[(&str, Node)]) -> Value {
    members
        .iter()
        .map(|(key, node)| (if *key == "$" { "$$" } else { key }, to_json(node)))
        .collect()
}

/// A hole's kind and argument, which both formats share.
fn hole(node: &Node) -> (&'static str, String) {
    match node {
        Node::Input(input) => ("input", input.name()),
        Node::Each(input) => ("each", input.name()),
        Node::Base64(input) => ("base64", input.name()),
        Node::Env => ("env", VARIABLE.into()),
        Node::Lookup => ("lookup", "found.sha".into()),
        Node::Text(pieces) => ("text", pieces.iter().map(piece).collect()),
        _ => panic!("{node:?} is no hole"),
    }
}

fn piece(piece: &Piece) -> String {
    match piece {
        Piece::Fixed(text) => text.replace("${", "$${"),
        Piece::Hole(input, Quoting::Bare) => format!("${{{}}}", input.name()),
        Piece::Hole(input, quoting) => format!("${{{input:?}:{quoting:?}}}").to_lowercase(),
    }
}

fn expression(condition: Condition) -> String {
    match condition {
        Condition::CountAtMost(most) => format!("input.count <= {most}"),
        Condition::FewTags => "size(input.tags) < 3".into(),
        Condition::NoNote => "!has(input.note)".into(),
        Condition::Owned => "found.owner == 'agent'".into(),
    }
}
