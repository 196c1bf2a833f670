//! A request beside the one that a test expects.

use std::fmt::Write;

use serde_json::Value;

use crate::base::json;
use crate::call::request::Request;
use crate::formats::test_case::Sends;
use crate::plan::McpTool;

/// What a test writes for the boundary of a multipart body, which is a hash.
const BOUNDARY: &str = "BOUNDARY";

pub fn is_same_request(sends: &Sends, request: &Request) -> bool {
    let has_header = |(name, value)| request.headers.get(name) == Some(value);
    sends.method == method_of(request)
        && split_target(&sends.target) == split_target(target_of(request))
        && sends.headers.iter().all(has_header)
        && is_same_body(sends.body.as_deref(), request)
}

/// The order of keys does not matter, and `1.0` is `1`.
pub fn is_same_json(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => json::compare(a, b).is_eq(),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same_json(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            let is_in_b = |(key, a)| b.get(key).is_some_and(|b| is_same_json(a, b));
            a.len() == b.len() && a.iter().all(is_in_b)
        }
        _ => a == b,
    }
}

fn is_same_body(expected: Option<&str>, request: &Request) -> bool {
    let (Some(expected), Some(body)) = (expected, body_of(request)) else {
        return expected.is_none() && request.body().is_none();
    };
    if content_type(request).contains("json")
        && let (Ok(expected), Ok(body)) = (json::parse_marked(expected), json::parse(&body))
    {
        return is_same_json(&expected, &body);
    }
    expected == body
}

/// The path as it is, and the decoded query. Only the values of one name have an order.
fn split_target(target: &str) -> (&str, Vec<(String, String)>) {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut pairs: Vec<_> = url::form_urlencoded::parse(query.as_bytes())
        .into_owned()
        .collect();
    pairs.sort_by(|a, b| a.0.cmp(&b.0));
    (path, pairs)
}

pub fn method_of(request: &Request) -> &str {
    match request.mcp_tool {
        Some(_) => McpTool::METHOD,
        None => request.method(),
    }
}

pub fn target_of(request: &Request) -> &str {
    if let Some(tool) = &request.mcp_tool {
        return tool;
    }
    let url = request.url();
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    rest.find('/').map_or("/", |start| &rest[start..])
}

fn content_type(request: &Request) -> &str {
    let found = request.headers().find(|(name, _)| *name == "content-type");
    found.map_or("", |(_, value)| value)
}

pub fn body_of(request: &Request) -> Option<String> {
    let text = String::from_utf8_lossy(request.body()?);
    Some(match content_type(request).split_once("; boundary=") {
        Some((_, boundary)) => text.replace(boundary, BOUNDARY),
        None => text.into(),
    })
}

pub fn show_sends(sends: &Sends) -> String {
    let mut text = format!("sends {} {}", sends.method, sends.target);
    for (name, value) in &sends.headers {
        let _ = write!(
            text,
            "\n{name}: {}",
            String::from_utf8_lossy(value.as_bytes())
        );
    }
    if let Some(body) = &sends.body {
        let _ = write!(text, "\n{body}");
    }
    text
}

/// With those of its headers that the test speaks of.
pub fn show_request(request: &Request, expected: Option<&Sends>) -> String {
    let mut text = format!("sends {} {}", method_of(request), target_of(request));
    for (name, value) in request.headers() {
        if expected.is_some_and(|sends| sends.headers.contains_key(name)) {
            let _ = write!(text, "\n{name}: {value}");
        }
    }
    if let Some(body) = body_of(request) {
        let _ = write!(text, "\n{body}");
    }
    text
}
