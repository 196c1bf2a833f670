//! Runs the tests of a definition. No connection is opened, and no credential is read.

mod checks;
mod compare;
mod guards;
mod nevers;
mod record;
mod rehearsal;
mod stand_ins;
mod verdict;

use std::collections::HashMap;

use serde::Serialize;

pub use record::write_case;
pub use verdict::Mismatch;

use crate::formats::test_case::Test;
use crate::runtime::gateway::Catalog;
use verdict::Subject;

/// A guard that can be removed with every test still passing.
#[derive(Serialize)]
pub struct UntestedGuard {
    pub kind: &'static str,
    pub guard: String,
    pub tools: Vec<String>,
}

pub struct GuardReport {
    pub total: usize,
    pub untested: Vec<UntestedGuard>,
}

/// `None` if the test passes.
pub async fn run(catalog: &Catalog, test: &Test) -> Option<Mismatch> {
    let subject = Subject {
        catalog,
        changed: None,
    };
    verdict::judge(&subject, test).await.err()
}

/// Removes each guard in turn. The tests must all pass with every guard in place.
pub async fn try_guards(catalog: &Catalog, tests: &[&Test], own_schemas: bool) -> GuardReport {
    let tests = TestsByTool::new(tests);
    let all = guards::of(catalog.tools(), own_schemas);
    let mut report = GuardReport {
        total: all.len(),
        untested: Vec::new(),
    };
    for guard in all {
        if !is_missed(catalog, &guard, &tests).await {
            report.untested.push(UntestedGuard {
                kind: guard.part.kind(),
                guard: guard.part.to_string(),
                tools: guard.tools.iter().map(|tool| tool.name().into()).collect(),
            });
        }
    }
    for service in &catalog.services {
        nevers::try_each(&service.plan, &tests, &mut report);
    }
    report
}

async fn is_missed(catalog: &Catalog, guard: &guards::Guard<'_>, tests: &TestsByTool<'_>) -> bool {
    for tool in &guard.tools {
        let naming_tool = tests.naming(tool.name()).iter();
        let mut concerned = naming_tool
            .filter(|test| guard.part.can_be_shown_by(test))
            .peekable();
        if concerned.peek().is_none() {
            continue;
        }
        let weakened = guard.part.remove_from(tool);
        let subject = Subject {
            catalog,
            changed: Some(&weakened),
        };
        for test in concerned {
            if verdict::judge(&subject, test).await.is_err() {
                return true;
            }
        }
    }
    false
}

struct TestsByTool<'a>(HashMap<&'a str, Vec<&'a Test>>);

impl<'a> TestsByTool<'a> {
    fn new(tests: &[&'a Test]) -> Self {
        let mut by_tool: HashMap<&str, Vec<&Test>> = HashMap::new();
        for test in tests {
            let called = test.case.iter().map(|case| &case.tool);
            for name in called.chain(&test.absent) {
                by_tool.entry(name).or_default().push(test);
            }
        }
        Self(by_tool)
    }

    /// Those that call the tool, or expect it to be absent.
    fn naming(&self, tool: &str) -> &[&'a Test] {
        self.0.get(tool).map_or(&[], Vec::as_slice)
    }
}
