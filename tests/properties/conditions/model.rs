//! What a condition means, worked out from the manual's rules alone. `None` is an error.

use serde_json::Value;

use super::{Call, Comparison, Condition, Term};
use crate::model::text;

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Null,
    Boolean,
    Number,
    Text,
    List,
    Map,
}

fn type_of(value: &Value) -> Type {
    match value {
        Value::Null => Type::Null,
        Value::Bool(_) => Type::Boolean,
        Value::Number(_) => Type::Number,
        Value::String(_) => Type::Text,
        Value::Array(_) => Type::List,
        Value::Object(_) => Type::Map,
    }
}

fn are_comparable(a: Type, b: Type) -> bool {
    a == b || a == Type::Null || b == Type::Null
}

/// `None` if only a call can tell.
fn declared_type(term: &Term) -> Option<Type> {
    match term {
        Term::Literal(value) => Some(type_of(value)),
        Term::Id | Term::Word => Some(Type::Text),
        Term::Count | Term::Ratio => Some(Type::Number),
        Term::Flag => Some(Type::Boolean),
        Term::Key | Term::Found => None,
        Term::Arithmetic(inner, ..) => declared_type(inner),
    }
}

pub(super) fn loads(condition: &Condition) -> bool {
    let may_compare = |term, other: Option<Type>| {
        let both = declared_type(term).zip(other);
        both.is_none_or(|(a, b)| are_comparable(a, b))
    };
    match condition {
        Condition::Compare(a, _, b) => may_compare(a, declared_type(b)),
        Condition::Among(term, list) => may_compare(term, Some(type_of(&list[0]))),
        Condition::InTags(term) => may_compare(term, Some(Type::Text)),
        Condition::HasKey | Condition::Matches(..) => true,
        Condition::Not(inner) => loads(inner),
        Condition::And(a, b) | Condition::Or(a, b) => loads(a) && loads(b),
    }
}

pub(super) fn allows(condition: &Condition, call: &Call) -> bool {
    let has_look_alike = reaches_key(condition, call) && call.input["extra"].get("Key").is_some();
    !has_look_alike && truth(condition, call) == Some(true)
}

/// Evaluation goes from left to right, and stops once the result is known.
fn reaches_key(condition: &Condition, call: &Call) -> bool {
    let either = |a, b, decisive| {
        reaches_key(a, call) || (truth(a, call) != Some(decisive) && reaches_key(b, call))
    };
    match condition {
        Condition::Compare(a, ..) if value(a, call).is_none() => a.reads(&Term::Key),
        Condition::Not(inner) => reaches_key(inner, call),
        Condition::And(a, b) => either(a, b, false),
        Condition::Or(a, b) => either(a, b, true),
        _ => condition.reads(&Term::Key),
    }
}

fn truth(condition: &Condition, call: &Call) -> Option<bool> {
    match condition {
        Condition::Compare(a, how, b) => {
            let (a, b) = (value(a, call)?, value(b, call)?);
            match how {
                Comparison::Equal => equal(&a, &b),
                Comparison::Unequal => Some(!equal(&a, &b)?),
                Comparison::Less => Some(order(&a, &b)?.is_lt()),
                Comparison::AtMost => Some(order(&a, &b)?.is_le()),
            }
        }
        Condition::Among(term, list) => contains(list, &value(term, call)?),
        Condition::InTags(term) => contains(call.input["tags"].as_array()?, &value(term, call)?),
        Condition::HasKey => Some(call.input["extra"].get("key").is_some()),
        Condition::Matches(term, class) => {
            let fits = |c: char| c.is_ascii_digit() || (*class == 'w' && c.is_ascii_alphabetic());
            Some(value(term, call)?.as_str()?.chars().all(fits))
        }
        Condition::Not(inner) => Some(!truth(inner, call)?),
        Condition::And(a, b) => decided_by(false, truth(a, call), truth(b, call)),
        Condition::Or(a, b) => decided_by(true, truth(a, call), truth(b, call)),
    }
}

/// In CEL, a side that decides the result makes up for an error on the other.
fn decided_by(decisive: bool, a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if [a, b].contains(&Some(decisive)) {
        Some(decisive)
    } else {
        a.and(b)
    }
}

fn equal(a: &Value, b: &Value) -> Option<bool> {
    match (a.as_f64(), b.as_f64()) {
        (Some(a), Some(b)) => Some(a == b),
        _ => are_comparable(type_of(a), type_of(b)).then(|| a == b),
    }
}

fn order(a: &Value, b: &Value) -> Option<std::cmp::Ordering> {
    match (a, b) {
        (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
        (Value::Bool(a), Value::Bool(b)) => Some(a.cmp(b)),
        _ => a.as_f64()?.partial_cmp(&b.as_f64()?),
    }
}

fn contains(list: &[Value], wanted: &Value) -> Option<bool> {
    let results: Option<Vec<bool>> = list.iter().map(|item| equal(item, wanted)).collect();
    Some(results?.contains(&true))
}

fn value(term: &Term, call: &Call) -> Option<Value> {
    let given = |name: &str| Some(call.input[name].clone()).filter(|value| !value.is_null());
    match term {
        Term::Literal(value) => Some(value.clone()),
        Term::Id => Some(text(&given("id")?).into()),
        Term::Count => given("count"),
        Term::Ratio => Some(given("ratio")?.as_f64()?.into()),
        Term::Word => given("word"),
        Term::Flag => given("flag"),
        Term::Key => call.input["extra"].get("key").cloned(),
        Term::Found => call.found.get("value").cloned(),
        Term::Arithmetic(inner, operator, operand) => {
            compute(&value(inner, call)?, *operator, operand)
        }
    }
}

/// The numbers are small, so a double holds each integer.
fn compute(a: &Value, operator: char, b: &Value) -> Option<Value> {
    let (x, y) = (a.as_f64()?, b.as_f64()?);
    let result = match operator {
        '+' => x + y,
        '-' => x - y,
        '*' => x * y,
        _ => x / y,
    };
    Some(if a.is_i64() && b.is_i64() {
        (result as i64).into()
    } else {
        result.into()
    })
}
