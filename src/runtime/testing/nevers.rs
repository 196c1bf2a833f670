//! The `never`s that remove an inherited grant. Any other does its work when the file loads.

use std::collections::BTreeMap;

use super::{GuardReport, TestsByTool, UntestedGuard};
use crate::formats::test_case::Test;
use crate::plan::{Plan, Removal};

pub fn try_each(plan: &Plan, tests: &TestsByTool<'_>, report: &mut GuardReport) {
    let mut by_never: BTreeMap<usize, Vec<&Removal>> = BTreeMap::new();
    for removal in &plan.removals {
        for position in &removal.nevers {
            by_never.entry(*position).or_default().push(removal);
        }
    }
    report.total += by_never.len();
    for (position, removals) in by_never {
        let is_missed = removals.iter().any(|removal| {
            let mut concerned = tests.naming(&removal.tool).iter();
            removal.nevers == [position] && concerned.any(|test| fails_if_back(test, removal))
        });
        if !is_missed {
            report.untested.push(UntestedGuard {
                kind: "never",
                guard: format!("never {}", plan.nevers[position].title),
                tools: removals.iter().map(|one| one.tool.clone()).collect(),
            });
        }
    }
}

fn fails_if_back(test: &Test, removal: &Removal) -> bool {
    let holds = |scope| {
        let held = test.given.scopes.as_ref();
        held.is_none_or(|held| held.contains(scope))
    };
    test.absent.contains(&removal.tool) && removal.scopes.iter().all(holds)
}
