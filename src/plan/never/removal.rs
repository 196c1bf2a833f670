//! The inherited tools that a `never` took out, which only a test can still ask about.

use super::{Denials, Never};
use crate::plan::Tool;

#[derive(Debug)]
pub struct Removal {
    pub tool: String,
    /// A caller who lacks one of these would not have had the tool anyway.
    pub scopes: Vec<String>,
    /// Positions among the definition's `never`s. Each would remove the tool by itself.
    pub nevers: Vec<usize>,
}

impl Denials {
    /// For a tool that is not kept.
    pub(in crate::plan) fn removal_of(&self, tool: &Tool) -> Removal {
        let span = tool.name.span;
        let removes = |never: &Never| {
            let grant = tool.grant.as_ref();
            // One of the tool's own bases has been overridden.
            !self.lineage.is_base_of(never.span.file, span.file)
                && grant.is_some_and(|grant| never.matches(tool, grant))
        };
        let positions = 0..self.nevers.len();
        Removal {
            tool: tool.name().into(),
            scopes: tool.controls.scopes.clone(),
            nevers: positions.filter(|at| removes(&self.nevers[*at])).collect(),
        }
    }
}
