//! `explain`: every place in a request with its source, and what deserves a second look.

use crate::support::{Sandbox, assert_hides};

#[test]
fn each_output_shows_every_place() {
    let sandbox = Sandbox::empty().file("a.kdl", include_str!("fixtures/reviewed.kdl")).env("DESK_TOKEN", "hunter2");
    for (output, tool) in [("text", ""), ("markdown", "list_ticket"), ("json", "create_ticket")] {
        let printed = sandbox.run(&format!("explain a.kdl {tool} --output {output}")).succeeds().printed();
        assert_hides(&printed, &["hunter2"]);
        insta::assert_snapshot!(output, printed);
    }
    sandbox.run("explain a.kdl list_tikcet").fails(5, &["list_ticket"]);
}

#[test]
fn risks_are_flagged() {
    let connector = r#"{"type": "rest", "name": "risky", "base_url": "http://desk.example",
        "auth": {"type": "api_key", "query_name": "key", "key_value": "hunter2"},
        "operations": [{"name": "post_any", "method": "POST", "path": "/{id}", "description": "A | B <b>",
            "path_params": [{"name": "id", "from_field": "id"}],
            "query_params": [{"name": "limit", "from_field": "limit", "param_type": "integer"}, {"name": "q", "from_field": "q", "pattern": "a|`b"}],
            "body_config": {"strategy": {"type": "full_input"}}}]}"#;
    let done = Sandbox::empty().file("a.json", connector).run("explain a.json --output markdown").succeeds();
    assert_hides(&done.printed(), &["hunter2"]);
    insta::assert_snapshot!(done.stdout);
}
