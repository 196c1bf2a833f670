//! A tool with one condition, in both formats.

use serde_json::{Value, json};

use super::{Comparison, Condition, Term};
use crate::write::guardfile::quote;
use crate::write::{File, both};

const PATH: &str = "/things/{id}";
const BODY: &str = r#"body {
    field "count" type=integer; field "ratio" type=number; field "word" type=string; field "flag" type=boolean
    array "tags" items=string; object "extra" raw=#true
}"#;

pub(super) fn files(condition: &Condition, origin: &str) -> [File; 2] {
    let that = expression(condition);
    let mut grant = vec![
        format!("path {}", quote(PATH)),
        BODY.into(),
        format!(r#"require {} message="Not so.""#, quote(&that)),
    ];
    let mut inputs = Vec::new();
    let mut body = json!({});
    for (name, kind) in [
        ("count", "integer"),
        ("ratio", "number"),
        ("word", "string"),
        ("flag", "boolean"),
        ("extra", "object"),
        ("tags", "array"),
    ] {
        let mut input = json!({ "from_field": name, "param_type": kind });
        if kind == "array" {
            input["items"] = "string".into();
        }
        inputs.push(input);
        body[name] = json!({ "$": { "input": name } });
    }
    let mut operation = json!({
        "path": PATH,
        "path_params": [{ "name": "id", "from_field": "id" }],
        "inputs": inputs,
        "template": { "body": body },
        "require": [{ "that": that, "message": "Not so." }],
    });
    if condition.reads(&Term::Found) {
        grant.push(r#"lookup "found" "/found""#.into());
        operation["lookup"] = json!([{ "name": "found", "path": "/found" }]);
    }
    both(origin, grant, operation)
}

fn expression(condition: &Condition) -> String {
    match condition {
        Condition::Compare(a, how, b) => {
            let operator = match how {
                Comparison::Equal => "==",
                Comparison::Unequal => "!=",
                Comparison::Less => "<",
                Comparison::AtMost => "<=",
            };
            format!("{} {operator} {}", term(a), term(b))
        }
        Condition::Among(one, list) => format!("{} in {}", term(one), Value::from(list.clone())),
        Condition::InTags(one) => format!("{} in input.tags", term(one)),
        Condition::HasKey => "'key' in input.extra".into(),
        Condition::Matches(one, class) => format!(r"{}.matches('^\\{class}+$')", term(one)),
        Condition::Not(inner) => format!("!({})", expression(inner)),
        Condition::And(a, b) => format!("({}) && ({})", expression(a), expression(b)),
        Condition::Or(a, b) => format!("({}) || ({})", expression(a), expression(b)),
    }
}

fn term(one: &Term) -> String {
    match one {
        Term::Literal(value) => value.to_string(),
        Term::Key => "input.extra.key".into(),
        Term::Found => "found.value".into(),
        Term::Arithmetic(inner, operator, operand) => {
            format!("{} {operator} {operand}", term(inner))
        }
        input => format!("input.{input:?}").to_lowercase(),
    }
}
