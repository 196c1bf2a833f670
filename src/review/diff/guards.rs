//! Compares the guards of a tool.

use std::collections::BTreeSet;

use super::change::{Changes, Side};
use super::named_inputs::{named_paths, overlap};
use super::places::places_reading;
use super::{budget, couplings, details};
use crate::base::json::Query;
use crate::base::limits::DEFAULT_RESULT;
use crate::plan::{Fields, Omit, Shaping, Tool};
use crate::review::guard::{self, Guard, guards_of};
use crate::review::shape::Shape;
use crate::review::subset::is_within;
use crate::review::summary;

/// Compares the guards that either side has and `is_wanted` picks.
pub fn compare(sides: [Side<'_>; 2], is_wanted: fn(Guard) -> bool, changes: &mut Changes<'_>) {
    let guards: BTreeSet<Guard> = sides
        .iter()
        .flat_map(|side| guards_of(side.plan, side.tool))
        .collect();
    for guard in guards.into_iter().filter(|guard| is_wanted(*guard)) {
        let stays_within = |old, new| guard.stays_within(old, new);
        let show = |side: Side<'_>| guard.describe(side.plan, side.tool);
        if let Some(change) = changes.compare(guard.name(), sides, stays_within, show)
            && change.reads_the_same()
        {
            change.details = guard.details(sides[0], sides[1]);
        }
    }
}

impl Guard {
    /// Whether `new` allows nothing that `old` does not, as far as this guard decides.
    fn stays_within(self, old: Side<'_>, new: Side<'_>) -> bool {
        let before = &old.tool.controls;
        let after = &new.tool.controls;
        match self {
            Self::Scope => before
                .scopes
                .iter()
                .all(|scope| after.scopes.contains(scope)),
            Self::Confirm => before.confirm.is_none() || after.confirm.is_some(),
            Self::MutuallyExclusive => {
                couplings::keeps_exclusions(old.tool, new.tool)
                    && keeps_named_exclusions(old.tool, new.tool)
            }
            Self::RejectEmptyArgument => {
                couplings::keeps_demands_for_content(old.tool, new.tool)
                    && keeps_named_demands_for_content(old.tool, new.tool)
            }
            Self::Effect => new.tool.effect() >= old.tool.effect(),
            Self::FollowRedirects => before.follow_redirects || !after.follow_redirects,
            Self::Paginate => match (&before.paginate, &after.paginate) {
                (_, None) => true,
                (None, Some(_)) => false,
                (Some(old), Some(new)) => {
                    summary::of_paging(&old.value) == summary::of_paging(&new.value)
                        && new.value.max_pages <= old.value.max_pages
                }
            },
            // They change when and in what form a reply comes, not what is in it.
            Self::Cache | Self::RawResponse => true,
            // The document is a pin, and is compared as one. Errors are shown past the filters.
            Self::Graphql => match (before.shaping.graphql, after.shaping.graphql) {
                (None, Some(_)) => !before.shaping.filters(),
                (old, new) => old == new,
            },
            Self::FailWhen => keeps_failure_condition(old.tool, new.tool),
            Self::JsonPath => {
                // `returns` and `omit` read what the path has selected, so a new path shows them other fields.
                !before.shaping.filters()
                    || self.describe(old.plan, old.tool) == self.describe(new.plan, new.tool)
            }
            Self::Returns => {
                let (old, new) = (&before.shaping, &after.shaping);
                // Where it does not name `errors`, an error shows all the words in them.
                keeps_no_more(old.returns.as_ref(), new.returns.as_ref())
                    && keeps_no_more(old.returned_of_errors(), new.returned_of_errors())
            }
            Self::Omit => match (&before.shaping.omit, &after.shaping.omit) {
                (None, _) => true,
                (Some(_), None) => false,
                (Some(old), Some(new)) => new.covers(old),
            },
            Self::IncludeMetadata => match (&before.shaping.metadata, &after.shaping.metadata) {
                (_, None) => true,
                (None, Some(_)) => false,
                (Some(old), Some(new)) => new.iter().all(|name| old.contains(name)),
            },
            Self::RejectEmpty => !before.shaping.reject_empty || after.shaping.reject_empty,
            Self::MaxResult => {
                after.shaping.max_result.unwrap_or(DEFAULT_RESULT)
                    <= before.shaping.max_result.unwrap_or(DEFAULT_RESULT)
            }
            Self::Retries => {
                guard::retries(new.plan, new.tool) <= guard::retries(old.plan, old.tool)
            }
            Self::RateLimit => !old.loosened.contains(old.tool.name()),
            // A store is read from somewhere and connected to. Limits that are gone are reported by themselves.
            Self::RateLimitStore => {
                old.plan.budget.store == new.plan.budget.store || new.plan.budget.limits.is_empty()
            }
            Self::Tls => old.plan.tls == new.plan.tls,
        }
    }

    /// What changed, where the two descriptions read the same.
    fn details(self, old: Side<'_>, new: Side<'_>) -> Vec<String> {
        match self {
            Self::MutuallyExclusive | Self::RejectEmptyArgument => {
                details::of_input_places(old.tool, new.tool)
            }
            Self::FailWhen => {
                let mut found = details::of_input_places(old.tool, new.tool);
                found.extend(details::of_declared_schemas(old.tool, new.tool));
                found
            }
            Self::RateLimit => budget::details(old, new),
            Self::RateLimitStore => details::of_sources(
                "store",
                old.plan.budget.store.as_ref(),
                new.plan.budget.store.as_ref(),
            ),
            Self::Tls => {
                let pairs = guard::tls_sources(&old.plan.tls)
                    .into_iter()
                    .zip(guard::tls_sources(&new.plan.tls));
                pairs
                    .flat_map(|((part, old), (_, new))| details::of_sources(part, old, new))
                    .collect()
            }
            // Their descriptions say all that there is to say.
            Self::Scope
            | Self::Confirm
            | Self::Effect
            | Self::FollowRedirects
            | Self::Paginate
            | Self::Cache
            | Self::Graphql
            | Self::JsonPath
            | Self::Returns
            | Self::Omit
            | Self::IncludeMetadata
            | Self::RejectEmpty
            | Self::RawResponse
            | Self::MaxResult
            | Self::Retries => Vec::new(),
        }
    }
}

/// An input that a hole reads has no place to be known by, so its group must stay by name.
fn keeps_named_exclusions(old: &Tool, new: &Tool) -> bool {
    let named = named_paths(old);
    old.controls.exclusive.iter().all(|group| {
        let has_named = named
            .iter()
            .any(|path| path.first().is_some_and(|key| group.value.contains(key)));
        let mut left = group.value.clone();
        left.retain(|name| new.input_names().any(|own| own == name));
        let holds_all = |names: &[String]| left.iter().all(|name| names.contains(name));
        !has_named
            || left.len() < 2
            || new
                .controls
                .exclusive
                .iter()
                .any(|own| holds_all(&own.value))
    })
}

fn keeps_named_demands_for_content(old: &Tool, new: &Tool) -> bool {
    let paths = |tool: &Tool| {
        Vec::from_iter(
            tool.controls
                .not_empty
                .iter()
                .filter_map(|name| tool.input_path(&name.value)),
        )
    };
    let named = named_paths(old);
    let kept = paths(new);
    paths(old).iter().all(|path| {
        kept.contains(path)
            || !named.iter().any(|own| overlap(own, path))
            || !new.all_inputs().any(|input| overlap(&input.path, path))
    })
}

fn keeps_failure_condition(old: &Tool, new: &Tool) -> bool {
    match (
        &old.controls.shaping.fail_when,
        &new.controls.shaping.fail_when,
    ) {
        (None, None) => true,
        // Whether a call fails tells the caller something about each field that the condition reads.
        (None, Some(added)) => reads_only_what_is_shown(&added.query.value, &old.controls.shaping),
        (Some(_), None) => false,
        (Some(before), Some(after)) => {
            before.query.value.text == after.query.value.text
                && (before.shows_reply || !after.shows_reply)
                && after
                    .query
                    .value
                    .variables
                    .iter()
                    .all(|name| means_the_same(name, old, new))
        }
    }
}

fn reads_only_what_is_shown(query: &Query, shaping: &Shaping) -> bool {
    let is_shown = |path: &Vec<String>| {
        shaping.json_path.is_none()
            && shows_whole(shaping.returns.as_ref(), path)
            && !(shaping.omit.as_ref()).is_some_and(|omit| reads_omitted(query, omit, path))
    };
    query.paths_read().iter().all(is_shown)
}

/// `None` keeps everything.
fn shows_whole(fields: Option<&Fields>, path: &[String]) -> bool {
    match (fields, path.split_first()) {
        (None, _) => true,
        (Some(_), None) => false,
        (Some(fields), Some((key, rest))) => fields
            .get(key)
            .is_some_and(|inside| shows_whole(inside.as_ref(), rest)),
    }
}

/// Whether `query`, in reading the value at `path`, may read something that `omit` takes out.
fn reads_omitted(query: &Query, omit: &Omit, path: &[String]) -> bool {
    omit.takes_out(path)
        || omit.fields().iter().any(|field| {
            // A field that is not anchored may lie inside any value.
            field.path.starts_with(path) || (!field.is_anchored && !query.looks_inside_no_value())
        })
}

/// Whether the input `name` fills the same places as before.
fn means_the_same(name: &str, old: &Tool, new: &Tool) -> bool {
    let places = places_reading(old, name);
    // An input that is never sent has no place to be compared in.
    let takes_no_more = || {
        let values = |tool| Shape::declared(tool).member(Some(name));
        is_within(&values(new), &values(old))
    };
    places == places_reading(new, name) && (!places.is_empty() || takes_no_more())
}

/// `None` keeps everything.
fn keeps_no_more(old: Option<&Fields>, new: Option<&Fields>) -> bool {
    match (old, new) {
        (None, _) => true,
        (Some(_), None) => false,
        (Some(old), Some(new)) => new.0.iter().all(|(key, inside)| {
            old.get(key)
                .is_some_and(|known| keeps_no_more(known.as_ref(), inside.as_ref()))
        }),
    }
}
