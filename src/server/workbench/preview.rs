//! The request that an input makes, in stretches that each say where they come from.

use std::sync::Arc;

use serde_json::{Value, json};

use super::copies::{self, Copied};
use super::curl::curl;
use super::marked::{Header, Marked};
use super::outlook::Outlook;
use crate::base::json;
use crate::base::reason::Reason;
use crate::call::caller::Caller;
use crate::call::dry_run::DryRun;
use crate::call::memory::Recollection;
use crate::call::request::{Prepared, Refusal, Request, SourceValues};
use crate::plan::{Format, Moment, Place, Tool};
use crate::runtime::gateway::{self, Gateway, Service};

pub async fn preview(
    gateway: &Gateway,
    service: &Service,
    tool: &Tool,
    input: &Value,
    caller: &Caller,
) -> Value {
    let mut outlook = Outlook::of_caller(gateway, service, tool, caller).await;
    let memory = outlook.memory.take();
    let dry_run = gateway::dry_run(tool, input, caller, memory.as_ref()).await;
    outlook
        .add_call(gateway, service, tool, caller, &dry_run)
        .await;
    let DryRun {
        prepared,
        values,
        request,
        refusal,
        ..
    } = &dry_run;
    let mut url = Marked::default();
    prepared.write_url(values, &mut Refusal::default(), |text, binding| {
        url.push(text, binding)
    });
    let headers = mark_headers(prepared, request, values);
    let mut dropped = Vec::new();
    find_dropped(tool, input, &mut Vec::new(), &mut dropped);
    dropped.retain(|(name, _)| {
        !refusal
            .problems
            .iter()
            .any(|problem| problem.input == *name)
    });
    let lookups = dry_run.lookups.iter().map(
        |(name, request)| json!({ "name": name, "method": request.method(), "url": request.url() }),
    );
    let mut shown = json!({
        "mcpTool": request.mcp_tool,
        "lookups": Value::from_iter(lookups),
        "unfilled": prepared.unfilled,
        "method": request.method(),
        "url": url,
        "headers": headers,
        "body": request.body().map(|body| mark_body(tool, body)),
        "dropped": dropped,
        "notices": dry_run.notices(),
        "problems": refusal.problems,
        "outlook": outlook,
    });
    shown["conditions"] = verdicts(tool, input, caller, memory.as_ref()).await.into();
    let offers = [
        ("curl", curl(&service.plan, tool, &dry_run, &url, &headers)),
        ("command", copies::tenon_call(service, tool, input)),
        (
            "test",
            copies::test(service, tool, input, caller, &values.base_url).await,
        ),
    ];
    for (form, offer) in offers {
        match offer {
            Ok(Copied { text, notes }) => {
                (shown[form], shown["notes"][form]) = (text.into(), notes.into())
            }
            Err(reason) => (shown[form], shown["notes"][form]) = (Value::Null, json!([reason])),
        }
    }
    shown
}

/// Each condition is tried alone, since a refusal names only its message, which two may share.
async fn verdicts(
    tool: &Tool,
    input: &Value,
    caller: &Caller,
    memory: Option<&Recollection>,
) -> Vec<Value> {
    let mut verdicts = Vec::new();
    for condition in &tool.controls.conditions {
        let alone = tool.changed(|tool| {
            let controls = &mut tool.controls;
            controls
                .conditions
                .retain(|other| Arc::ptr_eq(other, condition));
            controls.quotas.clear();
            controls.confirms.clear();
        });
        let DryRun {
            waiting, refusal, ..
        } = gateway::dry_run(&alone, input, caller, memory).await;
        let verdict = match refusal.problems.first() {
            Some(problem) if problem.rule == Reason::Require => "fails",
            Some(_) => "not reached",
            None if waiting.is_empty() => "holds",
            None if tool.moment_of(condition) == Moment::AfterReply => "needs the reply",
            None => "needs a look-up",
        };
        verdicts.push(json!({ "expression": condition.expression.value, "message": condition.message, "verdict": verdict }));
    }
    verdicts
}

fn mark_headers(
    prepared: &Prepared<'_>,
    request: &Request,
    values: &SourceValues<'_>,
) -> Vec<Header> {
    let mark = |(name, text): (&str, &str)| {
        let mut value = Marked::default();
        match prepared
            .parts_in(Place::Header)
            .find(|part| part.name.eq_ignore_ascii_case(name))
        {
            None if name == "cookie" => {
                for (index, part) in prepared.parts_in(Place::Cookie).enumerate() {
                    value.push(if index == 0 { "" } else { "; " }, None);
                    value.push(
                        &format!(
                            "{}={}",
                            crate::base::url_encoding::encode(&part.name),
                            prepared.text_of(part, values, &mut Refusal::default())
                        ),
                        Some(part.binding),
                    );
                }
            }
            part => value.push(text, part.map(|part| part.binding)),
        }
        Header {
            name: name.into(),
            value,
        }
    };
    request.headers().map(mark).collect()
}

/// Takes the finished body apart, so that what is shown cannot differ from what is sent.
fn mark_body(tool: &Tool, body: &[u8]) -> Marked {
    let in_body = || {
        tool.request
            .bindings
            .iter()
            .filter(|binding| binding.place.is_body())
    };
    let callers = in_body().find(|binding| binding.input().is_some());
    let owner = |key: &str| {
        in_body()
            .find(|binding| {
                key.strip_prefix(binding.name())
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
            })
            .or(callers)
    };
    let text = String::from_utf8_lossy(body);
    let pieces = match tool.request.body.as_ref().map(|body| body.format) {
        Some(Format::Json) if text.starts_with('{') => json_members(&text),
        Some(Format::Form) => text.split('&').filter_map(form_pair).collect(),
        Some(Format::Multipart) => {
            let boundary = text.lines().next().unwrap_or("--");
            text.split(boundary).filter_map(multipart_part).collect()
        }
        _ => vec![(String::new(), &*text)],
    };
    let mut marked = Marked::default();
    let mut shown = 0;
    for (key, piece) in pieces {
        let range = json::range_in(&text, piece);
        marked.push(&text[shown..range.start], None);
        let owner = owner(&key);
        let merged = Vec::from_iter(
            in_body().filter(|other| owner.is_some_and(|owner| other.name() == owner.name())),
        );
        if merged.len() > 1 {
            marked.push_merged(piece, &merged);
        } else {
            marked.push(piece, owner);
        }
        shown = range.end;
    }
    marked.push(&text[shown..], None);
    marked
}

/// A key, and the stretch of the body that holds it and its value.
type Piece<'a> = (String, &'a str);

fn json_members(text: &str) -> Vec<Piece<'_>> {
    let Ok(json::RawMembers(members)) = serde_json::from_str(text) else {
        return Vec::new();
    };
    let mut pieces = Vec::new();
    for (key, value) in members {
        let start = json::range_in(text, key.get()).start;
        let end = json::range_in(text, value.get()).end;
        pieces.push((
            serde_json::from_str(key.get()).unwrap_or_default(),
            &text[start..end],
        ));
    }
    pieces
}

fn form_pair(pair: &str) -> Option<Piece<'_>> {
    let (key, _) = url::form_urlencoded::parse(pair.as_bytes()).next()?;
    Some((key.into(), pair))
}

fn multipart_part(part: &str) -> Option<Piece<'_>> {
    let name = part.split('"').nth(1)?;
    Some((
        name.into(),
        part.strip_prefix("\r\n")?.strip_suffix("\r\n")?,
    ))
}

/// The input that no binding reads, at any depth, each with its value.
fn find_dropped(
    tool: &Tool,
    value: &Value,
    path: &mut Vec<String>,
    dropped: &mut Vec<(String, String)>,
) {
    if tool
        .inputs
        .iter()
        .any(|input| input.path.as_slice() == path.as_slice())
    {
        return;
    } else if !path.is_empty() && !tool.inputs.iter().any(|input| input.path.starts_with(path)) {
        return dropped.push((path.join("."), value.to_string()));
    }
    for (key, member) in value
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, member)| !member.is_null())
    {
        path.push(key.clone());
        find_dropped(tool, member, path, dropped);
        path.pop();
    }
}
