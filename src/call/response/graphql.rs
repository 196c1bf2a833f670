//! A GraphQL server tells of a failure in its reply's `errors`, mostly under the status 200.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Response, decode, error_words, filtered};
use crate::base::json;
use crate::call::mask::Masker;
use crate::call::outcome::{CallError, ErrorKind, Payload};
use crate::plan::{GraphqlKind, Shaping};

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    errors: Option<&'a RawValue>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
}

impl<'a> Envelope<'a> {
    fn read(text: &'a str) -> Option<Self> {
        // A struct would also be read from an array.
        let is_object = text.trim_start().starts_with('{');
        serde_json::from_str(text).ok().filter(|_| is_object)
    }
}

/// A reply that has a failing status and no `errors` is left to the caller.
/// `is_withheld` says that `fail-when` keeps its data from the model.
pub fn judge(
    operation: GraphqlKind,
    shaping: &Shaping,
    is_withheld: bool,
    response: &Response,
    masker: &Masker,
) -> Result<(), CallError> {
    if response.status.is_redirection() {
        return Ok(());
    }
    let text = decode::text(response);
    let (problem, payload) = match Envelope::read(&text) {
        Some(Envelope {
            errors: Some(errors),
            ..
        }) if !is_empty_list(errors) => (
            "with GraphQL errors",
            Payload::Json(errors_and_data(errors, shaping, is_withheld, response)),
        ),
        None if response.status.is_success() => (
            "but not with a GraphQL reply, which is a JSON object",
            if is_withheld {
                Payload::Empty
            } else {
                filtered(shaping, response).unwrap_or_default()
            },
        ),
        _ => return Ok(()),
    };
    let message = format!("The upstream answered {}, {problem}.", response.status);
    let mut error = CallError::new(ErrorKind::Upstream, message);
    // Neither an error nor a lack of data proves that nothing was changed.
    // A 4xx is a refusal, and the advice on a 502 or a 504 says as much as this.
    let needs_warning = !matches!(response.status.as_u16(), 400..=499 | 502 | 504);
    if operation == GraphqlKind::Mutation && needs_warning {
        error.add_sentence(
            "The mutation may have been carried out, in whole or in part: check before you repeat it.",
        );
    }
    Err(error.with_reply(decode::reply(payload, response, masker)))
}

fn is_empty_list(errors: &RawValue) -> bool {
    errors.get().starts_with('[') && json::tokens(errors.get()).nth(2).is_none()
}

/// The errors come first, so that a result which is cut keeps them.
fn errors_and_data(
    errors: &RawValue,
    shaping: &Shaping,
    is_withheld: bool,
    response: &Response,
) -> String {
    let errors = if shaping.filters() || is_withheld {
        words_of(errors, shaping).unwrap_or_else(|| "\"withheld\"".into())
    } else {
        errors.get().into()
    };
    match shown_data(shaping, response).filter(|_| !is_withheld) {
        Some(data) => format!(r#"{{"errors":{errors},"data":{data}}}"#),
        None => format!(r#"{{"errors":{errors}}}"#),
    }
}

fn words_of(errors: &RawValue, shaping: &Shaping) -> Option<String> {
    let words = error_words::of_json(shaping, &format!(r#"{{"errors":{errors}}}"#))?;
    Some(Envelope::read(&words)?.errors?.get().to_owned())
}

/// Filtered like a success, or a caller who can cause an error could see everything.
fn shown_data(shaping: &Shaping, response: &Response) -> Option<String> {
    if !shaping.filters() {
        return data_in(&decode::text(response));
    }
    let Ok(Payload::Json(text)) = filtered(shaping, response) else {
        return None;
    };
    match shaping.json_path {
        Some(_) => Some(text),
        None => data_in(&text),
    }
}

fn data_in(reply: &str) -> Option<String> {
    Some(Envelope::read(reply)?.data?.get().to_owned())
}
