//! Writes a value into a text so that a parser reads it back as one literal.

use std::fmt;

use data_encoding::HEXLOWER;
use serde_json::Value;

use crate::base::json;
use crate::plan::Quoting;

/// Inside quotes too, some parsers read wildcards, and Solr expands `${…}`.
const SPECIAL_IN_LUCENE: &str = r#"\"*?{"#;

pub enum QuoteError {
    NotAScalar,
    ControlCharacter,
    /// Some dialects read it as an escape inside quotes and some do not, so no spelling is safe.
    Backslash,
    BareString,
    /// No name is empty, and `(cn=${x:ldap}*)` would match every entry.
    Empty,
    NotInXml,
}

/// A list is its items, joined by `, `. `is_listed` says that the definition lists every possible value.
pub fn write(
    out: &mut String,
    value: &Value,
    quoting: Quoting,
    is_listed: bool,
) -> Result<(), QuoteError> {
    for (index, item) in json::each(value).iter().enumerate() {
        if index > 0 {
            out.push_str(", ");
        }
        write_one(out, item, quoting, is_listed)?;
    }
    Ok(())
}

fn write_one(
    out: &mut String,
    value: &Value,
    quoting: Quoting,
    is_listed: bool,
) -> Result<(), QuoteError> {
    if matches!(value, Value::Null | Value::Array(_) | Value::Object(_)) {
        return Err(QuoteError::NotAScalar);
    }
    let text = json::plain(value);
    match quoting {
        _ if quoting.mark().is_some() && text.contains(char::is_control) => {
            return Err(QuoteError::ControlCharacter);
        }
        Quoting::Single | Quoting::SqlName if text.contains('\\') => {
            return Err(QuoteError::Backslash);
        }
        Quoting::SqlName | Quoting::Ldap if text.is_empty() => return Err(QuoteError::Empty),
        Quoting::Bare if value.is_string() && !is_listed => return Err(QuoteError::BareString),
        Quoting::Double => write_escaped(out, &text, '"', "\\\""),
        Quoting::Soql => write_escaped(out, &text, '\'', "\\'"),
        // As a bare term, a value could still be `OR`, or in Elasticsearch a range.
        Quoting::Lucene => write_escaped(out, &text, '"', SPECIAL_IN_LUCENE),
        Quoting::Single => out.extend(["'", &text.replace('\'', "''"), "'"]),
        Quoting::SqlName => out.extend(["\"", &text.replace('"', "\"\""), "\""]),
        Quoting::Xml => write_xml(out, &text)?,
        Quoting::Ldap => write_ldap(out, &text),
        // In SQL and its kin, `--` would turn the rest of the text into a comment.
        Quoting::Bare if value.is_number() && out.ends_with('-') && text.starts_with('-') => {
            out.extend([" ", &text])
        }
        Quoting::Bare | Quoting::Raw => out.push_str(&text),
    }
    Ok(())
}

/// Between two `mark`s, with a backslash before each of the `special` characters.
fn write_escaped(out: &mut String, text: &str, mark: char, special: &str) {
    out.push(mark);
    for character in text.chars() {
        if special.contains(character) {
            out.push('\\');
        }
        out.push(character);
    }
    out.push(mark);
}

fn write_xml(out: &mut String, text: &str) -> Result<(), QuoteError> {
    for character in text.chars() {
        match character {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '"' => out.push_str("&quot;"),
            '\'' => out.push_str("&apos;"),
            // A parser would turn these into spaces in an attribute.
            '\t' => out.push_str("&#9;"),
            '\n' => out.push_str("&#10;"),
            '\r' => out.push_str("&#13;"),
            '\u{fffe}' | '\u{ffff}' => return Err(QuoteError::NotInXml),
            _ if character.is_control() => return Err(QuoteError::NotInXml),
            _ => out.push(character),
        }
    }
    Ok(())
}

fn write_ldap(out: &mut String, text: &str) {
    for character in text.chars() {
        if matches!(character, '*' | '(' | ')' | '\\') || character.is_ascii_control() {
            out.extend(["\\", &HEXLOWER.encode(&[character as u8])]);
        } else {
            out.push(character);
        }
    }
}

impl fmt::Display for QuoteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotAScalar => "must be a string, a number, a boolean or a list of them",
            Self::ControlCharacter => "must not have a control character",
            Self::Backslash => "must not have a backslash",
            Self::Empty => "must not be empty",
            Self::NotInXml => {
                "must not have a control character or a noncharacter, which XML cannot hold"
            }
            Self::BareString => "must be a number or a boolean",
        })
    }
}
