//! What looks like a guard and is none does not load, and what is meant gets no warning.

use crate::support::Sandbox;

const PATHS: &str = "
  /a: {post: {operationId: add, requestBody: {content: {application/json: {schema:
    {type: object, properties: {options: {type: object}, log.level: {type: integer}}}}}}}}";

fn bound(set: &str) -> Sandbox {
    let grant = format!(r#"spec "api.yaml"; can create a {{ op "add"; set {set} }}"#);
    Sandbox::granting(&grant).file("api.yaml", &Sandbox::openapi(PATHS))
}

#[test]
fn a_dotted_pin_that_the_description_lacks_is_shown_with_braces() {
    let run = bound("options.cas=0").run("check test.kdl");
    run.fails(5, &["`set { options { cas 0 } }`"]);
}

#[test]
fn a_dot_is_meant_in_a_description_a_template_or_a_nested_key() {
    bound("log.level=1")
        .run("check test.kdl --strict")
        .succeeds();
    for body in [
        "template { body { log.level 1 } }",
        r#"set { labels { "example.com" "a" }; "@odata.type" "b" }"#,
    ] {
        let sandbox = Sandbox::granting(&format!(r#"can create a {{ path "/a"; {body} }}"#));
        sandbox.run("check test.kdl --strict").succeeds();
    }
    let operation =
        r#"{"name": "a", "method": "POST", "path": "/a", "template": {"body": {"log.level": 1}}}"#;
    Sandbox::connecting(operation)
        .run("check test.json --strict")
        .succeeds();
}

#[test]
fn a_glob_that_reads_as_a_regular_expression_does_not_load() {
    let check = |glob: &str| {
        let grants = format!(r##"restrict p matches #"{glob}"#; can get a {{ path "/{{p}}" }}"##);
        Sandbox::granting(&grants).run("check test.kdl")
    };
    for glob in [
        "^apps/staging/.*$",
        "apps/.*",
        "acme-.*",
        "[a-z]+",
        r"v\d",
        "(a|b)",
    ] {
        check(glob).fails(5, &["patterns here are globs"]);
    }
    for glob in [
        "apps/**",
        "v1.*",
        "*.*",
        "c++",
        "HOST$",
        r"\^1",
        r"apps/\.*",
    ] {
        check(glob).succeeds();
    }
}

#[test]
fn a_dry_run_checks_a_callers_value_that_looks_like_a_mask() {
    let sandbox = Sandbox::granting(
        r#"restrict owner matches "acme" { body "/repos/owner" }
        can create a { path "/a"; input { field "o" }
            template { body { (array)repos { - { owner (env)"K" }; - { owner (input)"o" } } } } }
        can list a { path "/a"; input { field "o" }; template { query "owner" (env)"K" (input)"o" } }"#,
    );
    for tool in ["create_a", "list_a"] {
        let dry_run = |owner: &str| {
            sandbox.run(&format!(
                r#"call test.kdl {tool} {{"o":"{owner}"}} --dry-run"#
            ))
        };
        dry_run("acme").succeeds();
        for owner in ["***", "rival***", "rival"] {
            dry_run(owner).fails(2, &["must match"]);
        }
    }
}
