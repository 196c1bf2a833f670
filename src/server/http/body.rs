//! Reading a request's body within the limits, and making responses.

use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use http::header::{CONTENT_TYPE, EXPECT};
use http::request::Parts;
use http::{HeaderName, HeaderValue, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Body, Incoming};
use tokio::time::Instant;

use crate::base::limits::Limits;
use crate::base::text_file;
use crate::call::outcome::{CallError, ErrorKind};
use crate::call::request;
use crate::runtime::gateway::offload::MAX_LIGHT_BYTES;
use crate::runtime::gateway::{MemoryReservation, MemoryUse, footprint};
use crate::server::accept::DEFAULT_CLIENT_TIMEOUT;

const TOO_SLOW: &str = "it came too slowly (--client-timeout)";

pub type HttpRequest = http::Request<Incoming>;
pub type HttpResponse = http::Response<UnsyncBoxBody<Bytes, Infallible>>;

/// How long a client has to send a body. The listener puts it in each request's extensions.
#[derive(Clone, Copy)]
pub struct BodyTimeout(pub Duration);

/// `extra_bytes` is what the body may hold besides a tool's input.
pub async fn read(
    parts: &Parts,
    mut body: Incoming,
    limits: &Limits,
    extra_bytes: usize,
    reservation: &MemoryReservation,
) -> Result<String, CallError> {
    let timeout = parts
        .extensions
        .get()
        .map_or(limits.timeout, |BodyTimeout(timeout)| *timeout);
    let limit = limits.input.saturating_add(extra_bytes);
    let is_announced_too_large = body.size_hint().lower() > limit as u64;
    let read = if is_announced_too_large {
        Ok(None)
    } else {
        collect(&mut body, limit, timeout, limits, reservation).await
    };
    let refusal = match read {
        Ok(Some(bytes)) => return text_file::decode(bytes).map_err(|error| unreadable(&error)),
        Ok(None) => request::input_too_large(limits.input),
        Err(refusal) => refusal,
    };
    reservation.reduce(MemoryUse::Message, 0);
    // With `Expect`, a client sends nothing until its body is asked for.
    if !(is_announced_too_large && parts.headers.contains_key(EXPECT)) {
        tokio::spawn(discard(body));
    }
    Err(refusal)
}

/// For a body that is no tool's input, and is too small to count against the memory limit.
pub async fn read_small(request: HttpRequest) -> Result<String, CallError> {
    const LIMIT: usize = 64 * 1024;
    let timeout = request.extensions().get();
    let timeout = timeout.map_or(DEFAULT_CLIENT_TIMEOUT, |BodyTimeout(timeout)| *timeout);
    let reading = Limited::new(request.into_body(), LIMIT).collect();
    match tokio::time::timeout(timeout, reading).await {
        Ok(Ok(collected)) => {
            text_file::decode(collected.to_bytes()).map_err(|error| unreadable(&error))
        }
        Ok(Err(cause)) => Err(unreadable(&cause)),
        Err(_) => Err(unreadable(&TOO_SLOW)),
    }
}

/// A client that is still sending would see a reset, and never the refusal.
pub async fn discard(mut body: Incoming) {
    const DISCARD_TIMEOUT: Duration = Duration::from_secs(5);
    let _ = tokio::time::timeout(DISCARD_TIMEOUT, async {
        while let Some(Ok(_)) = body.frame().await {}
    })
    .await;
}

/// `None` past the limit. Memory is reserved as the body comes, so that announcing one takes none.
async fn collect(
    body: &mut Incoming,
    limit: usize,
    timeout: Duration,
    limits: &Limits,
    reservation: &MemoryReservation,
) -> Result<Option<Vec<u8>>, CallError> {
    let started = Instant::now();
    let mut bytes = Vec::with_capacity(body.size_hint().lower() as usize);
    loop {
        let frame = tokio::time::timeout_at(started + timeout, body.frame()).await;
        let Some(frame) = frame.map_err(|_| unreadable(&TOO_SLOW))? else {
            return Ok(Some(bytes));
        };
        let Ok(chunk) = frame.map_err(|error| unreadable(&error))?.into_data() else {
            continue;
        };
        let length = bytes.len() + chunk.len();
        if length > limit {
            return Ok(None);
        }
        reservation
            .reserve(
                MemoryUse::Message,
                footprint::while_reading(length),
                started + timeout.min(limits.timeout),
            )
            .await?;
        bytes.extend_from_slice(&chunk);
    }
}

fn unreadable(cause: &dyn std::fmt::Display) -> CallError {
    CallError::new(
        ErrorKind::Input,
        format!("Cannot read the request's body: {cause}."),
    )
}

/// A large answer holds its call's memory until the client has taken it.
pub async fn with_reservation(
    response: HttpResponse,
    reservation: MemoryReservation,
) -> HttpResponse {
    struct ReservedBytes {
        bytes: Bytes,
        _reservation: MemoryReservation,
    }
    impl AsRef<[u8]> for ReservedBytes {
        fn as_ref(&self) -> &[u8] {
            &self.bytes
        }
    }
    if response
        .body()
        .size_hint()
        .exact()
        .is_none_or(|length| length <= MAX_LIGHT_BYTES as u64)
    {
        return response;
    }
    let (parts, body) = response.into_parts();
    let Ok(collected) = body.collect().await;
    let reserved = ReservedBytes {
        bytes: collected.to_bytes(),
        _reservation: reservation,
    };
    HttpResponse::from_parts(parts, Full::new(Bytes::from_owner(reserved)).boxed_unsync())
}

pub fn respond(
    status: StatusCode,
    media_type: &'static str,
    body: impl Into<Bytes>,
) -> HttpResponse {
    let mut response = http::Response::new(Full::new(body.into()).boxed_unsync());
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

/// Server-sent events, one for each message.
pub fn events(messages: impl Stream<Item = String> + Send + 'static) -> HttpResponse {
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

pub fn is_events(response: &HttpResponse) -> bool {
    let media_type = response.headers().get(CONTENT_TYPE);
    media_type.is_some_and(|it| it.as_bytes().starts_with(b"text/event-stream"))
}

/// The messages in an answer of this server's own, which is one message or has whole events in each frame.
pub fn messages(response: HttpResponse) -> impl Stream<Item = String> + Send {
    let is_events = is_events(&response);
    let frames = response.into_body().into_data_stream();
    frames.flat_map(move |Ok(frame)| {
        let text = String::from_utf8_lossy(&frame);
        let mut messages: Vec<String> = if is_events {
            let data = text.lines().filter_map(|line| line.strip_prefix("data:"));
            data.map(|message| message.trim().into()).collect()
        } else {
            vec![text.into_owned()]
        };
        messages.retain(|message| !message.is_empty());
        stream::iter(messages)
    })
}

pub fn plain(status: StatusCode, text: &'static str) -> HttpResponse {
    respond(status, "text/plain; charset=utf-8", text)
}

pub fn json(status: StatusCode, value: &impl serde::Serialize) -> HttpResponse {
    match serde_json::to_vec(value) {
        Ok(bytes) => respond(status, "application/json", bytes),
        Err(_) => plain(
            StatusCode::INTERNAL_SERVER_ERROR,
            "Cannot write the answer.\n",
        ),
    }
}

pub fn with_header(
    mut response: HttpResponse,
    name: HeaderName,
    value: impl TryInto<HeaderValue>,
) -> HttpResponse {
    if let Ok(value) = value.try_into() {
        response.headers_mut().insert(name, value);
    }
    response
}

/// Tells the client when to try again, if the error knows.
pub fn with_retry_after(response: HttpResponse, wait: Option<Duration>) -> HttpResponse {
    match wait {
        Some(wait) => with_header(response, http::header::RETRY_AFTER, wait.as_secs()),
        None => response,
    }
}
