//! Pending approvals: one request, once, after another person has seen it.

use serde_json::{Value, json};

use crate::support::{Mcp, NEWEST, Reply, Sandbox, Server, assert_hides, assert_shows, wait_until};

const CALL: &str = r#"call test.kdl edit_note {"id":7} --timeout 300ms --audit log"#;
const CALLERS: &str = "test.kdl --timeout 1s --audit log --token bot=env:BOT --token ann=env:ANN --token bob=env:BOB \
    --token-scope bot=oncall --token-scope bot=tenon:approve --token-scope ann=oncall --token-scope bob=tenon:approve";

fn asking(confirm: &str) -> Sandbox {
    Sandbox::granting(&format!(
        r#"can edit note {{ path "/notes/{{id}}"; body "text"; {confirm} }}"#
    ))
    .env("BOT", "token-of-bot")
    .env("ANN", "token-of-ann")
    .env("BOB", "token-of-bob")
}

/// Each call makes a look-up, which shows how far it has come.
fn asking_about_a_draft() -> Sandbox {
    let sandbox = asking(
        r#"lookup "note" "/notes/{id}"; require "note.draft" message="Only drafts."; confirm"#,
    );
    sandbox
        .upstream
        .reply(Reply::json(json!({ "draft": true })));
    sandbox
}

fn pending(sandbox: &Sandbox) -> Vec<Value> {
    let listed = sandbox.run("approvals --output json").succeeds().json();
    listed["approvals"].as_array().unwrap().clone()
}

fn only_id(sandbox: &Sandbox) -> String {
    let [only] = &pending(sandbox)[..] else {
        panic!("not one approval is pending");
    };
    only["id"].as_str().unwrap().into()
}

/// Each line's event and decision. All must be of one call.
fn story(sandbox: &Sandbox) -> Vec<String> {
    let lines = Vec::from_iter(sandbox.read("log").lines().map(crate::support::json));
    assert!(lines.iter().all(|line| line["call"] == lines[0]["call"]));
    let words = |line: &Value| {
        Vec::from_iter(
            ["event", "decision", "decider"]
                .iter()
                .filter_map(|key| line[key].as_str()),
        )
        .join(" ")
    };
    lines.iter().map(words).collect()
}

#[test]
fn a_call_that_its_caller_confirms_leaves_no_approval_for_a_second_one() {
    let sandbox = asking("confirm");
    for is_approved in [false, true] {
        sandbox.run(CALL).exits(2);
        let approve = format!("approve {}", only_id(&sandbox));
        if is_approved {
            sandbox.run(&approve).succeeds();
        }
        sandbox.run(&format!("{CALL} --yes")).succeeds();
        sandbox.run(&approve).fails(5, &["no approval"]);
    }
}

#[test]
fn an_approval_holds_once_for_one_request_of_one_file() {
    let sandbox = asking(r#"confirm message="Really?""#);
    let refusal = sandbox.run(CALL).fails(2, &["Really?", "Nothing was sent"]);
    let id = only_id(&sandbox);
    sandbox.run(CALL).fails(2, &[&id]);
    assert_hides(&refusal.stderr, &["tenon approve", "/approvals"]);
    sandbox
        .run(&format!("approve {}", only_id(&sandbox)))
        .succeeds();
    sandbox
        .run(&format!("deny {id}"))
        .fails(5, &["approved already"]);

    sandbox.write("copy.kdl", &sandbox.read("test.kdl"));
    sandbox.run(r#"call copy.kdl edit_note {"id":7}"#).exits(2);
    sandbox
        .run(r#"call test.kdl edit_note {"id":7,"text":"x"}"#)
        .exits(2);
    sandbox.upstream.assert_untouched();

    sandbox.run(&CALL.replace("300ms", "30s")).succeeds();
    assert_eq!(sandbox.upstream.take_lines(), ["PATCH /notes/7"]);
    let told = [
        "question pending",
        "result refused",
        "result refused",
        "decision approved local",
        "request allowed",
        "result allowed",
    ];
    assert_eq!(story(&sandbox), told);
    sandbox.run(r#"call test.kdl edit_note {"id":7}"#).exits(2);
    sandbox.upstream.assert_untouched();
}

#[test]
fn a_question_to_the_caller_is_one_call_in_the_log() {
    for revision in ["2025-11-25", NEWEST] {
        let sandbox = asking("confirm");
        let [mut client, _] = Mcp::able_to_ask(&sandbox, "test.kdl --audit log", revision);
        client
            .call_and_decide("edit_note", r#"{"id":7}"#, "accept")
            .1
            .succeeds();
        assert_eq!(
            story(&sandbox),
            [
                "question asked",
                "decision approved local",
                "request allowed",
                "result allowed"
            ]
        );
        sandbox.write("log", "");
        client.call_and_decide("edit_note", r#"{"id":7}"#, "decline");
        assert_eq!(
            story(&sandbox),
            ["question asked", "decision denied local", "result refused"]
        );
    }
}

#[test]
fn every_guard_is_checked_again_when_it_is_used() {
    let sandbox = asking_about_a_draft();
    let call = r#"call test.kdl edit_note {"id":7}"#;
    sandbox.run(call).exits(2);
    let mut repeat = sandbox.start_line(call);
    sandbox.upstream.await_requests(2);
    sandbox
        .upstream
        .reply(Reply::json(json!({ "draft": false })));
    sandbox
        .run(&format!("approve {}", only_id(&sandbox)))
        .succeeds();
    repeat.finish().fails(2, &["Only drafts."]);
    assert!(
        sandbox
            .upstream
            .take_lines()
            .iter()
            .all(|line| line == "GET /notes/7")
    );
}

#[test]
fn a_call_that_has_waited_asks_for_no_new_approval() {
    let sandbox = asking(
        r#"lookup "note" "/notes/{id}"; template { query "version" (lookup)"note.version" }; confirm"#,
    );
    let call = r#"call test.kdl edit_note {"id":7}"#;
    let set_version = |version: u8| {
        sandbox
            .upstream
            .reply(Reply::json(json!({ "version": version })))
    };
    set_version(1);
    sandbox.run(call).exits(2);
    let mut repeat = sandbox.start_line(call);
    sandbox.upstream.await_requests(2);
    set_version(2);
    sandbox
        .run(&format!("approve {}", only_id(&sandbox)))
        .succeeds();
    repeat.finish().fails(2, &["has changed since"]);
    assert_eq!(pending(&sandbox), [] as [Value; 0]);
}

#[test]
fn a_call_that_has_waited_is_not_sent_under_a_file_that_has_changed() {
    let sandbox = asking_about_a_draft();
    let server = Server::start(&sandbox, "test.kdl --timeout 2m");
    let call = || server.call("edit_note", r#"{"id":7}"#);
    call();
    let id = only_id(&sandbox);
    std::thread::scope(|scope| {
        let repeat = scope.spawn(call);
        sandbox.upstream.await_requests(2);
        sandbox.write(
            "test.kdl",
            &sandbox.read("test.kdl").replace("can edit", "can close"),
        );
        wait_until("the tool is gone", || {
            server.call("edit_note", "{}").status() == 404
        });
        sandbox.run(&format!("approve {id}")).succeeds();
        assert_shows(repeat.join().unwrap().text(), &["loaded anew"]);
    });
    assert_eq!(sandbox.upstream.take_lines(), ["GET /notes/7"; 2]);
}

#[test]
fn a_denial_that_its_caller_overrides_is_in_the_log() {
    let sandbox = asking("confirm");
    sandbox.run(CALL).exits(2);
    sandbox
        .run(&format!("deny {}", only_id(&sandbox)))
        .succeeds();
    for _ in 0..2 {
        sandbox
            .run(&format!("{} --yes", CALL.replace("300ms", "30s")))
            .succeeds();
    }
    assert_eq!(sandbox.read("log").matches(r#""denied""#).count(), 1);
}

#[test]
fn a_denial_stands_and_tells_its_reason() {
    let sandbox = asking("confirm");
    let call = r#"call test.kdl edit_note {"id":7}"#;
    sandbox.run(call).exits(2);
    sandbox
        .run(&format!("deny {} --reason Never.", only_id(&sandbox)))
        .succeeds();
    for _ in 0..2 {
        sandbox.run(call).fails(2, &["denied", "Never."]);
    }
    assert_eq!(pending(&sandbox), [] as [Value; 0]);
}

#[test]
fn with_by_only_another_caller_who_holds_the_scope_decides() {
    let sandbox = asking(r#"confirm by="oncall""#);
    let server = Server::start(&sandbox, CALLERS);
    let request = |name: &str, line: &str, body: &str| {
        server.request(
            line,
            &[("authorization", &format!("Bearer token-of-{name}"))],
            body,
        )
    };
    assert_eq!(
        server
            .call_as("token-of-bot", "edit_note", r#"{"id":7}"#)
            .status(),
        403
    );
    let route = format!("POST /approvals/{}", only_id(&sandbox));
    let yes = r#"{"decision":"approve"}"#;
    for name in ["bot", "bob"] {
        assert_eq!(
            request(name, "GET /approvals", "").json(),
            json!({ "approvals": [] })
        );
        assert_eq!(request(name, &route, yes).status(), 403);
    }
    assert_eq!(
        request("ann", "GET /approvals", "").json()["approvals"],
        json!(pending(&sandbox))
    );
    assert_eq!(
        request("ann", &route, r#"{"decision":"yes"}"#).status(),
        400
    );
    assert_eq!(request("ann", "POST /approvals/0", yes).status(), 404);
    let with_byte_order_mark = format!("\u{feff}{yes}");
    assert_eq!(
        [&with_byte_order_mark, yes].map(|body| request("ann", &route, body).status()),
        [200, 409]
    );
    assert_eq!(
        server
            .call_as("token-of-bot", "edit_note", r#"{"id":7}"#)
            .status(),
        200
    );
    assert_eq!(story(&sandbox)[2], "decision approved token:ann");
    sandbox.upstream.take_one();

    sandbox
        .run(r#"call test.kdl edit_note {"id":7} --yes"#)
        .fails(2, &["someone other"]);
    for mut client in Mcp::able_to_ask(&sandbox, "test.kdl", NEWEST) {
        client
            .call("edit_note", r#"{"id":8}"#)
            .gets_refused(&["waiting for approval"]);
    }
    assert_eq!(
        Server::start(&sandbox, "test.kdl")
            .get("/approvals")
            .status(),
        403
    );
    sandbox.upstream.assert_untouched();
}

#[test]
fn what_the_caller_wrote_stays_text() {
    let sandbox = Sandbox::connecting(
        r#"{"name": "create_note", "method": "POST", "path": "/notes", "confirm": true,
        "body_config": {"content_type": "text/plain", "strategy": {"type": "from_field", "field": "text"}}}"#,
    );
    for text in [
        "a\n\nGET /harmless\r\u{1b}[2J\u{202e}\u{200b}".into(),
        "x".repeat(2 << 20),
    ] {
        sandbox
            .pipe(
                "call test.json create_note -",
                json!({ "text": text }).to_string(),
            )
            .exits(2);
    }
    let listed = sandbox.run("approvals").succeeds().stdout;
    assert_shows(
        &listed,
        &[
            r"  | a\n\nGET /harmless\r\u{1b}[2J\u{202e}\u{200b}",
            "more bytes, which are not shown",
        ],
    );
}

#[test]
fn a_caller_has_twenty_pending_and_a_failed_webhook_loses_none() {
    let beside = r#"approvals { notify { value literal "http://UPSTREAM/hook" } }"#;
    let sandbox = Sandbox::guarding(
        beside,
        r#"auth none; can delete note { path "/notes/{id}"; confirm message="Sure?" }"#,
    );
    sandbox.upstream.reply(Reply::ok().status(500));
    let server = Server::start(&sandbox, "test.kdl");
    let answers = Vec::from_iter(
        (0..21).map(|id| server.call("delete_note", &format!(r#"{{"id":"private{id}"}}"#))),
    );
    assert_shows(answers[20].text(), &["too many"]);
    assert_eq!(pending(&sandbox).len(), 20);
    let posts = sandbox.upstream.take();
    assert_eq!(posts.len(), 20);
    assert_shows(
        posts[0].text(),
        &["delete_note", "anonymous", "Sure?", "tenon approve"],
    );
    assert_hides(posts[0].text(), &["private"]);
    sandbox
        .run(r#"call test.kdl delete_note {"id":1}"#)
        .fails(2, &["webhook was not told", "500"]);
}

#[test]
fn an_approval_expires() {
    let sandbox = Sandbox::guarding(
        r#"approvals ttl="1ms""#,
        r#"auth none; can delete note { path "/n"; confirm }"#,
    );
    sandbox
        .run("call test.kdl delete_note")
        .fails(2, &["waiting for approval"]);
    crate::support::wait_until("it has expired", || pending(&sandbox).is_empty());
}

#[test]
fn without_a_state_the_call_is_only_refused() {
    let sandbox = asking("confirm")
        .file("taken", "")
        .env("TENON_STATE", "taken/state.db");
    sandbox
        .run(r#"call test.kdl edit_note {"id":7}"#)
        .fails(2, &["needs confirmation", "taken/state.db"]);
    sandbox
        .run(r#"call test.kdl edit_note {"id":7} --yes"#)
        .succeeds();
}

#[test]
fn the_log_tells_what_one_caller_did_on_one_day() {
    let line = |time: &str, caller: &str| {
        let refusals = json!([{ "input": "", "rule": "quota", "guard": "3/1h" }]);
        json!({ "version": 1, "time": time, "call": time, "event": "result", "caller": caller, "tool": "t", "decision": "refused", "refusals": refusals })
    };
    let lines = [
        line("2026-03-02T23:59:59.999Z", "jwt:bot"),
        line("2026-03-03T00:00:00Z", "jwt:bot"),
        line("2026-03-03T12:00:00Z", "jwt:ann"),
        line("2026-03-03T23:59:59.999Z", "jwt:bot"),
        line("2026-03-04T00:00:00Z", "jwt:bot"),
    ];
    let sandbox = Sandbox::empty().file("log", &lines.each_ref().map(Value::to_string).join("\n"));
    let command = "audit log --caller bot --since 2026-03-03 --until 2026-03-03";
    let listed = sandbox
        .run(&format!("{command} --list --output json"))
        .succeeds()
        .json();
    let calls = listed["calls"].as_array().unwrap().iter();
    assert!(
        calls
            .map(|one| &one["call"])
            .eq([&lines[1]["call"], &lines[3]["call"]])
    );
    assert_shows(
        &sandbox.run(&format!("{command} --list")).stdout,
        &["quota: 3/1h"],
    );
    assert_shows(&sandbox.run(command).stdout, &["2 calls", "3/1h"]);
    assert_shows(
        &sandbox.run(&format!("{command} --tool other")).stdout,
        &["No calls"],
    );
}

#[test]
fn an_approval_outlasts_a_new_credential_but_not_a_new_pin() {
    let inside = r#"auth bearer { value file "token" }; can delete db { path "/{stage}/db"; pin { path "stage" file "stage" }; confirm }"#;
    let sandbox = Sandbox::guarding("", inside)
        .file("token", "first-token")
        .file("stage", "staging");
    sandbox.run("call test.kdl delete_db").exits(2);
    sandbox
        .run(&format!("approve {}", only_id(&sandbox)))
        .succeeds();
    sandbox.write("stage", "production");
    sandbox.run("call test.kdl delete_db").exits(2);
    sandbox.write("stage", "staging");
    sandbox.write("token", "second-token");
    sandbox.run("call test.kdl delete_db").succeeds();
    assert_eq!(sandbox.upstream.take_lines(), ["DELETE /staging/db"]);
}
