//! The globs that a path placeholder or a query parameter must match.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::diagnostic::{Report, Span, Spanned, quoted};

#[derive(Debug)]
pub struct Restriction {
    pub name: String,
    pub globs: Vec<String>,
    pub span: Span,
    matcher: GlobSet,
}

impl Restriction {
    pub fn new(name: Spanned<String>, globs: Vec<Spanned<String>>, report: &Report) -> Option<Self> {
        let subject = format!("`restrict` for {}", quoted(&name.value));
        if globs.is_empty() {
            report.error(
                name.span,
                format!("{subject} has no glob"),
                "list the values that are allowed, such as \"acme-*\"",
            );
        }
        let mut matcher = GlobSetBuilder::new();
        for glob in &globs {
            match GlobBuilder::new(&glob.value).literal_separator(true).backslash_escape(true).build() {
                Ok(glob) => drop(matcher.add(glob)),
                Err(error) => report.error(
                    glob.span,
                    format!("{subject} has a bad glob {}: {}", quoted(&glob.value), error.kind()),
                    "use `*`, `?`, `[a-z]` and `{a,b}`, or escape the character with a backslash",
                ),
            }
        }
        let matcher = matcher
            .build()
            .inspect_err(|error| {
                report.error(name.span, format!("{subject} is too complex: {error}"), "use fewer or simpler globs")
            })
            .ok()?;
        let globs = globs.into_iter().map(|glob| glob.value).collect();
        Some(Self { name: name.value, globs, span: name.span, matcher })
    }

    pub fn allows(&self, value: &str) -> bool {
        self.matcher.is_match(value)
    }
}
