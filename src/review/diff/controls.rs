//! Compares what a tool does besides mapping its input.

use super::{Changes, Side, couplings};
use crate::gateway::USUAL_RETRIES;
use crate::limits::USUAL_RESULT;
use crate::plan::{Fields, RateLimit, Tool};
use crate::review::summary;

pub fn compare(sides @ [old, new]: [Side<'_>; 2], changes: &mut Changes<'_>) {
    for ((name, before), (_, after)) in summary::controls(old.tool).into_iter().zip(summary::controls(new.tool)) {
        let within =
            |(old, before): Setting<'_>, (new, after): Setting<'_>| stays_within(name, old, new, before, after);
        changes.compare(name, [(old.tool, before.as_deref()), (new.tool, after.as_deref())], within, |(_, text)| {
            text.map(Into::into)
        });
    }
    let retries = |side: Side<'_>| side.tool.controls.retries.or(side.plan.retries).unwrap_or(USUAL_RETRIES);
    changes.compare("retries", sides, |old, new| retries(new) <= retries(old), |side| Some(retries(side).to_string()));
    changes.compare("rate-limit", sides, keeps_rate_limits, |side| summary::rate_limits(side.plan, side.tool));
}

type Setting<'a> = (&'a Tool, Option<&'a str>);

/// `before` and `after` are the control's values in words.
fn stays_within(control: &str, old_tool: &Tool, new_tool: &Tool, before: Option<&str>, after: Option<&str>) -> bool {
    let (old, new) = (&old_tool.controls, &new_tool.controls);
    match control {
        "scope" => old.scopes.iter().all(|scope| new.scopes.contains(scope)),
        "confirm" | "reject-empty" => before.is_none() || after.is_some(),
        "mutually-exclusive" => couplings::keeps_exclusions(old_tool, new_tool),
        "reject-empty-argument" => couplings::keeps_demands_for_content(old_tool, new_tool),
        "follow-redirects" => before.is_some() || after.is_none(),
        "paginate" => new.paginate.as_ref().is_none_or(|new| {
            let is_within = |old: &crate::plan::Paginate| {
                summary::of_paging(old) == summary::of_paging(&new.value) && new.value.max_pages <= old.max_pages
            };
            old.paginate.as_ref().is_some_and(|old| is_within(&old.value))
        }),
        "cache" | "raw-response" => true,
        "fail-when" => before.is_none() || before == after,
        // `returns` reads what the path has selected, so a new path shows it other fields.
        "json-path" => before == after || (before.is_none() && old.shaping.returns.is_none()),
        "returns" => keeps_no_more(old.shaping.returns.as_ref(), new.shaping.returns.as_ref()),
        "include-metadata" => new.shaping.metadata.as_ref().is_none_or(|new| {
            old.shaping.metadata.as_ref().is_some_and(|old| new.iter().all(|name| old.contains(name)))
        }),
        "max-result" => {
            new.shaping.max_result.unwrap_or(USUAL_RESULT) <= old.shaping.max_result.unwrap_or(USUAL_RESULT)
        }
        _ => before == after,
    }
}

/// `None` keeps everything.
fn keeps_no_more(old: Option<&Fields>, new: Option<&Fields>) -> bool {
    old.is_none_or(|old| {
        new.is_some_and(|new| {
            new.0
                .iter()
                .all(|(key, inside)| old.get(key).is_some_and(|known| keeps_no_more(known.as_ref(), inside.as_ref())))
        })
    })
}

fn keeps_rate_limits(old: Side<'_>, new: Side<'_>) -> bool {
    let (before, after) = (&old.plan.budget, &new.plan.budget);
    let keeps = |old_limit: &RateLimit, limit: &RateLimit| {
        let windows_in_old = old_limit.window.as_millis().div_ceil(limit.window.as_millis());
        // Another bucket is another budget, unless only this file in this process ever counted in the old.
        let is_private = before.store.is_none()
            && [old.plan.name.clone(), format!("{}/{}", old.plan.name, old.tool.name())].contains(&old_limit.bucket);
        limit.count as u128 * windows_in_old <= old_limit.count as u128
            && (old_limit.per_caller || !limit.per_caller)
            && (old_limit.tool.is_some() || limit.tool.is_none())
            && (is_private
                || (limit.bucket == old_limit.bucket && (before.store.is_none() || before.store == after.store)))
    };
    before
        .limits_on(old.tool.name())
        .all(|old_limit| after.limits_on(new.tool.name()).any(|limit| keeps(old_limit, limit)))
}
