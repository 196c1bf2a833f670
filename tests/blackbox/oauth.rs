//! OAuth to the upstream, against a token endpoint that counts what it hands out.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use base64::Engine;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{
    Mcp, NEWEST, Process, Reply, Sandbox, Server, Upstream, assert_hides, assert_shows,
};

/// The endpoint hands out `access-1` with `refresh-1`, and so on, each good for `seconds`.
fn with_oauth(extra: &str, seconds: u64) -> (Sandbox, Upstream) {
    let (endpoint, count) = (Upstream::start(), AtomicUsize::new(1));
    endpoint.script(move |_| {
        let n = count.fetch_add(1, SeqCst);
        let (access, refresh) = (format!("access-{n}"), format!("refresh-{n}"));
        Reply::json(
            json!({ "access_token": access, "refresh_token": refresh, "token_type": "bearer", "expires_in": seconds }),
        )
    });
    let inside = format!(
        r#"auth oauth2 {{ token-url "{}"; client-id "app"; scopes "read" "write"; value env "SECRET"; {extra} }}
        can create a {{ path "/a"; body "text" }}"#,
        endpoint.url("/token")
    );
    (
        Sandbox::guarding("", &inside).env("SECRET", "hunter2"),
        endpoint,
    )
}

fn call_a_hundred_times(client: &mut Mcp) {
    let ids: Vec<u64> = (0..100)
        .map(|_| client.start_call("create_a", r#"{"text":"t"}"#))
        .collect();
    ids.into_iter()
        .for_each(|id| drop(client.answer(id).succeeds()));
}

#[test]
fn a_hundred_calls_share_one_token_and_one_refresh() {
    let (sandbox, endpoint) = with_oauth("", 3600);
    sandbox.run("call test.kdl create_a --dry-run").succeeds();
    assert_eq!(endpoint.connections(), 0);
    let mut client = Mcp::stdio(&sandbox, "test.kdl", NEWEST);
    call_a_hundred_times(&mut client);
    let asked = endpoint.take_one();
    assert_eq!(
        asked.header("authorization"),
        Some("Basic YXBwOmh1bnRlcjI=")
    );
    assert_eq!(
        ["grant_type", "scope"].map(|name| asked.field(name).unwrap()),
        ["client_credentials", "read write"]
    );
    sandbox.upstream.script(
        |request| match (request.header("authorization"), request.text()) {
            (Some("Bearer access-2"), r#"{"text":"t"}"#) => Reply::ok(),
            _ => Reply::ok().status(401),
        },
    );
    call_a_hundred_times(&mut client);
    endpoint.take_one();
}

#[test]
fn a_401_is_retried_once_and_neither_token_shows() {
    let (sandbox, endpoint) = with_oauth("", 3600);
    sandbox
        .upstream
        .reply(Reply::json(r#"["access-1", "access-2"]"#).status(401));
    assert_hides(
        &sandbox
            .run("call test.kdl create_a")
            .fails(3, &["401"])
            .printed(),
        &["access-"],
    );
    assert_eq!(
        (sandbox.upstream.take().len(), endpoint.take().len()),
        (2, 2)
    );
}

#[test]
fn a_failed_renewal_does_not_claim_that_nothing_was_sent() {
    let (sandbox, endpoint) = with_oauth("", 3600);
    endpoint.replies([
        Reply::json(json!({ "access_token": "access-1" })),
        Reply::json(json!({ "error": "invalid_client" })).status(401),
    ]);
    sandbox.upstream.reply(Reply::ok().status(401));
    let finished = sandbox
        .run("call test.kdl create_a")
        .fails(5, &["invalid_client"]);
    sandbox.upstream.take_one();
    assert_hides(&finished.printed(), &["Nothing was sent"]);
}

#[test]
fn a_token_that_has_run_out_is_not_used_again() {
    let (sandbox, endpoint) = with_oauth(r#"client-auth "post""#, 0);
    let mut client = Mcp::stdio(&sandbox, "test.kdl", NEWEST);
    for token in ["Bearer access-1", "Bearer access-2"] {
        client.call("create_a", "{}").succeeds();
        assert_eq!(
            sandbox.upstream.take_one().header("authorization"),
            Some(token)
        );
        assert_eq!(
            endpoint.take_one().field("client_secret").unwrap(),
            "hunter2"
        );
    }
}

#[test]
fn a_failing_token_endpoint_sends_nothing_and_shows_no_secret() {
    let (sandbox, endpoint) = with_oauth("", 3600);
    let echo = json!({ "error": "invalid_client", "error_description": "hunter2 in Basic YXBwOmh1bnRlcjI=" });
    let elsewhere = Reply::redirect(307, &sandbox.upstream.url("/token"));
    for reply in [
        Reply::json(echo).status(401),
        Reply::of("text/html", "hunter2"),
        Reply::json("{}"),
        elsewhere,
    ] {
        endpoint.reply(reply);
        let answer = Mcp::stdio(&sandbox, "test.kdl", NEWEST)
            .call("create_a", "{}")
            .gets_refused(&["token"]);
        assert_hides(&answer.everything, &["hunter2", "YXBwOmh1bnRlcjI"]);
    }
    sandbox.upstream.assert_untouched();
}

const CODE_FLOW: &str =
    r#"authorization-url "http://UPSTREAM/authorize"; redirect-url "http://127.0.0.1:0/back""#;

/// A waiting `login`, as the server that a browser comes back to, and the query of the address that it printed.
fn start_login(process: Process) -> (Server, HashMap<String, String>) {
    let address = url::Url::parse(process.await_line("/authorize").trim()).unwrap();
    let query: HashMap<_, _> = address.query_pairs().into_owned().collect();
    let address = url::Url::parse(&query["redirect_uri"])
        .unwrap()
        .socket_addrs(|| None)
        .unwrap()[0];
    (Server { process, address }, query)
}

/// Returns the query of the address, and what `login` printed.
fn log_in(sandbox: &Sandbox) -> (HashMap<String, String>, String) {
    let (mut login, query) = start_login(sandbox.start_line("login test.kdl --no-browser"));
    login.get(&format!("/back?code=granted&state={}", query["state"]));
    (query, login.process.finish().succeeds().printed())
}

/// The last one that a new process sends.
fn token_of_a_call(sandbox: &Sandbox) -> String {
    sandbox.run("call test.kdl create_a").succeeds();
    let sent = sandbox.upstream.take().pop().unwrap();
    sent.header("authorization").unwrap().into()
}

#[test]
fn a_login_with_no_refresh_token_lasts_as_long_as_its_access_token() {
    let (sandbox, endpoint) = with_oauth(CODE_FLOW, 3600);
    endpoint.reply(Reply::json(json!({ "access_token": "lasting" })));
    assert!(log_in(&sandbox).1.contains("no refresh token"));
    assert_eq!(token_of_a_call(&sandbox), "Bearer lasting");
    sandbox.upstream.reply(Reply::ok().status(401));
    sandbox
        .run("call test.kdl create_a")
        .fails(5, &["`tenon login` again"]);
    sandbox.upstream.take_one();
    endpoint.take_one();

    endpoint.reply(Reply::json(
        json!({ "access_token": "brief", "expires_in": 0 }),
    ));
    log_in(&sandbox);
    sandbox
        .run("call test.kdl create_a")
        .fails(5, &["expired", "Nothing was sent"]);
    assert!(sandbox.upstream.take().is_empty());
}

#[test]
fn a_stored_access_token_that_has_run_out_is_refreshed() {
    let (sandbox, _endpoint) = with_oauth(CODE_FLOW, 0);
    log_in(&sandbox);
    assert_eq!(token_of_a_call(&sandbox), "Bearer access-2");
}

#[test]
fn a_login_that_is_a_bare_refresh_token_still_works() {
    let (sandbox, endpoint) = with_oauth(CODE_FLOW, 3600);
    let purpose = format!("{}\0app\0scope\0read write\0", endpoint.url("/token"));
    let hash = data_encoding::HEXLOWER.encode(&Sha256::digest(purpose)[..12]);
    sandbox.set_secret(&format!("login/127.0.0.1/{hash}"), "released");
    assert_eq!(token_of_a_call(&sandbox), "Bearer access-1");
    assert_eq!(token_of_a_call(&sandbox), "Bearer access-1");
    assert_eq!(
        endpoint.take_one().field("refresh_token").unwrap(),
        "released"
    );
}

#[test]
fn the_redirect_url_is_sent_as_written() {
    let free = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr();
    let written = format!("http://{}", free.unwrap());
    let flow = CODE_FLOW.replace("http://127.0.0.1:0/back", &written);
    let (sandbox, endpoint) = with_oauth(&flow, 3600);
    assert_eq!(log_in(&sandbox).0["redirect_uri"], written);
    assert_eq!(endpoint.take_one().field("redirect_uri").unwrap(), written);
}

#[test]
fn the_operator_chooses_prompt_and_access_type() {
    for (settings, expected) in [
        ("", [Some("consent"), None]),
        (r#"prompt """#, [None, None]),
        (
            r#"prompt "a&b=c"; access-type "offline""#,
            [Some("a&b=c"), Some("offline")],
        ),
    ] {
        let (sandbox, _endpoint) = with_oauth(&format!("{CODE_FLOW}; {settings}"), 3600);
        let offline = sandbox
            .read("test.kdl")
            .replace(r#""write""#, r#""offline_access""#);
        sandbox.write("test.kdl", &offline);
        let (query, _) = log_in(&sandbox);
        let sent = ["prompt", "access_type"].map(|name| query.get(name).map(String::as_str));
        assert_eq!(sent, expected);
    }
}

#[test]
fn a_setting_that_cannot_work_does_not_load() {
    for (settings, problem) in [
        (r#"prompt "login""#, "does nothing without"),
        (r#"access-type "offline""#, "does nothing without"),
        (r#"subject-token-type "jwt""#, "does nothing without"),
        (
            r#"authorization-url "a.example"; access-type "ofline""#,
            "offline",
        ),
        (
            r#"authorization-url "a.example?prompt=none"; prompt "login""#,
            "keep one",
        ),
        (
            r#"authorization-url "a.example"; token-exchange #true"#,
            "has both",
        ),
    ] {
        let (sandbox, _endpoint) = with_oauth(settings, 3600);
        sandbox.run("check test.kdl").fails(5, &[problem]);
    }
}

#[test]
fn explain_and_diff_know_each_setting() {
    let login = r#"authorization-url "a.example";"#;
    for (base, setting, words) in [
        (login, r#"prompt "login""#, r#"prompt "login""#),
        (login, r#"prompt """#, "no prompt"),
        (login, r#"access-type "offline""#, "access type offline"),
        ("", "token-exchange #true", "in exchange for the caller's"),
        (
            "token-exchange #true;",
            r#"subject-token-type "jwt""#,
            "jwt",
        ),
    ] {
        let (sandbox, _endpoint) = with_oauth(&format!("{base} {setting}"), 3600);
        sandbox.write("old.kdl", &sandbox.read("test.kdl").replace(setting, ""));
        assert_shows(
            &sandbox.run("explain test.kdl").succeeds().printed(),
            &[words],
        );
        for files in ["old.kdl test.kdl", "test.kdl old.kdl"] {
            assert_shows(
                &sandbox.run(&format!("diff {files}")).exits(1).printed(),
                &[words],
            );
        }
    }
}

#[test]
fn login_uses_pkce_and_keeps_each_new_refresh_token() {
    let (sandbox, endpoint) = with_oauth(CODE_FLOW, 3600);
    sandbox
        .run("call test.kdl create_a")
        .fails(5, &["tenon login"]);
    let (mut login, query) = start_login(sandbox.start_line("login test.kdl --no-browser"));
    assert_eq!(login.get("/back?code=stray&state=other").status(), 400);
    assert_eq!(
        login
            .get(&format!("/back?code=granted&state={}", query["state"]))
            .status(),
        200
    );
    assert_hides(
        &login.process.finish().succeeds().printed(),
        &["access-1", "refresh-1", "hunter2"],
    );
    let exchange = endpoint.take_one();
    let challenge = Sha256::digest(exchange.field("code_verifier").unwrap());
    assert_eq!(
        base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(challenge),
        query["code_challenge"]
    );
    assert_eq!(
        (
            exchange.field("code").unwrap().as_str(),
            query["code_challenge_method"].as_str()
        ),
        ("granted", "S256")
    );
    assert_eq!(token_of_a_call(&sandbox), "Bearer access-1");
    endpoint.assert_untouched();
    for n in [1, 2] {
        sandbox
            .upstream
            .replies([Reply::ok().status(401), Reply::ok()]);
        let renewed = format!("Bearer access-{}", n + 1);
        assert_eq!(token_of_a_call(&sandbox), renewed);
        assert_eq!(token_of_a_call(&sandbox), renewed);
        assert_eq!(
            endpoint.take_one().field("refresh_token").unwrap(),
            format!("refresh-{n}")
        );
    }
    assert_hides(&sandbox.stored(), &["refresh-", "access-"]);
}

#[test]
fn a_login_that_is_denied_says_so() {
    let (sandbox, endpoint) = with_oauth(CODE_FLOW, 3600);
    let (mut login, query) = start_login(sandbox.start_line("login test.kdl --no-browser"));
    login.get(&format!(
        "/back?error=access_denied&state={}",
        query["state"]
    ));
    login.process.finish().fails(3, &["access_denied"]);
    endpoint.assert_untouched();
}
