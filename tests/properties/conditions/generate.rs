//! Strategies for conditions, and for calls whose values lie near their literals.

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::Comparison::{AtMost, Equal, Less, Unequal};
use super::Term::{Count, Flag, Found, Id, Key, Ratio, Word};
use super::{Call, Condition, Term};

fn number() -> BoxedStrategy<Value> {
    let all = vec![
        json!(1),
        json!(2),
        json!(19),
        json!(-3),
        json!(1.1),
        json!(1.5),
    ];
    select(all).boxed()
}

/// `١` is a digit and `é` a letter, but not in ASCII.
fn text() -> BoxedStrategy<Value> {
    let all = select(&["1", "1.5", "true", "a", "١", "é"][..]);
    all.prop_map(Value::from).boxed()
}

fn scalar() -> BoxedStrategy<Value> {
    prop_oneof![3 => number(), 3 => text(), 1 => any::<bool>().prop_map(Value::from)].boxed()
}

fn anything() -> BoxedStrategy<Value> {
    prop_oneof![8 => scalar(), 1 => select(vec![json!(null), json!([1]), json!({ "a": 1 })])]
        .boxed()
}

fn numeric_term() -> BoxedStrategy<Term> {
    let plain = select(vec![Count, Ratio, Key, Found]);
    let operands = select(vec![json!(10), json!(2), json!(0.5)]);
    let computed = (plain.clone(), select(&['+', '-', '*', '/'][..]), operands)
        .prop_map(|(term, operator, operand)| Term::Arithmetic(term.into(), operator, operand));
    prop_oneof![plain, computed].boxed()
}

fn text_term() -> BoxedStrategy<Term> {
    select(vec![Id, Word, Key, Found]).boxed()
}

fn test() -> impl Strategy<Value = Condition> {
    let any_term = || prop_oneof![3 => numeric_term(), 3 => text_term(), 1 => Just(Flag)];
    let literal = |values: BoxedStrategy<Value>| values.prop_map(Term::Literal);
    let equality = || select(&[Equal, Unequal][..]);
    let compare = |(a, how, b)| Condition::Compare(a, how, b);
    let any_other = prop_oneof![
        3 => any_term(),
        3 => literal(scalar()),
        1 => Just(Term::Literal(Value::Null)),
    ];
    let number_or_term = prop_oneof![3 => literal(number()), 1 => numeric_term()];
    let list = prop_oneof![vec(number(), 1..4), vec(text(), 1..4)];
    prop_oneof![
        4 => (numeric_term(), select(&[Equal, Unequal, Less, AtMost][..]), number_or_term).prop_map(compare),
        2 => (text_term(), equality(), literal(text())).prop_map(compare),
        3 => (any_term(), equality(), any_other).prop_map(compare),
        1 => (any_term(), list).prop_map(|(term, list)| Condition::Among(term, list)),
        1 => any_term().prop_map(Condition::InTags),
        1 => Just(Condition::HasKey),
        2 => (text_term(), select(&['d', 'w'][..])).prop_map(|(term, class)| Condition::Matches(term, class)),
    ]
}

fn condition() -> impl Strategy<Value = Condition> {
    test().prop_recursive(2, 3, 2, |inner| {
        let boxed = || inner.clone().prop_map(Box::new);
        prop_oneof![
            2 => boxed().prop_map(Condition::Not),
            1 => (boxed(), boxed()).prop_map(|(a, b)| Condition::And(a, b)),
            2 => (boxed(), boxed()).prop_map(|(a, b)| Condition::Or(a, b)),
        ]
    })
}

fn object_with(key: &'static str) -> impl Strategy<Value = Value> {
    option::weighted(0.85, anything())
        .prop_map(move |value| value.map(|value| (key, value)).into_iter().collect())
}

fn call() -> impl Strategy<Value = Call> {
    let extra = prop_oneof![8 => object_with("key"), 1 => object_with("Key")];
    let count = select(&[1, 2, 19, -3][..]);
    let typed = (
        count,
        number(),
        option::weighted(0.9, text()),
        any::<bool>(),
    );
    (scalar(), typed, vec(text(), 1..3), extra, object_with("value")).prop_map(
        |(id, (count, ratio, word, flag), tags, extra, found)| Call {
            input: json!({ "id": id, "count": count, "ratio": ratio, "word": word, "flag": flag, "tags": tags, "extra": extra }),
            found,
        },
    )
}

pub(super) fn calls() -> impl Strategy<Value = (Condition, Vec<Call>)> {
    (condition(), vec(call(), 6))
}
