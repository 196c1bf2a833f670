//! `require` and `lookup`.

use std::sync::Arc;

use super::block::Block;
use super::paginate;
use super::template::read_parameters;
use crate::plan::{Condition, LookupDraft, PathTemplate, Place};

pub fn read_conditions<'a>(parent: &mut impl Block<'a>) -> Vec<Arc<Condition>> {
    let blocks = parent.blocks("require");
    blocks.into_iter().filter_map(read_condition).collect()
}

fn read_condition<'a>(mut block: impl Block<'a>) -> Option<Arc<Condition>> {
    let expression = block.subject("that");
    let message = block.required_text("message");
    // A missing message has been reported, and the expression is still worth checking.
    let message = message.map_or_else(|| "?".into(), |message| message.value);
    Condition::new(expression?, message, block.report())
}

pub fn read_lookups<'a>(tool: &mut impl Block<'a>) -> Vec<LookupDraft> {
    let blocks = tool.blocks("lookup");
    blocks.into_iter().filter_map(read_lookup).collect()
}

fn read_lookup<'a>(mut block: impl Block<'a>) -> Option<LookupDraft> {
    let name = block.subject("name");
    let path = block
        .subject("path")
        .and_then(|text| PathTemplate::read(&text, block.report()));
    let mut parameters = Vec::new();
    for place in [Place::Query, Place::Header, Place::Cookie] {
        parameters.extend(read_parameters(&mut block, place));
    }
    let without = block.texts("without");
    let paginate = block.block("paginate").and_then(paginate::read);
    let optional = block.flag("optional").unwrap_or_default();
    let partial = block.flag("partial").unwrap_or_default();
    Some(LookupDraft {
        name: name?,
        path: path.unwrap_or_else(|| PathTemplate::stand_in(&[])),
        parameters,
        without,
        paginate,
        optional,
        partial,
    })
}
