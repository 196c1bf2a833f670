//! A binding and a tool's controls in a few words. A credential is told by where it is read.

use serde_json::Value;

use super::offer::Offer;
use super::shape::Shape;
use crate::plan::{Binding, Credential, Fields, Location, NextPage, Paginate, Source, Style, Tool, show_path};

const MOST_SHOWN: usize = 12;

pub fn place(binding: &Binding) -> String {
    format!("{} {}", binding.location.word(), binding.name).trim_end().into()
}

/// `caller`, `pin` or `credential`.
pub fn source(binding: &Binding) -> &'static str {
    match binding.source {
        Source::Input(_) => "caller",
        Source::Pin(_) | Source::Lookup(_) => "pin",
        Source::Credential(_) => "credential",
    }
}

pub fn detail(tool: &Tool, binding: &Binding) -> String {
    let mut words = match (&binding.source, Offer::of(tool, binding)) {
        (Source::Pin(value), _) => vec![value.to_string()],
        (Source::Lookup(lookup), _) => {
            let part =
                lookup.from_query.as_ref().map(|name| format!("the query parameter {name} of ")).unwrap_or_default();
            vec![format!("{}from {part}{}", if lookup.secret { "secret, " } else { "" }, lookup.value)]
        }
        (Source::Credential(credential), _) => vec![of_credential(credential)],
        (Source::Input(_), offer) => offer.map(|offer| of_offer(&offer)).unwrap_or_default(),
    };
    words.extend(binding.restriction.iter().map(|rule| {
        format!("restricted to {}", some(rule.globs.iter().map(|glob| Value::from(&**glob).to_string()), " or "))
    }));
    if binding.style != Style::usual(binding.location) {
        let (name, explode) = binding.style.spelled();
        words.push(format!("style {name}{}", if explode == Some(true) { " exploded" } else { "" }));
    }
    words.join(", ")
}

fn of_credential(credential: &Credential) -> String {
    match credential {
        Credential::Token { prefix, value } if prefix.is_empty() => format!("from {value}"),
        Credential::Token { prefix, value } => format!("{} then {value}", Value::from(&**prefix)),
        Credential::Basic { username, password } => format!("basic, user from {username}, password from {password}"),
        Credential::OAuth(oauth) => {
            let mut words = vec![format!("OAuth token from {}", &oauth.token_url[..url::Position::AfterPath])];
            words.extend(oauth.authorization_url.iter().map(|_| "after a login".into()));
            words.extend(oauth.client_secret.iter().map(|secret| format!("client secret from {secret}")));
            words.extend(oauth.asks_for.iter().map(|(name, value)| format!("{name} {value}")));
            words.join(", ")
        }
    }
}

fn of_offer(offer: &Offer<'_>) -> Vec<String> {
    let name = if offer.input.path.is_empty() { "the whole input".into() } else { show_path(&offer.input.path) };
    let mut words = vec![format!("{name}: {}", of_shape(&offer.shape(), 2))];
    words.extend(offer.input.rule.file.iter().map(|media_type| format!("a file of {media_type}")));
    words.extend(offer.sends_null.then(|| "or null".into()));
    words.extend(
        (offer.binding.location != Location::Path)
            .then(|| if offer.is_required { "required" } else { "optional" }.into()),
    );
    words
}

fn of_shape(shape: &Shape<'_>, depth: usize) -> String {
    if let Some(choices) = shape.choices() {
        return some(choices.iter().map(ToString::to_string), " | ");
    }
    let mut types = shape.types();
    types.retain(|kind| *kind != "integer" || !shape.may_be("number"));
    let mut words = vec![match types[..] {
        ["array"] if depth > 0 => format!("array of ({})", of_shape(&shape.items(), depth - 1)),
        ["object"] if depth > 0 && !shape.keys().is_empty() => {
            let field = |key: &str| {
                format!(
                    "{key}{}: {}",
                    if shape.requires(key) { "" } else { "?" },
                    of_shape(&shape.member(Some(key)), depth - 1)
                )
            };
            let others = (!shape.member(None).types().is_empty()).then(|| "…".into());
            format!("{{{}}}", some(shape.keys().into_iter().map(field).chain(others), "; "))
        }
        ["string", "number", "boolean"] => "untyped".into(),
        ["string", "number", "boolean", "array", "object", ..] => "any JSON".into(),
        _ => types.join(" or "),
    }];
    let bounds = [
        ("minimum", "at least", ""),
        ("exclusiveMinimum", "above", ""),
        ("maximum", "at most", ""),
        ("exclusiveMaximum", "below", ""),
        ("minLength", "at least", " characters"),
        ("maxLength", "at most", " characters"),
        ("minItems", "at least", " items"),
        ("maxItems", "at most", " items"),
    ];
    words.extend(
        bounds.iter().filter_map(|(keyword, word, unit)| Some(format!("{word} {}{unit}", shape.bound(keyword)?))),
    );
    words.extend(indexmap::IndexSet::<_>::from_iter(
        shape.values_of("pattern").map(|pattern| format!("matching {pattern}")),
    ));
    words.join(", ")
}

fn some(items: impl Iterator<Item = String>, separator: &str) -> String {
    let mut items = items.fuse();
    let mut shown: Vec<String> = items.by_ref().take(MOST_SHOWN).collect();
    shown.extend(Some(items.count()).filter(|more| *more > 0).map(|more| format!("{more} more")));
    shown.join(separator)
}

pub fn of_fields(fields: &Fields) -> String {
    let field = |(key, inside): &(String, Option<Fields>)| {
        inside.as_ref().map_or(key.clone(), |inside| format!("{key}{{{}}}", of_fields(inside)))
    };
    fields.0.iter().map(field).collect::<Vec<_>>().join(", ")
}

/// Without the cap.
pub fn of_paging(paginate: &Paginate) -> String {
    let by = match &paginate.by {
        NextPage::Link => "by link".into(),
        NextPage::Number { parameter, first } => format!("by page number in {parameter}, from {first}"),
        NextPage::Cursor { parameter, next } => format!("by cursor in {parameter}, from {}", next.text),
    };
    paginate.items.iter().fold(by, |by, items| format!("{by}, items at {}", show_path(items)))
}

/// Each control that a tool can have, with what it is set to if it is.
pub fn controls(tool: &Tool) -> [(&'static str, Option<String>); 14] {
    let (controls, shaping) = (&tool.controls, &tool.controls.shaping);
    let list = |items: Vec<String>| (!items.is_empty()).then(|| items.join(", "));
    let flag = |is_set: bool| is_set.then(|| "yes".to_owned());
    [
        ("scope", list(controls.scopes.clone())),
        ("confirm", controls.confirm.clone()),
        ("mutually-exclusive", list(controls.exclusive.iter().map(|group| group.value.join(" | ")).collect())),
        ("reject-empty-argument", list(controls.not_empty.iter().map(|name| name.value.clone()).collect())),
        ("follow-redirects", flag(controls.follow_redirects)),
        (
            "paginate",
            controls
                .paginate
                .as_ref()
                .map(|paging| format!("{}, at most {} pages", of_paging(&paging.value), paging.value.max_pages)),
        ),
        ("cache", controls.cache.as_ref().map(|ttl| humantime::format_duration(ttl.value).to_string())),
        ("fail-when", shaping.fail_when.as_ref().map(|query| query.value.text.clone())),
        ("json-path", shaping.json_path.as_ref().map(|selector| selector.path.to_string())),
        ("returns", shaping.returns.as_ref().map(of_fields)),
        (
            "include-metadata",
            shaping.metadata.as_ref().and_then(|names| {
                list(["status".into()].into_iter().chain(names.iter().map(ToString::to_string)).collect())
            }),
        ),
        ("reject-empty", flag(shaping.reject_empty)),
        ("raw-response", flag(shaping.raw)),
        ("max-result", shaping.max_result.map(crate::limits::show_size)),
    ]
}

pub fn rate_limits(plan: &crate::plan::Plan, tool: &Tool) -> Option<String> {
    let limits: Vec<String> = plan
        .budget
        .limits_on(tool.name())
        .map(|limit| format!("{limit}{}", if limit.tool.is_some() { " for this tool" } else { "" }))
        .collect();
    let store = plan.budget.store.as_ref().map(|store| format!(", shared through {store}")).unwrap_or_default();
    (!limits.is_empty()).then(|| format!("{}{store}", limits.join(" and ")))
}
