//! Compares rate limits. A limit counts the requests of its whole pool, so no tool can be judged alone.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::change::Side;
use super::wording::{of_sets, of_values};
use crate::plan::{Plan, RateLimit};

/// Limits count together if they have the same bucket, window and `per`.
type Pool<'a> = (&'a str, Duration, bool);

fn pool_of(limit: &RateLimit) -> Pool<'_> {
    (&limit.bucket, limit.window, limit.per_caller)
}

struct ToolLimits<'a> {
    by_tool: HashMap<&'a str, Vec<&'a RateLimit>>,
    /// The tools in each pool, each with the count that holds for it.
    members: HashMap<Pool<'a>, HashMap<&'a str, usize>>,
}

impl<'a> ToolLimits<'a> {
    fn of(plan: &'a Plan, tools: &HashSet<&'a str>) -> Self {
        let mut limits = Self {
            by_tool: HashMap::new(),
            members: HashMap::new(),
        };
        for limit in &plan.budget.limits {
            let covered: Vec<&str> = match limit.tool.as_deref() {
                Some(own) => tools.get(own).copied().into_iter().collect(),
                None => tools.iter().copied().collect(),
            };
            for tool in covered {
                limits.by_tool.entry(tool).or_default().push(limit);
                let count = limits
                    .members
                    .entry(pool_of(limit))
                    .or_default()
                    .entry(tool)
                    .or_insert(limit.count);
                *count = limit.count.min(*count);
            }
        }
        limits
    }
}

/// The tools of both definitions for which `new` loosens a rate limit of `old`.
pub fn loosened<'a>(old: &'a Plan, new: &'a Plan) -> HashSet<&'a str> {
    let surviving = &tool_names(old) & &tool_names(new);
    let before = ToolLimits::of(old, &surviving);
    let after = ToolLimits::of(new, &surviving);

    // Remembered, because every tool of a pool asks the same.
    let mut highest_counts = HashMap::new();
    let mut highest_count = |old_pool: Pool<'a>, new_pool: Pool<'a>| {
        *highest_counts
            .entry((old_pool, new_pool))
            .or_insert_with(|| highest_among(&before.members[&old_pool], &after.members[&new_pool]))
    };
    let mut keeps = |old_limit: &'a RateLimit, limit: &'a RateLimit| {
        let Some(highest) = highest_count(pool_of(old_limit), pool_of(limit)) else {
            return false;
        };
        // Any tool of the pool can fill each of several shorter windows.
        let old_window = old_limit.window.as_nanos();
        let most_requests = match old_window.div_ceil(limit.window.as_nanos()) {
            1 => limit.count as u128,
            windows => highest as u128 * windows,
        };
        most_requests <= old_limit.count as u128 && counts_the_same_outsiders(old, old_limit, limit)
    };

    let mut loosened = HashSet::new();
    for (tool, old_limits) in &before.by_tool {
        let limits = after
            .by_tool
            .get(tool)
            .map(Vec::as_slice)
            .unwrap_or_default();
        if !old_limits
            .iter()
            .all(|old_limit| limits.iter().any(|limit| keeps(old_limit, limit)))
        {
            loosened.insert(*tool);
        }
    }
    loosened
}

fn tool_names(plan: &Plan) -> HashSet<&str> {
    plan.tools.iter().map(|tool| tool.name()).collect()
}

/// The highest count that the new pool gives a tool of the old one. `None` if it lacks one of them.
fn highest_among(
    old_pool: &HashMap<&str, usize>,
    new_pool: &HashMap<&str, usize>,
) -> Option<usize> {
    let mut highest = 0;
    for tool in old_pool.keys() {
        highest = highest.max(*new_pool.get(tool)?);
    }
    Some(highest)
}

/// Whether the requests of other callers, files and processes that counted against the old limit still count.
fn counts_the_same_outsiders(old: &Plan, old_limit: &RateLimit, limit: &RateLimit) -> bool {
    if !old.has_default_bucket(old_limit) {
        return pool_of(old_limit) == pool_of(limit);
    }
    (old_limit.per_caller || !limit.per_caller)
        && (old.budget.store.is_none() || old_limit.bucket == limit.bucket)
}

/// What changed about limits that read the same.
pub fn details(old: Side<'_>, new: Side<'_>) -> Vec<String> {
    let name = old.tool.name();
    let mut found = Vec::new();
    for (before, after) in old
        .plan
        .budget
        .limits_on(name)
        .zip(new.plan.budget.limits_on(name))
    {
        let label = format!("bucket of {before}");
        if let Some(change) = of_values(&label, Some(&before.bucket), Some(&after.bucket)) {
            found.push(change);
        }
        let label = format!("tools that count against {before}");
        if let Some(change) = of_sets(
            &label,
            tools_beside(old.plan, before),
            tools_beside(new.plan, after),
        ) {
            found.push(change);
        }
    }
    found
}

fn tools_beside<'a>(plan: &'a Plan, limit: &RateLimit) -> Vec<&'a str> {
    let in_pool = plan
        .budget
        .limits
        .iter()
        .filter(|other| pool_of(other) == pool_of(limit));
    let named: Option<Vec<&str>> = in_pool.map(|other| other.tool.as_deref()).collect();
    named.unwrap_or_else(|| plan.tools.iter().map(|tool| tool.name()).collect())
}
