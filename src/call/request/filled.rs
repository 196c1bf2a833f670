//! Outside the body, a filled template meets the rules of its place, as an input does.

use std::fmt::Write;

use serde_json::Value;

use super::assemble::{MAX_URL, refuse_long_url};
use super::input::disallowed_items;
use super::prepared::Part;
use super::refusal::position_of;
use super::style::{Encoder, show_stand_ins};
use super::template::{Filler, value_at};
use crate::base::diagnostic::listed;
use crate::base::json;
use crate::base::json_schema::Kind;
use crate::base::reason::Reason;
use crate::plan::{Binding, Place, Template};

pub fn add_parts<'t: 'f, 'f>(
    binding: &'t Binding,
    template: &'t Template,
    filler: &mut Filler<'f>,
    encoder: &mut Encoder<'t, '_>,
    parts: &mut Vec<Part<'t>>,
) {
    let was_refused = encoder.refusal.count() > 0;
    let stand_ins_before = filler.stand_ins.len();
    let problems_before = encoder.refusal.count();
    let hidden_before = filler.hidden_at.len();
    let value = filler.fill_binding(binding, encoder.refusal);
    let hidden_at = filler.hidden_at.split_off(hidden_before);
    let stand_ins = &filler.stand_ins[stand_ins_before..];
    if encoder.refusal.count() > problems_before || (was_refused && value.is_none()) {
        return;
    }
    let value = value.unwrap_or_else(|| Value::Array(Vec::new()));
    let position = position_of(binding);
    // The value is never quoted: part of it may be a secret, or from a look-up.
    if !json::each(&value)
        .iter()
        .all(|item| Kind::Scalar.admits(item))
    {
        encoder.refusal.add(
            &position,
            Reason::Type,
            "must be a string, a number, a boolean or a list of them",
        );
    } else if binding.is_restricted()
        && disallowed_items(binding, &value, value.is_array()).any(|item| {
            let mut hidden = hidden_at.iter().filter_map(|at| value_at(&value, at));
            !hidden.any(|hidden| std::ptr::eq(hidden, item))
        })
    {
        encoder.refusal.forbid(&position, || {
            format!(
                "not allowed: what it fills must match {}",
                binding.restrictions_in_words()
            )
        });
    } else if binding.place == Place::Path && json::each(&value).is_empty() {
        encoder
            .refusal
            .add(&position, Reason::Empty, "must not be empty");
    } else if matches!(binding.place, Place::Path | Place::Query)
        && value.as_str().is_some_and(|text| text.len() > MAX_URL)
    {
        // Encoding it first would take several times its size.
        refuse_long_url(encoder.refusal);
    } else {
        let first = parts.len();
        encoder.add_parts(binding, &value, parts);
        for text in parts[first..]
            .iter_mut()
            .filter_map(|part| part.text.as_mut())
        {
            show_stand_ins(text, stand_ins);
        }
    }
    name_all_inputs(template, encoder, problems_before);
}

/// A problem is listed under the first input, though any of them may be the cause.
fn name_all_inputs(template: &Template, encoder: &mut Encoder<'_, '_>, problems_before: usize) {
    for problem in encoder.refusal.problems.iter_mut().skip(problems_before) {
        let names: indexmap::IndexSet<&str> = template.input_names().into_iter().collect();
        if names.len() > 1 {
            let _ = write!(problem.message, " (one value is made of {})", listed(names));
        }
    }
}
