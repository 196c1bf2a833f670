//! The grants of all the files, of which only the names are read so far.

use std::collections::HashMap;

use super::grant::Grant;
use super::reader::Reader;
use super::top_level;
use crate::base::diagnostic::{did_you_mean, quoted};
use crate::formats::settings::Block;
use crate::plan::Lineage;

/// `wraps` has each base before its heirs.
pub fn find_all<'a>(wraps: &mut [Reader<'a>], lineage: &Lineage, has_spec: bool) -> Vec<Grant<'a>> {
    let mut grants: Vec<Option<Grant<'a>>> = Vec::new();
    let mut positions: HashMap<String, Vec<usize>> = HashMap::new();
    for node in wraps
        .iter_mut()
        .flat_map(|wrap| wrap.children(&["can", "override"]))
    {
        let Some(mut grant) = Grant::new(node) else {
            continue;
        };
        if grant.node.has_child_with("op", &["method", "path"]) {
            report_op_by_route(&mut grant.node);
        } else if grant.node.has("op") && !has_spec {
            grant.node.error(
                "has an `op`, but `wrap` has no `spec`",
                "add `spec \"FILE\"` with the API's description",
            );
        }
        let namesakes = positions.entry(grant.name.value.clone()).or_default();
        let file = grant.name.span.file;
        for at in namesakes.iter().filter(|_| !lineage.is_empty()) {
            let is_inherited =
                |earlier: &mut Grant<'_>| lineage.is_base_of(earlier.name.span.file, file);
            if let Some(inherited) = grants[*at].take_if(is_inherited) {
                replace(inherited, &mut grant);
            }
        }
        namesakes.push(grants.len());
        grants.push(Some(grant));
    }
    if let Some(wrap) = wraps.last() {
        check_grants_something(wrap, wraps, has_spec);
    }
    grants.into_iter().flatten().collect()
}

fn report_op_by_route(grant: &mut Reader<'_>) {
    for op in grant.blocks("op") {
        op.error(
            "with `method=` and `path=` is not supported",
            "write `op \"GET /path\"` to bind to the `spec`, or `method` and `path` as nodes of the grant",
        );
        op.abandon();
    }
}

fn replace(inherited: Grant<'_>, own: &mut Grant<'_>) {
    if !own.words.is_override {
        own.node.report().clash(
            inherited.name.span,
            own.name.span,
            format!(
                "the tool {} is also granted by a base",
                quoted(&own.name.value)
            ),
            "write `override can` to replace it, or choose another name",
        );
    }
    own.words.replaces_grant = true;
    inherited.node.abandon();
}

fn check_grants_something(wrap: &Reader<'_>, all: &[Reader<'_>], has_spec: bool) {
    if all.iter().any(|one| one.has("can") || one.has("override")) {
        return;
    }
    if has_spec {
        let help = "add a `can VERB RESOURCE { op \"…\" }`";
        wrap.report()
            .warn(wrap.span(), "`wrap` grants nothing", help);
    } else {
        wrap.error(
            "grants nothing",
            "add a `can VERB RESOURCE { path \"/…\" }`",
        );
    }
}

/// From here on, a node about a tool is read as if it stood inside that tool's grant.
pub fn hand_over_nodes<'a>(tops: &mut [Reader<'a>], grants: &mut [Grant<'a>]) {
    let positions: HashMap<String, usize> = grants
        .iter()
        .enumerate()
        .map(|(at, grant)| (grant.name.value.clone(), at))
        .collect();
    for mut node in tops
        .iter_mut()
        .flat_map(|top| top.children(top_level::ABOUT_A_TOOL))
    {
        let Some(tool) = node.subject("tool") else {
            node.abandon();
            continue;
        };
        if let Some(&at) = positions.get(&tool.value) {
            grants[at].node.adopt(node);
            continue;
        }
        // A base may speak of a tool that only some of its heirs have.
        let granted = grants.iter().map(|grant| grant.name.value.as_str());
        if tool.span.is_inherited() {
            node.report()
                .warn_if_misspelt(tool.span, &node.title(), &tool.value, granted);
        } else {
            let message = format!(
                "{} names the tool {}, which is not granted",
                node.title(),
                quoted(&tool.value)
            );
            node.report()
                .error(tool.span, message, did_you_mean(&tool.value, granted));
        }
        node.abandon();
    }
}
