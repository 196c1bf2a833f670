//! Comparisons that are valid JMESPath, and never mean what they seem to.

use std::sync::LazyLock;

use regex::{Captures, Regex, RegexSet};

use crate::base::help::Help;

/// Each pattern, with what to write instead. They see each literal and each quoted name as empty.
const SLIPS: [(&str, &str); 3] = [
    (
        r"[=<>]\s*(true|false|null)\b|(^|[^.\w$])(true|false|null)\s*(==|!=)",
        "put `true`, `false` and `null` between backticks; without them, each names a field",
    ),
    (
        r#"[=<>]\s*"""#,
        "put text between single quotes; between double quotes it names a field, which is written `@.\"name\"` here",
    ),
    (
        r"[<>]=?\s*''|''\s*[<>]",
        "only numbers have an order here: put the number between backticks",
    ),
];

const QUOTED: &str = r#"'(\\.|[^'\\])*'|`(\\.|[^`\\])*`|"(\\.|[^"\\])*""#;

static PATTERNS: LazyLock<Result<(Regex, RegexSet), regex::Error>> = LazyLock::new(|| {
    let slips = RegexSet::new(SLIPS.map(|(pattern, _)| pattern))?;
    Ok((Regex::new(QUOTED)?, slips))
});

pub fn check(query: &str) -> Result<(), Help> {
    if !query.contains(['=', '<', '>']) {
        return Ok(());
    }
    let (quoted, slips) = PATTERNS
        .as_ref()
        .map_err(|error| Help::new(error.to_string()))?;
    let outline = quoted.replace_all(query, |found: &Captures<'_>| found[0][..1].repeat(2));
    match slips.matches(&outline).iter().next() {
        Some(first) => Err(Help::new(SLIPS[first].1)),
        None => Ok(()),
    }
}
