//! Finds a value that stands inside quotes which the fixed text has opened. Its own would end them.
//!
//! The text's language is not known. A backslash escapes a quote in some, and a `'` may be an
//! apostrophe. So the text is read in the way that closes all its quotes, if there is one.

use super::text::{Quoting, Text, TextPiece, Variable};

#[derive(Clone, Copy)]
struct Syntax {
    has_escapes: bool,
    has_apostrophes: bool,
}

#[derive(Default)]
struct Reading<'t> {
    open: Option<char>,
    /// As the second `'` of `Ann's and Bob's` would.
    closes_inside_word: bool,
    first_enclosed: Option<(&'t Variable, Quoting)>,
}

impl Text {
    pub fn value_in_open_quotes(&self) -> Option<(&Variable, Quoting)> {
        let is_sql = self
            .values()
            .any(|(_, quoting)| matches!(quoting, Quoting::Single | Quoting::SqlName));
        let read = |has_escapes, has_apostrophes| {
            self.read_as(Syntax {
                has_escapes,
                has_apostrophes,
            })
        };
        [read(!is_sql, false), read(is_sql, false)]
            .into_iter()
            .find(|reading| reading.open.is_none() && !reading.closes_inside_word)
            .unwrap_or_else(|| read(!is_sql, true))
            .first_enclosed
    }

    fn read_as(&self, syntax: Syntax) -> Reading<'_> {
        let mut reading = Reading::default();
        let mut is_escaped = false;
        for piece in &self.pieces {
            match piece {
                TextPiece::Fixed(text) => is_escaped = reading.advance(text, syntax),
                TextPiece::Value(variable, quoting) => {
                    if (reading.open.is_some() || is_escaped) && !quoting.may_stand_in_quotes() {
                        reading.first_enclosed.get_or_insert((variable, *quoting));
                    }
                }
            }
        }
        reading
    }
}

impl Reading<'_> {
    /// Returns whether the text ends in a backslash, which would escape a value's opening quote.
    fn advance(&mut self, text: &str, syntax: Syntax) -> bool {
        let mut characters = text.chars().peekable();
        let mut previous = ' ';
        while let Some(character) = characters.next() {
            let next = characters.peek().copied();
            let follows_word = character == '\'' && previous.is_alphanumeric();
            let is_inside_word = follows_word && next.is_some_and(char::is_alphanumeric);
            let ends_word = follows_word && next.is_some_and(char::is_whitespace);
            match (character, self.open) {
                ('\\', _) if next.is_none() => return true,
                ('\\', _) if syntax.has_escapes => drop(characters.next()),
                // Several in a row are Markdown's fence, or one that is doubled.
                ('`', _) if previous == '`' || next == Some('`') => {}
                ('\'', None) if syntax.has_apostrophes && (is_inside_word || ends_word) => {}
                ('"' | '\'' | '`', None) => self.open = Some(character),
                (_, Some(mark)) if character == mark => {
                    self.open = None;
                    self.closes_inside_word |= is_inside_word;
                }
                _ => {}
            }
            previous = character;
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_enclosed(text: &str) -> bool {
        Text::parse(text).unwrap().value_in_open_quotes().is_some()
    }

    #[test]
    fn a_value_inside_quotes_is_found() {
        for text in [
            "a LIKE '%${a:single}%'",
            "a LIKE'%${a:single}",
            "a = '${a:double}'",
            "a = `${a:double}`",
            "a = N'x${a:single}y' AND b",
            "a = 'it''s ${a:single}!'",
            "Ann's filter is '%${a:single}%'",
            r"a = 'it\'s ${a:soql}!'",
            r"a = 'it\'s ${a:single}!'",
            r#"a:"the ${a:lucene}""#,
            r#"SELECT "t_${a:sql-name}""#,
            "filter '(cn=${a:ldap})'",
            r"a = \${a:double}",
        ] {
            assert!(is_enclosed(text), "{text}");
        }
    }

    #[test]
    fn closed_quotes_and_apostrophes_enclose_nothing() {
        for text in [
            r#"a = "it's \"" AND b = ${b:double} AND c = '${c}'"#,
            "it's ${a:double}",
            "Ann's ${a:double} and Bob's",
            "l'été ${a:single} or 'x'",
            "the users' ${a:double}",
            "a IN (N'x') AND b = ${b:single}",
            r"a LIKE 'x' ESCAPE '\' AND b = ${b:single} AND c LIKE 'y' ESCAPE '\'",
            r"a = 'O\'B' AND b = ${b:soql} AND c = 'D\'A'",
            r#"a:5\" AND b:${b:lucene}"#,
            "(&(sn=O'Brien)(cn=${a:ldap}))",
            r#"<a b="${b:xml}" c='${c:xml}'/>"#,
            "```\n${a:double}\n```",
        ] {
            assert!(!is_enclosed(text), "{text}");
        }
    }
}
