//! `fail-when`: whether it rejects a reply, and what the caller then learns of that reply.

use std::borrow::Cow;

use serde_json::Value;

use super::{Response, decode, error_words, filtered, is_empty};
use crate::base::diagnostic::quoted;
use crate::base::json::{self, Query, QueryError, TooManyValues};
use crate::call::mask::Masker;
use crate::call::outcome::{CallError, ErrorKind, Payload};
use crate::plan::{FailWhen, Shaping};

pub struct Rejection<'a> {
    fail_when: &'a FailWhen,
    /// Set if the condition could not be checked.
    problem: Option<QueryError>,
    /// The JSON that it was checked against.
    document: Cow<'a, str>,
}

pub fn check<'a>(
    shaping: &'a Shaping,
    input: &Value,
    response: &'a Response,
) -> Option<Rejection<'a>> {
    let fail_when = shaping.fail_when.as_ref()?;
    let query = &fail_when.query.value;
    let documents = match response.wrapped_json() {
        Some(wrapped) => Vec::from_iter(wrapped.documents_for(query).into_iter().map(Cow::from)),
        None => vec![text_of(response)],
    };
    documents.into_iter().find_map(|document| {
        let verdict = query.holds(&document, input);
        (verdict != Ok(false)).then(|| Rejection {
            fail_when,
            problem: verdict.err(),
            document,
        })
    })
}

fn text_of(response: &Response) -> Cow<'_, str> {
    if response.body.is_empty() {
        "null".into()
    } else {
        decode::text(response)
    }
}

impl Rejection<'_> {
    pub fn withholds_data(&self) -> bool {
        !self.fail_when.shows_reply
    }

    pub fn into_error(
        self,
        shaping: &Shaping,
        input: &Value,
        response: &Response,
        masker: &Masker,
    ) -> CallError {
        let query = &self.fail_when.query.value;
        // The library's own cause is left out, since it could quote the reply.
        let verdict = match self.problem {
            None => "meets".into(),
            Some(QueryError::TooManyValues) => {
                format!("has {TooManyValues}, so it cannot be checked against")
            }
            Some(QueryError::NotJson | QueryError::Failed) => "cannot be checked against".into(),
        };
        let mut message = format!(
            "{}, but its reply {verdict} the failure condition (`fail-when`) {}.",
            response.answered(),
            quoted(&query.text)
        );
        let mut payload = Payload::Empty;
        if self.fail_when.shows_reply {
            payload = filtered(shaping, response).unwrap_or_default();
        }
        // A reply that is shown whole needs no more words.
        if self.withholds_data() || shaping.filters() {
            let text = text_of(response);
            let is_object = text.trim_ascii_start().starts_with('{');
            let words = is_object.then(|| error_words::of_json(shaping, &text));
            let value = match self.problem {
                None => value_to_show(shaping, query, &self.document, response, input),
                Some(_) => None,
            };
            for (name, json) in [("What it says", words.flatten()), ("Its value", value)] {
                let Some(json) = json else { continue };
                if is_empty(&payload) {
                    payload = Payload::Json(json);
                    message += &format!(" {name} follows.");
                } else if !payload.text().is_some_and(|shown| shown.contains(&json)) {
                    let masked = masker.reply(Payload::Json(json));
                    message += &format!(" {name} is {}.", masked.text().unwrap_or_default());
                }
            }
        }
        let reply = decode::reply(payload, response, masker);
        CallError::new(ErrorKind::Upstream, message).with_reply(reply)
    }
}

/// The condition's value as JSON, if the filtered reply gives the same one.
fn value_to_show(
    shaping: &Shaping,
    query: &Query,
    document: &str,
    response: &Response,
    input: &Value,
) -> Option<String> {
    let value = query.value_as_json(document, input).ok()?;
    if value == "true" {
        return None;
    }
    if !shaping.filters() {
        return Some(value);
    }
    let Ok(Payload::Json(mut visible)) = filtered(shaping, response) else {
        return None;
    };
    if let Some(selector) = &shaping.json_path {
        // The condition reads from the top, so what was selected goes back to its place.
        for key in selector.keys.as_ref()?.iter().rev() {
            visible = format!("{{{}:{visible}}}", Value::from(key.as_str()));
        }
    }
    let visible_value = query.value_as_json(&visible, input).ok()?;
    without_spaces(&value)
        .eq(without_spaces(&visible_value))
        .then_some(value)
}

fn without_spaces(text: &str) -> impl Iterator<Item = &str> {
    json::tokens(text).map(|(_, range)| &text[range])
}
