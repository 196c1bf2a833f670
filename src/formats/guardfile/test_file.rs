//! A file of tests for a definition. It is KDL, whichever format the definition is in.

use std::collections::HashMap;
use std::path::Path;
use std::time::SystemTime;

use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use strum::VariantNames;

use super::reader::Reader;
use super::tree;
use crate::base::diagnostic::{Span, Spanned, quoted};
use crate::base::help::Help;
use crate::base::json::{self, Object};
use crate::base::reason::Reason;
use crate::formats::settings::{Block, Context, parse_word};
use crate::formats::test_case::{Case, Expected, Given, Sends, Shaped, Test, TestFile};
use crate::plan::{METHODS, McpTool};

/// The file is complete only if the report holds no error.
pub fn read(path: &Path, text: &str, context: &Context<'_>) -> Option<TestFile> {
    let document = tree::parse(text, 0, context.report)?;
    let file = read_document(Reader::new(&document, context), path, text);
    document.report_unread_annotations(context.report);
    file
}

/// Tests that name no definition, because it is not in a file.
pub fn read_tests(text: &str, context: &Context<'_>) -> Option<Vec<Test>> {
    let document = tree::parse(text, 0, context.report)?;
    let tests = read_each(&mut Reader::new(&document, context), text);
    document.report_unread_annotations(context.report);
    Some(tests)
}

fn read_document(mut top: Reader<'_>, path: &Path, text: &str) -> Option<TestFile> {
    if top.has("wrap") {
        top.error(
            "is a guardfile, and holds no test",
            "give a file that starts with `definition \"FILE\"`, and has `test` nodes",
        );
        top.abandon();
        return None;
    }
    let definition = top.required_text("definition");
    let tests = read_each(&mut top, text);
    let written = definition?;
    let definition = path.with_file_name("").join(&written.value);
    if !definition.is_file() {
        top.report().error(
            written.span,
            format!("there is no definition at {}", definition.display()),
            "give its path from the folder of this file",
        );
    }
    Some(TestFile {
        file: path.display().to_string(),
        definition,
        tests,
    })
}

fn read_each(top: &mut Reader<'_>, text: &str) -> Vec<Test> {
    let nodes = top.blocks("test");
    if nodes.is_empty() {
        top.error("has no test", "add `test \"NAME\" { call …; sends … }`");
    }
    let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let mut tests = Vec::new();
    for node in nodes {
        let line = line_ends.partition_point(|end| *end < node.span().start) + 1;
        if let Some(test) = read_test(node, line) {
            tests.push(test);
        }
    }
    tests
}

fn read_test(mut node: Reader<'_>, line: usize) -> Option<Test> {
    let name = node.subject("name");
    let given = read_given(&mut node);
    let absent = node.texts("absent");
    let cases = if node.count("call") > 1 {
        let mut groups = node.groups(&[
            "call", "sends", "refused", "reply", "result", "asks", "unasked",
        ]);
        let last = groups.len() - 1;
        let each = groups.iter_mut().enumerate();
        each.filter_map(|(position, group)| read_case(group, position == last))
            .collect()
    } else {
        Vec::from_iter(read_case(&mut node, true))
    };
    Some(Test {
        name: name?.value,
        line,
        given,
        absent: absent.into_iter().map(|tool| tool.value).collect(),
        cases,
    })
}

fn check_asserts_something(node: &Reader<'_>) {
    let expects = ["sends", "refused", "result", "asks", "unasked"]
        .iter()
        .any(|key| node.has(key));
    let has_call = node.has("call");
    if !expects && (has_call || !node.has("absent")) {
        node.error(
            "asserts nothing",
            "write `call` with `sends`, `refused`, `result`, `asks` or `unasked`, or write `absent \"TOOL\"`",
        );
    } else if expects && !has_call {
        node.error("has no `call`", "add `call \"TOOL\" JSON`");
    }
}

fn read_given(test: &mut Reader<'_>) -> Given {
    let claims = test.text("claims").and_then(|text| to_object(test, &text));
    let scopes = test
        .list("scopes")
        .map(|list| test.as_texts("scopes", list.value));
    let mut env = HashMap::new();
    for mut node in test.blocks("env") {
        if let Some([name, text]) = two_words(&mut node, "\"NAME\" \"text\"") {
            insert_once(&mut env, name, text.value, &node);
        }
    }
    let mut lookups = HashMap::new();
    for mut node in test.blocks("lookup") {
        let status = node.scalar("status", "an HTTP status", |value| {
            http::StatusCode::from_u16(value.as_u64()?.try_into().ok()?).ok()
        });
        let status = status.map_or(http::StatusCode::OK, |status| status.value);
        if let Some([name, text]) = two_words(&mut node, "\"NAME\" JSON") {
            to_json(&node, &text);
            insert_once(&mut lookups, name, (status, text.value), &node);
        }
    }
    Given {
        caller: test.string("caller"),
        claims: claims.unwrap_or_default(),
        scopes: scopes.map(|all| all.into_iter().map(|scope| scope.value).collect()),
        headers: read_headers(test, "caller-header"),
        now: test.parsed_text("now", parse_time),
        marks: test
            .texts("marks")
            .into_iter()
            .map(|name| name.value)
            .collect(),
        env,
        lookups,
    }
}

/// A call before the last may only set the scene, and then asserts that it is not refused.
fn read_case(test: &mut Reader<'_>, is_last: bool) -> Option<Case> {
    let reply = test
        .text("reply")
        .filter(|text| to_json(test, text).is_some());
    let reply = reply.map(|text| text.value);
    let expected = read_expected(test, reply.clone(), is_last);
    let node = test.block("call");
    if is_last {
        check_asserts_something(test);
    }
    let mut node = node?;
    let times = node.scalar("times", "a number from 1 to 10000", |value| {
        value.as_u64().filter(|count| (1..=10_000).contains(count))
    });
    let tool = node.subject("tool");
    let input = node.word().filter(|text| to_object(&node, text).is_some());
    Some(Case {
        tool: tool?.value,
        input: input.map_or("{}".into(), |text| text.value),
        times: times.map_or(1, |times| times.value as usize),
        reply,
        expected,
    })
}

fn read_expected(test: &mut Reader<'_>, reply: Option<String>, is_last: bool) -> Expected {
    let sends = test.block("sends").and_then(read_sends);
    let shaped = read_shaped(test, reply.clone(), is_last);
    let (asks, by) = read_asks(test);
    let Some(mut node) = test.block("refused") else {
        return Expected::Allowed {
            sends,
            shaped,
            asks,
            by,
        };
    };
    if test.has("sends") || test.has("result") {
        node.error("cannot stand beside `sends` or `result`", "write two tests");
    }
    // Every check comes before the question, so `unasked` holds of any refusal.
    if asks == Some(true) {
        node.error(
            "cannot stand beside `asks`, since nobody is asked about a refused call",
            "write two tests",
        );
    }
    let causes = node.words();
    let rule = node.parsed_text("rule", |text| parse_word(text, Reason::VARIANTS));
    let is_blank = causes.iter().any(|cause| cause.value.trim().is_empty());
    if is_blank || (causes.is_empty() && !node.has("rule")) {
        node.error(
            "names no cause, so any mistake in the test would pass",
            "name the input at fault, or a part of the condition's message",
        );
    }
    Expected::Refused {
        causes: causes.into_iter().map(|cause| cause.value).collect(),
        rule,
        reply,
    }
}

fn read_asks(test: &mut Reader<'_>) -> (Option<bool>, Option<String>) {
    match (test.block("asks"), test.block("unasked")) {
        (None, None) => (None, None),
        (Some(mut asks), None) => (Some(true), asks.string("by")),
        (None, Some(_)) => (Some(false), None),
        (Some(_), Some(unasked)) => {
            unasked.error("cannot stand beside `asks`", "keep one");
            (None, None)
        }
    }
}

fn read_sends(mut node: Reader<'_>) -> Option<Sends> {
    let line = node.subject("request");
    let body = node.word();
    let headers = read_headers(&mut node, "header");
    node.parsed("request", line, |text| match text.split_once(' ') {
        Some((method, target))
            if method == McpTool::METHOD || (METHODS.iter().any(|known| known == method) && target.starts_with('/')) =>
        {
            Ok(Sends {
                method: method.into(),
                target: target.into(),
                headers,
                body: body.map(|body| body.value),
            })
        }
        _ => Err(Help::new(
            "write the method and the whole path, as in \"GET /issues?state=open\", or \"tools/call NAME\"",
        )),
    })
}

fn read_shaped(test: &mut Reader<'_>, reply: Option<String>, is_last: bool) -> Option<Shaped> {
    let result = test.text("result").and_then(|text| to_json(test, &text));
    if test.has("reply") != test.has("result")
        && !test.has("refused")
        && (is_last || test.has("result"))
    {
        test.error(
            "needs both `reply` and `result`, or neither",
            "`reply` is what the upstream answers, and `result` what the model must get; for a reply that is withheld, write `refused`",
        );
    }
    Some(Shaped {
        reply: reply?,
        result: result?,
    })
}

fn read_headers(parent: &mut Reader<'_>, key: &'static str) -> HeaderMap {
    let mut headers = HeaderMap::new();
    for mut node in parent.blocks(key) {
        let Some([name, text]) = two_words(&mut node, "\"NAME\" \"text\"") else {
            continue;
        };
        match (
            HeaderName::try_from(name.value),
            HeaderValue::from_bytes(text.value.as_bytes()),
        ) {
            (Ok(name), Ok(value)) => {
                headers.append(name, value);
            }
            _ => node.error(
                "is not a valid header",
                "use a plain name, and no control character",
            ),
        }
    }
    headers
}

fn two_words(node: &mut Reader<'_>, form: &str) -> Option<[Spanned<String>; 2]> {
    let words = node.words().try_into().ok();
    if words.is_none() {
        node.error(
            "needs two arguments",
            format!("write `{} {form}`", node.name().value),
        );
    }
    words
}

fn insert_once<T>(
    all: &mut HashMap<String, T>,
    name: Spanned<String>,
    value: T,
    node: &Reader<'_>,
) {
    let problem = format!("gives {} twice", quoted(&name.value));
    if all.insert(name.value, value).is_some() {
        node.error(&problem, "keep one");
    }
}

fn to_json(node: &Reader<'_>, text: &Spanned<String>) -> Option<Value> {
    match json::parse_marked(&text.value) {
        Ok(value) => Some(value),
        Err(error) => {
            report_json(node, text.span, format!("this is not valid JSON: {error}"));
            None
        }
    }
}

fn to_object(node: &Reader<'_>, text: &Spanned<String>) -> Option<Object> {
    match to_json(node, text)? {
        Value::Object(members) => Some(members),
        other => {
            let message = format!("this must be a JSON object, not {}", json::kind_of(&other));
            report_json(node, text.span, message);
            None
        }
    }
}

fn report_json(node: &Reader<'_>, span: Span, message: String) {
    let help = r##"write JSON in a raw string, as in #"{"owner":"acme"}"#"##;
    node.report().error(span, message, help);
}

fn parse_time(text: &str) -> Result<SystemTime, Help> {
    let time = chrono::DateTime::parse_from_rfc3339(text).ok();
    let seconds = time.and_then(|time| u64::try_from(time.timestamp()).ok());
    match seconds {
        Some(seconds) => Ok(SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(seconds)),
        None => Err(Help::new(
            "write a time after 1970, as in \"2026-03-01T09:00:00Z\"",
        )),
    }
}
