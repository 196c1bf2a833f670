//! `redact`: replaces addresses, card numbers and the like in what the caller is to read.

mod card;
mod email;
mod escapes;
mod iban;
mod json;
mod key_lines;
mod private_key;
mod secret;
#[cfg(test)]
mod tests;

use std::ops::Range;

use super::outcome::{self, CallError, CallResult, Payload};
use crate::base::diagnostic::Spanned;
use crate::plan::condition::ConditionPattern;
use crate::plan::{Redaction, Sensitive};

pub const REDACTED_NOTICE: &str = "The policy replaced some text of this reply by a word in square brackets. That word is not the real value, so do not write it back.";

/// How often a text may have been put into a JSON string. Each level is read once more.
const MAX_LEVELS: usize = 8;
/// How often a pattern may come to read one text.
const MAX_READINGS: usize = 256;

#[derive(Clone, Copy)]
pub struct Redactor<'a>(pub &'a [Spanned<Redaction>]);

struct Match {
    range: Range<usize>,
    label: &'static str,
}

impl Redactor<'_> {
    pub fn is_idle(self) -> bool {
        self.0.is_empty()
    }

    /// Returns whether it replaced anything, as those below do. Binary data is the caller's to withhold.
    pub fn payload(self, payload: &mut Payload) -> bool {
        match payload {
            Payload::Json(text) => self.json_text(text),
            Payload::Text(text) => self.text(text),
            Payload::Empty | Payload::Binary { .. } => false,
        }
    }

    pub fn json_text(self, text: &mut String) -> bool {
        !self.is_idle() && replace(text, |text| self.json(text, 0))
    }

    pub fn text(self, text: &mut String) -> bool {
        !self.is_idle() && replace(text, |text| self.any_text(text, 0))
    }

    /// The notices and an error's own text, which may quote a header or a server's words.
    pub fn words_of(self, result: &mut CallResult) {
        if self.is_idle() {
            return;
        }
        let mut has_replaced = result.as_mut().is_err_and(|error| self.message_of(error));
        let notices = &mut outcome::reply_of(result).notices;
        let has_notice = notices.iter().any(|notice| notice == REDACTED_NOTICE);
        notices.retain(|notice| notice != REDACTED_NOTICE);
        for notice in notices.iter_mut() {
            has_replaced |= self.text(notice);
        }
        if has_replaced || has_notice {
            notices.push(REDACTED_NOTICE.into());
        }
    }

    /// A refusal has only the definition's words and the caller's own, and stays as it is.
    pub fn message_of(self, error: &mut CallError) -> bool {
        if self.is_idle() || !error.problems().is_empty() {
            return false;
        }
        let before = error.to_string();
        error.reword(|message| self.any_text(message, 0).unwrap_or_else(|| message.into()));
        error.to_string() != before
    }

    /// `None` if nothing matches, as for [`Self::json`].
    fn any_text(self, text: &str, level: usize) -> Option<String> {
        if level < MAX_LEVELS && json::is_container(text) {
            return self.json(text, level + 1);
        }
        let matches = self.matches_in(text, level);
        if matches.is_empty() {
            return None;
        }
        let mut out = String::with_capacity(text.len());
        let mut copied = 0;
        for Match { range, label } in matches {
            out.extend([&text[copied..range.start], "[", label, "]"]);
            copied = range.end;
        }
        Some(out + &text[copied..])
    }

    /// In their order, with none inside another. Prose may quote JSON or a URL, so escapes are read too.
    fn matches_in(self, text: &str, level: usize) -> Vec<Match> {
        let mut matches = self.matches_as_written(text, |_| true);
        if let Some(decoded) = escapes::decode(text) {
            if level >= MAX_LEVELS {
                let label = Redaction::OF_PATTERN;
                return vec![Match {
                    range: 0..text.len(),
                    label,
                }];
            }
            escapes::skip_halves(text, matches.iter_mut().map(|one| &mut one.range));
            let mut hidden = self.matches_in(&decoded, level + 1);
            escapes::locate(text, hidden.iter_mut().map(|one| &mut one.range));
            matches.append(&mut hidden);
        }
        merged(matches)
    }

    fn matches_as_written(self, text: &str, is_wanted: fn(&Redaction) -> bool) -> Vec<Match> {
        let mut matches = Vec::new();
        for rule in self
            .0
            .iter()
            .map(|rule| &rule.value)
            .filter(|rule| is_wanted(rule))
        {
            let ranges = match rule {
                Redaction::Kind(Sensitive::Email) => email::find(text),
                Redaction::Kind(Sensitive::Card) => card::find(text),
                Redaction::Kind(Sensitive::Iban) => iban::find(text),
                Redaction::Kind(Sensitive::Secret) => secret::find(text),
                Redaction::Pattern { pattern, .. } => find_pattern(pattern, text),
            };
            let label = rule.label();
            matches.extend(ranges.into_iter().map(|range| Match { range, label }));
        }
        merged(matches)
    }
}

/// Where the search would grow with the square of the text, all the rest counts as a match.
fn find_pattern(pattern: &ConditionPattern, text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut bytes_read = 0;
    for range in pattern.find_in(text) {
        bytes_read += text.len() - range.start;
        if pattern.reads_ahead() && bytes_read > MAX_READINGS * text.len() {
            found.push(range.start..text.len());
            break;
        }
        found.push(range);
    }
    found
}

fn replace(text: &mut String, redacted: impl FnOnce(&str) -> Option<String>) -> bool {
    redacted(text).map(|new| *text = new).is_some()
}

/// Matches that overlap become one, with the label of the first.
fn merged(mut matches: Vec<Match>) -> Vec<Match> {
    matches.retain(|one| !one.range.is_empty());
    matches.sort_by_key(|one| one.range.start);
    matches.dedup_by(|later, earlier| {
        let overlaps = later.range.start < earlier.range.end;
        if overlaps {
            earlier.range.end = earlier.range.end.max(later.range.end);
        }
        overlaps
    });
    matches
}
