//! `tenon test --guards`: a guard counts as tested only by a test that shows it at work.

use crate::policy_tests::{run_tests, untested};
use crate::support::{Sandbox, assert_shows};

/// With each of the `idle` tests the guard is reported, and with the `telling` one it is not.
#[track_caller]
fn assert_needs(sandbox: &Sandbox, guard: &str, idle: &[&str], telling: &str) {
    let run = run_tests(sandbox, idle, "--guards --output json");
    assert_eq!(untested(run.exits(1)), [guard]);
    run_tests(sandbox, &[telling], "--guards").succeeds();
}

#[test]
fn a_filter_needs_a_reply_that_it_changes() {
    let shaped = |reply: &str, result: &str| {
        format!(r##"call "get_a"; reply #"{reply}"#; result #"{result}"#"##)
    };
    for (guard, node, result) in [
        ("returns", r#"returns "id""#, r#"{"id":1}"#),
        ("omit", r#"omit "key""#, r#"{"id":1}"#),
        ("json-path", r#"response { json-path "$.id" }"#, "1"),
    ] {
        let sandbox = Sandbox::granting(&format!(r#"can get a {{ path "/a"; {node} }}"#));
        let unchanged = shaped(r#"{"id":1}"#, result);
        let mut idle = vec![r#"call "get_a"; sends "GET /a""#];
        if guard != "json-path" {
            idle.push(&unchanged);
        }
        assert_needs(
            &sandbox,
            guard,
            &idle,
            &shaped(r#"{"id":1,"key":2}"#, result),
        );
    }
}

#[test]
fn confirm_needs_a_test_that_asks() {
    let sandbox =
        Sandbox::granting(r#"can create a { path "/a"; confirm }; can get a { path "/a" }"#);
    let idle = [
        r#"call "create_a"; sends "POST /a""#,
        r#"call "get_a"; unasked"#,
    ];
    assert_needs(&sandbox, "confirm", &idle, r#"call "create_a"; asks"#);

    let wrong = [
        r#"call "create_a"; unasked"#,
        r#"call "get_a"; sends "GET /a"; asks"#,
    ];
    let report = run_tests(&sandbox, &wrong, "--output json").exits(1).json();
    assert_eq!(
        report["tests"][0]["got"],
        "a call that a person must accept"
    );
    assert_eq!(report["tests"][1]["got"], "a call that is sent unasked");
    for (body, words) in [
        (r#"call "get_a"; asks; unasked"#, "cannot stand beside"),
        (r#"call "get_a"; asks; refused "a""#, "cannot stand beside"),
        (r#"call "get_a"; asks #false"#, "asks"),
        ("asks", "has no `call`"),
    ] {
        run_tests(&sandbox, &[body], "").fails(5, &[words]);
    }
}

#[test]
fn a_lookup_needs_a_test_in_which_its_reply_decides() {
    let sandbox = Sandbox::granting(r#"can delete a { path "/a"; lookup "owner" "/owner" }"#);
    assert_needs(
        &sandbox,
        "lookup `owner`",
        &[r#"call "delete_a"; lookup "owner" "{}"; sends "DELETE /a""#],
        r#"call "delete_a"; lookup "owner" "{}" status=404; refused rule="lookup""#,
    );
    let sandbox = Sandbox::granting(
        r#"can delete a { path "/a"; lookup "a" "/a"; require "a.mine" message="Not yours." }"#,
    );
    let allowed = r##"call "delete_a"; lookup "a" #"{"mine":true}"#; sends "DELETE /a""##;
    assert_eq!(
        untested(run_tests(&sandbox, &[allowed], "--guards --output json").exits(1)),
        ["require \"Not yours.\"", "lookup `a`"]
    );
}

#[test]
fn a_never_that_removes_a_grant_needs_a_test_of_its_absence() {
    let base =
        r#"wrap base { can get a { path "/a" }; can delete a { path "/a"; scope "admin" } }"#;
    let heir = |nevers: &str| {
        Sandbox::granting(&format!(r#"inherit "base.kdl"; never edit "*"; {nevers}"#))
            .file("base.kdl", base)
    };
    let idle = [r#"absent "delete_b""#, r#"scopes; absent "delete_a""#];
    let telling = r#"absent "delete_a""#;
    assert_needs(
        &heir(r#"never delete "*""#),
        "never delete *",
        &idle,
        telling,
    );
    let twice = heir(r#"never delete "*"; never delete a"#);
    assert_shows(
        &run_tests(&twice, &[telling], "--guards").exits(1).stdout,
        &[
            "delete_a: never delete *",
            "delete_a: never delete a",
            "0 of 2",
        ],
    );
}

#[test]
fn an_enum_is_not_tested_by_the_quoting_that_depends_on_it() {
    let sandbox = Sandbox::granting(
        r#"can list a {
            path "/a"
            input { field "t" type="string" required=#true { enum "books" "films" } }
            template { query "q" (text)"FROM ${t}" }
            require "input.t != 'films'" message="No films."
        }"#,
    );
    let mut tests = vec![
        r##"call "list_a" #"{"t":"books"}"#; sends "GET /a?q=FROM books""##,
        r##"call "list_a" #"{"t":"films"}"#; refused "No films""##,
    ];
    let run = run_tests(&sandbox, &tests, "--guards --output json");
    assert_eq!(untested(run.exits(1)), ["enum on `t`"]);
    tests.push(r##"call "list_a" #"{"t":"users"}"#; refused "t""##);
    run_tests(&sandbox, &tests, "--guards").succeeds();
}

#[test]
fn each_glob_of_a_long_deny_list_is_judged_by_itself() {
    let sandbox = Sandbox::granting(
        r#"restrict o matches "*" { except "a" "b" "c" "d" "e" "f" "g" "h" "h*" "i" }
        can list a { path "/{o}" }"#,
    );
    let tests = ["a", "c", "d", "e", "f", "h", "i"]
        .map(|value| format!(r##"call "list_a" #"{{"o":"{value}"}}"#; refused "o""##));
    assert_eq!(
        untested(run_tests(&sandbox, &tests, "--guards --output json").exits(1)),
        ["b", "g", "h", "h*"].map(|glob| format!("except `{glob}` on `o`"))
    );
}
