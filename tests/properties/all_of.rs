//! However a snapshot's schema is merged, a call passes just when another validator accepts its input.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};
use tenon::Toolbox;

use crate::{Tally, block_on, for_all};

const NAMES: &[&str] = &["a", "b", "ab"];
const GUARDFILE: &str = r#"wrap t { mcp { command "never-started" }; spec "tools.json"; auth none; can put it { op "put" } }"#;

fn leaf() -> impl Strategy<Value = Value> + Clone {
    select(vec![
        json!({}),
        json!(true),
        json!(false),
        json!({ "type": "integer" }),
        json!({ "type": ["string", "object"] }),
        json!({ "enum": [1, "x"] }),
        json!({ "enum": [2] }),
        json!({ "enum": [] }),
        json!({ "minimum": 2 }),
        json!({ "required": ["a"] }),
        json!({ "required": ["b"] }),
    ])
}

fn with_keywords(inner: BoxedStrategy<Value>) -> impl Strategy<Value = Value> {
    let small = prop_oneof![3 => leaf(), 1 => inner.clone()];
    let one = |keywords: &'static [&str]| (select(keywords), small.clone());
    let named = |keyword, names: &'static [&str]| {
        btree_map(select(names), small.clone(), 1..3).prop_map(move |all| (keyword, json!(all)))
    };
    let list = |keywords: &'static [&str]| {
        (
            select(keywords),
            vec(inner.clone(), 1..4).prop_map(Value::from),
        )
    };
    let keyword = prop_oneof![
        6 => list(&["allOf"]),
        1 => list(&["anyOf", "oneOf"]),
        4 => named("properties", NAMES),
        1 => named("patternProperties", &["^a", "b"]),
        3 => one(&["additionalProperties", "unevaluatedProperties"]),
        4 => one(&["if", "then", "else"]),
        3 => one(&["items", "contains", "unevaluatedItems"]),
        2 => vec(leaf(), 1..3).prop_map(|all| ("prefixItems", all.into())),
        1 => (select(&["minContains", "maxContains"][..]), (0..3).prop_map(Value::from)),
    ];
    vec(keyword, 1..4).prop_map(Value::from_iter)
}

fn part() -> BoxedStrategy<Value> {
    let inner = leaf().prop_recursive(2, 6, 3, with_keywords);
    with_keywords(inner.boxed()).boxed()
}

/// With no null, which to tenon is an absent key.
fn instance() -> impl Strategy<Value = Value> {
    let scalar = select(vec![
        json!(1),
        json!(2),
        json!("x"),
        json!({ "a": 1 }),
        json!([2]),
    ]);
    prop_oneof![
        1 => scalar.clone(),
        2 => vec(scalar.clone(), 0..4).prop_map(Value::from),
        3 => (subsequence(NAMES, 0..=3), vec(scalar, 3))
            .prop_map(|(names, values)| names.into_iter().zip(values).collect()),
    ]
}

#[test]
fn merging_keeps_the_meaning_of_a_schema() {
    let folder = tempfile::tempdir().unwrap();
    let tally = Tally::default();
    let parts = (part(), part(), part(), any::<bool>());
    for_all(
        256,
        (parts, vec(instance(), 12)),
        |((shared, second, mut outer, is_beside), instances)| {
            let reference = json!({ "$ref": "#/$defs/shared" });
            if is_beside {
                outer["$ref"] = reference["$ref"].clone();
            } else {
                outer["allOf"] = json!([reference, second]);
            }
            let schema = json!({ "type": "object", "properties": { "o": outer }, "$defs": { "shared": shared } });
            let snapshot = json!({ "tools": [{ "name": "put", "inputSchema": schema }] });
            std::fs::write(folder.path().join("tools.json"), snapshot.to_string()).unwrap();
            let toolbox = Toolbox::from_text(folder.path().join("t.kdl"), GUARDFILE).unwrap();
            assert!(toolbox.warnings().is_empty(), "{:?}", toolbox.warnings());
            let other = jsonschema::draft202012::new(&schema).unwrap();
            for instance in instances {
                let input = json!({ "o": instance });
                let prepared = block_on(toolbox.prepare("put_it", &input.to_string()));
                assert_eq!(
                    prepared.is_ok(),
                    other.is_valid(&input),
                    "{schema}\n{input}\n{prepared:?}"
                );
                tally.add(prepared.is_ok());
            }
        },
    );
    tally.assert_balanced();
}
