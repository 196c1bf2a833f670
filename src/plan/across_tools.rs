//! The rules that hold for a definition's tools together.

use std::collections::HashMap;

use super::{Location, Shared, Tool};
use crate::diagnostic::{Report, Span, Spanned, did_you_mean, quoted};

/// Each `restrict` has something to hold, and does not seem to hold more than it does.
pub fn check_restrictions(tools: &[Tool], are_all: bool, shared: &Shared, report: &Report) {
    let every_path_was_read = are_all && tools.iter().all(|tool| tool.path.span != Span::default());
    let bindings = || tools.iter().flat_map(|tool| &tool.bindings);
    for (index, restriction) in shared.restrictions.iter().enumerate() {
        let name = &restriction.name;
        if let Some(earlier) = shared.restrictions[..index].iter().find(|earlier| earlier.name == *name) {
            report.clash(
                earlier.span,
                restriction.span,
                format!("{} is restricted twice", quoted(name)),
                "list all its globs in one `restrict`",
            );
        }
        if every_path_was_read && !bindings().any(|binding| binding.restriction.is_some() && binding.name == *name) {
            let known = bindings().filter(|binding| matches!(binding.location, Location::Path | Location::Query));
            let known: indexmap::IndexSet<&str> = known.map(|binding| binding.name.as_str()).collect();
            let message = format!(
                "`restrict` names {}, which is no path placeholder or query parameter of any tool",
                quoted(name)
            );
            report.error(restriction.span, message, did_you_mean(name, known));
        }
        for binding in bindings().filter(|binding| binding.restriction.is_none()) {
            if binding
                .input()
                .is_some_and(|input| binding.name.eq_ignore_ascii_case(name) || input.path == [name.clone()])
            {
                let message = format!("`restrict` for {} does not cover {binding}", quoted(name));
                report.warn(binding.span, message, "`restrict` holds path and query parameters by their exact upstream name; pin this one, or give it an enum");
            }
        }
    }
}

/// Tool names are unique, and of a form that every client accepts.
pub fn check_names<'a>(names: impl IntoIterator<Item = &'a Spanned<String>>, report: &Report) {
    let mut seen = HashMap::new();
    for Spanned { value: name, span } in names {
        if !(1..=64).contains(&name.len())
            || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        {
            report.error(
                *span,
                format!("{} cannot be a tool name", quoted(name)),
                "use 1 to 64 letters, digits, `_` and `-`",
            );
        }
        if let Some(earlier) = seen.insert(name, *span) {
            report.clash(
                earlier,
                *span,
                format!("the tool {} is defined twice", quoted(name)),
                "rename or remove one of them",
            );
        }
    }
}
