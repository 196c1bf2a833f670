//! Several globs, matched at once.

use std::collections::HashSet;

use icu_normalizer::ComposingNormalizerBorrowed;
use percent_encoding::percent_decode_str;
use regex::bytes::{RegexSet, RegexSetBuilder};

use super::glob;
use crate::base::limits::MIB;

const MAX_MATCHER_SIZE: usize = 256 * MIB;

#[derive(Clone, Debug, Default)]
pub struct GlobSet {
    pub globs: Vec<String>,
    literals: HashSet<String>,
    patterns: Option<RegexSet>,
    is_lenient: bool,
}

impl GlobSet {
    /// For what is allowed. The globs must be valid. `None` if they are too complex.
    pub fn exact(globs: Vec<String>) -> Option<Self> {
        let (literals, patterns): (HashSet<String>, _) = globs
            .iter()
            .cloned()
            .partition(|text| glob::is_literal(text));
        Some(Self {
            patterns: compile(&Vec::from_iter(patterns), false).ok()?,
            globs,
            literals,
            is_lenient: false,
        })
    }

    /// For what is forbidden: it also matches the spellings that an upstream may take for the same.
    pub fn lenient(globs: Vec<String>) -> Option<Self> {
        let forms = globs.iter().flat_map(|glob| lenient_forms(glob));
        let (literals, patterns): (Vec<String>, _) = forms.partition(|form| glob::is_literal(form));
        Some(Self {
            patterns: compile(&patterns, true).ok()?,
            globs,
            literals: literals.iter().map(|text| tidied(text)).collect(),
            is_lenient: true,
        })
    }

    pub fn matches(&self, value: &str) -> bool {
        let is_match = |bytes: &[u8]| {
            self.patterns
                .as_ref()
                .is_some_and(|all| all.is_match(bytes))
        };
        if !self.is_lenient {
            return self.literals.contains(value) || is_match(&glob::subject(value));
        }
        if self.globs.is_empty() {
            return false;
        }
        let tidy = tidied(value);
        self.literals.contains(&tidy) || is_match(value.as_bytes()) || is_match(tidy.as_bytes())
    }
}

fn compile(globs: &[String], ignores_case: bool) -> Result<Option<RegexSet>, regex::Error> {
    if globs.is_empty() {
        return Ok(None);
    }
    RegexSetBuilder::new(globs.iter().map(|text| glob::to_regex(text)))
        .case_insensitive(ignores_case)
        .size_limit(MAX_MATCHER_SIZE)
        .build()
        .map(Some)
}

/// The glob, and those that match its values once they are [`tidied`].
pub(super) fn lenient_forms(written: &str) -> Vec<String> {
    let mut forms = vec![written.to_owned()];
    for one in glob::alternatives(written) {
        let folded = fold(&one);
        let parts = folded.split('/').filter(|part| !matches!(*part, "" | "."));
        let mut parts: Vec<&str> = parts.collect();
        if one.ends_with('/') {
            parts.push("**");
        }
        forms.push(parts.join("/"));
        // Whoever can move or delete a folder has all that is in it.
        let named = parts.iter().rposition(|part| !matches!(*part, "*" | "**"));
        if let Some((folder, [_] | ["**", _])) = named.map(|last| parts.split_at(last + 1)) {
            forms.push(folder.join("/"));
        }
    }
    forms.dedup();
    forms
}

/// As a lenient server reads a path: decoded, up to a NUL, in one letter case and Unicode form,
/// with `..` resolved, and with one `/` between parts and none around them.
fn tidied(value: &str) -> String {
    let decoded = percent_decode_str(value).decode_utf8_lossy();
    let folded = fold(decoded.split('\0').next().unwrap_or_default().trim());
    let mut parts = Vec::new();
    for part in folded.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            // Windows drops these from the end of a name.
            _ => parts.push(match part.trim_end_matches(['.', ' ']) {
                "" => part,
                trimmed => trimmed,
            }),
        }
    }
    parts.join("/")
}

fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let normalizer = ComposingNormalizerBorrowed::new_nfkc();
    let in_one_case = normalizer.normalize(text).to_uppercase().to_lowercase();
    normalizer.normalize(&in_one_case).replace('ς', "σ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn excepts(glob: &str, value: &str) -> bool {
        GlobSet::lenient(vec![glob.into()]).unwrap().matches(value)
    }

    #[test]
    fn no_spelling_gets_past_an_exception() {
        for (glob, value) in [
            ("a/priv\u{e9}/**", "a/prive\u{301}/k"),
            ("a/prive\u{301}/**", "a/PRIV\u{c9}/k"),
            ("a/files/**", "a/\u{fb01}les/k"),
            ("a/straße", "a/STRASSE"),
            ("a/private/**", "a/private"),
            ("a/private/*", "a/private/"),
            ("a/private/**/*", "a//private/."),
            ("a/private/", "a/private"),
            ("a/private/", "a/private/k"),
            ("a/private", "a/private/"),
            ("**/.git/**", "a/.git"),
            ("{a/**,b/**}", "b"),
            ("secret-*/**", "secret-1"),
            ("./private/**", ".//private/k"),
            ("private/**", "/private/k"),
            ("/private/**", "private./k"),
            ("private/**", "%70rivate/k"),
            ("private/**", "a/\u{2025}/private/k"),
            ("[A-C]x", "bX"),
        ] {
            assert!(excepts(glob, value), "{glob} {value}");
        }
    }

    #[test]
    fn an_exception_leaves_its_neighbours() {
        for (glob, value) in [
            ("a/private/**", "a"),
            ("a/private/**", "a/privates"),
            ("a/*/**", "a/file"),
            ("a/*/**", "a"),
            ("*/**", "file"),
            ("main", "main/fix"),
        ] {
            assert!(!excepts(glob, value), "{glob} {value}");
        }
    }
}
