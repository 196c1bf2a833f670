//! PEM private keys, whole or in part, and files in base64 that hold one.

use std::ops::Range;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD as BASE64;
use regex::bytes::Regex;

/// A space, also as a form has it, or a search's highlighting: a tag or a terminal's colour.
const GAP: &str = r"(?:[ +]|<[^<>]{1,60}>|(?:\x1b|\\u001[bB])\[[0-9;]*[mK])";
const MARK: &str = r"-{4,5}GAP*(BEGIN|END)(?:GAP|[A-Z0-9])*PRIVATE(?:GAP|KEY|BLOCK)+-{4,5}";
/// In one line or wrapped, and in either alphabet.
const BASE64_TEXT: &str = r"[\w+/-]{48,}(?:\s+[\w+/-]{48,})*(?:\s+[\w+/-]+)?={0,2}";
/// Half of a usual line, so that a key which is wrapped otherwise counts too.
const MIN_LINE: usize = 32;

struct Patterns {
    mark: Regex,
    base64_text: Regex,
}

static PATTERNS: LazyLock<Result<Patterns, regex::Error>> = LazyLock::new(|| {
    let in_ascii = |pattern: &str| Regex::new(&format!("(?-u){pattern}"));
    Ok(Patterns {
        mark: in_ascii(&MARK.replace("GAP", GAP))?,
        base64_text: in_ascii(BASE64_TEXT)?,
    })
});

pub fn find(text: &str) -> Vec<Range<usize>> {
    let text = text.as_bytes();
    let Ok(Patterns { mark, base64_text }) = &*PATTERNS else {
        return Vec::from_iter(Some(0..text.len()));
    };
    let mut keys = written_keys(text, mark);
    let encoded = base64_text.find_iter(text);
    let with_key = encoded.filter(|file| encodes_a_key(file.as_bytes(), mark));
    keys.extend(with_key.map(|file| file.range()));
    keys
}

/// Those that are not in base64, in their order.
pub fn find_written(text: &str) -> Vec<Range<usize>> {
    match &*PATTERNS {
        Ok(patterns) => written_keys(text.as_bytes(), &patterns.mark),
        Err(_) => Vec::from_iter(Some(0..text.len())),
    }
}

/// A digest has no capital past `F`, and most names and URLs lack that or a digit.
pub fn has_line(text: &[u8]) -> bool {
    let is_outside = |byte: &u8| !byte.is_ascii_alphanumeric() && !br"+/\".contains(byte);
    text.split(is_outside).any(|run| {
        run.len() >= MIN_LINE
            && run.iter().any(u8::is_ascii_digit)
            && run.iter().any(|byte| (b'G'..=b'Z').contains(byte))
    })
}

/// The first or the last lines of a file have only one mark. All on its inner side is then taken for the key.
fn written_keys(text: &[u8], mark: &Regex) -> Vec<Range<usize>> {
    let mut keys = Vec::new();
    let mut start = None;
    let mut after_last_key = 0;
    let mut are_marks_quoted = true;
    // A log may come with its newest line first.
    let mut may_be_reversed = false;
    // Code that reads keys has their marks in quotes, and none of their lines.
    let mut add = |key: Range<usize>, are_marks_quoted: bool| {
        if !are_marks_quoted || has_line(&text[key.clone()]) {
            keys.push(key);
        }
    };
    for mark in mark.captures_iter(text) {
        let range = mark.get_match().range();
        are_marks_quoted &= is_quoted(text, &range);
        if &mark[1] == b"BEGIN" {
            start.get_or_insert_with(|| {
                let has_lines_before =
                    may_be_reversed && has_line(&text[after_last_key..range.start]);
                if has_lines_before {
                    after_last_key
                } else {
                    range.start
                }
            });
        } else {
            may_be_reversed |= start.is_none();
            let key = start.take().unwrap_or(after_last_key)..range.end;
            add(key, are_marks_quoted);
            (after_last_key, are_marks_quoted) = (range.end, true);
        }
    }
    if let Some(start) = start {
        add(start..text.len(), are_marks_quoted);
    }
    keys
}

fn is_quoted(text: &[u8], range: &Range<usize>) -> bool {
    let before = text[..range.start].last();
    matches!(before, Some(b'"' | b'\'' | b'`')) && before == text.get(range.end)
}

/// What stands before the file, such as a URL's path, may look like base64 too. So each of the four starts is tried.
fn encodes_a_key(encoded: &[u8], mark: &Regex) -> bool {
    let digits = Vec::from_iter(encoded.iter().filter_map(|byte| match byte {
        b'-' => Some(b'+'),
        b'_' => Some(b'/'),
        b'=' => None,
        _ => (!byte.is_ascii_whitespace()).then_some(*byte),
    }));
    (0..4).any(|start| {
        let rest = &digits[start..];
        let decoded = BASE64.decode(&rest[..rest.len() / 4 * 4]);
        decoded.is_ok_and(|file| !written_keys(&file, mark).is_empty())
    })
}
