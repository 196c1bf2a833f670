//! Errors in a connector's JSON, before any key is read.

use crate::base::diagnostic::{Report, Span, quoted};
use crate::base::json::{self, Token};
use crate::base::limits::JSON_DEPTH;

/// Where a slice of `file` stands in it.
pub fn span_in(file: &str, part: &str) -> Span {
    let range = json::range_in(file, part);
    Span::new(range.start, range.end)
}

/// Whether the nesting is within the limit. Reports it if not.
pub fn check_depth(file: &str, report: &Report) -> bool {
    let mut depth = 0;
    for (token, range) in json::tokens(file) {
        match token {
            Token::Open => depth += 1,
            Token::Close => depth -= 1,
            _ => {}
        }
        if depth > JSON_DEPTH {
            let message =
                format!("the file is nested deeper than the limit of {JSON_DEPTH} levels");
            let span = Span::new(range.start, range.end);
            report.error(span, message, "flatten the file");
            return false;
        }
    }
    true
}

/// `part` is the slice of `file` that failed to parse.
pub fn report_syntax(file: &str, part: &str, error: &serde_json::Error, report: &Report) {
    let lines_before = part
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1));
    let line_start = span_in(file, part).start + lines_before.map(str::len).sum::<usize>();
    let at = file.floor_char_boundary(line_start + error.column().saturating_sub(1));
    allow_quoting_keys(&file[..at], report);
    let help = if error.is_data() {
        "write each key once"
    } else {
        "JSON takes straight double quotes, and has no comments or trailing commas"
    };
    let message = format!("the file is not valid JSON: {}", json::reason(error));
    report.error(Span::new(at, at + 1), message, help);
}

/// Reports each number in `part` that would be rounded, by the key that was written last before it.
/// Returns whether there was one.
pub fn report_inexact(file: &str, part: &str, owner: &str, report: &Report) -> bool {
    let mut is_found = false;
    let mut key = owner;
    let mut previous = "";
    for (token, range) in json::tokens(part) {
        let text = &part[range];
        match token {
            Token::Colon => key = previous.trim_matches('"'),
            Token::Word if json::parse_marked(text).is_ok_and(|word| json::has_inexact(&word)) => {
                is_found = true;
                report.error(
                    span_in(file, text),
                    format!("{} has a number that would be rounded", quoted(key)),
                    "write an integer within 64 bits, or a number of at most 15 significant digits",
                )
            }
            _ => {}
        }
        previous = text;
    }
    is_found
}

fn allow_quoting_keys(text: &str, report: &Report) {
    let tokens: Vec<_> = json::tokens(text).collect();
    for pair in tokens.windows(2) {
        if let [(Token::String, key), (Token::Colon, _)] = pair {
            report.allow_quoting(Span::new(key.start, key.end));
        }
    }
}
