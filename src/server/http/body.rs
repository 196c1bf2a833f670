//! Reading a request's body within the limits, and making responses.

use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use http::header::{CONTENT_TYPE, EXPECT};
use http::request::Parts;
use http::{HeaderName, HeaderValue, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};

use crate::limits::Limits;
use crate::outcome::{CallError, ErrorKind};
use crate::{request, text_file};

pub type Response = http::Response<UnsyncBoxBody<Bytes, Infallible>>;

/// How long a client has to send a body. The listener puts it in each request's extensions.
#[derive(Clone, Copy)]
pub struct Patience(pub Duration);

/// `allowance` is what the body may hold besides a tool's input.
pub async fn read(parts: &Parts, mut body: Incoming, limits: &Limits, allowance: usize) -> Result<String, CallError> {
    let limit = limits.input.saturating_add(allowance);
    let unreadable = |cause: &dyn std::fmt::Display| {
        CallError::new(ErrorKind::Input, format!("Cannot read the request's body: {cause}."))
    };
    if body.size_hint().lower() <= limit as u64 {
        let patience = parts.extensions.get().map_or(limits.timeout, |Patience(patience)| *patience);
        match tokio::time::timeout(patience, Limited::new(&mut body, limit).collect()).await {
            Ok(Ok(collected)) => return text_file::decode(collected.to_bytes()).map_err(|error| unreadable(&error)),
            Ok(Err(error)) if error.is::<LengthLimitError>() => {}
            Ok(Err(error)) => return Err(unreadable(&error)),
            Err(_) => return Err(unreadable(&"it came too slowly (--client-timeout)")),
        }
    }
    // A client that is still sending would see a reset, and never the refusal.
    if !parts.headers.contains_key(EXPECT) {
        tokio::spawn(tokio::time::timeout(Duration::from_secs(5), async move {
            while let Some(Ok(_)) = body.frame().await {}
        }));
    }
    Err(request::input_too_large(limits.input))
}

pub fn respond(status: StatusCode, media_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = http::Response::new(Full::new(body.into()).boxed_unsync());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

/// Server-sent events, one for each message.
pub fn events(messages: impl Stream<Item = String> + Send + 'static) -> Response {
    // A comment now and then keeps proxies from closing the stream, and finds a client that has gone.
    let frames = stream::unfold(Box::pin(messages), |mut messages| async {
        let text = match tokio::time::timeout(Duration::from_secs(15), messages.next()).await {
            Ok(message) => format!("event: message\ndata: {}\n\n", message?),
            Err(_) => ":\n\n".into(),
        };
        Some((Ok(hyper::body::Frame::data(text.into())), messages))
    });
    let body = http_body_util::StreamBody::new(frames).boxed_unsync();
    // Without this, nginx would hold the events back.
    with_header(
        respond(StatusCode::OK, "text/event-stream", "").map(|_| body),
        HeaderName::from_static("x-accel-buffering"),
        "no",
    )
}

pub fn plain(status: StatusCode, text: &'static str) -> Response {
    respond(status, "text/plain; charset=utf-8", text)
}

pub fn json(status: StatusCode, value: &impl serde::Serialize) -> Response {
    match serde_json::to_vec(value) {
        Ok(bytes) => respond(status, "application/json", bytes),
        Err(_) => plain(StatusCode::INTERNAL_SERVER_ERROR, "Cannot write the answer.\n"),
    }
}

pub fn with_header(mut response: Response, name: HeaderName, value: impl TryInto<HeaderValue>) -> Response {
    response.headers_mut().extend(value.try_into().ok().map(|value| (name, value)));
    response
}
