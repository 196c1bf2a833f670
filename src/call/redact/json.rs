//! Redacts JSON token by token, so that it stays JSON, and all else keeps its digits and its order.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::de::IgnoredAny;
use serde_json::Value;

use super::Redactor;
use super::key_lines::KeyLines;
use crate::base::json::{self, Token};
use crate::plan::Redaction;

/// No kind has more digits, so a larger exponent hides nothing.
const MAX_WHOLE_DIGITS: usize = 40;

pub fn is_container(text: &str) -> bool {
    starts_like_container(text) && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

fn starts_like_container(text: &str) -> bool {
    text.trim_ascii_start().starts_with(['{', '['])
}

impl Redactor<'_> {
    pub(super) fn json(self, text: &str, level: usize) -> Option<String> {
        // One search of the whole text is far quicker than one of each token. A pattern may have anchors.
        let is_kind = |rule: &Redaction| matches!(rule, Redaction::Kind(_));
        let has_pattern = !self.0.iter().all(|rule| is_kind(&rule.value));
        let plain = without_common_escapes(text);
        let mut suspects = self
            .matches_as_written(&plain, is_kind)
            .into_iter()
            .peekable();
        let mut escapes = memchr::memchr2_iter(b'\\', b'%', plain.as_bytes()).peekable();

        let mut out = String::new();
        let mut copied = 0;
        // Of the last string or word. It equals `copied` if that was replaced.
        let mut last_end = usize::MAX;
        let mut open = Vec::new();
        let mut key_lines = KeyLines::default();
        let mut key_counts: HashMap<(usize, String), usize> = HashMap::new();
        for (token, range) in json::tokens(text) {
            match token {
                Token::Open => open.push(range.start),
                Token::Close => drop(open.pop()),
                Token::Comma | Token::Colon | Token::String | Token::Word => {}
            }
            if !matches!(token, Token::String | Token::Word) {
                continue;
            }
            while suspects
                .next_if(|one| one.range.end <= range.start)
                .is_some()
            {}
            let mut is_suspect = has_pattern
                || suspects
                    .peek()
                    .is_some_and(|one| one.range.start < range.end);
            while escapes.next_if(|at| *at < range.end).is_some() {
                is_suspect = true;
            }
            let written = &text[range.clone()];
            let is_name = || text[range.end..].trim_ascii_start().starts_with(':');
            // Only a private key reaches over several strings.
            let key = suspects
                .peek()
                .filter(|one| one.range.start < range.start && range.end <= one.range.end);
            let is_in_list = open.last().is_some_and(|at| text[*at..].starts_with('['));
            let is_next_in_list = is_in_list && copied == last_end;
            last_end = range.end;
            let replacement = match token {
                Token::String
                    if let Some(key) = key
                        && key_lines.is_line(written, is_name(), is_next_in_list) =>
                {
                    Some(format!("[{}]", key.label))
                }
                // JSON in a string may have a number with an exponent.
                Token::String if is_suspect || starts_like_container(&written[1..]) => {
                    self.any_text(&json::decoded(written), level)
                }
                Token::Word => self.number(written, is_suspect),
                _ => None,
            };
            let Some(mut replacement) = replacement else {
                continue;
            };
            // Of two equal keys, a client would keep one.
            if is_name() {
                let object = open.last().copied().unwrap_or_default();
                let count = key_counts.entry((object, replacement.clone())).or_default();
                *count += 1;
                if *count > 1 {
                    replacement = format!("{replacement} {count}");
                }
            }
            // Growing by steps would copy a large reply several times.
            out.reserve(text.len() - copied);
            out.extend([
                &text[copied..range.start],
                &Value::from(replacement).to_string(),
            ]);
            copied = range.end;
        }
        (copied > 0).then(|| out + &text[copied..])
    }

    fn number(self, word: &str, is_suspect: bool) -> Option<String> {
        if word.starts_with(char::is_alphabetic) {
            return None;
        }
        let spellings = is_suspect.then_some(word.into()).into_iter();
        let mut spellings = spellings.chain(as_whole_number(word).map(Cow::Owned));
        spellings.find_map(|spelling| {
            let matches = self.matches_as_written(&spelling, |_| true);
            Some(format!("[{}]", matches.first()?.label))
        })
    }
}

/// Of the same length. Line breaks, tabs and quotes part words whether they are escaped or not,
/// so a string that has only these need not be decoded to be searched.
fn without_common_escapes(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for at in memchr::memchr_iter(b'\\', text.as_bytes()) {
        let Some(before) = text.get(plain.len()..at) else {
            continue;
        };
        match text.as_bytes().get(at + 1) {
            Some(b'n' | b'r' | b't' | b'"') => plain.extend([before, "\n\n"]),
            Some(b'\\') => plain.extend([before, r"\\"]),
            _ => {}
        }
    }
    let rest = &text[plain.len()..];
    plain + rest
}

/// The digits of a whole number that is written with a point or an exponent, such as `4.2e3`.
fn as_whole_number(word: &str) -> Option<String> {
    if word.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let (mantissa, exponent) = word.split_once(['e', 'E']).unwrap_or((word, "0"));
    let (sign, mantissa) = mantissa.split_at(usize::from(mantissa.starts_with('-')));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let significant = digits.trim_matches('0');
    let leading_zeros = digits.len() - digits.trim_start_matches('0').len();
    let length =
        (whole.len().checked_add_signed(exponent.parse().ok()?))?.checked_sub(leading_zeros)?;
    (significant.len()..=MAX_WHOLE_DIGITS)
        .contains(&length)
        .then(|| format!("{sign}{significant:0<length$}"))
}
