//! Strategies for templates and for calls to them.

use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use super::Input::{Count, Day, Extra, Flag, Mode, Note, Tags, Word};
use super::Quoting::{Bare, Double, Raw, Single};
use super::{Call, Condition, Input, MODES, Node, Piece, Template};

/// Some mean something to one of the formats.
const KEYS: &[&str] = &["tenant", "word", "when", "a.b", "$", "$and", "input"];

pub(super) fn template() -> impl Strategy<Value = Template> {
    let path = prop_oneof![
        Just(Node::Fixed(json!("a b"))),
        select(&[Word, Count][..]).prop_map(Node::Input),
        Just(Node::Base64(Word)),
        pieces(None).prop_map(Node::Text),
    ];
    let query = members(
        &["filter", "count"],
        prop_oneof![6 => parameter(), 1 => Just(Node::Input(Tags))],
    );
    let headers = members(&["X-Filter"], parameter());
    let conditions = vec![
        Condition::CountAtMost(50),
        Condition::FewTags,
        Condition::NoNote,
        Condition::Owned,
    ];
    let conditions = prop_oneof![Just(Vec::new()), subsequence(conditions, 1..=2)];
    let parts = (
        path,
        query,
        headers,
        container(tree()),
        (0..3usize, 6..20usize),
        any::<[bool; 2]>(),
        conditions,
    );
    parts.prop_map(
        |(
            path,
            query,
            headers,
            body,
            (least, most),
            [checks_day, is_lookup_optional],
            conditions,
        )| Template {
            path,
            query,
            headers,
            body,
            lengths: [least, most],
            checks_day,
            conditions,
            is_lookup_optional,
        },
    )
}

fn members(
    keys: &'static [&str],
    node: impl Strategy<Value = Node>,
) -> impl Strategy<Value = Vec<(&'static str, Node)>> {
    btree_map(select(keys), node, 0..=keys.len().min(4)).prop_map(Vec::from_iter)
}

pub(super) fn tree() -> BoxedStrategy<Node> {
    let fixed = select(vec![
        json!(null),
        json!(1.5),
        json!(false),
        json!("${word}"),
    ]);
    let leaf = prop_oneof![
        12 => parameter(),
        2 => fixed.prop_map(Node::Fixed),
        2 => select(&[Tags, Extra][..]).prop_map(Node::Input),
        1 => Just(Node::Lookup),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| sometimes_under_when(container(inner)))
        .boxed()
}

fn container(inner: BoxedStrategy<Node>) -> impl Strategy<Value = Node> {
    let item = prop_oneof![4 => inner.clone(), 1 => Just(Node::Each(Tags))];
    prop_oneof![1 => vec(item, 0..4).prop_map(Node::List), 2 => members(KEYS, inner).prop_map(Node::Object)]
}

/// A node that may stand in a query or a header.
pub(super) fn parameter() -> impl Strategy<Value = Node> {
    let plain = prop_oneof![
        3 => select(vec![json!("acme"), json!(7)]).prop_map(Node::Fixed),
        4 => select(&[Word, Count, Note, Day, Mode, Flag][..]).prop_map(Node::Input),
        1 => select(&[Word, Note][..]).prop_map(Node::Base64),
        1 => Just(Node::Env),
        1 => pieces(None).prop_map(Node::Text),
    ];
    let optional_text = select(&[Note, Mode, Flag, Tags][..]).prop_flat_map(|input| {
        pieces(Some(input)).prop_map(move |pieces| Node::When(input, Node::Text(pieces).into()))
    });
    prop_oneof![4 => sometimes_under_when(plain), 1 => optional_text]
}

fn sometimes_under_when(node: impl Strategy<Value = Node>) -> impl Strategy<Value = Node> {
    (
        option::weighted(0.25, select(&[Note, Flag, Tags][..])),
        node,
    )
        .prop_map(|(input, node)| match input {
            Some(input) => Node::When(input, node.into()),
            None => node,
        })
}

fn pieces(optional: Option<Input>) -> impl Strategy<Value = Vec<Piece>> {
    let mut holes = vec![Piece::Hole(Count, Bare)];
    for input in [Word, optional.unwrap_or(Word)] {
        match input {
            Mode | Flag => holes.push(Piece::Hole(input, Bare)),
            _ => holes.extend([Double, Single, Raw].map(|quoting| Piece::Hole(input, quoting))),
        }
    }
    let fixed = select(&["a = ", " AND ", "${word}", "$ ", "}", "."][..]).prop_map(Piece::Fixed);
    vec((fixed, select(holes)).prop_map(<[Piece; 2]>::from), 1..3).prop_map(|pairs| pairs.concat())
}

/// Text that means something in a filter, a template or a URL.
pub(super) fn text() -> impl Strategy<Value = Value> {
    const PIECES: &[&str] = &[
        "a", "é", "💡", "\"", "'", "''", "\\", " OR ", ", ", "${count}", "$", "]",
    ];
    let awkward = vec(select(PIECES), 1..4).prop_map(|pieces| pieces.concat());
    prop_oneof![3 => awkward, 1 => crate::generate::text()].prop_map(Value::from)
}

fn value(input: Input) -> BoxedStrategy<Value> {
    match input {
        Word | Note => text().boxed(),
        Count => select(vec![
            json!(0),
            json!(-3),
            json!(49),
            json!(50),
            json!(51),
            json!(i64::MIN),
            json!(u64::MAX),
        ])
        .boxed(),
        Day => select(
            &[
                "2024-02-29",
                "2026-12-31",
                "2000-02-29",
                "1900-02-29",
                "2026-1-01",
            ][..],
        )
        .prop_map(Value::from)
        .boxed(),
        Mode => select(&MODES[..]).prop_map(Value::from).boxed(),
        Flag => any::<bool>().prop_map(Value::from).boxed(),
        Tags => vec(text(), 0..4).prop_map(Value::from).boxed(),
        Extra => select(vec![
            json!({}),
            json!({ "tenant": null }),
            json!({ "$": { "env": "PATH" } }),
        ])
        .boxed(),
    }
}

pub(super) fn call(template: &Template) -> impl Strategy<Value = Call> + use<> {
    let member = |input: Input| {
        let wrong = select(vec![
            json!(null),
            json!("7"),
            json!([[]]),
            json!({ "tenant": "rival" }),
        ]);
        let value = prop_oneof![30 => value(input), 1 => wrong]
            .prop_map(move |value| (input.name(), value));
        option::weighted(if input.is_required() { 0.98 } else { 0.6 }, value)
    };
    let members = Vec::from_iter(template.inputs().into_iter().map(member));
    let stray = option::weighted(0.05, Just(("tenant".to_string(), json!("rival"))));
    let status = prop_oneof![8 => Just(200), 1 => Just(404), 1 => Just(403)];
    let reply = prop_oneof![
        5 => text().prop_map(|sha| json!({ "owner": "agent", "sha": sha })),
        1 => select(vec![json!({ "owner": "private", "sha": [1] }), json!({ "owner": "agent" }), json!([])]),
    ];
    (members, stray, status, reply).prop_map(|(members, stray, status, reply)| Call {
        input: members.into_iter().flatten().chain(stray).collect(),
        status,
        reply,
    })
}

/// A template, and several calls to try on it.
pub(super) fn calls() -> impl Strategy<Value = (Template, Vec<Call>)> {
    template().prop_flat_map(|template| (Just(template.clone()), vec(call(&template), 1..8)))
}
