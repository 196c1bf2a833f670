//! What earlier releases wrote and read still works. The fixtures are their own: never edit them.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Sandbox, assert_shows, json};

const RELEASES: [&str; 2] = ["v1", "v2"];

fn released(release: &str, name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/blackbox/fixtures/releases")
        .join(release)
        .join(name)
}

fn read(release: &str, name: &str) -> String {
    fs::read_to_string(released(release, name)).unwrap()
}

/// Those in a folder and beneath it whose names end in `suffix`.
fn files_in(folder: &Path, suffix: &str) -> Vec<String> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.to_str().unwrap();
        if path.is_dir() {
            files.extend(files_in(&path, suffix));
        } else if name.ends_with(suffix) {
            files.push(name.into());
        }
    }
    files
}

/// Descriptions are wording, which may change.
fn without_descriptions(value: &Value) -> Value {
    let Value::Object(members) = value else {
        return value.clone();
    };
    let kept = members
        .iter()
        .filter(|(key, value)| *key != "description" || !value.is_string());
    kept.map(|(key, value)| (key.clone(), without_descriptions(value)))
        .collect()
}

#[test]
fn each_definition_gives_the_same_tools() {
    let signatures = |listing: Value| -> Vec<(Value, Value)> {
        let tools = listing["tools"].as_array().unwrap().iter();
        tools
            .map(|tool| {
                (
                    tool["name"].clone(),
                    without_descriptions(&tool["inputSchema"]),
                )
            })
            .collect()
    };
    for (release, count) in [("v1", 5), ("v2", 17)] {
        let tools = released(release, "tools");
        let lists = files_in(&tools, ".json");
        assert_eq!(lists.len(), count);
        for list in lists {
            let name = Path::new(&list)
                .strip_prefix(&tools)
                .unwrap()
                .with_extension("");
            let path = released(release, "definitions").join(name);
            let run = Sandbox::empty()
                .start(&["tools", path.to_str().unwrap()])
                .finish();
            assert_eq!(
                signatures(run.succeeds().json()),
                signatures(json(&fs::read_to_string(&list).unwrap())),
                "{list}"
            );
        }
    }
}

/// The first release had no test files.
#[test]
fn each_test_file_passes() {
    let files = files_in(&released("v2", "definitions"), ".test.kdl");
    let mut arguments = vec!["test"];
    arguments.extend(files.iter().map(String::as_str));
    let run = Sandbox::empty().start(&arguments).finish().succeeds();
    assert_shows(&run.stdout, &["72 passed, 0 failed"]);
}

#[test]
fn the_store_opens_with_both_secrets() {
    let grant = r#"can get page { path "/page"; pin { query "a" secret "tracker/token"; query "b" secret "wiki-key" } }"#;
    for release in RELEASES {
        let sandbox = Sandbox::granting(grant)
            .file("home/secrets.json", &read(release, "home/secrets.json"))
            .env("TENON_KEY", "sample-key-sample-key-sample-key-sample");
        sandbox.run("call test.kdl get_page").succeeds();
        let expected = [
            ("a".into(), "sample-token-0001".into()),
            ("b".into(), "välue with spaces".into()),
        ];
        assert_eq!(sandbox.upstream.take_one().query(), expected);
    }
}

/// The state was written with the clock in 2200, so that nothing in it has expired.
/// Its definition comes through a pipe, and so is known by its name and not by a path.
#[cfg(unix)]
#[test]
fn the_state_keeps_its_counts_memory_and_approvals() {
    let sandbox = Sandbox::empty()
        .env("API_URL", "http://UPSTREAM")
        .env("TENON_STATE", "state.db");
    fs::copy(released("state-1", "state.db"), sandbox.path("state.db")).unwrap();
    let definition = read("state-1", "shop.kdl");
    let call = |line: &str| sandbox.pipe(&format!("call /dev/stdin {line}"), &definition);

    call(r#"create_refund {"order":"a","amount":1}"#).fails(2, &["One for each order."]);
    call(r#"create_refund {"order":"b","amount":60}"#).fails(2, &["with 50 left"]);
    call(r#"create_mail {"to":"eve@mail.example"}"#).fails(2, &["Only to a contact."]);
    call(r#"create_mail {"to":"ann@mail.example"}"#).succeeds();

    let pending = sandbox.run("approvals --output json").succeeds().json();
    let [approval] = pending["approvals"].as_array().unwrap().as_slice() else {
        panic!("not one approval is pending: {pending}");
    };
    assert_shows(
        &approval.to_string(),
        &["oncall", "Delete it?", "/orders/7"],
    );
    sandbox.run("approve d1f6fdf991378cc4").succeeds();
    sandbox
        .run("approve d71d7bae30562f11")
        .fails(5, &["denied"]);
}

/// The calls that the released logs record, each with its exit status.
const CALLS: [(&str, i32); 5] = [
    (
        r#"list_issue {"owner":"acme","repo":"site","state":"open","limit":5}"#,
        0,
    ),
    (
        r#"create_issue {"owner":"acme","repo":"site","title":"Broken"}"#,
        0,
    ),
    (r#"close_issue {"owner":"acme","repo":"site","index":7}"#, 0),
    (
        r#"close_issue {"owner":"rival","repo":"site","index":7}"#,
        2,
    ),
    (r#"list_issue {"owner":"acme","limit":"5"}"#, 5),
];

#[test]
fn a_log_is_summed_up_whole() {
    for release in RELEASES {
        for name in ["audit.jsonl", "audit-bodies.jsonl"] {
            let sandbox = Sandbox::empty().file("log", &read(release, name));
            let summary = sandbox.run("audit log --output json").succeeds().json();
            assert_eq!(summary["calls"], CALLS.len(), "{release} {name}");
            assert_eq!(summary["refused"], 2, "{release} {name}");
        }
    }
}

#[test]
fn a_log_is_continued_with_lines_that_have_every_released_key() {
    continue_logs_of("v1", "--audit-bodies");
    continue_logs_of("v2", "--audit-bodies --audit-inputs");
}

fn continue_logs_of(release: &str, fullest: &str) {
    for (name, flags) in [("audit.jsonl", ""), ("audit-bodies.jsonl", fullest)] {
        let old_log = read(release, name);
        let sandbox = Sandbox::empty()
            .file(
                "tracker.kdl",
                &read(release, "definitions/issue-tracker.kdl"),
            )
            .file("log", &old_log)
            .env("GITEA_URL", "http://UPSTREAM/api/v1")
            .env("GITEA_TOKEN", "sample-token-0001");
        for (call, status) in CALLS {
            sandbox
                .run(&format!("call --audit log {flags} tracker.kdl {call}"))
                .exits(status);
        }
        let log = sandbox.read("log");
        let added = log
            .strip_prefix(&old_log)
            .expect("the released lines are untouched");
        assert_eq!(added.lines().count(), old_log.lines().count(), "{added}");
        for (old, new) in old_log.lines().map(json).zip(added.lines().map(json)) {
            for (key, value) in old.as_object().unwrap() {
                let kind = new.get(key).map(std::mem::discriminant);
                assert_eq!(kind, Some(std::mem::discriminant(value)), "{key} in {new}");
            }
            for key in [
                "version", "event", "caller", "tool", "decision", "method", "status", "error",
            ] {
                assert_eq!(new[key], old[key], "{key} in {new}");
            }
        }
    }
}
