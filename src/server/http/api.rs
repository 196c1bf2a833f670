//! `POST /api/{tool}`, for callers that do not speak MCP.

use http::StatusCode;
use percent_encoding::percent_decode_str;

use super::Request;
use super::body::{self, Response};
use crate::gateway::{Call, Gateway};
use crate::outcome::{CallError, ErrorKind, Outcome};
use crate::server::result::tool_result;

pub async fn call(gateway: &Gateway, request: Request) -> Response {
    let (mut parts, incoming) = request.into_parts();
    let name = percent_decode_str(parts.uri.path().trim_start_matches("/api/")).decode_utf8_lossy().into_owned();
    let input =
        body::read(&parts, incoming, &gateway.options.limits, 0).await.and_then(|text| gateway.parse_input(&text));
    let outcome = gateway.call(Call::new(&name, &input, &super::caller_of(&mut parts))).await;
    answer(outcome.as_ref().err().map_or(StatusCode::OK, |error| status_of(error.kind())), outcome)
}

/// A refusal that is not a tool's, in the same shape as one that is.
pub fn error(status: StatusCode, message: &str) -> Response {
    answer(status, Err(CallError::new(ErrorKind::Policy, message)))
}

fn answer(status: StatusCode, outcome: Outcome) -> Response {
    let retry_after = outcome.as_ref().err().and_then(|error| error.0.retry_after);
    let mut result = tool_result(outcome);
    result.result_type = None;
    let mut response = body::json(status, &result);
    response.headers_mut().extend(retry_after.map(|wait| (http::header::RETRY_AFTER, wait.as_secs().into())));
    response
}

pub fn status_of(kind: ErrorKind) -> StatusCode {
    match kind {
        ErrorKind::Input => StatusCode::BAD_REQUEST,
        ErrorKind::Policy => StatusCode::FORBIDDEN,
        ErrorKind::NoSuchTool => StatusCode::NOT_FOUND,
        ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        ErrorKind::Setup | ErrorKind::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        ErrorKind::Upstream => StatusCode::BAD_GATEWAY,
        ErrorKind::RateLimited => StatusCode::TOO_MANY_REQUESTS,
        ErrorKind::Timeout => StatusCode::GATEWAY_TIMEOUT,
    }
}
