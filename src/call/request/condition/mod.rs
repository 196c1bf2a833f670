//! Holds a call to its tool's conditions. Only `true` lets it go on.

mod compare;
mod error;
mod evaluate;
mod functions;
mod number;
mod steps;
#[cfg(test)]
mod tests;
mod value;
mod variables;

use super::facts::{Facts, Purpose};
use super::input::Inputs;
use super::refusal::Refusal;
use crate::base::diagnostic::quoted;
use crate::base::json::Position;
use crate::base::reason::Reason;
use crate::call::outcome::ErrorKind;
use crate::plan::{Condition, Tool};
use compare::LookAlike;
use evaluate::Evaluator;
use steps::MAX_STEPS;
use variables::Variables;

/// Returns the messages of the conditions that must wait for a look-up.
pub fn check(
    tool: &Tool,
    inputs: &Inputs<'_>,
    facts: &Facts<'_>,
    refusal: &mut Refusal,
) -> Vec<String> {
    let mut waiting = Vec::new();
    if facts.purpose == Purpose::Confirmation || tool.controls.conditions.is_empty() {
        return waiting;
    }
    let variables = Variables::new(tool, inputs, facts);
    for condition in &tool.controls.conditions {
        if condition.needs_lookup() && facts.replies.is_none() {
            waiting.push(condition.message.clone());
        } else {
            check_one(condition, &variables, refusal);
        }
    }
    waiting
}

fn check_one<'a>(condition: &'a Condition, variables: &Variables<'a>, refusal: &mut Refusal) {
    let variable = |name: &str| variables.get(name);
    let mut evaluator = Evaluator::new(&variable);
    let verdict = evaluator.test(&condition.tree);
    if evaluator.comparer.steps.are_used_up() {
        let message = format!(
            "is too large to check against the tool's conditions within the limit of {MAX_STEPS} steps; make it smaller"
        );
        return refusal.blame(ErrorKind::TooLarge, &Position::ROOT, message);
    }
    for LookAlike { input, key, of } in &evaluator.comparer.look_alikes {
        // A name that the expression does not spell may come from a look-up.
        let name = if condition.expression.value.contains(of) {
            quoted(of)
        } else {
            "another".into()
        };
        let message = format!("the key {} could be read as {name}; remove it", quoted(key));
        refusal.add(&Position::Input(input), Reason::LookAlike, message);
    }
    if verdict != Ok(true) {
        refusal.deny(Reason::Require, condition.message.clone());
    }
    if let Err(cause) = verdict {
        let name = quoted(&condition.message);
        refusal.tell_operator(format!("The condition {name} ended in an error: {cause}."));
    }
}
