//! `confirm`: nothing is sent until a person accepts exactly that call.

use serde_json::{Value, json};

use crate::support::{Answer, Mcp, NEWEST, Sandbox, Server, assert_hides, assert_shows};

fn guarded() -> Sandbox {
    let inside =
        r#"auth bearer { value env "TOKEN" }; can edit note { path "/notes/{id}"; body "text" }"#;
    Sandbox::guarding(r#"confirm "edit_note" message="Really?""#, inside).env("TOKEN", "hunter2")
}

#[test]
fn only_an_accepted_call_is_sent() {
    let sandbox = guarded();
    for revision in ["2025-06-18", "2025-11-25", NEWEST] {
        for mut client in Mcp::able_to_ask(&sandbox, "test.kdl", revision) {
            let input = r#"{"id":7,"text":"new"}"#;
            for action in ["decline", "cancel"] {
                client
                    .call_and_decide("edit_note", input, action)
                    .1
                    .gets_refused(&["Nothing was sent"]);
            }
            sandbox.upstream.assert_untouched();
            let (question, answer) = client.call_and_decide("edit_note", input, "accept");
            answer.succeeds();
            let sent = sandbox.upstream.take_one();
            assert_shows(
                &question,
                &[
                    "Really?",
                    "PATCH",
                    &sandbox.upstream.url("/notes/7"),
                    sent.text(),
                ],
            );
            assert_hides(&question, &["hunter2"]);
        }
    }
}

#[test]
fn a_clients_error_is_not_the_person_declining() {
    let sandbox = guarded();
    for mut client in Mcp::able_to_ask(&sandbox, "test.kdl", "2025-06-18") {
        let id = client.start_call("edit_note", r#"{"id":7}"#);
        let question = client.next_message(id);
        client.reply(
            &question,
            "error",
            json!({ "code": -32603, "message": "no window" }),
        );
        Answer::from_result(client.next_message(id)["result"].take())
            .gets_refused(&["client failed"]);
    }
    for mut client in Mcp::able_to_ask(&sandbox, "test.kdl", NEWEST) {
        let (_, answer) = client.call_and_decide("edit_note", r#"{"id":7}"#, "crashed");
        answer.gets_refused(&["client failed"]);
    }
    sandbox.upstream.assert_untouched();
}

#[test]
fn an_older_client_hears_progress_while_the_person_thinks() {
    let sandbox = guarded();
    let params =
        json!({ "name": "edit_note", "arguments": { "id": 7 }, "_meta": { "progressToken": "p" } });
    let waiting = Mcp::able_to_ask(&sandbox, "test.kdl", "2025-11-25").map(|mut client| {
        let id = client.start_request("tools/call", params.clone(), "");
        (client.next_message(id), id, client)
    });
    for (question, id, mut client) in waiting {
        assert_eq!(client.next_message(id)["params"]["progressToken"], "p");
        client.reply(&question, "result", json!({ "action": "accept" }));
        let mut messages = std::iter::repeat_with(|| client.next_message(id));
        let mut answer = messages.find(|message| message["id"] == id).unwrap();
        Answer::from_result(answer["result"].take()).succeeds();
    }
    assert_eq!(sandbox.upstream.take().len(), 2);
}

#[test]
fn a_call_can_be_cancelled_after_its_progress_has_begun() {
    let sandbox = guarded();
    let [_, mut client] = Mcp::able_to_ask(&sandbox, "test.kdl", "2025-11-25");
    let params =
        json!({ "name": "edit_note", "arguments": { "id": 7 }, "_meta": { "progressToken": "p" } });
    let id = client.start_request("tools/call", params, "");
    let question = client.next_message(id);
    assert_eq!(client.next_message(id)["method"], "notifications/progress");
    client.cancel(id);
    client.await_end(id);
    client.reply(&question, "result", json!({ "action": "accept" }));
    let (_, answer) = client.call_and_decide("edit_note", r#"{"id":8}"#, "accept");
    answer.succeeds();
    assert_eq!(sandbox.upstream.take_lines(), ["PATCH /notes/8"]);
}

#[test]
fn the_search_tools_ask_as_well() {
    let sandbox = guarded();
    for mut client in ["2025-06-18", NEWEST]
        .into_iter()
        .flat_map(|revision| Mcp::able_to_ask(&sandbox, "test.kdl --search", revision))
    {
        for (action, sent) in [("decline", 0), ("accept", 1)] {
            client.call_and_decide(
                "call_tool",
                r#"{"name":"edit_note","arguments":{"id":7}}"#,
                action,
            );
            assert_eq!(sandbox.upstream.take().len(), sent);
        }
    }
}

#[test]
fn whoever_cannot_ask_is_refused_and_told_why() {
    let sandbox = guarded();
    for mut client in Mcp::each(&sandbox, "test.kdl", &["2024-11-05", "2025-06-18", NEWEST]) {
        client
            .call("edit_note", r#"{"id":7}"#)
            .gets_refused(&["confirmation"]);
    }
    sandbox
        .pipe("run test.kdl edit_note 7", "y\n")
        .fails(2, &["--yes"]);
    sandbox.run("run test.kdl edit_note 7 --dry-run").succeeds();
    sandbox.upstream.assert_untouched();
    sandbox.run("run --yes test.kdl edit_note 7").succeeds();
    sandbox
        .run(r#"call test.kdl edit_note {"id":8} --yes"#)
        .succeeds();
    assert_eq!(
        sandbox.upstream.take_lines(),
        ["PATCH /notes/7", "PATCH /notes/8"]
    );
}

#[test]
fn an_answer_holds_for_the_request_that_was_shown_whatever_the_file_says_by_then() {
    let unguarded = |path: &str| {
        Sandbox::guardfile("", &format!(r#"auth none; can get a {{ path "{path}" }}"#))
    };
    for (action, new_path, sent) in [
        ("decline", "/a", 0),
        ("accept", "/other", 0),
        ("accept", "/a", 1),
    ] {
        for revision in ["2025-06-18", NEWEST] {
            let sandbox = Sandbox::guarding(
                r#"confirm "get_a""#,
                r#"auth none; can get a { path "/a" }"#,
            );
            let [_, mut client] = Mcp::able_to_ask(&sandbox, "test.kdl", revision);
            let (_, answer) = client.call_and_decide_after("get_a", "{}", action, |server| {
                sandbox.write("next.kdl", &unguarded(new_path));
                std::fs::rename(sandbox.path("next.kdl"), sandbox.path("test.kdl")).unwrap();
                server.await_line("reloaded");
            });
            assert_eq!(
                sandbox.upstream.take().len(),
                sent,
                "{revision} {action} {new_path}"
            );
            assert_eq!(answer.failed, sent == 0, "{}", answer.everything);
        }
    }
}

/// One leg of the round trip. With a `state`, it claims that the person has accepted.
fn round(server: &Server, token: &str, id: u32, state: Option<&Value>) -> Value {
    round_answering("accept", server, token, id, state)
}

fn round_answering(
    action: &str,
    server: &Server,
    token: &str,
    id: u32,
    state: Option<&Value>,
) -> Value {
    let mut params = json!({ "name": "edit_note", "arguments": { "id": id }, "_meta": {
        "io.modelcontextprotocol/protocolVersion": NEWEST,
        "io.modelcontextprotocol/clientCapabilities": { "elicitation": {} },
    } });
    if let Some(state) = state {
        params.as_object_mut().unwrap().extend(
            state
                .as_str()
                .map(|state| ("requestState".into(), state.into())),
        );
        params["inputResponses"] = json!({ "confirm": { "action": action } });
    }
    let bearer = format!("Bearer {token}");
    let headers = [
        ("authorization", bearer.as_str()),
        ("mcp-protocol-version", NEWEST),
        ("mcp-method", "tools/call"),
        ("mcp-name", "edit_note"),
    ];
    let message = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    server
        .request("POST /mcp", &headers, &message.to_string())
        .json()["result"]
        .take()
}

#[test]
fn an_acceptance_holds_once_for_one_caller_and_one_input_on_any_replica() {
    let sandbox = guarded()
        .env("ANN", "ann")
        .env("BOB", "bob")
        .env("TENON_CONFIRM_KEY", &"k".repeat(32));
    let [first, second] =
        [(); 2].map(|()| Server::start(&sandbox, "test.kdl --token a=env:ANN --token b=env:BOB"));
    let state = round(&first, "ann", 7, None)["requestState"].take();
    for (token, id, state) in [
        ("bob", 7, &state),
        ("ann", 8, &state),
        ("ann", 7, &json!("made-up")),
    ] {
        Answer::from_result(round(&first, token, id, Some(state))).gets_refused(&["confirmation"]);
    }
    assert_eq!(
        round(&second, "ann", 7, Some(&Value::Null))["resultType"],
        "input_required"
    );
    // Without a store, the second cannot know whether the first has had an answer.
    Answer::from_result(round(&second, "ann", 7, Some(&state))).gets_refused(&["replica"]);
    sandbox.upstream.assert_untouched();
    Answer::from_result(round(&first, "ann", 7, Some(&state))).succeeds();
    for server in [&first, &second] {
        Answer::from_result(round(server, "ann", 7, Some(&state))).gets_refused(&["confirmation"]);
    }
    sandbox.upstream.take_one();
}

#[test]
fn a_question_that_got_another_answer_cannot_be_accepted() {
    let sandbox = guarded().env("ANN", "ann");
    let server = Server::start(&sandbox, "test.kdl --token a=env:ANN");
    for action in ["decline", "cancel", "crashed"] {
        let state = round(&server, "ann", 7, None)["requestState"].take();
        Answer::from_result(round_answering(action, &server, "ann", 7, Some(&state)))
            .gets_refused(&["Nothing was sent"]);
        Answer::from_result(round(&server, "ann", 7, Some(&state)))
            .gets_refused(&["has been used or declined"]);
    }
    sandbox.upstream.assert_untouched();
}

#[test]
fn a_spent_acceptance_stays_spent_after_a_restart() {
    let sandbox = guarded()
        .env("ANN", "ann")
        .env("TENON_CONFIRM_KEY", &"k".repeat(32));
    let start = || Server::start(&sandbox, "test.kdl --token a=env:ANN");
    let server = start();
    let state = round(&server, "ann", 7, None)["requestState"].take();
    Answer::from_result(round(&server, "ann", 7, Some(&state))).succeeds();
    drop(server);
    Answer::from_result(round(&start(), "ann", 7, Some(&state))).gets_refused(&["has been used"]);
    sandbox.upstream.take_one();
}
