//! Compares what ties one place of the request to another.

use serde_json::Value;

use super::Changes;
use super::places::{Key, by_place};
use crate::plan::{Location, Tool};
use crate::review::offer::Offer;
use crate::review::shape::Shape;
use crate::review::subset::{is_annotation, is_within};

pub fn compare(old: &Tool, new: &Tool, changes: &mut Changes<'_>) {
    let shown = |is_there: fn(&Tool) -> bool| move |tool| is_there(tool).then(|| "yes".to_owned());
    changes.compare(
        "one input in several places",
        [old, new],
        keeps_shared_inputs,
        shown(|tool| !shared_inputs(tool).is_empty()),
    );
    changes.compare("rules across inputs", [old, new], keeps_rules_across_inputs, shown(has_rules_across_inputs));
    let names = |tool: &Tool| Some(off_limits(tool).join(", ")).filter(|names| !names.is_empty());
    let keeps_names = |old: &Tool, new: &Tool| {
        !makes_up_query_keys(new) || off_limits(old).iter().all(|name| off_limits(new).contains(name))
    };
    changes.compare("names that restrict keeps from made-up keys", [old, new], keeps_names, names);
}

fn inputs(tool: &Tool) -> Vec<(Key, &[String])> {
    by_place(tool).into_iter().filter_map(|(key, binding)| Some((key, binding.input()?.path.as_slice()))).collect()
}

/// Pairs of places where the second's value lies inside the first's, under these keys.
fn shared_inputs(tool: &Tool) -> Vec<(Key, Key, &[String])> {
    let all = inputs(tool);
    let pairs = all
        .iter()
        .flat_map(|outer| all.iter().filter(move |inner| inner.0 != outer.0).map(move |inner| (outer, inner)));
    pairs
        .filter_map(|(outer, inner)| Some((outer.0.clone(), inner.0.clone(), inner.1.strip_prefix(outer.1)?)))
        .collect()
}

fn keeps_shared_inputs(old: &Tool, new: &Tool) -> bool {
    let (kept, places) = (shared_inputs(new), by_place(new));
    shared_inputs(old)
        .iter()
        .all(|pair| kept.contains(pair) || !(places.contains_key(&pair.0) || places.contains_key(&pair.1)))
}

/// Whether the declared schema says more than what each input may be, and which must be given.
fn has_rules_across_inputs(tool: &Tool) -> bool {
    let Some(root) = tool.declared.as_ref().map(|schema| &schema.value.document) else { return false };
    let is_simple = |schema: &&Value, is_required: bool| {
        let says_little = |keyword: &String| {
            is_annotation(keyword)
                || ["type", "properties", "additionalProperties", "allOf", "$ref"].contains(&&**keyword)
                || (keyword == "required" && is_required)
        };
        schema.as_object().is_none_or(|keywords| keywords.keys().all(says_little))
    };
    tool.inputs().any(|(_, input)| {
        let (mut shape, mut is_required) = (Shape::new([root], root), true);
        input.path.iter().any(|key| {
            let is_tied = !shape.all.iter().all(|schema| is_simple(schema, is_required));
            let inside = shape.member(Some(key));
            is_required &= shape.requires(key) && inside.types() == ["object"];
            shape = inside;
            is_tied
        })
    })
}

fn keeps_rules_across_inputs(old: &Tool, new: &Tool) -> bool {
    let [Some(before), Some(after)] =
        [old, new].map(|tool| tool.declared.as_ref().map(|schema| &schema.value.document))
    else {
        return !has_rules_across_inputs(old);
    };
    let reads_alike = || inputs(old).iter().all(|input| inputs(new).contains(input));
    !has_rules_across_inputs(old)
        || (reads_alike() && is_within(&Shape::new([after], after), &Shape::new([before], before)))
}

fn makes_up_query_keys(tool: &Tool) -> bool {
    let in_query = tool.bindings.iter().filter(|binding| binding.location == Location::Query);
    in_query.filter_map(|binding| Offer::of(tool, binding)).any(|offer| offer.chooses_keys(tool))
}

fn off_limits(tool: &Tool) -> Vec<&str> {
    tool.restrictions.iter().filter(|_| makes_up_query_keys(tool)).map(|rule| rule.name.as_str()).collect()
}

/// Whether every two places that could not both be filled still cannot.
pub fn keeps_exclusions(old: &Tool, new: &Tool) -> bool {
    let pairs = |tool: &Tool| {
        let all = inputs(tool);
        let mut pairs = Vec::new();
        for group in &tool.controls.exclusive {
            let members = || all.iter().filter(|(_, path)| path.first().is_some_and(|name| group.value.contains(name)));
            pairs
                .extend(members().flat_map(|a| {
                    members().filter(move |b| a.1[0] != b.1[0]).map(move |b| (a.0.clone(), b.0.clone()))
                }));
        }
        pairs
    };
    let (kept, places) = (pairs(new), by_place(new));
    let is_seen_whole = !old.takes_whole_input()
        || old.controls.exclusive.iter().all(|group| new.controls.exclusive.iter().any(|own| own.value == group.value));
    is_seen_whole
        && pairs(old)
            .iter()
            .all(|pair| kept.contains(pair) || !places.contains_key(&pair.0) || !places.contains_key(&pair.1))
}

/// Whether every value that could not be empty still cannot, wherever it is still the caller's.
pub fn keeps_demands_for_content(old: &Tool, new: &Tool) -> bool {
    let demands = |tool: &Tool| {
        let paths: Vec<Vec<String>> =
            tool.controls.not_empty.iter().filter_map(|name| tool.input_path(&name.value)).collect();
        let within = |(key, read): (Key, &[String])| {
            let relation = |path: &Vec<String>| {
                path.strip_prefix(read).map(<[_]>::to_vec).or(read.starts_with(path).then(|| vec![String::new()]))
            };
            Vec::from_iter(paths.iter().filter_map(relation).map(|rest| (key.clone(), rest)))
        };
        inputs(tool).into_iter().flat_map(within).collect::<Vec<_>>()
    };
    let (kept, offered) = (demands(new), inputs(new));
    demands(old).iter().all(|demand| kept.contains(demand) || !offered.iter().any(|(key, _)| *key == demand.0))
}
