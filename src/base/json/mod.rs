//! JSON as tenon needs it: one reading per text, exact numbers, and positions.

mod count;
mod inexact;
mod key_path;
mod layout;
mod lossy;
mod position;
mod query;
mod query_slips;
mod strict;
mod tokens;
mod yaml;

use std::cmp::Ordering;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Number, Value};

pub use count::{MAX_VALUES, TooManyValues, count_items, has_more_values_than};
pub use inexact::{
    as_written, has_digits_of, has_inexact, has_inexact_token, inexact_digits, nearest_double,
    parse_marked, parse_reply_marked, rounded,
};
pub use key_path::KeyPath;
pub use layout::{compact, indented, memory_of, readable, size_of};
pub use lossy::{decoded, lossy_string};
pub use position::{Position, each_inexact, show};
pub use query::{Query, QueryError};
pub use query_slips::check as check_query_for_slips;
pub use strict::{LARGEST_EXACT_DOUBLE, parse, parse_description, parse_reply};
pub use tokens::{Token, tokens};
pub use yaml::parse_yaml;

use count::has_more_members_than;

pub type Object = serde_json::Map<String, Value>;

/// An object's keys and values as slices of its text, repeated keys included.
pub struct RawMembers<'a>(pub Vec<(&'a RawValue, &'a RawValue)>);

impl<'de> Deserialize<'de> for RawMembers<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Members;
        impl<'de> Visitor<'de> for Members {
            type Value = RawMembers<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose())
                    .collect::<Result<_, _>>()
                    .map(RawMembers)
            }
        }
        deserializer.deserialize_map(Members)
    }
}

/// The members of an object, each value as a slice of its text. None for any other value,
/// or for an object with more than [`MAX_VALUES`] of them.
pub fn raw_members(text: &str) -> Vec<(String, &str)> {
    if has_more_members_than(text, MAX_VALUES) {
        return Vec::new();
    }
    let members = serde_json::from_str(text).map_or(Vec::new(), |RawMembers(members)| members);
    members
        .into_iter()
        .map(|(key, value)| {
            (
                serde_json::from_str(key.get()).unwrap_or_default(),
                value.get(),
            )
        })
        .collect()
}

/// Null, blank text, `[]` and `{}`. Not `0` or `false`, which are answers.
pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        other => other.is_null(),
    }
}

/// Where `part`, a slice of `whole`, lies in it.
pub fn range_in(whole: &str, part: &str) -> std::ops::Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// A parser's complaint without its position.
pub fn reason(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ")
        .map_or(text.as_str(), |(reason, _)| reason)
        .to_owned()
}

/// Compares without rounding, which a cast of a 64-bit integer to a double would do.
pub fn compare(a: &Number, b: &Number) -> Ordering {
    let double = |number: &Number| number.as_f64().unwrap_or_default();
    let mixed = |integer: i128, double: f64| match integer.cmp(&(double.floor() as i128)) {
        Ordering::Equal if double.fract() != 0.0 => Ordering::Less,
        ordering => ordering,
    };
    match (a.as_i128(), b.as_i128()) {
        (Some(a), Some(b)) => a.cmp(&b),
        (Some(a), None) => mixed(a, double(b)),
        (None, Some(b)) => mixed(b, double(a)).reverse(),
        (None, None) => double(a).total_cmp(&double(b)),
    }
}

/// The value under a path of object keys.
pub fn at<'a>(value: &'a Value, path: &[String]) -> Option<&'a Value> {
    path.iter()
        .try_fold(value, |value, key| value.get(key.as_str()))
}

/// Whether any string, number, boolean or null in it passes `test`.
pub fn any(value: &Value, test: fn(&Value) -> bool) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| any(item, test)),
        Value::Object(members) => members.values().any(|member| any(member, test)),
        scalar => test(scalar),
    }
}

/// The items of an array, or any other value alone.
pub fn each(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// A string as it is, and any other value as JSON.
pub fn plain(value: &Value) -> std::borrow::Cow<'_, str> {
    value
        .as_str()
        .map_or_else(|| value.to_string().into(), Into::into)
}

/// "a string", "an array", and so on.
pub fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) if inexact_digits(value).is_some() => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comparison_is_exact_past_the_precision_of_a_double() {
        let order = |a: &str, b: &str| compare(&a.parse().unwrap(), &b.parse().unwrap());
        assert_eq!(
            order("9007199254740993", "9007199254740992.0"),
            Ordering::Greater
        );
        assert_eq!(order("18446744073709551615", "-1"), Ordering::Greater);
        assert_eq!(order("-2", "-1.5"), Ordering::Less);
        assert_eq!(order("1e300", "5"), Ordering::Greater);
        assert_eq!(order("5", "5.0"), Ordering::Equal);
    }
}
