//! Walks a request's bindings, so that nothing but what they name can be sent.

use std::borrow::Cow;

use super::facts::Facts;
use super::input::Inputs;
use super::prepared::{Part, Prepared};
use super::refusal::Refusal;
use super::style::Encoder;
use super::template::Filler;
use super::{body, body_restrictions, body_tree, filled, whole_input};
use crate::plan::{Fill, Place, RequestTemplate};

/// As much of the request as the inputs make. It is of use only if `refusal` stays empty, or for showing.
pub fn fill<'t>(
    request: &'t RequestTemplate,
    inputs: &Inputs<'t>,
    facts: &Facts<'_>,
    refusal: &mut Refusal,
) -> Prepared<'t> {
    let mut filler = Filler::new(request, inputs, facts);
    let mut encoder = Encoder::new(inputs.tool, request, refusal);
    let mut inputs_placed = 0;
    let mut parts = Vec::with_capacity(request.bindings.len());
    let mut leaves = Vec::new();
    for binding in &request.bindings {
        let value = match &binding.fill {
            Fill::Pin(value) => Some(Cow::Borrowed(value)),
            Fill::Input(input) => {
                let reading = inputs.placed(inputs_placed, input);
                inputs_placed += 1;
                match reading {
                    Some(all) if request.is_other_keys(binding) => {
                        whole_input::other_keys(inputs.tool, all.value).map(Cow::Owned)
                    }
                    _ => reading.map(|reading| reading.in_wire_form()),
                }
            }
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
        && request
            .bindings
            .iter()
            .any(|binding| binding.place == Place::WholeBody && binding.template().is_some());
    let members = body_tree::merge(request, leaves, encoder.refusal);
    body_restrictions::check(request, &members, &filler.hidden_at, encoder.refusal);
    let body = (request.body.as_ref())
        .filter(|_| inputs.sends_body && !is_left_out)
        .map(|body| body::encode(body, &members, &filler.stand_ins, &mut encoder));
    Prepared {
        request,
        parts,
        body,
        unfilled: filler.unfilled,
    }
}
