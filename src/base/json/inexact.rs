//! Numbers that would be rounded on their way through tenon.
//!
//! A `Value` has no room for their digits, and most are never sent: a webhook's payload or a
//! look-up's reply may be full of them. So each is parsed to a *marked* string of its digits,
//! and what would send one refuses it by name.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde_json::{Number, Value};

use super::{Query, Token, parse, parse_reply, tokens};

/// A noncharacter, which Unicode sets aside for a program's own use.
const MARK: char = '\u{fdd0}';
/// A double keeps any number of this many digits.
const SAFE_DIGITS: usize = 15;

/// As [`parse`], with each inexact number marked.
pub fn parse_marked(text: &str) -> Result<Value, serde_json::Error> {
    parse(&marked(text)?)
}

/// As [`parse_reply`], with each inexact number marked.
pub fn parse_reply_marked(text: &str) -> Result<Value, serde_json::Error> {
    parse_reply(&marked(text)?)
}

fn marked(text: &str) -> Result<Cow<'_, str>, serde_json::Error> {
    let mut out = String::new();
    let mut copied = 0;
    for (token, range) in tokens(text) {
        if token == Token::Word && is_inexact(&text[range.clone()]) {
            out.extend([&text[copied..range.start], "\""]);
            out.push(MARK);
            out.extend([&text[range.clone()], "\""]);
            copied = range.end;
        }
    }
    if copied == 0 {
        return Ok(text.into());
    }
    // The quotes must not make bad JSON good, or move the place of its error.
    serde_json::from_str::<IgnoredAny>(text)?;
    Ok((out + &text[copied..]).into())
}

fn is_inexact(word: &str) -> bool {
    if !word.starts_with(|first: char| first == '-' || first.is_ascii_digit()) {
        return false;
    }
    let has_exponent = word.contains(['e', 'E']);
    if word.len() <= SAFE_DIGITS && !has_exponent {
        return false;
    }
    match word.parse::<Number>() {
        // An integer that gained an exponent would no longer be one to the upstream.
        Ok(number) if !has_exponent && !word.contains('.') => number.is_f64(),
        Ok(number) => !has_digits_of(&number, word),
        Err(_) => word.parse::<f64>().is_ok(),
    }
}

/// Whether `number`, which was read from the decimal `written`, is sent with the same value.
pub fn has_digits_of(number: &Number, written: &str) -> bool {
    let significant = |decimal: &str| {
        let mantissa = decimal.split(['e', 'E']).next().unwrap_or_default();
        let digits: String = mantissa.chars().filter(char::is_ascii_digit).collect();
        digits.trim_matches('0').to_owned()
    };
    significant(&number.to_string()) == significant(written)
}

/// The number as it was written, if this is a marked one.
pub fn inexact_digits(value: &Value) -> Option<&str> {
    let digits = value.as_str()?.strip_prefix(MARK)?;
    is_inexact(digits).then_some(digits)
}

pub fn has_inexact(value: &Value) -> bool {
    super::any(value, |scalar| inexact_digits(scalar).is_some())
}

/// The same for JSON that has not been parsed.
pub fn has_inexact_token(text: &str) -> bool {
    tokens(text).any(|(token, range)| token == Token::Word && is_inexact(&text[range]))
}

/// The double nearest to a number, marked or not.
pub fn nearest_double(value: &Value) -> Option<f64> {
    match inexact_digits(value) {
        Some(digits) => digits.parse().ok(),
        None => value.as_f64(),
    }
}

/// A copy with the nearest double for each marked number, or null where there is none.
pub fn rounded(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(rounded).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(key, member)| (key.clone(), rounded(member)))
            .collect(),
        scalar => match inexact_digits(scalar) {
            Some(digits) => parse(digits).unwrap_or_default(),
            None => scalar.clone(),
        },
    }
}

/// The digits of a number that `query` has found in `text`. `None` if it was computed from an inexact one.
pub fn as_written(found: &Value, query: &Query, text: &str) -> Option<String> {
    let exact = query.run_on_text(&marked(text).ok()?).ok()?;
    match inexact_digits(&exact) {
        Some(digits) => Some(digits.into()),
        None => (exact == *found).then(|| found.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_marked_unless_it_keeps_its_value() {
        for kept in [
            "0",
            "-0.0",
            "0e999999999999999999999",
            "19.90",
            "0.30000000000000004",
            "1.500000000000000000000000",
            "0.000000000000000000000001",
            "1E+30",
            "5e-324",
            "1.7976931348623157e308",
            "18446744073709551615",
            "-9223372036854775808",
            "9007199254740992.0",
        ] {
            assert!(parse_marked(kept).unwrap().is_number(), "{kept}");
        }
        for changed in [
            "1234567890.123456789",
            "0.10000000000000001",
            "1.00000000000000000001",
            "9007199254740993.0",
            "9007199254740993e0",
            "18446744073709551616",
            "100000000000000000000",
            "-9223372036854775809",
            "1e-400",
            "3e-324",
            "-1e400",
        ] {
            let value = parse_marked(changed).unwrap();
            assert_eq!(inexact_digits(&value), Some(changed));
        }
    }

    #[test]
    fn marking_does_not_mend_bad_json() {
        for bad in ["{1e400:1}", "[01e400]", "[1.e400]", "-inf", "[1e400 é"] {
            assert!(parse_marked(bad).is_err(), "{bad}");
        }
    }
}
