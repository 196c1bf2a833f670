//! `inherit`, `never` and `override`.

use crate::support::{Finished, Reply, Sandbox, Server, wait_until};

fn wrap(inside: &str) -> String {
    format!("wrap ward mcp t {{\n{inside}\n}}\n")
}

/// `test.kdl` inherits from `lib/base.kdl`, which names the upstream.
fn family(base: &str, heir: &str) -> Sandbox {
    Sandbox::empty()
        .file(
            "lib/base.kdl",
            &Sandbox::guardfile("", &format!("auth none\n{base}")),
        )
        .file(
            "test.kdl",
            &wrap(&format!("inherit \"lib/base.kdl\"\n{heir}")),
        )
}

fn tool_names(sandbox: &Sandbox) -> Vec<String> {
    let explained = sandbox
        .run("explain test.kdl --output json")
        .succeeds()
        .json();
    let tools = explained["tools"].as_array().unwrap().iter();
    tools
        .map(|tool| tool["name"].as_str().unwrap().into())
        .collect()
}

fn dry_run(sandbox: &Sandbox, call: &str) -> Finished {
    sandbox.run(&format!("call test.kdl {call} --dry-run"))
}

#[test]
fn guards_hold_in_both_directions() {
    let sandbox = family(
        r#"restrict owner matches "acme" "acme-*"; pin { query "v" literal "2" }; can get a { path "/{owner}" }"#,
        r#"restrict owner matches "acme" "hr"; can get b { path "/b/{owner}" }"#,
    );
    for tool in ["get_a", "get_b"] {
        let sent = dry_run(&sandbox, &format!(r#"{tool} {{"owner":"acme"}}"#)).succeeds();
        assert!(sent.stdout.contains("/acme?v=2"), "{}", sent.stdout);
        for owner in ["hr", "acme-web"] {
            dry_run(&sandbox, &format!(r#"{tool} {{"owner":"{owner}"}}"#)).fails(2, &["`owner`"]);
        }
    }
}

#[test]
fn an_inherited_guard_need_not_fit() {
    let base = r#"wrap ward mcp base { base-url "a.example"; auth none; provider p { exec "cat" }
        restrict x matches "a"; pin { path "y" literal "b" }; require "!has(input.z)" message="No z." }
        confirm "get_other"; rate-limit "1/1s" tool="get_other""#;
    let sandbox = family("", r#"can get a { path "/a"; unrestricted }"#).file("lib/base.kdl", base);
    let printed = sandbox.run("check test.kdl").succeeds().printed();
    assert!(!printed.contains("warning"), "{printed}");
}

#[test]
fn a_bases_files_and_nodes_beside_wrap_reach_the_heir() {
    let base = Sandbox::guardfile(
        r#"confirm "delete_a""#,
        r#"auth bearer { value file "token" }"#,
    );
    let sandbox = family("", r#"can get a { path "/a" }; can delete a { path "/a" }"#)
        .file("lib/base.kdl", &base)
        .file("lib/token", "from-the-base");
    sandbox.run("call test.kdl get_a").succeeds();
    sandbox.run("call test.kdl delete_a").fails(2, &["confirm"]);
    let sent = sandbox.upstream.take();
    assert_eq!(sent.len(), 1);
    assert!(format!("{sent:?}").contains("Bearer from-the-base"));
}

#[test]
fn two_bases_must_agree_unless_the_heir_decides() {
    let with = |heir: &str| {
        family(
            r#"can get a { path "/a" }"#,
            &format!("inherit \"left.kdl\" \"right.kdl\"; {heir}"),
        )
        .file(
            "left.kdl",
            &wrap(r#"inherit "lib/base.kdl"; base-url "left.example""#),
        )
        .file(
            "right.kdl",
            &wrap(r#"inherit "./lib/../lib/base.kdl"; base-url "right.example""#),
        )
    };
    with("")
        .run("check test.kdl")
        .fails(5, &["disagree on `base-url`", "left.kdl", "right.kdl:2"]);
    let sent = dry_run(&with(r#"base-url "own.example""#), "get_a").succeeds();
    assert!(
        sent.stdout.contains("https://own.example/a"),
        "{}",
        sent.stdout
    );
}

#[test]
fn an_error_points_into_its_own_file() {
    for (base, heir, words) in [
        (
            r#"can get a { paht "/a" }"#,
            "",
            ["lib/base.kdl:4", "paht \"/a\""],
        ),
        (r#"inherit "../test.kdl""#, "", ["lib/base.kdl:4", "cycle"]),
        (
            r#"inherit "gone.kdl""#,
            "",
            ["lib/base.kdl:4", "cannot inherit"],
        ),
        (
            r#"can get a { path "/a" }"#,
            r#"can get a { path "/b" }"#,
            ["test.kdl:3", "see lib/base.kdl:4"],
        ),
        (
            "",
            r#"override can get a { path "/a" }"#,
            ["test.kdl:3", "overrides nothing"],
        ),
        (
            "",
            r#"never get a { message "No."; }; override can get a { path "/a" }"#,
            ["test.kdl:3", "No."],
        ),
        (
            r#"never get "a*""#,
            r#"can get b { path "/b" }"#,
            ["lib/base.kdl:4", "not a glob"],
        ),
    ] {
        family(base, heir).run("check test.kdl").fails(5, &words);
    }
}

#[test]
fn an_override_replaces_a_grant_and_keeps_the_guards() {
    let sandbox = family(
        r#"restrict id matches "1"; never delete "*"; can get a { path "/old/{id}" }"#,
        r#"override can get a { path "/new/{id}" }; override can delete a { path "/{id}" }"#,
    );
    assert_eq!(tool_names(&sandbox), ["get_a", "delete_a"]);
    assert!(
        dry_run(&sandbox, r#"get_a {"id":1}"#)
            .succeeds()
            .stdout
            .contains("/new/1")
    );
    dry_run(&sandbox, r#"delete_a {"id":2}"#).fails(2, &["`id`"]);
}

#[test]
fn never_removes_each_grant_that_could_reach_a_path() {
    let reaching = [
        r#"path "/admin/users""#,
        r#"path "/ADMIN//%75sers/""#,
        r#"path "/{x}/users""#,
        r#"path "/ad{x}/{y}""#,
        r#"path "/{x}"; params { field "x" segments=#true }"#,
        r#"path "/{x}/a"; params { field "x" { enum "b" "Admin" } }"#,
        r#"path "/{x}/a"; params { field "x" pattern="^[A-Z][a-z]+$" }"#,
        r#"path "/users"; base-url "a.example/v1/admin""#,
        r#"path "/a"; lookup "l" "/admin/a"; require "l.ok" message="No.""#,
        r#"path "/repos/{a}/hooks""#,
    ];
    let harmless = [
        r#"path "/administration/users""#,
        r#"path "/{x}""#,
        r#"path "/{x}/a"; params { field "x" type="integer" }"#,
        r#"path "/{x}/a"; params { field "x" { enum "b" "c" } }"#,
        r#"path "/{x}/a"; params { field "x" pattern="^u[0-9]+$" }"#,
        r#"path "/{x}/a"; pin { path "x" literal "b" }"#,
        r#"path "/{team}/a""#,
        r#"path "/{other}/a""#,
        r#"path "/repos/{a}/hooks/{b}""#,
    ];
    let mut base = String::from(
        r#"restrict team matches "t-*"; restrict other matches "*" { except "admin" }"#,
    );
    for (index, grant) in harmless.iter().chain(&reaching).enumerate() {
        base += &format!("\ncan get n{index} {{ {grant} }}");
    }
    let sandbox = family(
        &base,
        r#"cannot "*" "*" { path "/admin/**" "/repos/{owner}/hooks" }"#,
    );
    let expected: Vec<String> = (0..harmless.len())
        .map(|index| format!("get_n{index}"))
        .collect();
    assert_eq!(tool_names(&sandbox), expected);
}

#[test]
fn never_matches_words_methods_and_operations() {
    let base = r#"spec "api.yaml"
        can list secret { path "/s" }
        can tidy repo { path "/r"; method "DELETE" }
        can create trick { path "/r"; pin { query "_method" literal "delete" } }
        can set thing { path "/things/7" }
        can get thing { path "/things/7" }"#;
    let sandbox = family(
        base,
        r#"never "*" secret; never delete "*"; never edit it { op "replace" }"#,
    )
    .file(
        "lib/api.yaml",
        &Sandbox::openapi("  /things/{id}: {put: {operationId: replace}}"),
    );
    assert_eq!(tool_names(&sandbox), ["get_thing"]);
}

#[test]
fn a_base_is_watched_and_hashed() {
    let sandbox = family(r#"can get a { path "/a" }"#, "");
    let hash = || {
        sandbox
            .run("call test.kdl get_a --audit audit.jsonl")
            .succeeds();
        let log = sandbox.read("audit.jsonl");
        let line: serde_json::Value = serde_json::from_str(log.lines().last().unwrap()).unwrap();
        line["definition"].clone()
    };
    let before = hash();
    let server = Server::start(&sandbox, "test.kdl");
    let base = r#"auth none; can get a { path "/a" }; can get b { path "/b" }"#;
    sandbox.write("lib/base.kdl", &Sandbox::guardfile("", base));
    wait_until("the new tool is served", || {
        server.call("get_b", "").status() != 404
    });
    assert_ne!(hash(), before);
}

#[test]
fn a_grant_has_no_more_retries_than_its_base() {
    let heir = wrap(r#"inherit "base.kdl"; can get a { path "/a"; retries 5 }"#);
    let sandbox = Sandbox::empty()
        .file("base.kdl", &Sandbox::guardfile("retries 0", "auth none"))
        .file("test.kdl", &heir);
    sandbox.upstream.reply(Reply::ok().status(503));
    sandbox.run("call test.kdl get_a").exits(3);
    assert_eq!(sandbox.upstream.take().len(), 1);
}

#[test]
fn a_guard_that_nearly_fits_an_heir_gets_a_warning() {
    let heir = r#"can delete repo { path "/{owner}"; query { field "limit" type="integer" }; body "branch" }"#;
    let check = |beside: &str, inside: &str| {
        let base = Sandbox::guardfile(beside, &format!("auth none; {inside}"));
        let sandbox = family("", heir).file("lib/base.kdl", &base);
        sandbox.run("check test.kdl").succeeds().printed()
    };
    for (beside, inside, meant) in [
        (r#"confirm "delete_rpo""#, "", "delete_repo"),
        (
            r#"withhold "delete_rpo" { reason "No." }"#,
            "",
            "delete_repo",
        ),
        ("", r#"restrict onwer matches "a""#, "owner"),
        ("", r#"restrict b matches "a" { body "brnch" }"#, "branch"),
        ("", r#"pin { path "Owner" literal "a" }"#, "owner"),
        ("", r#"require "!has(input.limt)" message="No.""#, "limit"),
        ("", "never delete rpo", "repo"),
    ] {
        let printed = check(beside, inside);
        assert!(
            printed.contains(&format!("did you mean `{meant}`?")),
            "{printed}"
        );
    }
    let printed = check(
        r#"confirm "create_repo""#,
        r#"require "!has(input.force)" message="No.""#,
    );
    assert!(!printed.contains("warning"), "{printed}");
}
