//! The reply to a look-up. It never reaches the caller.

use http::StatusCode;
use serde_json::Value;

use super::outcome::CallError;
use super::response::{self, Response};
use crate::base::diagnostic::quoted;
use crate::base::json;
use crate::base::reason::Reason;
use crate::plan::Lookup;

pub fn refuse_part(lookup: &Lookup) -> CallError {
    let name = quoted(&lookup.name.value);
    let message = format!(
        "The call was refused: its look-up {name} got only a part of a list, which is too long to check."
    );
    let fix = match lookup.paginate {
        Some(_) => "Raise the look-up's `max-pages`, or check its `paginate`",
        None => "Give the look-up a `paginate`",
    };
    let fuller = format!("{message}\n{fix}; or write `partial=#true`, if a part is enough.");
    CallError::denied(Reason::Lookup, message).with_operator_message(fuller)
}

/// Only the status is told, since the body may be of something that the caller must not see.
pub(super) fn read_reply(lookup: &Lookup, response: &Response) -> Result<Value, CallError> {
    let refuse = |problem: &str| {
        let message = format!(
            "The call was refused: its look-up {} was answered {}{problem}.",
            quoted(&lookup.name.value),
            response.status
        );
        CallError::denied(Reason::Lookup, message)
    };
    if lookup.optional && response.status == StatusCode::NOT_FOUND {
        return Ok(Value::Null);
    }
    if !response.status.is_success() {
        return Err(refuse(""));
    }
    let text = response::text(response);
    if json::has_more_values_than(&text, json::MAX_VALUES) {
        return Err(refuse(&format!(", with {}", json::TooManyValues)));
    }
    let reply = json::parse_reply_marked(&text).map_err(|_| refuse(", but not in JSON"))?;
    if !lookup.partial && response::is_partial(response, &text, &reply) {
        return Err(refuse_part(lookup));
    }
    Ok(reply)
}
