//! Whether what fills a place now can send nothing that what filled it before could not.

use serde_json::{Value, json};

use super::restrictions::restrictions_hold;
use super::templates::{self, Counterpart, Demand};
use crate::base::json;
use crate::plan::{Binding, Fill, Input, Place, Restriction, Source, SourcedPin, Style, Tool};
use crate::review::annotation::is_annotation;
use crate::review::offer::{Offer, Values};
use crate::review::shape::Shape;
use crate::review::subset::{is_within, membership};
use crate::review::summary;

/// What one tool has in a place.
#[derive(Clone, Copy)]
pub struct Filling<'a> {
    pub tool: &'a Tool,
    pub binding: Option<&'a Binding>,
    pub makes_up_keys: bool,
}

impl<'a> Filling<'a> {
    pub fn offer(self) -> Option<Offer<'a>> {
        Offer::of(&self.tool.request, self.binding?)
    }

    pub fn show(self) -> Option<String> {
        let binding = self.binding?;
        Some(format!(
            "{} {}",
            summary::fill(binding),
            summary::detail(&self.tool.request, binding)
        ))
    }
}

pub fn stays_within(old_fill: Filling<'_>, new_fill: Filling<'_>) -> bool {
    let Some(old) = old_fill.binding else {
        return new_fill.binding.is_none();
    };
    if old.template().is_some() {
        return template_stays_within(old_fill.tool, old, new_fill);
    }
    let Some(offer) = old_fill.offer() else {
        return new_fill
            .binding
            .is_some_and(|new| is_same_fixed_value(old, new));
    };
    let Some(new) = new_fill.binding else {
        return can_do_without(&offer, new_fill);
    };
    match (&new.fill, new_fill.offer()) {
        _ if new.style != old.style => false,
        (_, Some(narrower)) => is_narrower_offer(&offer, &narrower),
        _ if offer.input.rule.file.is_some() => false,
        (Fill::Pin(value), _) => could_have_sent(old_fill.tool, &offer, value),
        // A value that is read late could be any text.
        (Fill::SourcedPin(pin), _) => {
            !reads_the_host(pin) && takes_any_text(&offer) && restrictions_hold(old, new, None)
        }
        _ => false,
    }
}

/// What a place demands of the old inputs. `None` if no input makes the two templates send the same.
pub fn demands<'a>(
    tools: [&'a Tool; 2],
    old: &'a Binding,
    new: Option<&Binding>,
) -> Option<Vec<Demand<'a>>> {
    if let Some(template) = old.template() {
        return match new {
            Some(new) => templates::demands(tools, template, Some(&new.as_template()?)),
            None => templates::demands(tools, template, None),
        };
    }
    let counterpart = match new.map(|new| &new.fill) {
        None => Counterpart::Absent,
        Some(Fill::Input(input)) => Counterpart::Input(input.path.clone()),
        Some(Fill::Pin(value)) => Counterpart::Value(value.clone()),
        Some(_) => Counterpart::Unknown,
    };
    Some(Vec::from_iter(
        old.input().map(|input| (input, counterpart)),
    ))
}

/// Whether a caller of `tool` could make `input` this. Two inputs are compared by themselves.
pub fn is_possible(tool: &Tool, input: &Input, counterpart: &Counterpart) -> bool {
    let values = Values::of(&tool.request, input);
    match counterpart {
        Counterpart::Input(_) | Counterpart::Given => true,
        Counterpart::Value(value) => {
            membership(&values.shape()).is_some_and(|is_taken| is_taken(value))
        }
        Counterpart::Absent => !values.is_always_given,
        Counterpart::Unknown => false,
    }
}

fn template_stays_within(tool: &Tool, old: &Binding, new_fill: Filling<'_>) -> bool {
    let keeps_rules_of_place = match new_fill.binding {
        // A restricted place cannot be left out.
        None => !old.is_restricted() && !frees_name(old.place, new_fill),
        Some(new) => {
            let pinned = match &new.fill {
                Fill::Pin(value) => Some(vec![value]),
                _ => None,
            };
            old.style == new.style && restrictions_hold(old, new, pinned)
        }
    };
    keeps_rules_of_place
        && demands([tool, new_fill.tool], old, new_fill.binding).is_some_and(|all| {
            all.iter()
                .all(|(input, counterpart)| is_possible(tool, input, counterpart))
        })
}

/// A name that is gone is no longer off limits to keys that the caller makes up.
fn frees_name(place: Place, new: Filling<'_>) -> bool {
    new.makes_up_keys && !matches!(place, Place::Path | Place::Header)
}

/// Whether a caller could have sent a value that is now pinned.
fn could_have_sent(tool: &Tool, offer: &Offer<'_>, value: &Value) -> bool {
    if value.is_null() {
        return offer.sends_null && !must_have_content(tool, offer);
    }
    let is_bare_text = |value: &Value| offer.is_text() && !value.is_array() && !value.is_object();
    let text = json::plain(value);
    // As bare text, `5` and `"5"` are the same, so it is enough that either was offered.
    let mut readings = vec![value.clone()];
    if let Ok(typed) = json::parse(&text)
        && json::plain(&typed) == text
        && is_bare_text(&typed)
    {
        readings.push(typed);
    }
    if is_bare_text(value) {
        readings.push(text.as_ref().into());
    }
    let is_allowed = |rule: &Restriction| is_bare_text(value) && rule.allows(&text);
    let may_be_empty = json::is_empty(value) || value.is_object();
    membership(&offer.shape()).is_some_and(|is_offered| readings.iter().any(is_offered))
        && offer
            .binding
            .restrictions
            .iter()
            .all(|rule| is_allowed(rule))
        && !(may_be_empty && must_have_content(tool, offer))
}

fn must_have_content(tool: &Tool, offer: &Offer<'_>) -> bool {
    tool.controls
        .not_empty
        .iter()
        .filter_map(|name| tool.request.input_path(&name.value))
        .any(|path| path.starts_with(&offer.input.path))
}

/// Whether the pin sends what no caller could have known, or runs a program.
fn reads_the_host(pin: &SourcedPin) -> bool {
    pin.secret
        || !pin
            .value
            .0
            .iter()
            .all(|source| matches!(source, Source::Literal(..) | Source::Claim(_)))
}

fn is_same_fixed_value(old: &Binding, new: &Binding) -> bool {
    let texts = |value| {
        json::each(value)
            .iter()
            .map(json::plain)
            .collect::<Vec<_>>()
    };
    old.style == new.style
        && match (&old.fill, &new.fill) {
            (Fill::Pin(a), Fill::Pin(b)) => {
                a == b || (!old.place.is_body() && old.style != Style::Json && texts(a) == texts(b))
            }
            (Fill::SourcedPin(a), Fill::SourcedPin(b)) => {
                a == b && restrictions_hold(old, new, None)
            }
            (Fill::Credential(a), Fill::Credential(b)) => a == b,
            _ => false,
        }
}

/// Whether a tool that lacks this input sends nothing that one with it could not.
fn can_do_without(offer: &Offer<'_>, new: Filling<'_>) -> bool {
    let place = offer.binding.place;
    let has_no_body = place.is_body() && new.tool.request.body.is_none();
    !frees_name(place, new) && (has_no_body || (!offer.is_required && place != Place::WholeBody))
}

fn takes_any_text(offer: &Offer<'_>) -> bool {
    let shape = offer.shape();
    let says_only_type = |schema: &&Value| {
        schema.as_object().is_some_and(|keywords| {
            keywords
                .keys()
                .all(|keyword| keyword == "type" || is_annotation(keyword))
        })
    };
    offer.is_text() && shape.may_be("string") && shape.all.iter().all(says_only_type)
}

fn is_narrower_offer(old: &Offer<'_>, new: &Offer<'_>) -> bool {
    let shape = new.shape();
    let scalars = json!({ "type": ["string", "number", "boolean"] });
    let values_fit = is_within(&shape, &old.shape())
        || (takes_any_text(old) && is_within(&shape, &Shape::new([&scalars], &scalars)));
    values_fit
        && (new.is_required || !old.is_required)
        && (old.sends_null || !new.sends_null)
        && old.input.rule.file == new.input.rule.file
        && old.input.rule.part_type == new.input.rule.part_type
        && restrictions_hold(old.binding, new.binding, shape.choices())
}
