//! A running server follows its files.

use std::fs;

use serde_json::json;

use crate::support::{Mcp, NEWEST, Sandbox, Server, wait_until};

fn granting(resource: &str) -> String {
    Sandbox::guardfile(
        "",
        &format!(r#"auth none; can get {resource} {{ path "/{resource}" }}"#),
    )
}

#[track_caller]
fn await_tool(server: &Server, tool: &str) {
    wait_until("the tool is served", || {
        server.call(tool, "").status() != 404
    });
}

#[cfg(unix)]
#[test]
fn a_file_may_be_written_renamed_or_relinked() {
    let sandbox = Sandbox::empty()
        .file("v1/a.kdl", &granting("a"))
        .file("v2/a.kdl", &granting("d"));
    let link = |target, name| std::os::unix::fs::symlink(target, sandbox.path(name)).unwrap();
    let rename = |from, to| fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
    link("v1", "data");
    link("data/a.kdl", "a.kdl");
    let server = Server::start(&sandbox, "a.kdl");
    sandbox.write("a.kdl", &granting("b"));
    await_tool(&server, "get_b");
    sandbox.write("draft", &granting("c"));
    rename("draft", "v1/a.kdl");
    await_tool(&server, "get_c");
    link("v2", "next");
    rename("next", "data");
    await_tool(&server, "get_d");
    assert_eq!(server.call("get_c", "").status(), 404);
}

#[test]
fn a_broken_or_missing_file_leaves_the_old_tools() {
    let sandbox = Sandbox::empty().file("a.kdl", &granting("a"));
    let server = Server::start(&sandbox, "a.kdl");
    sandbox.write("a.kdl", &granting("b").replace("path", "paht"));
    server.process.await_line("paht");
    fs::remove_file(sandbox.path("a.kdl")).unwrap();
    server.process.await_line("cannot read");
    assert_eq!(server.call("get_a", "").status(), 200);
    sandbox.write("a.kdl", &granting("b"));
    await_tool(&server, "get_b");
}

#[test]
fn a_change_to_the_description_is_followed_too() {
    let spec = Sandbox::openapi("  /old: {get: {operationId: a}}");
    let sandbox =
        Sandbox::granting(r#"spec "api.yaml"; can get a { op "a" }"#).file("api.yaml", &spec);
    let server = Server::start(&sandbox, "test.kdl");
    sandbox.write("api.yaml", &spec.replace("/old", "/new"));
    server.process.await_line("reloaded");
    server.call("get_a", "");
    assert_eq!(sandbox.upstream.take_lines(), ["GET /new"]);
}

#[test]
fn a_call_in_flight_finishes_and_the_budget_stays_spent() {
    let file = |resource| granting(resource) + r#"rate-limit "1/1h""#;
    let sandbox = Sandbox::empty().file("a.kdl", &file("a"));
    let (gate, server) = (sandbox.upstream.hold(), Server::start(&sandbox, "a.kdl"));
    let pending = server.send("POST /api/get_a", &[], "");
    sandbox.upstream.await_requests(1);
    sandbox.write("a.kdl", &file("b"));
    server.process.await_line("reloaded");
    gate.open();
    assert_eq!(
        [
            pending.response().status(),
            server.call("get_b", "").status()
        ],
        [200, 429]
    );
}

#[test]
fn clients_are_told_that_the_list_changed() {
    let sandbox = Sandbox::empty().file("a.kdl", &granting("a"));
    let mut old = Mcp::stdio(&sandbox, "a.kdl", "2025-06-18");
    assert_eq!(old.greeting["capabilities"]["tools"]["listChanged"], true);
    old.tools();
    let subscribe = |mut client: Mcp| {
        let id = client.start_request(
            "subscriptions/listen",
            json!({ "notifications": { "toolsListChanged": true } }),
            "",
        );
        assert_eq!(
            client.next_message(id)["method"],
            "notifications/subscriptions/acknowledged"
        );
        (client, id)
    };
    let clients: Vec<_> = Mcp::each(&sandbox, "a.kdl", &[NEWEST])
        .map(subscribe)
        .chain([(old, 0)])
        .collect();
    sandbox.write("a.kdl", &granting("b"));
    for (mut client, id) in clients {
        assert_eq!(
            client.next_message(id)["method"],
            "notifications/tools/list_changed"
        );
        assert_eq!(client.tool_names(), ["get_b"]);
    }
}

#[test]
fn a_description_may_arrive_after_the_file_that_names_it() {
    let sandbox = Sandbox::empty().file("a.kdl", &granting("a"));
    let server = Server::start(&sandbox, "a.kdl");
    sandbox.write(
        "a.kdl",
        &Sandbox::guardfile("", r#"auth none; spec "late.yaml"; can get b { op "b" }"#),
    );
    server.process.await_line("late.yaml");
    sandbox.write(
        "late.yaml",
        &Sandbox::openapi("  /b: {get: {operationId: b}}"),
    );
    await_tool(&server, "get_b");
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_is_not_loaded_while_its_writer_has_it_open() {
    use std::io::Write;

    let sandbox = Sandbox::empty().file("a.kdl", &granting("a"));
    let server = Server::start(&sandbox, "a.kdl");
    let mut writer = fs::File::create(sandbox.path("a.kdl")).unwrap();
    write!(writer, "{}", sandbox.fill(&granting("b"))).unwrap();
    server.process.await_line("a.kdl is still being written");
    assert_eq!(server.call("get_b", "").status(), 404);
    assert_eq!(server.call("get_a", "").status(), 200);
    drop(writer);
    await_tool(&server, "get_b");
}

#[cfg(target_os = "linux")]
#[test]
fn no_command_loads_a_definition_of_which_a_file_is_open_for_writing() {
    let spec = Sandbox::openapi("  /a: {$ref: 'paths.yaml'}");
    let sandbox = Sandbox::granting(r#"inherit "base.kdl"; spec "api.yaml"; can get a { op "a" }"#)
        .file("base.kdl", "wrap base {}")
        .file("api.yaml", &spec)
        .file("paths.yaml", "get: {operationId: a}")
        .file(
            "mcp.kdl",
            r#"wrap m { mcp { command "x" }; spec "s.json"; auth none; can get a { op "a" } }"#,
        )
        .file("s.json", r#"{"tools": [{"name": "a", "inputSchema": {}}]}"#);
    for name in ["test.kdl", "base.kdl", "api.yaml", "paths.yaml", "s.json"] {
        let check = if name == "s.json" {
            "check mcp.kdl"
        } else {
            "check test.kdl"
        };
        let _reader = fs::File::open(sandbox.path(name)).unwrap();
        let writer = fs::File::options().append(true).open(sandbox.path(name));
        sandbox
            .run(check)
            .fails(5, &[name, "is still being written"]);
        drop(writer);
        sandbox.run(check).succeeds();
    }
}
