//! `tenon diff --replay`.

use serde_json::{Value, json};

use super::{call, calls, line};
use crate::support::{Sandbox, assert_shows};

fn sandbox(old: &str, new: &str, log: &str) -> Sandbox {
    let new = Sandbox::guardfile("", &format!("auth none\n{new}"));
    Sandbox::granting(old)
        .file("new.kdl", &new)
        .file("log", log)
}

fn replay(old: &str, new: &str, log: &str) -> Value {
    let sandbox = sandbox(old, new, log);
    let report = sandbox
        .run("diff test.kdl new.kdl --replay log --output json")
        .json();
    sandbox.upstream.assert_untouched();
    report["replay"].clone()
}

#[test]
fn refused_and_changed_calls_are_listed() {
    let log = [
        call("list_issue", json!({ "limit": 5 })),
        call("list_issue", json!({ "limit": 50 })),
        call("close_issue", json!({})),
        call("get_user", json!({})),
        call("of_another_file", json!({})),
        line(json!({ "tool": "delete_repo" })),
        line(json!({ "tool": "list_issue" })),
        line(json!({ "decision": "refused", "input": { "limit": 99 } })),
        "{\"torn\n".into(),
    ];
    let sandbox = sandbox(
        r#"can list issue { path "/issues"; query "limit" }
        can close issue { path "/issue"; set state="closed" }
        can get user { path "/user"; pin { header "X-Team" env "A" } }
        can delete repo { path "/repo" }"#,
        r#"can list issue { path "/issues"; query { field "limit" maximum=10 } }
        can close issue { path "/issue"; set state="done" }
        can get user { path "/user"; pin { header "X-Team" env "B" } }"#,
        &log.concat(),
    );
    let done = sandbox.run("diff test.kdl new.kdl --replay log").exits(1);
    insta::assert_snapshot!(
        done.printed()
            .replace(&sandbox.fill("UPSTREAM"), "UPSTREAM")
    );
}

#[test]
fn order_and_the_clock_change_no_request() {
    let grant = |names: &str| {
        format!(
            r#"can create issue {{ path "/i"; query {names}; body "c" "d"; set {{ at (now)"+1h" }} }}"#
        )
    };
    let log = call(
        "create_issue",
        json!({ "a": 1, "b": 2, "c": "x", "d": "y" }),
    );
    let new = grant(r#""b" "a""#).replace(r#""c" "d""#, r#""d" "c""#);
    let report = replay(&grant(r#""a" "b""#), &new, &log);
    assert_eq!(
        [&report["calls"], &report["refused"], &report["changed"]],
        [1, 0, 0]
    );
}

#[test]
fn a_guard_that_a_log_cannot_answer_is_named_and_not_guessed() {
    let old = r#"can list issue { path "/issues"; query "n" }"#;
    let new = r#"can list issue { path "/issues"; query { field "n" type="integer" }; scope "read"
        require "claims.org == 'acme'" message="Only acme."
        require "input.n < 5" message="Only a few." }"#;
    let report = replay(old, new, &calls(30, "list_issue", |n| json!({ "n": n })));
    assert_eq!(report["refused"], 25);
    assert_eq!(report["findings"].as_array().unwrap().len(), 10);
    assert_eq!(report["findings"][0]["detail"], "Only a few.");
    assert_shows(
        report["unchecked"]["list_issue"].as_str().unwrap(),
        &["scope read", "claims.org"],
    );
}
