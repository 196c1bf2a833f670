//! What a run of tests found, and the same for a person.

use std::fmt::Write;

use serde::Serialize;

use crate::runtime::testing::{Mismatch, UntestedGuard};

/// Of the tools that one guard covers.
const MAX_SHOWN_TOOLS: usize = 4;

#[derive(Default, Serialize)]
pub struct TestReport {
    pub passed: usize,
    pub failed: usize,
    pub tests: Vec<TestResult>,
    /// Empty without `--guards`.
    pub guards: Vec<GuardsOf>,
}

#[derive(Serialize)]
pub struct TestResult {
    pub file: String,
    pub line: usize,
    pub name: String,
    pub passed: bool,
    #[serde(flatten)]
    pub failure: Option<Mismatch>,
}

#[derive(Serialize)]
pub struct GuardsOf {
    pub definition: String,
    /// `None` if they were not tried, because a test fails.
    pub total: Option<usize>,
    pub untested: Vec<UntestedGuard>,
}

impl TestReport {
    pub fn add(&mut self, result: TestResult) {
        if result.passed {
            self.passed += 1;
        } else {
            self.failed += 1;
        }
        self.tests.push(result);
    }

    pub fn untested_guards(&self) -> usize {
        self.guards.iter().map(|guards| guards.untested.len()).sum()
    }

    pub fn by_file(&self) -> impl Iterator<Item = &[TestResult]> {
        self.tests.chunk_by(|a, b| a.file == b.file)
    }

    pub fn to_text(&self) -> String {
        let mut text = String::new();
        for results in self.by_file() {
            let _ = writeln!(text, "{}", results[0].file);
            for result in results {
                text += &result.to_text();
            }
            text += "\n";
        }
        for guards in &self.guards {
            text += &guards.to_text();
        }
        let _ = write!(text, "{} passed, {} failed.", self.passed, self.failed);
        if self.guards.iter().any(|guards| guards.total.is_some()) {
            let total: usize = self.guards.iter().filter_map(|guards| guards.total).sum();
            let _ = write!(
                text,
                " Guards tested: {} of {total}.",
                total - self.untested_guards()
            );
        }
        text
    }
}

impl TestResult {
    fn to_text(&self) -> String {
        let Self {
            file, line, name, ..
        } = self;
        match &self.failure {
            None => format!("  ok      {name}\n"),
            Some(failure) => {
                let details = side_by_side(failure).replace('\n', "\n          ");
                format!("  FAILED  {name} ({file}:{line})\n          {details}\n")
            }
        }
    }
}

impl GuardsOf {
    fn to_text(&self) -> String {
        let definition = &self.definition;
        if self.total.is_none() {
            return format!("The guards of {definition} were not tried, because a test fails.\n\n");
        }
        if self.untested.is_empty() {
            return String::new();
        }
        let mut text = format!("Every test still passes without these guards of {definition}:\n");
        for guard in &self.untested {
            let _ = writeln!(text, "  {}", describe(guard));
        }
        text + "\n"
    }
}

pub fn side_by_side(failure: &Mismatch) -> String {
    let indented = |text: &str| text.replace('\n', "\n          ");
    format!(
        "expected  {}\ngot       {}",
        indented(&failure.expected),
        indented(&failure.got)
    )
}

pub fn describe(guard: &UntestedGuard) -> String {
    let (shown, others) = guard.tools.split_at(guard.tools.len().min(MAX_SHOWN_TOOLS));
    let mut tools = shown.join(", ");
    if !others.is_empty() {
        let _ = write!(tools, " and {} more", others.len());
    }
    format!("{tools}: {}", guard.guard)
}
