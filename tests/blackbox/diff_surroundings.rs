//! `diff`, where a definition reads the same and what lies around it has changed.

use serde_json::{Value, json};

use crate::support::Sandbox;

const SNAPSHOT: &str = r#"{"tools": [{"name": "ls", "inputSchema": {"type": "object"}}]}"#;
const CHILD: &str =
    r#"wrap t { mcp { command "files" "." }; spec "s.json"; auth none; can list a { op "ls" } }"#;

/// The subjects of the changes, all of which must be wider.
#[track_caller]
fn wider(sandbox: &Sandbox, old: &str, new: &str) -> Vec<String> {
    let run = sandbox.run(&format!("diff {old} {new} --output json"));
    let report = run.json();
    let changes = report["changes"].as_array().unwrap();
    run.exits(i32::from(!changes.is_empty()));
    assert!(changes.iter().all(|change| change["effect"] == "wider"));
    let subject = |change: &Value| change["subject"].as_str().unwrap().into();
    changes.iter().map(subject).collect()
}

#[test]
fn a_base_in_another_folder_reads_other_files() {
    let url = r#"base-url "https://a.example"; auth none"#;
    for (settings, grant, subject) in [
        (
            r#"base-url { value file "url" }; auth none"#,
            "",
            "base-url",
        ),
        (
            r#"base-url "https://a.example"; auth bearer { value file "../keys/./token" }"#,
            "",
            "header Authorization",
        ),
        (url, r#"pin { query "org" file "org" }"#, "query org"),
        (url, r#"template { query "q" (file)"q" }"#, "query q"),
        (
            &format!(r#"{url}; provider run {{ exec "./run" }}"#),
            r#"pin { query "org" run "org" }"#,
            "query org",
        ),
        (
            &format!(r#"{url}; tls {{ ca "ca.pem" }}"#),
            "",
            "tls authority",
        ),
        (
            url,
            r#"rate-limit "1/1s" { store redis file "url" }"#,
            "rate-limit-store",
        ),
    ] {
        let base = format!(r#"wrap b {{ {settings}; can get a {{ path "/a"; {grant} }} }}"#);
        let heir = |base: &str| format!(r#"wrap h {{ inherit "{base}/b.kdl" }}"#);
        let sandbox = Sandbox::empty()
            .file("staging/eu/b.kdl", &base)
            .file("prod/eu/b.kdl", &base)
            .file("copy/staging/eu/b.kdl", &base)
            .file("old.kdl", &heir("staging/eu"))
            .file("new.kdl", &heir("prod/eu"))
            .file("copy/old.kdl", &heir("staging/eu"))
            .file("roles/moved.kdl", &heir("../staging/eu"));
        assert_eq!(
            wider(&sandbox, "old.kdl", "new.kdl"),
            [format!("folder of {subject}")]
        );
        assert_eq!(wider(&sandbox, "copy/old.kdl", "old.kdl"), [""; 0]);
        assert_eq!(wider(&sandbox, "old.kdl", "roles/moved.kdl"), [""; 0]);
    }
}

#[test]
fn a_command_may_move_only_with_its_checkout() {
    let sandbox = Sandbox::empty().file("repo/.git/HEAD", "");
    for folder in ["repo/public", "repo", "archive/public", "archive"] {
        sandbox.write(&format!("{folder}/t.kdl"), CHILD);
        sandbox.write(&format!("{folder}/s.json"), SNAPSHOT);
    }
    for (old, new) in [
        ("repo/public", "repo"),
        ("archive/public", "archive"),
        ("repo/public", "archive"),
    ] {
        assert_eq!(
            wider(&sandbox, &format!("{old}/t.kdl"), &format!("{new}/t.kdl")),
            ["folder of command"]
        );
    }
    assert_eq!(
        wider(&sandbox, "archive/public/t.kdl", "repo/public/t.kdl"),
        [""; 0]
    );
}

/// Two versions of one guardfile, each beside its own `spec`.
fn described(guardfile: &str, old: &str, new: &str) -> Vec<String> {
    let sandbox = Sandbox::empty()
        .file("old.kdl", &guardfile.replace("SPEC", "old.spec"))
        .file("new.kdl", &guardfile.replace("SPEC", "new.spec"))
        .file("old.spec", old)
        .file("new.spec", new);
    wider(&sandbox, "old.kdl", "new.kdl")
}

#[test]
fn a_default_of_a_snapshot_counts_unless_the_value_is_always_sent() {
    let snapshot = |default: Value| {
        let recursive = json!({ "type": "boolean", "default": default });
        let schema = json!({ "properties": { "path": {}, "recursive": recursive } });
        json!({ "tools": [{ "name": "rm", "inputSchema": schema }] }).to_string()
    };
    for (grant, matters) in [
        ("", true),
        (r#"body { field "path" }"#, true),
        (r#"body { field "recursive" required=#true }"#, false),
        ("set recursive=#false", false),
    ] {
        let guardfile = CHILD
            .replace("s.json", "SPEC")
            .replace(r#""ls""#, &format!(r#""rm"; {grant}"#));
        for old in [json!(false), Value::Null] {
            assert_eq!(
                described(&guardfile, &snapshot(old), &snapshot(json!(true))),
                Vec::from_iter(matters.then_some("default of body recursive")),
                "{grant}"
            );
        }
    }
}

#[test]
fn a_default_of_a_description_counts_in_any_place_and_at_any_depth() {
    let old = Sandbox::openapi(
        r##"  /jobs:
    parameters: [{name: X-Mode, in: header, schema: {default: safe}}]
    post:
      operationId: run
      parameters: [{name: limit, in: query, schema: {type: number, default: 10}}]
      requestBody:
        content:
          application/json:
            schema:
              properties:
                name: {type: string}
                first: {$ref: '#/components/schemas/Step'}
                steps: {type: array, items: {allOf: [{$ref: '#/components/schemas/Step'}]}}
      responses: {200: {content: {application/json: {schema: {default: answer}}}}}
components:
  schemas:
    Step: {properties: {force: {default: false}, next: {$ref: '#/components/schemas/Step'}}}
"##,
    );
    let guardfile = r#"wrap t { spec "SPEC"; base-url "https://a.example"; auth none
        can create job { op "run"; body "name"; set { first { force #false } } } }"#;
    let cases: [(&str, &str, &[&str]); 5] = [
        ("safe", "fast", &["default of header x-mode"]),
        (", default: 10", "", &["default of query limit"]),
        ("false", "true", &["default of body first.next.force"]),
        ("default: 10", "default: 10.0", &[]),
        ("answer", "reply", &[]),
    ];
    for (from, to, expected) in cases {
        assert_eq!(described(guardfile, &old, &old.replace(from, to)), expected);
    }
}
