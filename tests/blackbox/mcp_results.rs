//! What the filters and `fail-when` make of an MCP server's result.

use serde_json::{Value, json};

use crate::support::{Finished, Reply, Sandbox, assert_hides};

const RECORD: &str = r#"{"name":"ann","locked":true,"n":1.10,"user":{"id":7,"ssn":"private"}}"#;

/// Calls a tool that has these nodes, of a server that gives this result.
fn call(nodes: &str, result: &Value) -> Finished {
    let tools = json!({ "tools": [{ "name": "read", "inputSchema": { "type": "object" } }] });
    let guardfile = format!(
        r#"wrap t {{ mcp {{ url "http://UPSTREAM/mcp" }}; spec "tools.json"; auth none
            can get a {{ op "read"; {nodes} }} }}"#
    );
    let sandbox = Sandbox::empty()
        .file("tools.json", &tools.to_string())
        .file("test.kdl", &guardfile);
    let result = result.clone();
    sandbox.upstream.script(move |request| {
        let message: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let (member, value) = match message["method"].as_str() {
            None => return Reply::ok().status(405),
            _ if message["id"].is_null() => return Reply::json("").status(202),
            Some("initialize") => (
                "result",
                json!({ "protocolVersion": "2025-06-18", "capabilities": { "tools": {} }, "serverInfo": { "name": "t", "version": "1" } }),
            ),
            Some("tools/list") => ("result", tools.clone()),
            Some("tools/call") => ("result", result.clone()),
            Some(_) => ("error", json!({ "code": -32601, "message": "unknown" })),
        };
        Reply::json(json!({ "jsonrpc": "2.0", "id": message["id"], member: value }))
    });
    sandbox.run("call test.kdl get_a")
}

fn result(text: &str, structured: Value) -> Value {
    json!({ "content": [{ "type": "text", "text": text }], "structuredContent": structured })
}

fn wrapped(text: &str) -> Value {
    result(text, json!({ "result": text }))
}

#[test]
fn fail_when_reads_wrapped_json() {
    let list = format!("[{RECORD}]");
    let with_type = result(RECORD, json!({ "type": "file", "body": RECORD }));
    for (expression, result) in [
        ("locked", wrapped(RECORD)),
        ("locked", with_type),
        ("locked", wrapped(r#"{"x":"private","lock"#)),
        ("result.locked", wrapped(RECORD)),
        ("contains(result, 'ann')", wrapped(RECORD)),
        ("result == 'no'", wrapped(r#"{"result":"no"}"#)),
        ("[0].locked", wrapped(&list)),
        ("result[0].locked", wrapped(&list)),
    ] {
        let finished = call(&format!(r#"fail-when "{expression}""#), &result).exits(3);
        assert!(finished.stderr.contains("`fail-when`"), "{expression}");
        assert_hides(&(finished.stdout + &finished.stderr), &["private"]);
    }
}

#[test]
fn fail_when_reads_each_part_that_the_caller_would_get() {
    let record: Value = serde_json::from_str(RECORD).unwrap();
    let prose = format!("Found: {RECORD}");
    let text_only =
        |text: Value| json!({ "content": [{ "type": "text", "text": text.to_string() }] });
    let resource = json!({ "type": "resource", "resource": { "uri": "a:b", "text": RECORD } });
    for (expression, result) in [
        ("locked", result("", json!({ "result": record }))),
        ("[0].locked", result("", json!({ "result": [record] }))),
        ("locked", result(RECORD, json!({ "id": 1 }))),
        ("locked", result("", json!({ "result": prose }))),
        ("locked", text_only(json!({ "result": RECORD }))),
        (
            "locked",
            json!({ "content": [resource], "structuredContent": {} }),
        ),
    ] {
        let finished = call(&format!(r#"fail-when "{expression}""#), &result).exits(3);
        assert!(finished.stderr.contains("`fail-when`"), "{result}");
        assert_hides(&(finished.stdout + &finished.stderr), &["private"]);
    }
}

#[test]
fn a_wrapper_s_only_member_may_have_any_name() {
    let record: Value = serde_json::from_str(RECORD).unwrap();
    let result = result("", json!({ "issue": record }));
    let shown = call(r#"omit "user.ssn" anchored=#true"#, &result)
        .succeeds()
        .stdout;
    assert!(
        shown.contains("ann") && !shown.contains("private"),
        "{shown}"
    );
}

#[test]
fn an_anchored_omit_starts_inside_a_wrapper_too() {
    let record: Value = serde_json::from_str(RECORD).unwrap();
    for result in [wrapped(RECORD), result("", json!({ "result": [record] }))] {
        let shown = call(r#"omit "user.ssn" anchored=#true"#, &result)
            .succeeds()
            .stdout;
        assert!(
            shown.contains("ann") && !shown.contains("private"),
            "{shown}"
        );
    }
}

#[test]
fn fail_when_passes_what_it_does_not_describe() {
    let record = json!({ "id": 1, "settings": RECORD });
    for (expression, result) in [
        ("name != 'ann'", wrapped(RECORD)),
        ("result.name != 'ann'", wrapped(RECORD)),
        ("contains(result, 'bob')", wrapped(RECORD)),
        ("locked", wrapped("[FILE] {a}")),
        ("id != `1`", result(r#"{"note":"a"}"#, json!({ "id": 1 }))),
        ("locked", result(&record.to_string(), record)),
    ] {
        call(&format!(r#"fail-when "{expression}""#), &result).succeeds();
    }
}

#[test]
fn returns_chooses_in_wrapped_json() {
    for (nodes, kept) in [
        (r#"returns "name" "n""#, r#"{"name":"ann","n":1.10}"#),
        (r#"returns "result.name""#, r#"{"name":"ann"}"#),
        (r#"returns "result""#, RECORD),
        (
            r#"returns "user"; omit "result.user.ssn""#,
            r#"{"user":{"id":7}}"#,
        ),
    ] {
        let shown = call(nodes, &wrapped(RECORD)).succeeds().json();
        assert_eq!(shown, json!({ "result": kept }), "{nodes}");
    }
    let record = json!({ "id": 1, "settings": RECORD });
    for result in [
        result(&record.to_string(), record),
        wrapped(r#"{"name":"ann","ssn":"priv"#),
    ] {
        let shown = call(r#"returns "name""#, &result).succeeds().json();
        assert_eq!(shown, json!({}));
    }
}

#[test]
fn a_condition_reads_the_record_inside_a_wrapper() {
    let record: Value = serde_json::from_str(RECORD).unwrap();
    for (expression, result) in [
        ("!has(reply.locked)", result(RECORD, record.clone())),
        ("!has(reply.locked)", wrapped(RECORD)),
        (
            "!has(reply.locked)",
            result("", json!({ "result": record })),
        ),
        (
            "!has(reply.locked)",
            result(RECORD, json!({ "type": "file", "body": RECORD })),
        ),
        ("!has(reply.locked)", wrapped(&format!("Found: {RECORD}"))),
        ("!has(reply.result.locked)", wrapped(RECORD)),
        ("!reply.result.contains('ssn')", wrapped(RECORD)),
    ] {
        let require = format!(r#"effect "read"; require "{expression}" message="Not that one.""#);
        let finished = call(&require, &result).fails(2, &["Not that one."]);
        assert_hides(&finished.printed(), &["private"]);
    }
}

#[test]
fn the_caller_gets_only_the_part_that_a_condition_has_seen() {
    let require = r#"effect "read"; require "!has(reply.locked)" message="Not that one.""#;
    let passed = call(require, &result(RECORD, json!({ "id": 1 }))).succeeds();
    assert_eq!(passed.json(), json!({ "id": 1 }));
    let error = json!({ "content": [{ "type": "text", "text": "private" }], "isError": true });
    assert_hides(&call(require, &error).exits(3).printed(), &["private"]);
}

#[test]
fn keep_filters_the_list_inside_a_wrapper() {
    let list = format!(r#"[{RECORD},{{"name":"bo"}}]"#);
    let rows: Value = serde_json::from_str(&list).unwrap();
    for (path, result) in [
        ("", wrapped(&list)),
        ("result", wrapped(&list)),
        ("", result(&list, json!({ "result": rows }))),
        ("result", result(&list, json!({ "result": rows }))),
        ("rows", wrapped(&format!(r#"{{"rows":{list}}}"#))),
        ("rows", result(&list, json!({ "rows": rows, "text": list }))),
        ("", result(&list, json!({ "rows": rows, "text": list }))),
    ] {
        let printed = call(
            &format!(r#"keep {path} where="!has(item.locked)""#),
            &result,
        )
        .succeeds()
        .printed();
        assert!(
            printed.contains("bo") && !printed.contains("private"),
            "{result}: {printed}"
        );
    }
    let prose = result("ann is private", json!({ "content": "ann is private" }));
    let withheld = call(r#"keep "rows" where="!has(item.locked)""#, &prose).exits(3);
    assert_hides(&withheld.printed(), &["private"]);
}

#[test]
fn redact_reads_every_block_and_withholds_binary_ones() {
    let result = json!({ "content": [
        { "type": "text", "text": "From ann@mail.example" },
        { "type": "resource", "resource": { "uri": "mailto:bo@mail.example", "text": r#"["cy\u0040mail.example"]"# } },
        { "type": "resource_link", "uri": "a:b", "name": "di@mail.example" },
        { "type": "audio", "mimeType": "audio/wav", "data": "cHJpdmF0ZQ==" },
    ] });
    let printed = call(r#"redact "email""#, &result).succeeds().printed();
    assert_eq!(printed.matches("[email]").count(), 3, "{printed}");
    assert!(printed.contains("1 block of binary data"), "{printed}");
    assert_hides(&printed, &["mail.example"]);
}

#[test]
fn redact_finds_a_private_key_with_a_block_for_each_line() {
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} PRIVATE KEY-----"));
    let line = "MC4/".repeat(16);
    let texts = ["Before", &begin, &line, "Qw==", &end, "After"];
    let blocks = texts.map(|text| json!({ "type": "text", "text": text }));
    let finished = call(r#"redact "secret""#, &json!({ "content": blocks })).succeeds();
    let expected = [
        "Before", "[secret]", "[secret]", "[secret]", "[secret]", "After",
    ];
    assert_eq!(Vec::from_iter(finished.stdout.lines()), expected);
}

#[test]
fn a_look_up_calls_a_tool_of_the_server() {
    let nodes = r#"lookup "old" op="read" effect="read"; require "!has(old.locked)" message="Not that one.""#;
    call(nodes, &wrapped(r#"{"name":"bo"}"#)).succeeds();
    let refused = call(nodes, &wrapped(RECORD)).fails(2, &["Not that one.", "but its look-ups"]);
    assert_hides(&refused.printed(), &["private"]);
    let error = json!({ "content": [{ "type": "text", "text": "private" }], "isError": true });
    assert_hides(
        &call(nodes, &error).fails(2, &["with an error"]).printed(),
        &["private"],
    );

    call(&nodes.replace(r#" effect="read""#, ""), &error).fails(5, &["is no GET"]);
    call(&nodes.replace("effect=", "optional=#true effect="), &error).fails(5, &["no 404"]);
}
