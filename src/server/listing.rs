//! Tools as an MCP client sees them.

use rmcp::model::{Tool as Listed, ToolAnnotations};

use crate::caller::Caller;
use crate::gateway::Catalog;
use crate::plan::Tool;

pub fn list_tools(catalog: &Catalog, caller: &Caller) -> Vec<Listed> {
    catalog.tools_for(caller).map(listed).collect()
}

fn listed(tool: &Tool) -> Listed {
    let hints = ToolAnnotations::new()
        .read_only(tool.is_read_only())
        .destructive(tool.is_destructive())
        .idempotent(tool.method.is_idempotent());
    Listed::new(tool.name().to_owned(), tool.description(), tool.schema().clone()).with_annotations(hints)
}
