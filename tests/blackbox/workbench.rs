//! The routes behind the workbench's page, and `/openapi.json`.

use serde_json::{Value, json};

use crate::support::{Sandbox, Server, assert_hides, assert_shows};

/// Text that a shell would act on, if it were quoted badly.
const AWKWARD: &str = "it's \"$HOME\" `echo` $(echo) \\ é";

fn alerts() -> Sandbox {
    let inside = r#"
        auth bearer { value env "TOKEN" }
        restrict owner matches "acme"
        can create alert { path "/{owner}/alerts"; query "q"; body { map "alert.summary" to="title" }; set queue="triage" }
        can delete user { path "/users/{id}"; scope "admin" }"#;
    Sandbox::guarding("", inside)
        .env("TOKEN", "hunter2")
        .env("ANN", "ann")
}

fn input() -> String {
    json!({ "owner": "acme", "q": AWKWARD, "alert": { "summary": AWKWARD, "extra": 1 }, "queue": "mine" }).to_string()
}

fn preview(server: &Server, input: &str) -> Value {
    server
        .request("POST /ui/preview/create_alert", &[], input)
        .json()
}

/// The stretches that come from this source, or all of them for "".
fn text_from(source: &str, marked: &Value) -> String {
    let stretches = marked
        .as_array()
        .unwrap()
        .iter()
        .filter(|stretch| source.is_empty() || stretch["source"] == source);
    stretches
        .map(|stretch| stretch["text"].as_str().unwrap())
        .collect()
}

#[test]
fn the_page_is_off_unless_asked_for_and_loads_nothing_from_elsewhere() {
    let sandbox = alerts();
    let plain = Server::start(&sandbox, "test.kdl");
    assert_eq!(
        ["/", "/ui/tools", "/ui/events"].map(|path| plain.get(path).status()),
        [404; 3]
    );
    let page = Server::start(&sandbox, "test.kdl --ui").get("/");
    let policy = page.header("content-security-policy").unwrap();
    assert_shows(policy, &["default-src 'none'", "frame-ancestors 'none'"]);
    assert_hides(policy, &["unsafe", "http", "*"]);
    sandbox.run("serve test.kdl --ui").fails(5, &["--http"]);
}

#[test]
fn the_routes_obey_tokens_scopes_and_origins() {
    let sandbox = alerts();
    let server = Server::start(&sandbox, "test.kdl --ui --token ann=env:ANN");
    let ann = ("authorization", "Bearer ann");
    for route in [
        "GET /",
        "GET /ui/tools",
        "GET /ui/tools/create_alert",
        "POST /ui/preview/create_alert",
        "GET /ui/events",
        "GET /ui/state",
        "GET /ui/explain/create_alert",
        "GET /openapi.json",
    ] {
        let refused = server.request(route, &[], "");
        assert_eq!(refused.status(), 401, "{route}");
        assert_hides(refused.text(), &["create_alert"]);
        assert_eq!(
            server
                .request(route, &[ann, ("origin", "https://site.example")], "")
                .status(),
            403,
            "{route}"
        );
    }
    for route in ["GET /ui/tools", "GET /openapi.json"] {
        let listed = server.request(route, &[ann], "");
        assert_shows(listed.text(), &["create_alert"]);
        assert_hides(listed.text(), &["delete_user", "triage"]);
    }
    for route in [
        "GET /ui/tools/delete_user",
        "GET /ui/explain/delete_user",
        "POST /ui/preview/delete_user",
    ] {
        assert_eq!(server.request(route, &[ann], "").status(), 403, "{route}");
    }
}

#[test]
fn the_preview_is_the_request_with_each_part_marked() {
    let sandbox = alerts();
    let server = Server::start(&sandbox, "test.kdl --ui");
    let shown = preview(&server, &input());
    sandbox.upstream.assert_untouched();
    server.call("create_alert", &input());
    let sent = sandbox.upstream.take_one();
    assert_eq!(
        text_from("", &shown["url"]),
        sandbox.upstream.url(sent.target())
    );
    assert_eq!(text_from("", &shown["body"]), sent.text());
    assert_eq!(text_from("pinned", &shown["body"]), r#""queue":"triage""#);
    assert_eq!(
        shown["dropped"],
        json!([["alert.extra", "1"], ["queue", "\"mine\""]])
    );
    assert_hides(&shown.to_string(), &["hunter2"]);
    let refused = preview(&server, r#"{"owner":"rival","alert":{"summary":5}}"#);
    let places: Vec<_> = refused["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(|problem| &problem["input"])
        .collect();
    assert_eq!(places, ["owner", "alert.summary"]);
    assert!(refused["curl"].is_null());
}

#[test]
fn the_copied_commands_survive_a_shell() {
    let sandbox = alerts();
    let shown = preview(&Server::start(&sandbox, "test.kdl --ui"), &input());
    sandbox.shell(shown["command"].as_str().unwrap()).succeeds();
    let sent = sandbox.upstream.take_one();
    assert_eq!(sent.json()["title"], AWKWARD);
    let script = format!(
        "curl() {{ printf '%s\\n' \"$@\"; }}\n{}",
        shown["curl"].as_str().unwrap()
    );
    let url = sandbox.upstream.url(sent.target());
    let words = [
        "-X\nPOST",
        &url,
        "-H\nauthorization: Bearer hunter2",
        &format!("--data-raw\n{}", sent.text()),
    ];
    assert_shows(
        &sandbox.shell(&script).succeeds().stdout,
        &words.map(|word| format!("\n{word}\n")),
    );
}

#[test]
fn a_broken_save_is_quoted_only_to_a_caller_who_may_use_every_tool() {
    let sandbox = alerts().env("BOB", "bob");
    let options = "--ui --token ann=env:ANN --token bob=env:BOB --token-scope bob=admin";
    let server = Server::start(&sandbox, &format!("test.kdl {options}"));
    let [ann, bob] = ["Bearer ann", "Bearer bob"].map(|token| [("authorization", token)]);
    // A stream can outlive its token, so it quotes to nobody.
    let mut events = server.send("GET /ui/events", &bob, "");
    assert_hides(&events.event().to_string(), &["log says why"]);
    sandbox.write(
        "test.kdl",
        &sandbox.read("test.kdl").replace("scope", "scoop"),
    );
    let event = events.event().to_string();
    for hidden in [&event, server.request("GET /ui/state", &ann, "").text()] {
        assert_shows(hidden, &["log says why"]);
        assert_hides(hidden, &["scoop", "/users"]);
    }
    assert_shows(server.request("GET /ui/state", &bob, "").text(), &["scoop"]);
}

#[test]
fn a_broken_save_does_not_quote_a_new_tool_of_another_callers_scope() {
    let sandbox = Sandbox::granting(r#"can get a { path "/a" }"#)
        .env("ANN", "ann")
        .env("BOB", "bob");
    let options = "--ui --token ann=env:ANN --token bob=env:BOB --token-scope bob=admin";
    let server = Server::start(&sandbox, &format!("test.kdl {options}"));
    let [ann, bob] = ["Bearer ann", "Bearer bob"].map(|token| [("authorization", token)]);
    let mut events = server.send("GET /ui/events", &bob, "");
    events.event();
    let added = r#"can get b { path "/hidden"; scope "admin"; oops }; can get a"#;
    sandbox.write(
        "test.kdl",
        &sandbox.read("test.kdl").replace("can get a", added),
    );
    events.event();
    assert_shows(
        server.request("GET /ui/state", &bob, "").text(),
        &["/hidden"],
    );
    assert_hides(
        server.request("GET /ui/state", &ann, "").text(),
        &["/hidden"],
    );
}

#[test]
fn a_request_with_an_id_runs_once() {
    let sandbox = alerts();
    let server = Server::start(&sandbox, "test.kdl --ui");
    let send = |id| {
        server
            .request("POST /api/create_alert", &[("tenon-send-id", id)], &input())
            .status()
    };
    assert_eq!([send("1"), send("1")], [200, 409]);
    sandbox.upstream.take_one();
    assert_eq!(send("2"), 200);
}

#[test]
fn the_openapi_description_can_be_imported_and_called() {
    let sandbox = alerts();
    let server = Server::start(&sandbox, "test.kdl");
    sandbox
        .run(&format!(
            "import http://{}/openapi.json -o again.json",
            server.address
        ))
        .fails(0, &["1 of 1"]);
    sandbox
        .pipe(
            "call again.json create_alert -",
            r#"{"owner":"acme","alert":{"summary":"s"}}"#,
        )
        .succeeds();
    assert_eq!(
        sandbox.upstream.take_one().json(),
        json!({ "title": "s", "queue": "triage" })
    );
}

#[test]
fn a_copied_write_without_a_body_has_a_length_as_a_real_one_does() {
    let sandbox = Sandbox::granting(r#"can create alert { path "/alerts" }"#);
    let server = Server::start(&sandbox, "test.kdl --ui");
    server.call("create_alert", "{}");
    assert_eq!(
        sandbox.upstream.take_one().header("content-length"),
        Some("0")
    );
    assert_shows(
        preview(&server, "{}")["curl"].as_str().unwrap(),
        &["-H 'content-length: 0'"],
    );
}

#[test]
fn a_preview_knows_of_a_value_that_is_there_and_cannot_be_sent() {
    for (nodes, value) in [
        (r#"base-url { value env "VALUE" }"#, "ftp://hunter2.example"),
        (
            r#"pin { query "key" env "VALUE" from="query:key" }"#,
            "https://hunter2.example",
        ),
        (
            r#"auth basic { username env "VALUE"; value literal "a" }"#,
            "hunter2:b",
        ),
        (r#"auth bearer { value env "VALUE" }"#, "hunter2\nb"),
        (r#"pin { path "id" env "VALUE" }"#, ".."),
    ] {
        let sandbox = Sandbox::granting(&format!(r#"can get a {{ path "/a/{{id}}"; {nodes} }}"#))
            .env("VALUE", value);
        let server = Server::start(&sandbox, "test.kdl --ui");
        let input = if nodes.contains("path") {
            "{}"
        } else {
            r#"{"id":1}"#
        };
        let preview = server.request("POST /ui/preview/get_a", &[], input).json();
        let obstacles = preview["outlook"]["obstacles"].as_array().unwrap();
        assert_eq!(obstacles.len(), 1, "{nodes}: {preview}");
        assert_hides(&preview.to_string(), &["hunter2"]);
        assert_shows(server.call("get_a", input).text(), &["Nothing was sent"]);
    }
}
