//! An MCP server's tools as a guardfile, and what has changed since an earlier snapshot of them.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use serde_json::Value;

use super::credential_fields::CredentialFields;
use super::guardfile::{grant_text, omit_node};
use super::mcp_server::ImportedServer;
use crate::base::diagnostic::quoted;
use crate::base::json_schema;
use crate::formats::guardfile::{kdl_string, kdl_word};
use crate::formats::openapi::{Namer, sanitized};

const MAX_COMMENT_CHARS: usize = 120;
const NOTHING_GRANTED: &str = "\
// Nothing is granted, since a server's hints are only its own word. To grant a tool, remove
// the `/-` before it. If you know that it changes nothing, add `effect \"read\"`.
";
const READS_GRANTED: &str = "\
// The tools that the server calls read-only are granted. That is only its own word, so check each.
// To grant another tool, remove the `/-` before it.
";

/// What a server says of itself.
pub struct Listing {
    pub tools: Vec<Value>,
    pub instructions: Option<String>,
    /// The names of the tools that run only as tasks.
    pub needs_tasks: HashSet<String>,
}

/// `reads` has the server's names for the tools to grant.
pub fn guardfile(
    name: &str,
    server: &ImportedServer,
    snapshot_path: &str,
    listing: &Listing,
    reads: &[&str],
) -> String {
    let reads = HashSet::<&str>::from_iter(reads.iter().copied());
    let mut text = String::from(if reads.is_empty() {
        NOTHING_GRANTED
    } else {
        READS_GRANTED
    });
    let _ = writeln!(text, "wrap {} {{", kdl_word(&sanitized(name)));
    for node in server.nodes(snapshot_path) {
        let _ = writeln!(text, "    {node}");
    }
    for (tool, name) in listing.tools.iter().zip(tool_names(&listing.tools)) {
        let op = name_of(tool);
        text += &grant(
            tool,
            &name,
            reads.contains(op),
            listing.needs_tasks.contains(op),
        );
    }
    text += "}\n";
    text.extend(listing.instructions.as_deref().and_then(instructions_node));
    text
}

/// The server's own, as far as every client takes them.
pub fn tool_names(tools: &[Value]) -> Vec<String> {
    let wanted = tools.iter().map(name_of).map(|own| {
        let name = sanitized(own).replace('.', "_");
        let is_own = name == own;
        (name, is_own)
    });
    Namer::distinct(wanted.collect())
}

pub fn says_it_only_reads(tool: &Value) -> bool {
    tool["annotations"]["readOnlyHint"] == true
}

fn grant(tool: &Value, name: &str, is_granted: bool, needs_tasks: bool) -> String {
    let op = name_of(tool);
    let description = tool["description"].as_str().unwrap_or(op);
    let first_line = description.trim().lines().next().unwrap_or_default();
    let mut comment: String = first_line.chars().take(MAX_COMMENT_CHARS).collect();
    if says_it_only_reads(tool) {
        comment += " (The server says that it only reads.)";
    }
    if needs_tasks {
        comment += " (It needs tasks, which tenon does not run.)";
    }
    let mut nodes = vec![format!("op {}", kdl_string(op))];
    if is_granted {
        nodes.push("effect \"read\"".into());
    }
    nodes.extend(omit_node(&credentials_in(&tool["outputSchema"])));
    grant_text(&[comment], is_granted, name, &nodes)
}

fn instructions_node(instructions: &str) -> Option<String> {
    let mut lines = String::new();
    for line in instructions.trim().lines() {
        // With its quotes escaped, no line can end the string.
        let escaped = kdl_string(line.trim_end());
        let inside = escaped.strip_prefix('"')?.strip_suffix('"')?;
        let _ = writeln!(lines, "{}", format!("    {inside}").trim_end());
    }
    let comment = "// The server's own instructions. Read them, and remove the `/-` to show them to the model.";
    (!lines.is_empty()).then(|| format!("\n{comment}\n/-instructions \"\"\"\n{lines}    \"\"\"\n"))
}

fn credentials_in(result: &Value) -> Vec<String> {
    let follow = |schema| match json_schema::reference(schema) {
        Some(reference) => json_schema::resolve(result, reference),
        None => Some(schema),
    };
    CredentialFields::new(follow).of(&[result], &[])
}

/// A line for each tool that differs.
pub fn changes(old: &[Value], new: &[Value]) -> Vec<String> {
    let [old_by_name, new_by_name] = [old, new]
        .map(|tools| HashMap::<_, _>::from_iter(tools.iter().map(|tool| (name_of(tool), tool))));
    let removed = old
        .iter()
        .filter(|tool| !new_by_name.contains_key(name_of(tool)));
    let others = new
        .iter()
        .filter_map(|tool| match old_by_name.get(name_of(tool)) {
            Some(before) => Some((tool, change(before, tool)?)),
            None => Some((tool, "is new")),
        });
    removed
        .map(|tool| (tool, "is gone"))
        .chain(others)
        .map(|(tool, change)| format!("{} {change}", quoted(name_of(tool))))
        .collect()
}

fn change(old: &Value, new: &Value) -> Option<&'static str> {
    let gained_at_most = |old: &Value, new: &Value| {
        let schemas = old["inputSchema"]
            .as_object()
            .zip(new["inputSchema"].as_object());
        schemas.is_some_and(|(old, new)| json_schema::only_gained_options(old, new))
    };
    if old == new {
        None
    } else if !gained_at_most(old, new) {
        Some("has changed its arguments")
    } else if !gained_at_most(new, old) {
        Some("has new optional arguments")
    } else {
        Some("has changed its wording, its hints or its result")
    }
}

pub fn name_of(tool: &Value) -> &str {
    tool["name"].as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_grant_omits_the_credentials_in_its_result() {
        let hook = json!({ "properties": { "apiKey": { "type": "string" }, "id": {} } });
        let result = json!({ "properties": { "hook": { "$ref": "#/$defs/Hook" } }, "$defs": { "Hook": hook } });
        let tool = json!({ "name": "get_hook", "outputSchema": result });
        let text = grant(&tool, "get_hook", false, false);
        assert!(
            text.contains(r#"{ op "get_hook"; omit "apiKey" }"#),
            "{text}"
        );
    }
}
