//! A success as the caller gets it: the filtered data, and notices of the status and the headers.

use http::StatusCode;
use http::header::LOCATION;
use serde_json::{Value, json};

use super::answer::{HttpAnswer, ReplyFilter, UpstreamAnswer};
use crate::call::mask::{MASK, MASKED_NOTICE, Masker};
use crate::call::outcome::{CallError, CallResult, ErrorKind, Payload};
use crate::plan::Shaping;

pub fn shape(shaping: &Shaping, answer: &UpstreamAnswer, masker: &Masker) -> CallResult {
    let location = answer
        .http()
        .and_then(|response| location_notice(response, masker));
    let fail = |problem: &str| {
        let message = format!("{}, {problem}.", answer.answered());
        let mut error = CallError::new(ErrorKind::Upstream, message);
        if let Some(location) = &location {
            error.add_sentence(location);
        }
        error
    };
    let filter = ReplyFilter {
        shaping,
        answer,
        masker,
    };
    let mut reply = filter
        .data()
        .map_err(|cause| fail(&format!("but its reply is withheld: {cause}")))?;
    if shaping.reject_empty && reply.payload.is_blank() {
        return Err(fail(
            "with an empty result, which this tool treats as a failure (`reject-empty`)",
        ));
    }
    let mut notices = Vec::new();
    if let Some(names) = &shaping.metadata {
        let headers: Value = names
            .iter()
            .filter_map(|name| Some((name.as_str(), masker.text(answer.header(name)?))))
            .collect();
        notices.push(json!({ "status": answer.reported_status(), "headers": headers }).to_string());
    }
    if reply.payload == Payload::Empty {
        notices.push(format!("{}, with no content.", answer.answered()));
    }
    let is_in_metadata = |names: &Vec<_>| names.contains(&LOCATION);
    if let Some(location) = location
        && !shaping.metadata.as_ref().is_some_and(is_in_metadata)
    {
        notices.push(location);
    }
    let shows_mask = notices.iter().any(|notice| notice.contains(MASK));
    if shows_mask && !reply.notices.iter().any(|notice| notice == MASKED_NOTICE) {
        reply.notices.push(MASKED_NOTICE.into());
    }
    reply.notices.splice(..0, notices);
    Ok(reply)
}

/// Where the new thing is, or the work on it. Often the reply says nothing else.
fn location_notice(response: &HttpAnswer, masker: &Masker) -> Option<String> {
    let location = masker.text(response.header(LOCATION)?);
    matches!(response.status, StatusCode::CREATED | StatusCode::ACCEPTED)
        .then(|| format!("The reply's `Location` is {location}"))
}
