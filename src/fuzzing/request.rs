//! One value, put into every place of a request in every style, each time beside a pin.

use std::sync::LazyLock;

use serde_json::{Value, json};
use url::Url;

use super::masked::masked;
use super::template;
use crate::base::json;
use crate::call::request::{self, Request};
use crate::formats::load;
use crate::plan::{Place, Style, Tool};

const BASE_URL: &str = "https://api.example/v1";
const FORM: &str = "application/x-www-form-urlencoded";
const HEADERS: [&str; 7] = [
    "user-agent",
    "accept",
    "accept-encoding",
    "content-type",
    "cookie",
    "pin",
    "p",
];
const PLACES: [Place; 4] = [Place::Path, Place::Query, Place::Header, Place::Cookie];

static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    let operation = |(number, mut operation): (usize, Value)| {
        operation["name"] = format!("tool_{number}").into();
        operation["method"] = "POST".into();
        operation["path"] = "/a/{p}/z".into();
        operation["pins"] = ["query", "header", "cookie", "body"]
            .map(|place| (place, json!({ "pin": "kept" })))
            .into_iter()
            .collect();
        if operation.get("path_params").is_none() {
            operation["pins"]["path"]["p"] = "kept".into();
        }
        operation
    };
    let operations: Value = parameters()
        .into_iter()
        .chain(bodies())
        .enumerate()
        .map(operation)
        .collect();
    let connector =
        json!({ "type": "rest", "name": "fuzz", "base_url": BASE_URL, "operations": operations });
    load::compile("fuzz.json".as_ref(), &connector.to_string())
        .unwrap_or_else(|error| panic!("{error}"))
        .plan
        .tools
});

/// The `style` and `explode` of a mapping, in every combination that `place` takes.
fn styles(place: Place) -> impl Iterator<Item = (&'static str, bool)> {
    Style::names(place)
        .iter()
        .flat_map(|style| [(*style, true), (*style, false)])
}

fn parameters() -> Vec<Value> {
    let mut operations = Vec::new();
    for place in PLACES {
        for (style, explode) in styles(place) {
            for kind in ["string", "number", "array", "object"] {
                let mapping = json!({ "name": "p", "from_field": "value", "param_type": kind, "style": style, "explode": explode });
                operations.push(json!({ format!("{}_params", place.word()): [mapping] }));
            }
        }
    }
    operations
}

fn bodies() -> Vec<Value> {
    let body = |media_type, strategy| json!({ "body_config": { "content_type": media_type, "strategy": strategy } });
    let mapped = |mapping| json!({ "type": "mapped", "mappings": [mapping] });
    let mut operations = Vec::new();
    for media_type in ["application/json", FORM, "multipart/form-data"] {
        operations.push(body(
            media_type,
            json!({ "type": "from_field", "field": "value" }),
        ));
        operations.push(body(
            media_type,
            mapped(json!({ "to_field": "p", "from_field": "value" })),
        ));
        for (style, explode) in styles(Place::Body) {
            let mapping = json!({ "to_field": "p", "from_field": "value", "style": style, "explode": explode });
            operations.push(body(media_type, mapped(mapping)));
        }
    }
    operations.push(body(
        "multipart/form-data",
        mapped(json!({ "to_field": "p", "from_field": "value", "file": true })),
    ));

    let scalar = json!({ "type": ["integer", "string"], "pattern": "^a", "maximum": 9 });
    let nested = json!({ "type": "object", "properties": { "a": { "$ref": "#/properties/value" } }, "required": ["a"] });
    let mut declared = body("application/json", json!({ "type": "full_input" }));
    declared["input_schema"] =
        json!({ "type": "object", "properties": { "value": { "oneOf": [scalar, nested] } } });
    operations.push(declared);
    operations
}

/// Builds a request from `text`, as JSON or else as a string. It must keep its shape and its pins.
///
/// `case` picks one of about a hundred tools, since trying them all would leave time for few texts.
pub fn request(case: u8, text: &str) {
    let input = request::parse_input(&format!("{{\"value\":{text}}}"), usize::MAX)
        .unwrap_or(json!({ "value": text }));
    let case = usize::from(case) % (TOOLS.len() + template::VALUE_CASES);
    let Some(tool) = TOOLS.get(case) else {
        return template::as_value(case - TOOLS.len(), text, &input);
    };
    if let Some(request) = masked(tool, &input) {
        assert!(
            keeps_its_shape(&request),
            "the URL has changed shape:\n{request}"
        );
        assert!(
            request.headers().all(|(name, _)| HEADERS.contains(&name)),
            "the caller named a header:\n{request}"
        );
        assert_eq!(
            pins(&request),
            ["kept"; 4],
            "a pin has changed or has a rival:\n{request}"
        );
    }
}

fn keeps_its_shape(request: &Request) -> bool {
    let url = Url::parse(request.url()).expect("a URL");
    let segments: Vec<&str> = url.path().split('/').collect();
    url.as_str().starts_with(BASE_URL)
        && url.fragment().is_none()
        && matches!(segments[..], ["", "v1", "a", value, "z"] if !value.is_empty())
}

/// Each value that an upstream could read as `pin`, from the query, headers, cookies and body.
fn pins(request: &Request) -> Vec<String> {
    let header = |name| {
        request
            .headers
            .get(name)
            .and_then(|value| value.to_str().ok())
            .expect("a plain header")
    };
    let decode =
        |pairs: &str| Vec::from_iter(url::form_urlencoded::parse(pairs.as_bytes()).into_owned());
    let body = String::from_utf8_lossy(request.body().expect("a body"));
    let mut pairs = decode(request.url().split_once('?').expect("a query").1);
    pairs.extend(
        request
            .headers()
            .map(|(name, value)| (name.into(), value.into())),
    );
    pairs.extend(decode(&header("cookie").replace("; ", "&")));
    match header("content-type").split_once("; boundary=") {
        Some((_, boundary)) => {
            pairs.extend(body.split(&format!("--{boundary}")).filter_map(|part| {
                let (head, content) = part.split_once("\r\n\r\n")?;
                Some((
                    head.split('"').nth(1)?.into(),
                    content.strip_suffix("\r\n")?.into(),
                ))
            }))
        }
        None if header("content-type") == FORM => pairs.extend(decode(&body)),
        None => {
            let members = json::parse(&body).expect("JSON with no repeated key");
            let members = members.as_object().expect("an object").iter();
            pairs.extend(members.map(|(key, value)| (key.clone(), json::plain(value).into())));
        }
    }
    let is_pin = |name: &str| {
        name.split(['[', '.'])
            .next()
            .is_some_and(|stem| stem.eq_ignore_ascii_case("pin"))
    };
    pairs
        .into_iter()
        .filter(|(name, _)| is_pin(name))
        .map(|(_, value)| value)
        .collect()
}
