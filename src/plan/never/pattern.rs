//! A glob in a form that can be matched against another glob.
//!
//! It errs towards matching: letter case is ignored, and a class stands for any character.

use std::collections::BTreeSet;

use crate::plan::{glob, glob_set};

/// Braces multiply.
const MAX_ALTERNATIVES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token {
    Character(char),
    /// One character other than `/`.
    One,
    /// Any number of those.
    Star,
    /// Any text.
    DoubleStar,
}

/// Matches what any of its alternatives does.
#[derive(Debug)]
pub struct PathPattern(pub(super) Vec<Vec<Token>>);

impl PathPattern {
    /// For a path, where `{name}` is a placeholder. `None` if it has too many alternatives.
    pub fn of_path(glob: &str) -> Option<Self> {
        let decoded = percent_encoding::percent_decode_str(glob).decode_utf8_lossy();
        let glob = decoded.strip_suffix('/').unwrap_or(&decoded);
        alternatives(glob, true).map(Self)
    }

    /// Whether some value matches both globs, as `restrict` and its `except` read them. In doubt, one does.
    pub fn can_overlap(allowed: &str, except: &str) -> bool {
        let forms = |glob| {
            let all = glob_set::lenient_forms(glob).into_iter();
            let all: Option<Vec<Self>> = all.map(|form| Self::of_value(&form)).collect();
            Some(Vec::from_iter(all?.into_iter().flat_map(|form| form.0)))
        };
        let (Some(allowed), Some(except)) = (forms(allowed), forms(except)) else {
            return true;
        };
        allowed.iter().any(|one| {
            let mut others = except.iter();
            others.any(|other| advance(one, 0, other).contains(&one.len()))
        })
    }

    /// For a value, as `restrict` reads it.
    pub(super) fn of_value(glob: &str) -> Option<Self> {
        alternatives(glob, false).map(Self)
    }
}

pub fn literal(text: &str) -> Vec<Token> {
    text.chars().map(Token::Character).collect()
}

fn alternatives(glob: &str, has_placeholders: bool) -> Option<Vec<Vec<Token>>> {
    let mut all = vec![Vec::new()];
    let mut rest = glob;
    while let Some(character) = rest.chars().next() {
        let (choices, length) = match character {
            '*' if rest.starts_with("**/") => {
                let folders = vec![Token::DoubleStar, Token::Character('/')];
                (vec![Vec::new(), folders], 3)
            }
            '*' if rest.starts_with("**") => (vec![vec![Token::DoubleStar]], 2),
            '*' => (vec![vec![Token::Star]], 1),
            '?' => (vec![vec![Token::One]], 1),
            '[' => (vec![vec![Token::One]], glob::class_length(rest)),
            '{' => group(rest, has_placeholders)?,
            '\\' => {
                let escaped = rest[1..].chars().next().unwrap_or('\\');
                (
                    vec![vec![Token::Character(escaped)]],
                    1 + escaped.len_utf8(),
                )
            }
            _ => (
                vec![vec![Token::Character(character)]],
                character.len_utf8(),
            ),
        };
        rest = rest.get(length..).unwrap_or_default();
        all = append(all, &choices)?;
    }
    Some(all)
}

fn append(mut starts: Vec<Vec<Token>>, choices: &[Vec<Token>]) -> Option<Vec<Vec<Token>>> {
    if let [only] = choices {
        for start in &mut starts {
            start.extend(only);
        }
        return Some(starts);
    }
    if starts.len() * choices.len() > MAX_ALTERNATIVES {
        return None;
    }
    let mut all = Vec::new();
    for start in &starts {
        all.extend(choices.iter().map(|choice| [&start[..], choice].concat()));
    }
    Some(all)
}

/// The alternatives of the braces that `text` starts with, and their length there.
fn group(text: &str, has_placeholders: bool) -> Option<(Vec<Vec<Token>>, usize)> {
    let end = text.find('}')?;
    let inside = &text[1..end];
    if inside.contains(['{', '\\', '[']) {
        return None;
    }
    if has_placeholders && !inside.contains(',') {
        return Some((vec![vec![Token::One, Token::Star]], end + 1));
    }
    let mut choices = Vec::new();
    for choice in inside.split(',') {
        choices.extend(alternatives(choice, false)?);
    }
    Some((choices, end + 1))
}

/// Each position in `pattern` that can be reached from `start` by a text that `other` matches.
pub fn advance(pattern: &[Token], start: usize, other: &[Token]) -> BTreeSet<usize> {
    let mut seen = BTreeSet::new();
    let mut pending = vec![(start, 0)];
    let mut ends = BTreeSet::new();
    while let Some((at, other_at)) = pending.pop() {
        if !seen.insert((at, other_at)) {
            continue;
        }
        let own = pattern.get(at).copied();
        let theirs = other.get(other_at).copied();
        if theirs.is_none() {
            ends.insert(at);
        }
        if own.is_some_and(Token::repeats) {
            pending.push((at + 1, other_at));
        }
        if theirs.is_some_and(Token::repeats) {
            pending.push((at, other_at + 1));
        }
        if let (Some(own), Some(theirs)) = (own, theirs)
            && own.shares_a_character_with(theirs)
        {
            let step = |token: Token| usize::from(!token.repeats());
            pending.push((at + step(own), other_at + step(theirs)));
        }
    }
    ends
}

impl Token {
    pub fn repeats(self) -> bool {
        matches!(self, Self::Star | Self::DoubleStar)
    }

    fn shares_a_character_with(self, other: Self) -> bool {
        match (self, other) {
            (Self::Character(a), Self::Character(b)) => a.to_lowercase().eq(b.to_lowercase()),
            (Self::Character('/'), wildcard) | (wildcard, Self::Character('/')) => {
                wildcard == Self::DoubleStar
            }
            _ => true,
        }
    }
}
