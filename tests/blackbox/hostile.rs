//! The default limits, against far too much, in a process that has little memory to spare.

use serde_json::json;

use crate::limits::gzip;
use crate::support::{
    Answer, Delivery, Mcp, NEWEST, Reply, Sandbox, Server, Surface, assert_shows,
};

const GRANT: &str = r#"can create a { path "/a"; body { array "text" raw=#true } }"#;

#[test]
fn a_huge_or_deep_call_is_refused_without_being_held() {
    let sandbox = Sandbox::granting(GRANT).memory_cap(48);
    let huge = format!(r#"{{"text":["{}"]}}"#, "a".repeat(50_000_000));
    let deep = format!(
        r#"{{"text":{}{}}}"#,
        "[".repeat(100_000),
        "]".repeat(100_000)
    );
    for surface in [Surface::Stdio, Surface::Api, Surface::Call] {
        let mut caller = surface.open(&sandbox, "test.kdl");
        caller
            .call("create_a", &huge)
            .gets_refused(&["--max-input"]);
        caller.call("create_a", &deep).gets_refused(&["128"]);
        caller.call("create_a", "{}").succeeds();
        sandbox.upstream.take_one();
    }
    // Over HTTP the message is refused unread, so there is no request id to give a tool result to.
    let server = Server::start(&sandbox, "test.kdl");
    let refused = server
        .send_mcp(&[], "tools/call", json!({ "name": huge }))
        .response();
    assert_eq!(refused.status(), 413);
    assert_shows(refused.text(), &["--max-input"]);
    Mcp::http(server, NEWEST)
        .call("create_a", &deep)
        .gets_refused(&["128"]);
    sandbox
        .pipe("run test.kdl create_a --body-file -", &huge)
        .fails(5, &["--max-input"]);
    sandbox
        .pipe("run test.kdl create_a --body-file -", &deep)
        .fails(5, &["128"]);
}

#[test]
fn an_endless_reply_or_a_bomb_fails_one_call_only() {
    let sandbox = Sandbox::granting(GRANT).memory_cap(96);
    let bomb =
        Reply::of("text/plain", gzip(&vec![0; 100 << 20])).header("content-encoding", "gzip");
    let mut caller = Surface::Api.open(&sandbox, "test.kdl");
    for reply in [
        Reply::ok().delivery(Delivery::Flood),
        Reply::ok().status(500).delivery(Delivery::Flood),
        bomb,
    ] {
        sandbox.upstream.replies([reply, Reply::ok()]);
        caller.call("create_a", "{}").fails_upstream(&["32 MiB"]);
        caller.call("create_a", "{}").succeeds();
    }
}

#[test]
fn a_deep_reply_overflows_no_stack() {
    let sandbox = Sandbox::granting(
        r#"can get a { path "/a" }; can get b { path "/a"; returns "a" }; can get c { path "/a"; fail-when "a" }"#,
    );
    sandbox
        .upstream
        .reply(Reply::json("[".repeat(100_000) + &"]".repeat(100_000)));
    let mut caller = Surface::Stdio.open(&sandbox, "test.kdl");
    assert_shows(&caller.call("get_a", "{}").succeeds().everything, &["cut"]);
    for tool in ["get_b", "get_c"] {
        assert!(caller.call(tool, "{}").failed);
    }
}

/// A list of this many copies.
fn list_of(item: &str, count: usize) -> String {
    format!("[{}]", vec![item; count].join(","))
}

/// The tool `create_a`, with these nodes, in the memory that one call may take.
fn capped(nodes: &str) -> Sandbox {
    Sandbox::granting(&format!(r#"can create a {{ path "/a"; {nodes} }}"#)).memory_cap(400)
}

/// With the default limits, but for the time that a busy machine may need.
fn call(sandbox: &Sandbox, input: &str) -> Answer {
    Surface::Api
        .open(sandbox, "test.kdl --timeout 50s")
        .call("create_a", input)
}

fn requiring(fields: &str, condition: &str) -> Sandbox {
    capped(&format!(
        r#"body {{ {fields} }}; require "{condition}" message="Not so.""#
    ))
}

#[test]
fn a_large_input_in_many_holes() {
    let input = format!(r#"{{"s":"{}"}}"#, "a".repeat(8_000_000));
    for template in [
        format!("(array)body {{ {} }}", r#"- (input)"s"; "#.repeat(100)),
        format!(r#"query "q" (text)"{}""#, "${s:raw}".repeat(100)),
    ] {
        let sandbox = capped(&format!(
            r#"input {{ field "s" type="string" required=#true }}; template {{ {template} }}"#
        ));
        call(&sandbox, &input).gets_refused(&["past the limit of 32 MiB"]);
        sandbox.upstream.assert_untouched();
    }
}

#[test]
fn a_text_too_long_for_a_url() {
    let text = "${s:raw}".repeat(5);
    let sandbox = capped(&format!(
        r#"input {{ field "s" type="string" required=#true }}; template {{ query "q" (text)"{text}" }}"#
    ));
    let input = json!({ "s": "%".repeat(8_000_000) }).to_string();
    call(&sandbox, &input).gets_refused(&["URL longer"]);
}

#[test]
fn a_loop_over_a_million_items() {
    let sandbox = requiring(
        r#"array "a" items="integer""#,
        "input.a.all(x, x >= 0 && x < 9)",
    );
    let input = |count| format!(r#"{{"a":{}}}"#, list_of("0", count));
    call(&sandbox, &input(999_000)).gets_refused(&["too large to check"]);
    sandbox.upstream.assert_untouched();
    call(&sandbox, &input(20_000)).succeeds();
}

#[test]
fn a_search_or_a_copy_inside_a_loop() {
    let fields = r#"array "a" items="integer"; array "b" items="integer""#;
    let input = |count| format!(r#"{{"a":{0},"b":{0}}}"#, list_of("0", count));
    for condition in [
        "input.a.all(x, !(x + 1 in input.b))",
        "size(input.a.map(x, input.b + [x])) > 0",
    ] {
        let sandbox = requiring(fields, condition);
        call(&sandbox, &input(50_000)).gets_refused(&["too large to check"]);
        sandbox.upstream.assert_untouched();
        call(&sandbox, &input(100)).succeeds();
    }
}

#[test]
fn a_huge_or_deep_reply_to_a_lookup() {
    let sandbox = capped(
        r#"lookup "found" "/found"; require "found.all(x, x.a == 0 && x.a + 1 == 1 && x.a < 1)" message="Not so.""#,
    );
    let mut caller = Surface::Api.open(&sandbox, "test.kdl --timeout 50s");
    for (reply, words) in [
        (Reply::ok().delivery(Delivery::Flood), "32 MiB"),
        (Reply::json(list_of(r#"{"a":0}"#, 3_000_000)), "JSON values"),
        (
            Reply::json(list_of(r#"{"a":0}"#, 300_000)),
            "too large to check",
        ),
        (
            Reply::json("[".repeat(100_000) + &"]".repeat(100_000)),
            "JSON",
        ),
    ] {
        sandbox.upstream.reply(reply);
        let answer = caller.call("create_a", "{}");
        assert!(answer.failed);
        assert_shows(&answer.everything, &[words]);
        assert_eq!(sandbox.upstream.take_lines(), ["GET /found"]);
    }
    sandbox
        .upstream
        .reply(Reply::json(list_of(r#"{"a":0}"#, 100)));
    caller.call("create_a", "{}").succeeds();
}

#[test]
fn a_value_that_overflows_or_is_half_read_meets_no_condition() {
    let durations = [
        "9999999999999999999999h",
        "-9999999999999999999999h",
        "2562047h2562047h",
        "infh",
        "nanh",
        "1e999s",
        "1h999d",
        "1h 999h",
        "999h-998h",
        "1hé",
        "0d1y",
        "",
    ];
    let times = [
        "9999-12-31T23:59:59Z",
        "+262143-01-01T00:00:00Z",
        "2001-01-01T00:00:00+99:99",
        "2001-01-01T00:00:00Z x",
    ];
    let integers = [
        "9223372036854775807",
        "-9223372036854775808",
        "99999999999999999999",
    ];
    for (condition, good, bad) in [
        (
            "duration(input.s) <= duration('2h')",
            "1h30m",
            &durations[..],
        ),
        (
            "now + duration(input.s) <= now + duration('2h')",
            "1.5s",
            &durations,
        ),
        (
            "timestamp(input.s) + duration('2000000h') < timestamp('2300-01-01T00:00:00Z')",
            "2001-01-01T00:00:00Z",
            &times,
        ),
        ("int(input.s) * 2 < 9", "4", &integers),
        ("-int(input.s) + int(input.s) / -1 < 9", "4", &integers),
    ] {
        let sandbox = requiring(r#"field "s" type="string""#, condition);
        let mut caller = Surface::Api.open(&sandbox, "test.kdl");
        for text in bad {
            let answer = caller.call("create_a", &format!(r#"{{"s":"{text}"}}"#));
            assert!(answer.failed, "{text} meets {condition}");
            answer.gets_refused(&["Not so."]);
        }
        caller
            .call("create_a", &format!(r#"{{"s":"{good}"}}"#))
            .succeeds();
    }
}

#[test]
fn a_deep_expression_overflows_no_stack() {
    let shapes = [
        ("(", ")"),
        ("[", "]"),
        ("{1:", "}"),
        ("dyn(", ")"),
        ("!", ""),
        ("-", ""),
        ("", "+1"),
        ("", ".a"),
        ("", "[0]"),
        ("", ".size()"),
        ("true?1:", ""),
        ("", ".map(x,x)"),
    ];
    for (before, after) in shapes {
        for depth in [28, 1950 / (before.len() + after.len())] {
            let condition = format!(
                "dyn({}dyn(input.n){}) == 'a'",
                before.repeat(depth),
                after.repeat(depth)
            );
            let sandbox = requiring(r#"field "n""#, &condition);
            let checked = sandbox.run("check test.kdl");
            if depth == 28 || checked.code == Some(0) {
                call(&sandbox, r#"{"n":1}"#).gets_refused(&["Not so."]);
            } else {
                checked.fails(5, &["32 levels"]);
            }
        }
    }
}
