//! What a caller is told of a failure, and what only the operator is.

use crate::support::{Reply, Sandbox, Server, assert_hides, assert_shows};

const GRANT: &str = r#"can get a { path "/a" }"#;

/// The details must reach the log and the command line, and no remote caller.
#[track_caller]
fn assert_only_operator_sees(sandbox: &Sandbox, details: &[&str]) {
    let server = Server::start(sandbox, "test.kdl");
    let answer = server.call("get_a", "{}");
    assert_eq!(answer.status(), 500);
    assert_shows(answer.text(), &["operator must fix", "Nothing was sent"]);
    assert_hides(answer.text(), details);
    assert_shows(&server.process.await_line(details[0]), details);
    sandbox.run("call test.kdl get_a").fails(5, details);
    sandbox.upstream.assert_untouched();
}

#[test]
fn only_the_operator_sees_paths_and_programs() {
    let with_token = |beside: &str, source: &str| {
        Sandbox::guarding(
            beside,
            &format!("auth bearer {{ value {source} }}; {GRANT}"),
        )
    };
    assert_only_operator_sees(&with_token("", r#"file "lost.txt""#), &["lost.txt"]);

    let provider = r#"provider vault { exec "./absent-program" }"#;
    assert_only_operator_sees(
        &with_token(provider, r#"vault "team/key""#),
        &["absent-program", "team/key"],
    );

    let with_store = with_token("", r#"secret "api""#);
    with_store.set_secret("api", "hunter2");
    let wrong_key = with_store.env("TENON_KEY", "a long enough key, but not that of this store");
    assert_only_operator_sees(&wrong_key, &["secrets.json"]);
}

#[test]
fn a_caller_is_told_which_variable_is_missing() {
    let inside = format!(r#"auth bearer {{ value env "UNSET_TOKEN" }}; {GRANT}"#);
    let sandbox = Sandbox::guarding("", &inside);
    let answer = Server::start(&sandbox, "test.kdl").call("get_a", "{}");
    assert_shows(answer.text(), &["UNSET_TOKEN"]);
}

#[test]
fn only_the_operator_sees_why_a_condition_ended_in_an_error() {
    let sandbox = Sandbox::granting(
        r#"can get a {
            path "/a"; method "POST"; body { field "ttl" }
            require "input.ttl <= 3600" message="One hour at most."
        }"#,
    );
    let server = Server::start(&sandbox, "test.kdl");
    let when_false = server.call("get_a", r#"{"ttl":3601}"#);
    for (input, cause) in [
        (r#"{"ttl":"hunter2"}"#, "string"),
        ("{}", "`ttl` is absent"),
    ] {
        assert_eq!(server.call("get_a", input).text(), when_false.text());
        let mut seen = vec![server.process.await_line(cause)];
        for flags in [&[][..], &["--dry-run"]] {
            let args = [&["call", "test.kdl", "get_a", input], flags].concat();
            seen.push(sandbox.start(&args).finish().exits(2).printed());
        }
        for text in seen {
            assert_shows(&text, &["`One hour at most.` ended in an error", cause]);
            assert_hides(&text, &["hunter2"]);
        }
    }
    let run = sandbox
        .start(&["call", "test.kdl", "get_a", r#"{"ttl":3601}"#])
        .finish();
    assert_hides(&run.exits(2).printed(), &["ended in an error"]);
}

#[test]
fn the_cause_of_a_conditions_error_quotes_no_look_up() {
    for expression in [
        "it.key > 1",
        "int(it.key) > 1",
        "{'a': true}[it.key]",
        "it.key",
    ] {
        let sandbox = Sandbox::granting(&format!(
            r#"can get a {{ path "/a"; lookup "it" "/it"; require "{expression}" message="No." }}"#
        ));
        sandbox.upstream.reply(Reply::json(r#"{"key":"hunter2"}"#));
        let run = sandbox
            .run("call test.kdl get_a")
            .fails(2, &["ended in an error"]);
        assert_hides(&run.printed(), &["hunter2"]);
    }
}
