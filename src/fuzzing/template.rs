//! One text, as the value in a template's holes, as a value in conditions, and as a condition or a `text` itself.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::masked::masked;
use crate::base::json;
use crate::formats::load;
use crate::plan::Tool;

const CONDITIONS: [&str; 6] = [
    "now + duration(input.value) - duration(input.value) == now",
    "(timestamp(input.value) - now).getHours() < timestamp(input.value).getDayOfYear()",
    "now.getHours(input.value) >= 0",
    "-int(input.value) * 2 % int(input.value) < int(double(input.value))",
    "input.value.all(x, x in input.value && input.value[x] != null)",
    "input.value.matches('^a') || size(bytes(input.value)) > uint(input.value)",
];

/// Each condition, and the template.
pub const VALUE_CASES: usize = CONDITIONS.len() + 1;

static TEMPLATE: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    let body = json!({ "fixed": [
        "kept",
        { "$": { "input": "value" } },
        { "$": { "base64": "value" } },
        { "$": { "text": "${value:double}" } },
    ] });
    let inputs = json!([{ "from_field": "value", "param_type": "string", "required": true }]);
    tools(json!({ "inputs": inputs, "template": { "body": body } }))
});

static CONDITIONAL: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    CONDITIONS
        .into_iter()
        .flat_map(|condition| tools(requiring(condition)))
        .collect()
});

fn requiring(condition: &str) -> Value {
    let strategy = json!({ "type": "from_field", "field": "value" });
    json!({ "body_config": { "strategy": strategy }, "require": [{ "that": condition, "message": "No." }] })
}

fn connector(mut operation: Value) -> String {
    operation["name"] = "tool".into();
    operation["method"] = "POST".into();
    operation["path"] = "/a".into();
    json!({ "type": "rest", "name": "fuzz", "base_url": "https://api.example", "operations": [operation] }).to_string()
}

fn tools(operation: Value) -> Vec<Tool> {
    let loaded = load::compile("fuzz.json".as_ref(), &connector(operation));
    loaded.unwrap_or_else(|error| panic!("{error}")).plan.tools
}

/// A filled template must hold the text and nothing else of the caller's. No condition may panic.
pub fn as_value(case: usize, text: &str, input: &Value) {
    if let Some(tool) = CONDITIONAL.get(case) {
        return drop(masked(tool, input));
    }
    let Some(request) = masked(&TEMPLATE[0], &json!({ "value": text })) else {
        return assert!(
            text.is_empty() || text.contains(char::is_control),
            "refused for no reason"
        );
    };
    let body = String::from_utf8_lossy(request.body().expect("a body"));
    // Without control characters, JSON quotes a string as `double` does.
    let expected =
        json!({ "fixed": ["kept", text, BASE64_STANDARD.encode(text), json!(text).to_string()] });
    assert_eq!(json::parse(&body).expect("JSON"), expected);
}

/// Compiles `text` as a condition, or as the argument of a hole that has a syntax of its own, as `case` picks.
pub fn expression(case: u8, text: &str) {
    const HOLES: [&str; 3] = ["text", "now", "unix"];
    let Some(kind) = HOLES.get(usize::from(case) % (HOLES.len() + 1)) else {
        return super::connector(&connector(requiring(text)));
    };
    let inputs = json!([{ "from_field": "value", "param_type": "integer", "required": true, "minimum": 0, "maximum": 9 }]);
    let body = json!([{ "$": { "input": "value" } }, { "$": { *kind: text } }]);
    super::connector(&connector(
        json!({ "inputs": inputs, "template": { "body": body } }),
    ));
}
