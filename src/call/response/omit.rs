//! `omit`: one pass over the text, which copies all but the named fields.

use std::borrow::Cow;
use std::ops::Range;

use serde::de::IgnoredAny;
use serde_json::Value;

use super::embedded::{Piece, pieces};
use crate::base::json::{self, Token};
use crate::plan::{Omit, Trail};

/// How often JSON may lie in a string that lies in JSON. Each level is read once more.
const MAX_TEXT_LEVELS: usize = 4;
const WITHHELD: &str = "[The rest is withheld, since `omit` cannot read it.]";

/// `None` unless the text is JSON.
pub fn omit(omit: &Omit, text: &str) -> Option<String> {
    serde_json::from_str::<IgnoredAny>(text).ok()?;
    Some(Filter::new(omit).json(text).0)
}

/// For a text that need not be JSON.
pub fn omit_in_text(omit: &Omit, text: &str) -> String {
    Filter::new(omit).text(text).unwrap_or_else(|| text.into())
}

struct Filter<'a> {
    omit: &'a Omit,
    trail: Trail,
    text_level: usize,
}

impl<'a> Filter<'a> {
    fn new(omit: &'a Omit) -> Self {
        Self {
            omit,
            trail: Trail::default(),
            text_level: 0,
        }
    }

    /// Also returns whether anything was taken out.
    fn json(&mut self, text: &str) -> (String, bool) {
        let mut out = String::new();
        let mut has_omitted = false;
        let mut tokens = json::tokens(text).peekable();
        // Where the trail stood at the start of each object that is open.
        let mut objects = Vec::new();
        while let Some((token, range)) = tokens.next() {
            let written = &text[range];
            match token {
                Token::String if matches!(tokens.peek(), Some((Token::Colon, _))) => {
                    self.trail
                        .go_back_to(objects.last().copied().unwrap_or_default());
                    self.trail.push(&decoded(written));
                    if self.omit.matches(&self.trail) {
                        skip_value(&mut tokens);
                        has_omitted = true;
                        continue;
                    }
                }
                // JSON in a string has quotes, and so escapes.
                Token::String if written.contains('\\') => {
                    if let Some(filtered) = self.text(&decoded(written)) {
                        out += &Value::from(filtered).to_string();
                        has_omitted = true;
                        continue;
                    }
                }
                Token::Comma if out.ends_with(['{', ',']) => continue,
                Token::Open if written == "{" => objects.push(self.trail.position()),
                Token::Close if written == "}" => {
                    self.trail.go_back_to(objects.pop().unwrap_or_default());
                    if out.ends_with(',') {
                        out.pop();
                    }
                }
                _ => {}
            }
            out += written;
        }
        (out, has_omitted)
    }

    /// `None` if the text stays as it is.
    fn text(&mut self, text: &str) -> Option<String> {
        let mut out = String::new();
        let mut has_omitted = false;
        for piece in pieces(text) {
            match piece {
                Piece::Object(_) if self.text_level == MAX_TEXT_LEVELS => {
                    return Some(out + WITHHELD);
                }
                Piece::Object(object) => {
                    self.text_level += 1;
                    let (filtered, is_changed) = self.json(object);
                    self.text_level -= 1;
                    out += if is_changed { &filtered } else { object };
                    has_omitted |= is_changed;
                }
                // Such as the first or the last lines of a file.
                Piece::Prose(part) | Piece::Broken(part) => match self.first_omitted_key(part) {
                    Some(at) => return Some(out + &part[..at] + WITHHELD),
                    None => out += part,
                },
            }
        }
        has_omitted.then_some(out)
    }

    /// Where a text that does not parse first has `"KEY":`, for a key of a field that may be anywhere.
    fn first_omitted_key(&self, text: &str) -> Option<usize> {
        let fields = self.omit.fields().iter();
        let keys = fields
            .filter(|field| !field.is_anchored)
            .filter_map(|field| field.path.last());
        keys.filter_map(|key| {
            let mut places = text.match_indices(key.as_str()).map(|(at, _)| at);
            places.find(|at| {
                let after = text[at + key.len()..].trim_start_matches('\\');
                let after_quote = after.strip_prefix('"').unwrap_or_default();
                text[..*at].ends_with(['"', '.']) && after_quote.trim_start().starts_with(':')
            })
        })
        .min()
    }
}

/// The text of a JSON string. Half of a surrogate pair is replaced, so that it hides nothing beside it.
pub fn decoded(string: &str) -> Cow<'_, str> {
    struct Lossy;
    impl serde::de::Visitor<'_> for Lossy {
        type Value = String;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
            Ok(String::from_utf8_lossy(bytes).into_owned())
        }
    }
    if !string.contains('\\') {
        return string.trim_matches('"').into();
    }
    let mut parser = serde_json::Deserializer::from_str(string);
    let text = serde::Deserializer::deserialize_bytes(&mut parser, Lossy);
    text.unwrap_or_default().into()
}

/// Passes a colon, and the value after it.
fn skip_value(tokens: &mut impl Iterator<Item = (Token, Range<usize>)>) {
    let mut depth = 0_usize;
    for (token, _) in tokens.skip(1) {
        match token {
            Token::Open => depth += 1,
            Token::Close => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return;
        }
    }
}
