//! Finds secrets in what an upstream sent back, however it escaped them.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;

use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::json::{self, Token};
use crate::outcome::Payload;

pub const MASK: &str = "***";
const STEPS_PER_BYTE: usize = 256;

#[derive(Default)]
pub struct Masker {
    secrets: Vec<SecretString>,
}

impl Masker {
    pub fn add(&mut self, secret: &str) {
        // Base64 is as telling without its padding.
        let secret = Some(secret.trim_end_matches('=')).filter(|rest| !rest.is_empty()).unwrap_or(secret);
        if !secret.is_empty() {
            self.secrets.push(secret.into());
        }
    }

    pub fn finds(&self, text: &str) -> bool {
        !self.matches(text.as_bytes()).is_empty()
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.bytes(text.as_bytes()).map_or(text.into(), |masked| String::from_utf8_lossy(&masked).into_owned().into())
    }

    pub fn payload(&self, payload: Payload) -> Payload {
        match payload {
            Payload::Json(text) if self.finds(&text) => Payload::Json(self.json(&text)),
            Payload::Text(text) if self.finds(&text) => Payload::Text(self.text(&text).into_owned()),
            Payload::Binary { media_type, bytes } => Payload::Binary {
                media_type: self.text(&media_type).into(),
                bytes: self.bytes(&bytes).map_or(bytes, Into::into),
            },
            clean => clean,
        }
    }

    /// Token by token, so that the result is still JSON.
    fn json(&self, text: &str) -> String {
        let mask = |(token, range): (Token, Range<usize>)| -> Cow<'_, str> {
            let raw = &text[range];
            match token {
                Token::Word if self.finds(raw) => Value::from(self.text(raw)).to_string().into(),
                Token::String if self.finds(raw) => {
                    let decoded: String = serde_json::from_str(raw).unwrap_or(MASK.into());
                    Value::from(self.text(&decoded)).to_string().into()
                }
                _ => raw.into(),
            }
        };
        json::tokens(text).map(mask).collect()
    }

    fn bytes(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let mut matches = self.matches(bytes);
        matches.sort_by_key(|found| found.start);
        let (mut masked, mut copied) = (Vec::new(), 0);
        for found in &matches {
            if found.start >= copied {
                masked.extend([&bytes[copied..found.start], MASK.as_bytes()].concat());
            }
            copied = copied.max(found.end);
        }
        (!matches.is_empty()).then(|| [&masked, &bytes[copied..]].concat())
    }

    fn matches(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        // A secret and an echo that are all escapes have too many readings to follow, and a caller
        // may choose both. Then the whole text counts as the secret.
        let steps = Cell::new(STEPS_PER_BYTE * bytes.len());
        self.matches_within(bytes, &steps).unwrap_or_else(|| std::iter::once(0..bytes.len()).collect())
    }

    fn matches_within(&self, bytes: &[u8], steps: &Cell<usize>) -> Option<Vec<Range<usize>>> {
        let mut found = Vec::new();
        for secret in self.secrets.iter().map(ExposeSecret::expose_secret) {
            found.extend(memchr::memmem::find_iter(bytes, secret).map(|start| start..start + secret.len()));
            // An escaped copy is plain up to its first escape, so only escapes need a closer look.
            for escape in memchr::memchr3_iter(b'%', b'\\', b'+', bytes) {
                let rest = &bytes[escape..];
                for (offset, _) in unescape(rest).flat_map(|(character, _)| secret.match_indices(character)) {
                    if bytes[..escape].ends_with(&secret.as_bytes()[..offset]) {
                        found.extend(
                            length_of(&secret[offset..], rest, steps).map(|length| escape - offset..escape + length),
                        );
                    }
                    steps.set(steps.get().checked_sub(1)?);
                }
            }
        }
        found
            .iter_mut()
            .for_each(|range| range.end += bytes[range.end..].iter().take(2).take_while(|byte| **byte == b'=').count());
        Some(found)
    }
}

/// How many bytes spell `secret` at the start of `bytes`, with each character plain or escaped.
fn length_of(secret: &str, bytes: &[u8], steps: &Cell<usize>) -> Option<usize> {
    // A secret can itself look like an escape, so every reading is followed.
    let mut ends = vec![0];
    for wanted in secret.chars() {
        let after = |at: usize| {
            let plain =
                bytes[at..].starts_with(wanted.encode_utf8(&mut [0; 4]).as_bytes()).then_some(wanted.len_utf8());
            let escaped = unescape(&bytes[at..]).filter(move |(character, _)| *character == wanted);
            escaped.map(|(_, length)| length).chain(plain).map(move |length| at + length)
        };
        ends = ends.into_iter().flat_map(after).collect();
        ends.sort_unstable();
        ends.dedup();
        steps.set(steps.get().saturating_sub(ends.len()));
        ends.first().filter(|_| steps.get() > 0)?;
    }
    ends.pop()
}

/// Each character that a URL or JSON escape could stand for, escaped once or twice, and its length.
fn unescape(bytes: &[u8]) -> impl Iterator<Item = (char, usize)> {
    let readings = match bytes {
        [b'+', ..] => [Some((' ', 1)), None],
        [b'%', b'2', b'B' | b'b', ..] => [Some(('+', 3)), Some((' ', 3))],
        [b'%', ..] => [percent_escape(bytes, b"%"), percent_escape(bytes, b"%25")],
        [b'\\', b'\\', b'\\', escaped @ (b'"' | b'/' | b'\\'), ..] => {
            [Some(('\\', 2)), Some((char::from(*escaped), 4))]
        }
        [b'\\', b'\\', b'/', ..] => [Some(('\\', 2)), Some(('/', 3))],
        [b'\\', escaped @ (b'"' | b'/' | b'\\'), ..] => {
            [Some((char::from(*escaped), 2)), unicode_escape(bytes, br"\\u")]
        }
        [b'\\', b'n', ..] => [Some(('\n', 2)), None],
        [b'\\', b'r', ..] => [Some(('\r', 2)), None],
        [b'\\', b't', ..] => [Some(('\t', 2)), None],
        _ => [unicode_escape(bytes, br"\u"), None],
    };
    readings.into_iter().flatten()
}

/// The numbers in a run of escapes that each have `prefix` and then this many hex digits.
fn hex_run<'a>(bytes: &'a [u8], prefix: &'a [u8], digits: usize) -> impl Iterator<Item = u16> + 'a {
    let number = move |escape: &[u8]| u16::from_str_radix(str::from_utf8(escape.strip_prefix(prefix)?).ok()?, 16).ok();
    bytes.chunks_exact(prefix.len() + digits).map_while(number)
}

fn percent_escape(bytes: &[u8], prefix: &[u8]) -> Option<(char, usize)> {
    let mut buffer = [0xff; 4];
    buffer.iter_mut().zip(hex_run(bytes, prefix, 2)).for_each(|(slot, byte)| *slot = byte as u8);
    let character = buffer.utf8_chunks().next()?.valid().chars().next()?;
    Some((character, character.len_utf8() * (prefix.len() + 2)))
}

fn unicode_escape(bytes: &[u8], prefix: &[u8]) -> Option<(char, usize)> {
    let character = char::decode_utf16(hex_run(bytes, prefix, 4)).next()?.ok()?;
    Some((character, character.len_utf16() * (prefix.len() + 4)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masker(secrets: &[&str]) -> Masker {
        let mut masker = Masker::default();
        secrets.iter().for_each(|secret| masker.add(secret));
        masker
    }

    #[test]
    fn every_spelling_is_masked() {
        let masker = masker(&["k/é y+\"z"]);
        for echo in [
            "k/é y+\"z",
            "k%2F%C3%A9%20y%2B%22z",
            "k%2f%c3%a9+y%2b%22z",
            r#"k\/\u00e9 y+\"z"#,
            "%6B/é y+\"z",
            "k%252F%25C3%25A9%2520y%252B%2522z",
        ] {
            assert_eq!(masker.text(&format!("<{echo}>")), "<***>", "{echo}");
        }
    }

    #[test]
    fn a_secret_that_looks_like_an_escape_is_masked() {
        for secret in [r#"ab\"cd"#, r"ab\/\\cd", "ab%41%25cd", "two\nlines"] {
            let json = Value::from(secret).to_string();
            assert_eq!(masker(&[secret]).text(&json), r#""***""#);
            assert_eq!(masker(&[secret]).text(&crate::request::encode(secret)), "***");
        }
    }

    #[test]
    fn a_secret_with_too_many_readings_masks_everything() {
        let slashes = "\\".repeat(500);
        assert_eq!(masker(&[&slashes]).text(&format!("<{slashes}{slashes}>")), "***");
    }

    #[test]
    fn overlapping_secrets_leave_no_part() {
        assert_eq!(masker(&["abcd", "cdef"]).text("abcdef abcd"), "*** ***");
    }

    #[test]
    fn json_stays_json() {
        let masked =
            masker(&["4711", "nope"]).payload(Payload::Json(r#"{"id":4711,"a":"\nope nope","b":1.10}"#.into()));
        assert_eq!(masked, Payload::Json(r#"{"id":"***","a":"\nope ***","b":1.10}"#.into()));
    }
}
