//! A guardfile's text, made ready for the KDL library, and the literals in it.
//!
//! Without debug assertions, just-kdl 0.3 writes NUL for each digit, escape and line break among a
//! literal's first 23 bytes. So numbers are read here, and strings are decoded behind some padding.
//! It also loops forever if its input ends in the indent of a multi-line string. So none ends in space.

use std::ops::Range;

use just_kdl::lexer::{Lexer, LexerError, Token};
use serde_json::Number;

use crate::base::diagnostic::Span;
use crate::base::json;

const PADDING: &str = "........................";

pub struct KdlText {
    /// The text as strict KDL 2: with `#` before each bare `true`, `false` and `null`.
    /// The lexer finds them, so the inside of strings and comments is never touched.
    pub strict: String,
    file: usize,
    /// Of the original text.
    length: usize,
    /// Where in `strict` each added `#` is.
    added: Vec<usize>,
    /// Where in the original text each string and number is.
    literals: Vec<Range<usize>>,
}

impl KdlText {
    pub fn new(text: &str, file: usize) -> Self {
        let mut source = Self {
            strict: String::with_capacity(text.len()),
            file,
            length: text.len(),
            added: Vec::new(),
            literals: Vec::new(),
        };
        let empty_comment = if text.ends_with(char::is_whitespace) {
            "//"
        } else {
            ""
        };
        let text = [text, empty_comment].concat();
        let mut copied = 0;
        let mut lexer = Lexer::new(text.as_bytes());
        loop {
            match lexer.next_token(true) {
                (Err(LexerError::UnexpectedKeyword), start) if text.is_char_boundary(start) => {
                    source.strict += &text[copied..start];
                    source.added.push(source.strict.len());
                    source.strict.push('#');
                    copied = start;
                }
                (Ok(Token::SkippedString | Token::SkippedNumber), start) => {
                    source.literals.push(start..lexer.current_position())
                }
                (Ok(Token::Eof) | Err(_), _) => break,
                (Ok(_), _) => {}
            }
        }
        source.strict += &text[copied..];
        source
    }

    /// A range of `strict`, in the original text.
    pub fn span(&self, range: Range<usize>) -> Span {
        let original =
            |at: usize| (at - self.added.partition_point(|added| *added < at)).min(self.length);
        Span {
            file: self.file,
            start: original(range.start),
            end: original(range.end),
        }
    }

    /// The strings and numbers that start in `span`, as they are written in `text`.
    pub fn literals<'t>(
        &self,
        span: Span,
        text: &'t str,
    ) -> impl DoubleEndedIterator<Item = &'t str> {
        let position = |at: usize| self.literals.partition_point(|literal| literal.start < at);
        self.literals[position(span.start)..position(span.end)]
            .iter()
            .filter_map(|range| text.get(range.clone()))
    }
}

pub fn decode_string(written: &str) -> Option<String> {
    let Some(quote) = written.find('"') else {
        return Some(written.into());
    };
    let is_line_end = |c: char| matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let (padded, added) = if written[quote..].starts_with("\"\"\"") {
        let (start, rest) = written.split_at(quote + 3);
        let indent = rest.rsplit(is_line_end).next()?.split('"').next()?;
        (
            format!("{start}\n{indent}{PADDING}{rest}"),
            PADDING.len() + 1,
        )
    } else {
        (
            format!("{}{PADDING}{}", &written[..=quote], &written[quote + 1..]),
            PADDING.len(),
        )
    };
    match Lexer::new(padded.as_bytes()).next_token(false) {
        (Ok(Token::String(text)), _) => Some(text.get(added..).unwrap_or_default().into()),
        _ => None,
    }
}

/// `None` for one that JSON cannot carry exactly.
pub fn decode_number(written: &str) -> Option<Number> {
    let text = written.replace('_', "");
    match [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .find(|(prefix, _)| text.contains(prefix))
    {
        Some((prefix, radix)) => {
            Number::from_i128(i128::from_str_radix(&text.replacen(prefix, "", 1), radix).ok()?)
        }
        None if !text.contains(['.', 'e', 'E']) => Number::from_i128(text.parse().ok()?),
        // Through JSON, so that `10.0` is the integer 10 here as it is in an input.
        None => json::parse(&Number::from_f64(text.parse().ok()?)?.to_string())
            .ok()?
            .as_number()
            .filter(|number| json::has_digits_of(number, &text))
            .cloned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_may_end_anywhere_in_a_multi_line_string() {
        let whole =
            "a \"\"\"\r\n\t\u{a0} x\n\n\t\u{a0} \"\"\"\n/-b #\"\"\"\n  y\u{2028}  \"\"\"#\n";
        for (end, _) in whole.char_indices() {
            let text = &whole[..end];
            let source = KdlText::new(text, 0);
            let mut events = just_kdl::reader::Reader::new(source.strict.as_bytes());
            let fault = events.find_map(Result::err);
            let is_unclosed = text.matches("\"\"\"").count() % 2 == 1;
            assert!(fault.is_some() || !is_unclosed, "{text:?}");
            assert!(fault.is_none_or(|(_, range)| source.span(range).end <= text.len()));
        }
    }

    #[test]
    fn short_literals_keep_every_character() {
        for (written, meant) in [
            ("bare", "bare"),
            (r#""""#, ""),
            (r#""a\n\"\u{e9}\\""#, "a\n\"é\\"),
            (r##"#"\d"+"#"##, r#"\d"+"#),
            ("\"\"\"\r\n\t a\r\n\r\n\t  b\\t\r\n\t \"\"\"", "a\n\n b\t"),
            ("#\"\"\"\n\"\"\"#", ""),
        ] {
            assert_eq!(decode_string(written).as_deref(), Some(meant), "{written}");
        }
        for (written, meant) in [
            ("50", "50"),
            ("+1_000", "1000"),
            ("-0x0b_1e", "-2846"),
            ("0o17", "15"),
            ("0b11", "3"),
            ("1.5e-1", "0.15"),
            ("10.0", "10"),
        ] {
            assert_eq!(decode_number(written).unwrap().to_string(), meant);
        }
        assert_eq!(
            [
                "18446744073709551616",
                "1e999",
                "1e-999",
                "0.100_000_000_000_000_01"
            ]
            .map(decode_number),
            [None, None, None, None]
        );
    }
}
