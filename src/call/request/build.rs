//! Walks a tool's bindings, so that nothing but what they name can be sent.

use std::borrow::Cow;

use serde_json::Value;

use super::facts::Facts;
use super::input::{self, Inputs};
use super::prepared::{Part, Prepared};
use super::refusal::Refusal;
use super::style::Encoder;
use super::template::Filler;
use super::{body, body_restrictions, body_tree, condition, filled, whole_input};
use crate::plan::{Body, Fill, Place, Tool};

pub fn build<'t>(
    tool: &'t Tool,
    input: &Value,
    facts: &Facts<'_>,
) -> Result<Prepared<'t>, Refusal> {
    let (prepared, refusal) = build_anyway(tool, input, facts);
    refusal.or(prepared)
}

/// For showing: as much of the request as the input makes, and what is wrong with the input.
pub fn build_anyway<'t>(
    tool: &'t Tool,
    given: &Value,
    facts: &Facts<'_>,
) -> (Prepared<'t>, Refusal) {
    let mut refusal = Refusal::default();
    whole_input::check_not_empty(tool, given, &mut refusal);
    let given = whole_input::without_absent_nulls(tool, given);
    let ignored = whole_input::check_undeclared(tool, &given, &mut refusal);
    whole_input::check_exclusive(tool, &given, &mut refusal);

    let body = body_to_send(tool, &given);
    let inputs = Inputs::read(tool, &given, body.is_some(), &mut refusal);
    let mut prepared = fill_places(tool, body, &inputs, facts, &mut refusal);
    prepared.ignored = ignored;
    whole_input::check_declared_schema(tool, &given, &mut refusal);
    if refusal.count() == 0 && facts.replies.is_none() {
        // No look-up is made if a later one could not be.
        for lookup in &tool.lookups {
            refusal.merge(build_anyway(&lookup.request, &given, facts).1);
        }
    }
    if refusal.count() == 0 {
        prepared.unchecked = condition::check(tool, &inputs, facts, &mut refusal);
    }
    (prepared, refusal)
}

fn fill_places<'t>(
    tool: &'t Tool,
    body: Option<&Body>,
    inputs: &Inputs<'_>,
    facts: &Facts<'_>,
    refusal: &mut Refusal,
) -> Prepared<'t> {
    let mut filler = Filler::new(tool, inputs, facts);
    let mut encoder = Encoder::new(tool, refusal);
    let mut readings = inputs.iter();
    let mut parts = Vec::with_capacity(tool.bindings.len());
    let mut leaves = Vec::new();
    for binding in &tool.bindings {
        let value = match &binding.fill {
            Fill::Pin(value) => Some(Cow::Borrowed(value)),
            Fill::Input(_) if tool.is_other_keys(binding) => readings
                .next()
                .and_then(|reading| whole_input::other_keys(tool, reading.value.as_deref()?))
                .map(Cow::Owned),
            Fill::Input(_) => readings.next().and_then(|reading| reading.in_wire_form()),
            Fill::Template(_) if binding.place.is_body() => filler
                .fill_binding(binding, encoder.refusal)
                .map(Cow::Owned),
            Fill::Template(template) => {
                filled::add_parts(binding, template, &mut filler, &mut encoder, &mut parts);
                None
            }
            Fill::SourcedPin(_) | Fill::Credential(_) => {
                parts.push(Part {
                    binding,
                    name: binding.name.as_str().into(),
                    text: None,
                });
                None
            }
        };
        match value {
            Some(value) if binding.place.is_body() => leaves.push((binding, value)),
            Some(value) => encoder.add_parts(binding, &value, &mut parts),
            None => {}
        }
    }
    let is_left_out = leaves.is_empty()
        && tool
            .bindings
            .iter()
            .any(|binding| binding.place == Place::WholeBody && binding.template().is_some());
    let members = body_tree::merge(tool, leaves, encoder.refusal);
    body_restrictions::check(tool, &members, &filler.hidden_at, encoder.refusal);
    let body = body
        .filter(|_| !is_left_out)
        .map(|body| body::encode(body, &members, &filler.stand_ins, &mut encoder));
    Prepared {
        tool,
        parts,
        body,
        ignored: Vec::new(),
        unfilled: filler.unfilled,
        unchecked: Vec::new(),
    }
}

/// An optional body is left out if the caller gives none of its fields.
fn body_to_send<'t>(tool: &'t Tool, given: &Value) -> Option<&'t Body> {
    let body = tool.body.as_ref()?;
    let mut in_body = tool.inputs().filter(|(binding, _)| binding.place.is_body());
    let is_sent = !body.optional
        || in_body.any(|(binding, input)| {
            if tool.is_other_keys(binding) {
                whole_input::other_keys(tool, given).is_some()
            } else {
                input::find(tool, Some(binding), input, given).is_some()
            }
        });
    is_sent.then_some(body)
}
