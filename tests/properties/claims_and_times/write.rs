//! A grant in both formats, and the model's verdicts as a test file.

use serde_json::{Value, json};

use super::model::{Verdict, rfc_3339};
use super::{Call, Claim, Condition, Grant, Hole, MAX_MINUTES, Offset};
use crate::definition::TOOL;
use crate::write::guardfile::{block, quote};
use crate::write::{File, both};

pub(super) fn files(grant: &Grant) -> [File; 2] {
    let holes = Vec::from_iter(grant.holes.iter().map(|one| hole(*one)));
    let items = holes
        .iter()
        .map(|(kind, text)| format!("- ({kind}){}", quote(text)));
    let mut nodes = vec![
        r#"path "/things""#.into(),
        format!(
            "headers {{ field minutes type=integer required=#true minimum=1 maximum={MAX_MINUTES}; field until type=string required=#true }}"
        ),
        block("template", [block("(array)body", items)]),
    ];
    let items = holes
        .iter()
        .map(|(kind, text)| json!({ "$": { kind.replace('-', "_"): text } }));
    let mut operation = json!({
        "path": "/things",
        "header_params": [
            { "name": "minutes", "from_field": "minutes", "param_type": "integer", "required": true, "minimum": 1, "maximum": MAX_MINUTES },
            { "name": "until", "from_field": "until", "param_type": "string", "required": true },
        ],
        "template": { "body": Value::from_iter(items) },
    });
    if let Some((kind, address)) = grant.pin.map(source) {
        nodes.push(format!(r#"pin {{ query "org" {kind} "{address}" }}"#));
        operation["pins"] = json!({ "query": { "org": { kind.replace('-', "_"): address } } });
    }
    if let Some(that) = grant.condition.map(expression) {
        nodes.push(format!(r#"require "{that}" message="Not so.""#));
        operation["require"] = json!([{ "that": that, "message": "Not so." }]);
    }
    both("https://api.example", nodes, operation)
}

fn source(claim: Claim) -> (&'static str, &'static str) {
    match claim {
        Claim::Named(name) => ("claim", name),
        Claim::At(pointer) => ("claim-at", pointer),
    }
}

fn hole(hole: Hole) -> (&'static str, String) {
    let offset = |offset| match offset {
        Offset::None => String::new(),
        Offset::Fixed(count, unit) => format!("{count:+}{unit}"),
        Offset::Minutes(sign) => format!("{sign}${{minutes}}m"),
    };
    match hole {
        Hole::Claim(claim) => (source(claim).0, source(claim).1.into()),
        Hole::Text(claim) => {
            let (kind, address) = source(claim);
            ("text", format!("org = ${{{kind}.{address}:double}}"))
        }
        Hole::Now(by) => ("now", offset(by)),
        Hole::Unix(by) => ("unix", offset(by)),
    }
}

fn expression(condition: Condition) -> &'static str {
    match condition {
        Condition::NoGuest => "claims.role != 'guest'",
        Condition::Soon => "timestamp(input.until) <= now + duration('2h')",
        Condition::EndsBeforeNoon => "timestamp(input.until).getHours() < 12",
        Condition::EndsBeforeNoonInTokyo => "timestamp(input.until).getHours('Asia/Tokyo') < 12",
        Condition::OnWeekday => "now.getDayOfWeek() in [1, 2, 3, 4, 5]",
    }
}

pub(super) fn tests(definition: &str, calls: &[Call], verdicts: &[Verdict]) -> String {
    let mut nodes = vec![format!("definition {}", quote(definition))];
    for (index, (call, verdict)) in calls.iter().zip(verdicts).enumerate() {
        let input = json!({ "minutes": call.minutes, "until": rfc_3339(call.until, call.zone) });
        let assertion = match verdict {
            Err(rule) => format!("refused rule={rule}"),
            Ok(sent) => {
                let encode = |org: &str| {
                    String::from_iter(url::form_urlencoded::byte_serialize(org.as_bytes()))
                };
                let query = sent
                    .org
                    .as_deref()
                    .map(|org| format!("?org={}", encode(org).replace('+', "%20")));
                let body = quote(&sent.body.to_string());
                format!(
                    r#"sends "POST /things{}" {body}"#,
                    query.unwrap_or_default()
                )
            }
        };
        let children = [
            format!("claims {}", quote(&call.claims.to_string())),
            format!("now {}", quote(&rfc_3339(call.now, 0))),
            format!("call {TOOL} {}", quote(&input.to_string())),
            assertion,
        ];
        nodes.push(block(&format!(r#"test "call {index}""#), children));
    }
    nodes.join("\n")
}
