//! The reply to a look-up. It never reaches the caller.

use http::StatusCode;
use serde_json::Value;

use super::outcome::{CallError, ErrorKind};
use super::response::{LookupFault, UpstreamAnswer};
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
pub(super) fn read_reply(lookup: &Lookup, answer: &UpstreamAnswer) -> Result<Value, CallError> {
    let not_http = || CallError::new(ErrorKind::Internal, "A look-up is an HTTP request.");
    let status = answer.status().ok_or_else(not_http)?;
    let refuse = |problem: &str| {
        let message = format!(
            "The call was refused: its look-up {} was answered {status}{problem}.",
            quoted(&lookup.name.value)
        );
        CallError::denied(Reason::Lookup, message)
    };
    if lookup.optional && status == StatusCode::NOT_FOUND {
        return Ok(Value::Null);
    }
    if !status.is_success() {
        return Err(refuse(""));
    }
    answer
        .parse_for_lookup(lookup.partial)
        .map_err(|fault| match fault {
            LookupFault::TooManyValues => refuse(&format!(", with {}", json::TooManyValues)),
            LookupFault::NotJson => refuse(", but not in JSON"),
            LookupFault::Partial => refuse_part(lookup),
        })
}
