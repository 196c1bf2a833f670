//! `explain`: every place in a request with its source, and what deserves a second look.

use serde_json::json;

use crate::support::{Sandbox, assert_hides};

#[test]
fn each_output_shows_every_place() {
    let sandbox = Sandbox::empty()
        .file("a.kdl", include_str!("fixtures/reviewed.kdl"))
        .env("DESK_TOKEN", "hunter2");
    for (output, tool) in [
        ("text", ""),
        ("markdown", "list_ticket"),
        ("json", "create_ticket"),
    ] {
        let printed = sandbox
            .run(&format!("explain a.kdl {tool} --output {output}"))
            .succeeds()
            .printed();
        assert_hides(&printed, &["hunter2"]);
        insta::assert_snapshot!(output, printed);
    }
    sandbox
        .run("explain a.kdl list_tikcet")
        .fails(5, &["list_ticket"]);
}

#[test]
fn risks_are_flagged() {
    let connector = r#"{"type": "rest", "name": "risky", "base_url": "http://desk.example",
        "auth": {"type": "api_key", "query_name": "key", "key_value": "hunter2"},
        "operations": [{"name": "post_any", "method": "POST", "path": "/{id}", "description": "A | B <b>",
            "path_params": [{"name": "id", "from_field": "id"}],
            "query_params": [{"name": "limit", "from_field": "limit", "param_type": "integer"}, {"name": "q", "from_field": "q", "pattern": "a|`b"}],
            "body_config": {"strategy": {"type": "full_input"}}}]}"#;
    let done = Sandbox::empty()
        .file("a.json", connector)
        .run("explain a.json --output markdown")
        .succeeds();
    assert_hides(&done.printed(), &["hunter2"]);
    insta::assert_snapshot!(done.stdout);
}

#[test]
fn retries_and_tls_are_shown() {
    let tls = r#"tls { ca "ca.pem"; client-cert "me.pem"; client-key { value env "KEY" } }"#;
    let sandbox = Sandbox::guarding(
        "retries 5",
        &format!(r#"auth none; {tls}; can get a {{ path "/a" }}"#),
    );
    let controls = json!({
        "retries": "5",
        "tls": "authority from file ca.pem, client certificate from file me.pem, client key from env KEY",
    });
    assert_eq!(
        sandbox
            .run("explain test.kdl --output json")
            .succeeds()
            .json()["tools"][0]["controls"],
        controls
    );
}

#[test]
fn an_open_object_is_flagged_at_any_depth() {
    let open = json!({ "type": "object", "properties": { "name": { "type": "string" } } });
    let closed = |properties| json!({ "type": "object", "properties": properties, "additionalProperties": false });
    let order = closed(json!({
        "shut": closed(json!({ "name": { "type": "string" } })),
        "lines": { "type": "array", "items": closed(json!({ "a": closed(json!({ "b": { "$ref": "#/$defs/open" } })) })) },
        "payer": { "oneOf": [{ "type": "string" }, open] },
        "parent": { "$ref": "#/$defs/order" },
    }));
    let operation = json!({
        "name": "a", "method": "POST", "path": "/a",
        "body_config": { "strategy": { "type": "from_field", "field": "order" } },
        "input_schema": {
            "type": "object",
            "properties": { "order": { "$ref": "#/$defs/order" } },
            "$defs": { "open": open, "order": order },
        },
    });
    let explained = Sandbox::connecting(&operation.to_string())
        .run("explain test.json --output json")
        .succeeds()
        .json();
    let flags = explained["tools"][0]["flags"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|flag| flag["kind"] == "open_object");
    let names: Vec<&str> = flags
        .map(|flag| flag["message"].as_str().unwrap().split(' ').nth(2).unwrap())
        .collect();
    assert_eq!(names, ["order.payer", "order.lines[].a.b"]);
}

#[test]
fn a_body_is_a_tree_beside_inputs_lookups_and_conditions() {
    let sandbox = Sandbox::granting(include_str!("fixtures/templated.kdl")).env("KEY", "hunter2");
    let explain = |output| {
        sandbox
            .run(&format!("explain test.kdl --output {output}"))
            .succeeds()
    };
    for output in ["text", "markdown"] {
        let printed = explain(output)
            .printed()
            .replace(&sandbox.fill("UPSTREAM"), "UPSTREAM");
        assert_hides(&printed, &["hunter2"]);
        insta::assert_snapshot!(format!("tree_{output}"), printed);
    }
    let tools = &explain("json").json()["tools"];
    let year = json!({
        "location": "body", "name": "query.filter[0].year", "keys": ["query", "filter", 0, "year"],
        "source": "caller", "detail": "input year, when year is given", "input": ["year"], "when": ["year"],
    });
    assert!(
        tools[0]["places"].as_array().unwrap().contains(&year),
        "{tools}"
    );
    assert_eq!(tools[0]["effect"], "read");
    assert_eq!(
        tools[0]["inputs"][4],
        json!({ "name": "due", "detail": "string, format date, optional" })
    );
    assert_eq!(tools[1]["lookups"][0]["places"][1]["value"], "full");
    assert_eq!(
        tools[1]["conditions"][0],
        json!({ "expression": "doc.owner == 'agent'", "message": "Only your own." })
    );
}

#[test]
fn templates_are_flagged() {
    let text = r#"template { query "q" (text)"${a:raw}" }"#;
    let hole = r#"template { body { a (input)"a" } }"#;
    for (checks, rest, kinds) in [
        ("", text, "unscoped_write raw_text"),
        (r#"pattern="^a$""#, text, "unscoped_write"),
        ("", hole, "unscoped_write"),
        ("", &format!(r#"effect "read"; {hole}"#), ""),
        (
            "",
            r#"template { body { a (input)"a"; b (claim)"org" } }"#,
            "",
        ),
        (
            "",
            &format!(r#"require "input.a == 'a'" message="Only a."; {hole}"#),
            "",
        ),
    ] {
        let grant = format!(
            r#"can create a {{ path "/a"; input {{ field "a" type="string" required=#true {checks} }}; {rest} }}"#
        );
        let explained = Sandbox::granting(&grant)
            .run("explain test.kdl --output json")
            .succeeds()
            .json();
        let flags = explained["tools"][0]["flags"].as_array().unwrap();
        let found: Vec<&str> = flags
            .iter()
            .map(|flag| flag["kind"].as_str().unwrap())
            .collect();
        assert_eq!(found.join(" "), kinds, "{grant}");
    }
}

#[test]
fn the_range_of_a_graphql_int_is_no_maximum() {
    let sandbox = Sandbox::granting(
        r#"can list book { path "/g"; graphql { document "query($n: Int, $m: Int) { a(x: [$n $m]) }"; variable "m" maximum=9 } }"#,
    );
    let printed = sandbox.run("explain test.kdl").succeeds().stdout;
    assert_eq!(
        Vec::from_iter(printed.lines().filter(|line| line.contains("no maximum"))),
        ["  ! The number n has no maximum."]
    );
}
