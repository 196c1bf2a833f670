//! Numbers that would be rounded, on the ways in that `cases/values.toml` does not take.

use crate::support::{Issuer, Sandbox, Server, assert_shows};

const LONG: &str = "1234567890.123456789";
const PAY: &str = r#"can create pay { path "/pay"; body { field "amount" type="number" } }"#;

#[test]
fn a_flag_and_a_body_file_are_not_rounded() {
    let sandbox = Sandbox::granting(PAY).file("body.json", &format!(r#"{{"amount":{LONG}}}"#));
    for flags in [&format!("--amount {LONG}"), "--body-file body.json"] {
        let run = sandbox.run(&format!("run test.kdl create_pay {flags}"));
        run.fails(5, &["`amount`", "as written"]);
    }
    sandbox.upstream.assert_untouched();
}

#[test]
fn a_test_file_sees_what_a_call_would() {
    let run = |input: &str, assertion: &str| {
        let call = format!(r##"call "create_pay" #"{{"amount":{input}}}"#"##);
        let tests = format!("definition \"test.kdl\"\ntest \"t\" {{ {call}; {assertion} }}");
        let sandbox = Sandbox::granting(PAY).file("t.test.kdl", &tests);
        sandbox.run("test t.test.kdl")
    };
    let sends = |amount| format!(r##"sends "POST /pay" #"{{"amount":{amount}}}"#"##);
    let nearest = "1234567890.1234567";
    run(LONG, r#"refused "amount""#).succeeds();
    run(nearest, &sends(nearest)).succeeds();
    run(nearest, &sends(LONG)).exits(1);
}

#[test]
fn a_claim_is_not_rounded_to_another_tenant() {
    let sandbox = Sandbox::granting(
        r#"can create hole { path "/a"; set org=(claim)"org" }
        can get pin { path "/a"; pin { query "org" claim "org" } }
        can get other { path "/a" }"#,
    );
    let issuer = Issuer::start();
    let server = Server::start(&sandbox, &format!("test.kdl {}", issuer.options()));
    let token = issuer.token_with_raw_claim("org", "123456789012345678901234567890");
    let call = |tool| server.call_as(&token, tool, "{}");
    for tool in ["create_hole", "get_pin"] {
        let response = call(tool);
        assert_eq!(response.status(), 403);
        assert_shows(&response.json().to_string(), &["org", "number"]);
    }
    sandbox.upstream.assert_untouched();
    assert_eq!(call("get_other").status(), 200);
}
