//! A glob as a regular expression, in which wildcards match characters and never a `.` or `..` part.
//!
//! Before a value is matched, the dots of each such part become a byte that UTF-8 never has. No
//! wildcard matches that byte, so only a glob that spells the part out lets it through.

use std::borrow::Cow;

const MARKED_DOT: u8 = 0xff;
const ANYTHING: &str = r"(?-u:[^\xFF]*)";
const ANYTHING_BUT_SLASH: &str = r"(?-u:[^/\xFF]*)";

pub fn is_literal(glob: &str) -> bool {
    !glob.contains(['*', '?', '[', '{', '\\'])
}

/// The globs without braces that it stands for, or itself if they are too many.
pub fn alternatives(glob: &str) -> Vec<String> {
    const MAX_ALTERNATIVES: usize = 256;
    let mut done = Vec::new();
    let mut pending = vec![glob.to_owned()];
    while let Some(one) = pending.pop() {
        match innermost_braces(&one) {
            Some((before, choices, after)) => {
                pending.extend(
                    choices
                        .iter()
                        .map(|choice| format!("{before}{choice}{after}")),
                );
            }
            None => done.push(one),
        }
        if done.len() + pending.len() > MAX_ALTERNATIVES {
            return vec![glob.into()];
        }
    }
    done
}

/// What stands before them, the choices in them, and what stands after them.
fn innermost_braces(glob: &str) -> Option<(&str, Vec<&str>, &str)> {
    let mut marks = Vec::new();
    let mut at = 0;
    while let Some(character) = glob.get(at..)?.chars().next() {
        match character {
            '\\' => at += glob[at + 1..].chars().next().map_or(0, char::len_utf8),
            '[' => at += class_length(&glob[at..]) - 1,
            '{' => marks = vec![at],
            ',' if !marks.is_empty() => marks.push(at),
            '}' => {
                marks.push(at);
                let choices = marks.windows(2).map(|pair| &glob[pair[0] + 1..pair[1]]);
                return Some((&glob[..marks[0]], choices.collect(), &glob[at + 1..]));
            }
            _ => {}
        }
        at += character.len_utf8();
    }
    None
}

/// The bytes to match for a value.
pub fn subject(value: &str) -> Cow<'_, [u8]> {
    let mut bytes = Cow::Borrowed(value.as_bytes());
    let mut start = 0;
    for part in value.split(['/', '\\']) {
        if matches!(part, "." | "..") {
            bytes.to_mut()[start..start + part.len()].fill(MARKED_DOT);
        }
        start += part.len() + 1;
    }
    bytes
}

/// For a glob that `globset` has accepted.
pub fn to_regex(glob: &str) -> String {
    let mut regex = String::from("^(?:");
    // `**/` by itself has always matched everything.
    let glob = if glob.split_inclusive('/').all(|part| part == "**/") && !glob.is_empty() {
        "**"
    } else {
        glob
    };
    let mut rest = glob;
    let mut depth = 0;
    while let Some(character) = rest.chars().next() {
        let before = &glob[..glob.len() - rest.len()];
        let starts_part = before.is_empty()
            || before.ends_with('/')
            || (depth > 0 && before.ends_with(['{', ',']));
        let ends_part = |after: &str| {
            after.is_empty()
                || after.starts_with('/')
                || (depth > 0 && after.starts_with([',', '}']))
        };
        let dots = rest.len() - rest.trim_start_matches('.').len();
        let (piece, length): (Cow<'_, str>, usize) = match character {
            '*' if starts_part && rest.starts_with("**/") => {
                (format!("(?:{ANYTHING}/)?").into(), 3)
            }
            '*' if starts_part
                && rest.starts_with("**")
                && ends_part(&rest[2..])
                && !before.ends_with(['{', ',']) =>
            {
                (ANYTHING.into(), 2)
            }
            // As an alternative by itself, `**` has always matched only up to a slash.
            '*' if starts_part && rest.starts_with("**") && ends_part(&rest[2..]) => {
                (format!("(?:/?|{ANYTHING}/)").into(), 2)
            }
            '*' => (ANYTHING_BUT_SLASH.into(), 1),
            '?' => ("[^/]".into(), 1),
            '.' if starts_part && ends_part(&rest[dots..]) => {
                (r"(?-u:[.\xFF])".repeat(dots).into(), dots)
            }
            '[' => class(rest),
            '{' => ("(?:".into(), 1),
            ',' if depth > 0 => ("|".into(), 1),
            '}' => (")".into(), 1),
            '\\' => {
                let escaped = rest[1..].chars().next().unwrap_or('\\');
                (literal(escaped).into(), 1 + escaped.len_utf8())
            }
            _ => (literal(character).into(), character.len_utf8()),
        };
        depth += i32::from(character == '{') - i32::from(character == '}');
        regex += &piece;
        rest = rest.get(length..).unwrap_or_default();
    }
    regex + ")$"
}

fn literal(character: char) -> String {
    format!(r"\x{{{:x}}}", u32::from(character))
}

pub fn class_length(text: &str) -> usize {
    class(text).1
}

/// The class that `text` starts with, and its length there.
fn class(text: &str) -> (Cow<'static, str>, usize) {
    let is_negated = text[1..].starts_with(['!', '^']);
    let mut rest = &text[1 + usize::from(is_negated)..];
    let mut members = String::new();
    let mut last = None;
    while let Some(character) = rest
        .chars()
        .next()
        .filter(|next| *next != ']' || members.is_empty())
    {
        if let Some(name) = posix_class(rest) {
            members += name;
            rest = &rest[name.len()..];
            continue;
        }
        rest = &rest[character.len_utf8()..];
        match (character, last, rest.chars().next()) {
            ('-', Some(low), Some(high)) if high != ']' => {
                members += &format!("{}-{}", literal(low), literal(high.max(low)));
                rest = &rest[high.len_utf8()..];
            }
            _ => {
                members += &literal(character);
                last = Some(character);
            }
        }
    }
    let negation = if is_negated { "^" } else { "" };
    (
        format!("[[{negation}{members}]&&[^/]]").into(),
        text.len() - rest.len() + 1,
    )
}

/// Such as `[:digit:]`, if `text` starts with one.
fn posix_class(text: &str) -> Option<&str> {
    const NAMES: &str = "alnum alpha blank cntrl digit graph lower print punct space upper xdigit";
    let (name, _) = text.strip_prefix("[:")?.split_once(":]")?;
    NAMES
        .split(' ')
        .any(|known| known == name)
        .then(|| &text[..name.len() + 4])
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    use super::*;

    fn matches(glob: &str, value: &str) -> bool {
        regex::bytes::Regex::new(&to_regex(glob))
            .unwrap()
            .is_match(&subject(value))
    }

    #[test]
    fn only_a_part_that_is_spelled_out_may_be_dots() {
        for (glob, value) in [
            ("docs/**", "docs/../keys"),
            ("**", r"a\..\b"),
            ("*", ".."),
            ("*.*.*", ".."),
            (".?", ".."),
        ] {
            assert!(!matches(glob, value), "{glob} {value}");
        }
        for (glob, value) in [
            ("../a/**", "../a/b..c"),
            ("{.,src}", "."),
            ("*", "..."),
            ("**", "a/.git"),
        ] {
            assert!(matches(glob, value), "{glob} {value}");
        }
        assert!(!matches("../a/**", "../a/../b"));
    }

    #[test]
    fn wildcards_match_characters() {
        assert!(matches("caf?", "café") && matches("[à-é]", "è") && matches("[!a]", "💡"));
        assert!(!matches("caf??", "café") && !matches("[é][é]", "é"));
    }

    /// Released guardfiles were matched by the library, so nothing else may differ from it.
    #[test]
    fn it_agrees_with_globset_on_plain_text() {
        let pieces = [
            "a",
            "b",
            "/",
            "/",
            "*",
            "**",
            "**",
            "?",
            "{",
            "}",
            ",",
            "[a-b]",
            "[!a]",
            "[]-]",
            "[[:digit:]/]",
            "\\*",
            "-",
        ];
        let glob = vec(select(pieces.to_vec()), 1..7).prop_map(|pieces| pieces.concat());
        let config = Config {
            cases: 3000,
            failure_persistence: None,
            rng_seed: RngSeed::Fixed(1),
            ..Config::default()
        };
        let outcome = TestRunner::new(config).run(
            &(glob, vec("[ab/,*1-]{0,5}|[ab/]{0,5}", 30)),
            |(glob, values)| {
                let built = globset::GlobBuilder::new(&glob)
                    .literal_separator(true)
                    .empty_alternates(true)
                    .build();
                let Ok(other) = built.map(|built| built.compile_matcher()) else {
                    return Ok(());
                };
                let own = regex::bytes::Regex::new(&to_regex(&glob)).unwrap();
                for value in values {
                    prop_assert_eq!(
                        own.is_match(&subject(&value)),
                        other.is_match(&value),
                        "{} on {}",
                        glob,
                        value
                    );
                }
                Ok(())
            },
        );
        outcome.unwrap();
    }
}
