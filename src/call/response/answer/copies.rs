//! The other places in which an MCP result may hold its record: a block, or a wrapper around it.

use std::ops::ControlFlow;

use crate::base::json;
use crate::call::reply::McpContent;
use crate::call::response::cursor::{JsonCursor, decoded, find_object, is_json};

/// How many wrappers may lie around a record.
const MAX_WRAPPERS: usize = 4;

/// Calls `visit` on each JSON object and list in the blocks, and inside an object of one member.
pub fn each<T>(
    content: &McpContent,
    visit: &mut impl FnMut(&str) -> ControlFlow<T>,
) -> ControlFlow<T> {
    if let Some(structured) = &content.structured {
        inside_wrapper(structured, 0, visit)?;
    }
    let mut texts = content
        .blocks
        .iter()
        .filter_map(|block| block.payload.text());
    texts.try_for_each(|text| in_text(text, 0, visit))
}

fn in_text<T>(
    text: &str,
    depth: usize,
    visit: &mut impl FnMut(&str) -> ControlFlow<T>,
) -> ControlFlow<T> {
    let mut rest = text.trim_start_matches('\u{feff}').trim_ascii();
    if rest.starts_with('[') && is_json(rest) {
        return visit(rest);
    }
    while let Some(start) = find_object(rest)
        && let Ok(object) = JsonCursor::new(&rest[start..]).value()
    {
        visit(object)?;
        inside_wrapper(object, depth, visit)?;
        rest = &rest[start + object.len()..];
    }
    ControlFlow::Continue(())
}

fn inside_wrapper<T>(
    object: &str,
    depth: usize,
    visit: &mut impl FnMut(&str) -> ControlFlow<T>,
) -> ControlFlow<T> {
    match json::raw_members(object)[..] {
        [_] if depth == MAX_WRAPPERS => ControlFlow::Continue(()),
        [(_, value)] if value.starts_with('"') => in_text(&decoded(value), depth + 1, visit),
        [(_, value)] => in_text(value, depth + 1, visit),
        _ => ControlFlow::Continue(()),
    }
}
