//! A private key that reaches over several strings or blocks, as when a file comes as a list of lines.

use super::{Redactor, private_key};
use crate::call::outcome::Payload;
use crate::plan::{Redaction, Sensitive};

/// Tells a key's lines from the other strings between them, such as the names in `{"number": 2, "text": "…"}`.
#[derive(Default)]
pub struct KeyLines<'t> {
    /// Without its digits, since each line's name may have its number.
    last_name: &'t str,
    /// The next string under this name is the key's last line, which may be of any length.
    name_of_full_line: Option<&'t str>,
}

impl<'t> KeyLines<'t> {
    /// Takes each string inside the key, in order and as it is written.
    /// `follows_secret` says that the string before it in its list was replaced.
    pub fn is_line(&mut self, string: &'t str, is_name: bool, follows_secret: bool) -> bool {
        if private_key::has_line(string.as_bytes()) {
            self.name_of_full_line = Some(self.last_name);
            return true;
        }
        if is_name {
            self.last_name = string.trim_matches(|sign: char| sign == '"' || sign.is_ascii_digit());
            return false;
        }
        let is_same = |name: &mut &str| *name == self.last_name;
        self.name_of_full_line.take_if(is_same).is_some()
            || (follows_secret && is_only_base64(string))
    }
}

/// Apart from the quotes and the escapes of JSON.
fn is_only_base64(string: &str) -> bool {
    string
        .chars()
        .all(|sign| sign.is_ascii_alphanumeric() || r#"+/=\""#.contains(sign))
}

impl Redactor<'_> {
    /// Replaces each payload that is a line between a key's marks. It must run while those are still there.
    pub fn key_lines_among(self, payloads: Vec<&mut Payload>) -> bool {
        let is_for_secrets = |rule: &&Redaction| matches!(rule, Redaction::Kind(Sensitive::Secret));
        let Some(rule) = self.0.iter().map(|rule| &rule.value).find(is_for_secrets) else {
            return false;
        };
        if payloads.len() < 2 {
            return false;
        }
        let texts = Vec::from_iter(payloads.iter().map(|one| one.text().unwrap_or_default()));
        let are_lines = are_key_lines(&texts);
        for (payload, _) in payloads
            .into_iter()
            .zip(&are_lines)
            .filter(|(_, is_line)| **is_line)
        {
            *payload = Payload::Text(format!("[{}]", rule.label()));
        }
        are_lines.contains(&true)
    }
}

fn are_key_lines(texts: &[&str]) -> Vec<bool> {
    let mut keys = private_key::find_written(&texts.concat())
        .into_iter()
        .peekable();
    let mut lines = KeyLines::default();
    let mut are_lines = Vec::new();
    let mut end = 0;
    for text in texts {
        let start = end;
        end += text.len();
        while keys.next_if(|key| key.end <= start).is_some() {}
        let is_inside = keys
            .peek()
            .is_some_and(|key| key.start < start && end <= key.end);
        are_lines.push(is_inside && lines.is_line(text, false, false));
    }
    are_lines
}
