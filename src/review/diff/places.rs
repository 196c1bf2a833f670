//! Compares what can stand in each place of the request.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use super::{Changes, show_binding};
use crate::json;
use crate::plan::{Binding, Location, Restriction, Source, Tool};
use crate::review::offer::Offer;
use crate::review::shape::Shape;
use crate::review::subset::{holds_value, is_annotation, is_within};
use crate::review::summary;

/// A place, whatever its input or its placeholder is called.
pub type Key = (Location, String);

pub fn position(tool: &Tool, placeholder: &str) -> usize {
    tool.path.value.placeholders().position(|name| name == placeholder).unwrap_or_default()
}

pub fn by_place(tool: &Tool) -> IndexMap<Key, &Binding> {
    let name = |binding: &Binding| match binding.location {
        Location::Path => position(tool, &binding.name).to_string(),
        Location::Header => binding.name.to_ascii_lowercase(),
        _ => binding.name.clone(),
    };
    tool.bindings.iter().map(|binding| ((binding.location, name(binding)), binding)).collect()
}

type Filling<'a> = (&'a Tool, Option<&'a Binding>);

pub fn compare(old: &Tool, new: &Tool, changes: &mut Changes<'_>) {
    let (before, after) = (by_place(old), by_place(new));
    for key in before.keys().chain(after.keys()).collect::<IndexSet<_>>() {
        let (was, is) = (before.get(key).copied(), after.get(key).copied());
        let subject = is.or(was).map(summary::place).unwrap_or_default();
        changes.compare(&subject, [(old, was), (new, is)], stays_within, |(tool, binding)| {
            Some(show_binding(tool, binding?))
        });
    }
    let body = |tool: &Tool| {
        tool.body
            .as_ref()
            .map(|body| format!("{}, {}", body.media_type, if body.optional { "optional" } else { "always sent" }))
    };
    changes.compare("body type", [old, new], body_stays_within, body);
}

fn body_stays_within(old: &Tool, new: &Tool) -> bool {
    let is_never_empty = || {
        new.bindings
            .iter()
            .any(|binding| binding.location.is_body() && Offer::of(new, binding).is_none_or(|offer| offer.is_required))
    };
    match (&old.body, &new.body) {
        (None, new) => new.is_none(),
        (Some(old), None) => old.optional,
        (Some(old), Some(new)) => {
            old.media_type == new.media_type && (old.optional == new.optional || (old.optional && is_never_empty()))
        }
    }
}

fn stays_within((old_tool, old): Filling<'_>, (new_tool, new): Filling<'_>) -> bool {
    let Some(old) = old else { return new.is_none() };
    let Some(offer) = Offer::of(old_tool, old) else { return new.is_some_and(|new| is_same_fixed_value(old, new)) };
    let Some(new) = new else { return can_do_without(&offer, new_tool) };
    let is_plain = |value: &Value| offer.is_text() && !value.is_array() && !value.is_object();
    let must_have_content = old_tool
        .controls
        .not_empty
        .iter()
        .any(|name| old_tool.input_path(&name.value).is_some_and(|path| path.starts_with(&offer.input.path)));
    match (&new.source, Offer::of(new_tool, new)) {
        _ if new.style != old.style => false,
        (_, Some(narrower)) => is_narrower_offer(&offer, &narrower),
        _ if offer.input.rule.file.is_some() => false,
        (Source::Pin(Value::Null), _) => offer.sends_null && !must_have_content,
        (Source::Pin(value), _) => {
            let typed = json::parse(&json::plain(value)).ok().filter(|typed| json::plain(typed) == json::plain(value));
            let readings = [
                Some(value.clone()),
                typed.filter(is_plain),
                Some(json::plain(value).into()).filter(|_| is_plain(value)),
            ];
            let is_allowed = |rule: &Restriction| is_plain(value) && rule.allows(&json::plain(value));
            readings.iter().flatten().any(|reading| holds_value(&offer.shape(), reading))
                && old.restriction.as_deref().is_none_or(is_allowed)
                && !(must_have_content && (json::is_empty(value) || value.is_object()))
        }
        // A value that is read late could be any text.
        (Source::Lookup(lookup), _) => !lookup.secret && takes_any_text(&offer) && restriction_holds(old, new, None),
        _ => false,
    }
}

fn is_same_fixed_value(old: &Binding, new: &Binding) -> bool {
    let texts = |value| json::each(value).iter().map(json::plain).collect::<Vec<_>>();
    old.style == new.style
        && match (&old.source, &new.source) {
            (Source::Pin(a), Source::Pin(b)) => {
                a == b || (!old.location.is_body() && old.style != crate::plan::Style::Json && texts(a) == texts(b))
            }
            (Source::Lookup(a), Source::Lookup(b)) => a == b && restriction_holds(old, new, None),
            (Source::Credential(a), Source::Credential(b)) => a == b,
            _ => false,
        }
}

/// Whether a tool that lacks this input sends nothing that one with it could not.
fn can_do_without(offer: &Offer<'_>, tool: &Tool) -> bool {
    let location = offer.binding.location;
    let is_beside =
        |binding: &&Binding| binding.location == location || (binding.location.is_body() && location.is_body());
    // The name was off limits to keys that the caller makes up, and now it is not.
    let frees_name = tool
        .bindings
        .iter()
        .filter(is_beside)
        .filter_map(|binding| Offer::of(tool, binding))
        .any(|other| other.chooses_keys(tool));
    let has_no_body = location.is_body() && tool.body.is_none();
    !frees_name && (has_no_body || (!offer.is_required && location != Location::WholeBody))
}

fn takes_any_text(offer: &Offer<'_>) -> bool {
    let shape = offer.shape();
    let says_only_type = |schema: &&Value| {
        schema
            .as_object()
            .is_some_and(|keywords| keywords.keys().all(|keyword| keyword == "type" || is_annotation(keyword)))
    };
    offer.is_text() && shape.may_be("string") && shape.all.iter().all(says_only_type)
}

fn is_narrower_offer(old: &Offer<'_>, new: &Offer<'_>) -> bool {
    let (shape, scalars) = (new.shape(), json!({ "type": ["string", "number", "boolean"] }));
    let values_fit = is_within(&shape, &old.shape())
        || (takes_any_text(old) && is_within(&shape, &Shape::new([&scalars], &scalars)));
    values_fit
        && (new.is_required || !old.is_required)
        && (old.sends_null || !new.sends_null)
        && old.input.rule.file == new.input.rule.file
        && restriction_holds(old.binding, new.binding, shape.choices())
}

/// `choices` are all the values that the new binding takes, if that is known.
fn restriction_holds(old: &Binding, new: &Binding, choices: Option<Vec<&Value>>) -> bool {
    let Some(rule) = &old.restriction else { return true };
    let is_allowed = |choice: &&Value| {
        !choice.is_array()
            && !choice.is_object()
            && !json::plain(choice).contains(',')
            && rule.allows(&json::plain(choice))
    };
    choices.is_some_and(|choices| choices.iter().all(is_allowed))
        || new.restriction.as_ref().is_some_and(|own| own.globs.iter().all(|glob| covers(rule, glob)))
}

fn covers(rule: &Restriction, glob: &str) -> bool {
    let is_literal = |text: &str| !text.contains(['*', '?', '[', '{', '\\']);
    // `acme-*` covers `acme-web-*`, but not `acme-a/*`.
    let extends = |known: &String| {
        let rest = known.strip_suffix('*').filter(|start| is_literal(start)).and_then(|start| glob.strip_prefix(start));
        rest.is_some_and(|rest| !rest.contains(['/', '[', '{', '\\']) && !glob.contains("**"))
    };
    rule.globs.iter().any(|known| known == glob || extends(known)) || (is_literal(glob) && rule.allows(glob))
}
