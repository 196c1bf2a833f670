//! `diff`: each kind of edit gets its verdict, and so does the edit that undoes it.

use crate::support::Sandbox;

const OLD: &str = include_str!("fixtures/reviewed.kdl");

/// Edits that give more authority, and take it away when undone.
const WIDER: &[(&str, &str)] = &[
    ("can list", r#"can get user { path "/user" }; can list"#),
    (r#"field "limit""#, r#"field "sudo" type="string"; field "limit""#),
    ("maximum=50", "maximum=51"),
    (" minimum=1", ""),
    (r#"type="integer""#, r#"type="number""#),
    (r#""closed""#, r#""closed" "all""#),
    (r#" pattern="^[a-z]+$""#, ""),
    (r#""acme-*""#, r#""acme-*" "rival""#),
    (r#"restrict owner matches "acme" "acme-*""#, ""),
    (r#"confirm "create_ticket" message="Sure?""#, ""),
    (r#"scope "write""#, ""),
    (r#""user.login""#, r#""user""#),
    (r#"returns "id" "user.login""#, ""),
    ("10/1m", "11/1m"),
    ("10/1m", "10/1s"),
    (r#"rate-limit "10/1m""#, ""),
    ("describe", "follow-redirects; describe"),
];

/// Edits after which each side can send something that the other cannot.
const DIFFERENT: &[(&str, &str)] = &[
    ("desk.example", "other.example"),
    ("https:", "http:"),
    ("/v1", "/v2"),
    ("/new", "/other"),
    ("describe", r#"method "DELETE"; describe"#),
    ("DESK_TOKEN", "ADMIN_TOKEN"),
    (r#""low""#, r#""high""#),
    (r#""red""#, r#""blue""#),
    (r#"pin "list_ticket" { query "team" literal "red" }"#, ""),
    ("rank=1", r#"rank="1""#),
    (" rank=1", ""),
    (r#"upstream="q""#, r#"upstream="sql""#),
    (r#"to="title""#, r#"to="body""#),
    ("[a-z]", "[0-9]"),
    (r#"scope "write""#, r#"scope "read""#),
];

const NEUTRAL: &[(&str, &str)] = &[
    ("Open tickets.", "Tickets."),
    ("Sure?", "Really?"),
    (r#""open" "closed""#, r#""closed" "open""#),
    (r#""acme" "acme-*""#, r#""acme-*" "acme""#),
    (r#"queue="triage" rank=1"#, r#"{ rank 1; queue "triage" }"#),
    (r#"field "search""#, r#"field "words""#),
    ("alert.summary", "subject"),
    ("/v1", "/v1/"),
    ("1m", "60s"),
];

/// Checks the exit status in both directions, and gives what is printed for each edit.
fn report(edits: &[(&str, &str)], statuses: [i32; 2]) -> String {
    let sandbox = Sandbox::empty().file("old.kdl", OLD);
    let one = |(from, to): &(&str, &str)| {
        assert!(OLD.contains(from), "{from}");
        sandbox.write("new.kdl", &OLD.replacen(from, to, 1));
        let [done, undone] = ["diff old.kdl new.kdl", "diff new.kdl old.kdl"].map(|line| sandbox.run(line));
        assert_eq!(
            [done.code, undone.code],
            statuses.map(Some),
            "{from} -> {to}\n{}{}",
            done.printed(),
            undone.printed()
        );
        format!("# `{from}` becomes `{to}`\n{}\n", done.stdout)
    };
    edits.iter().map(one).collect()
}

#[test]
fn wider() {
    insta::assert_snapshot!(report(WIDER, [1, 0]));
}

#[test]
fn different() {
    insta::assert_snapshot!(report(DIFFERENT, [1, 1]));
}

#[test]
fn neutral() {
    insta::assert_snapshot!(report(NEUTRAL, [0, 0]));
}

#[test]
fn authority_is_compared_across_formats() {
    let operation = |maximum| {
        Sandbox::connector(&format!(
            r#"{{"name": "edit_a", "method": "PATCH", "path": "/a/{{key}}", "path_params": [{{"name": "key", "from_field": ["a", "id"]}}],
            "query_params": [{{"name": "n", "from_field": "count", "param_type": "integer", "maximum": {maximum}}}], "pins": {{"body": {{"state": "closed"}}}}}}"#
        ))
    };
    let grant = r#"can edit a { path "/a/{id}"; query { field "n" type="integer" maximum=5 }; set state="closed" }"#;
    let sandbox = Sandbox::granting(grant).file("same.json", &operation(5)).file("more.json", &operation(6));
    for line in ["diff test.kdl same.json", "diff same.json test.kdl", "diff more.json test.kdl"] {
        assert_eq!(sandbox.run(&format!("{line} --output json")).succeeds().json()["wider"], false);
    }
    let printed = sandbox.run("diff test.kdl more.json --output markdown").exits(1).stdout;
    insta::assert_snapshot!(printed.replace(&sandbox.fill("UPSTREAM"), "UPSTREAM"));
}

#[test]
fn a_broken_file_is_no_verdict_and_a_credential_is_never_shown() {
    let file = |token: &str| OLD.replace(r#"env "DESK_TOKEN""#, &format!("literal \"{token}\""));
    let sandbox = Sandbox::empty().file("a.kdl", &file("hunter2-a")).file("b.kdl", &file("hunter2-b"));
    crate::support::assert_hides(&sandbox.run("diff a.kdl b.kdl").exits(1).printed(), &["hunter2"]);
    sandbox.pipe("diff /dev/stdin a.kdl", file("hunter2-a")).succeeds();
    sandbox
        .pipe("diff a.kdl /dev/stdin", OLD.replace("pin \"list_ticket", "pin \"list_tickets"))
        .fails(5, &["list_tickets"]);
}
