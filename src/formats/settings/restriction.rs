//! `restrict`: its globs, its exceptions and its further places.

use serde_json::Value;

use super::block::Block;
use crate::base::diagnostic::{Report, Span, Spanned, quoted};
use crate::base::help::Help;
use crate::base::json::KeyPath;
use crate::plan::{Glob, GlobSet, NamedPlace, PathPattern, Place, Restriction};

const MAX_COMPARISONS: usize = 10_000;

/// What stands in the block of a `restrict`.
#[derive(Default)]
pub struct RestrictionBlock {
    except: Vec<Spanned<String>>,
    places: Vec<Spanned<NamedPlace>>,
}

impl RestrictionBlock {
    pub fn read<'a>(block: &mut impl Block<'a>) -> Self {
        let mut places = Vec::new();
        for place in [Place::Path, Place::Query, Place::Body] {
            for name in block.texts(place.word()) {
                let span = name.span;
                let keys = block.parsed(place.word(), Some(name), |name| parse_name(name, place));
                if let Some(keys) = keys {
                    places.push(span.around((place, keys)));
                }
            }
        }
        Self {
            except: block.texts("except"),
            places,
        }
    }
}

fn parse_name(name: &str, place: Place) -> Result<KeyPath, Help> {
    if name.is_empty() {
        return Err(Help::new("write its name in the request"));
    }
    if place != Place::Body || !name.starts_with('/') {
        return Ok(KeyPath::key(name));
    }
    let help = || {
        Help::new("write a JSON Pointer such as `/head/ref`, with `~0` for `~` and `~1` for `/`")
    };
    let pointer = jsonptr::Pointer::parse(name).map_err(|_| help())?;
    let keys: KeyPath = pointer.tokens().map(|key| key.decoded().into()).collect();
    if keys.iter().any(String::is_empty) {
        return Err(help());
    }
    if keys.iter().any(|key| key == "*" || key == "-") {
        return Err(Help::new(
            "leave that step out: `/files/path` holds the `path` of every item of `files`",
        ));
    }
    Ok(keys)
}

pub fn restriction(
    name: Spanned<String>,
    globs: &[Spanned<String>],
    block: RestrictionBlock,
    report: &Report,
) -> Option<Restriction> {
    let subject = format!("`restrict` for {}", quoted(&name.value));
    if globs.is_empty() {
        report.error(
            name.span,
            format!("{subject} has no glob"),
            "list the values that are allowed, such as \"acme-*\"",
        );
    }
    // Hidden files are often taken away, but hardly ever all that is allowed.
    for glob in globs {
        if (glob.value == ".*" || glob.value.ends_with("/.*")) && !reads_as_regex(&glob.value) {
            report_regex(glob, report);
        }
    }
    // A name may end in `$`, but as an anchor it would keep an exception from matching.
    let ends_in_anchor = |glob: &str| glob.ends_with('$') && !glob.ends_with(r"\$");
    for glob in &block.except {
        if ends_in_anchor(&glob.value) && !reads_as_regex(&glob.value) {
            report_regex(glob, report);
        }
    }
    let allowed = GlobSet::exact(valid_globs(globs, Glob::of_value, &subject, report));
    let except = GlobSet::lenient(valid_globs(&block.except, Glob::of_value, &subject, report));
    let (Some(allowed), Some(except)) = (allowed, except) else {
        let message = format!("{subject} is too complex");
        report.error(name.span, message, "use fewer or simpler globs");
        return None;
    };
    if except.globs.len() == block.except.len() {
        check_exceptions(&block.except, &except, &allowed, report);
    }
    Some(Restriction {
        name: name.value,
        span: name.span,
        allowed,
        except,
        further_places: block.places,
    })
}

/// The others are reported.
pub fn valid_globs<T>(
    globs: &[Spanned<String>],
    parse: fn(&str) -> Result<T, Help>,
    subject: &str,
    report: &Report,
) -> Vec<T> {
    let mut valid = Vec::new();
    for glob in globs {
        match parse(&glob.value) {
            _ if glob.value.starts_with('!') => report_negation(glob, report),
            _ if reads_as_regex(&glob.value) => report_regex(glob, report),
            Ok(parsed) => valid.push(parsed),
            Err(help) => {
                let message = format!("{subject} has a bad glob {}", quoted(&glob.value));
                report.error(glob.span, message, help.to_string());
            }
        }
    }
    valid
}

/// Only by signs that a glob hardly has: `v1.*` and `*.*` are good globs.
fn reads_as_regex(glob: &str) -> bool {
    const SIGNS: [&str; 10] = [
        "|", ".*$", "]$", ")$", "-.*", "_.*", ".+", "]+", r"\d", r"\w",
    ];
    let mut unescaped = String::new();
    let mut characters = glob.chars();
    while let Some(character) = characters.next() {
        unescaped.push(character);
        if character == '\\' {
            unescaped.push(
                characters
                    .next()
                    .filter(char::is_ascii_alphabetic)
                    .unwrap_or(' '),
            );
        }
    }
    let has_wildcard_ends =
        unescaped.len() > 4 && unescaped.starts_with(".*") && unescaped.ends_with(".*");
    unescaped.starts_with('^')
        || has_wildcard_ends
        || SIGNS.iter().any(|sign| unescaped.contains(sign))
}

fn report_negation(glob: &Spanned<String>, report: &Report) {
    let rest = glob.value.trim_start_matches('!');
    report.error(
        glob.span,
        format!(
            "the glob {} negates nothing: it matches values that start with `!`",
            quoted(&glob.value)
        ),
        format!(
            "to take values away, write `{{ except {rest:?} }}` after the globs of a `restrict`; \
             to match a real `!`, put a backslash before it"
        ),
    );
}

fn report_regex(glob: &Spanned<String>, report: &Report) {
    report.error(
        glob.span,
        format!(
            "{} reads as a regular expression, but patterns here are globs",
            quoted(&glob.value)
        ),
        "a glob matches the whole value: use `*`, `**`, `?`, `[a-z]` and `{a,b}`; \
         to match a real `^`, `$`, `.`, `+` or `|`, put a backslash before it",
    );
}

/// An exception that was never allowed is most likely misspelt.
fn check_exceptions(
    written: &[Spanned<String>],
    except: &GlobSet,
    allowed: &GlobSet,
    report: &Report,
) {
    let is_in_reach = |exception: &Glob| {
        let mut globs = allowed.globs.iter();
        allowed.matches(&exception.text)
            || globs.any(|glob| PathPattern::can_overlap(glob, exception))
    };
    // Each is compared with every glob.
    let all = written.iter().zip(&except.globs);
    let doubtful = all.filter(|(glob, _)| !allowed.matches(&glob.value));
    for (glob, parsed) in doubtful.take(MAX_COMPARISONS / allowed.globs.len().max(1)) {
        if is_in_reach(parsed) || allowed.globs.is_empty() {
            continue;
        }
        let message = format!(
            "`except` takes away {}, which no glob allows",
            quoted(&glob.value)
        );
        // As `.gitignore` would read it. A plain word, such as a branch, is more likely meant whole.
        let at_any_depth = format!("**/{}", glob.value.trim_start_matches('/'));
        if glob.value.contains(['*', '/', '.'])
            && Glob::parse(&at_any_depth).is_ok_and(|deep| is_in_reach(&deep))
        {
            let help = format!(
                "it must match the whole value: write {at_any_depth:?}, or start it with its folder"
            );
            report.error(glob.span, message, help);
        } else {
            report.warn(glob.span, message, "write the whole value, or remove it");
        }
    }
}

/// Where a tool says that no restriction is meant to scope it.
pub fn read_unrestricted<'a>(tool: &mut impl Block<'a>) -> Option<Span> {
    let mark = tool.scalar("unrestricted", "true or false", Value::as_bool)?;
    mark.value.then_some(mark.span)
}
