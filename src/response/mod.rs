//! What the upstream sent becomes a result. No I/O happens here.

mod decode;

use bytes::Bytes;
use http::header::LOCATION;
use http::{HeaderMap, StatusCode};

use crate::credential::Masker;
use crate::outcome::{CallError, ErrorKind, Outcome, Payload, Reply};

/// An upstream's answer, decompressed.
#[derive(Clone)]
pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Response {
    pub fn header(&self, name: impl http::header::AsHeaderName) -> Option<&str> {
        str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    pub fn redirect_target(&self) -> Option<&str> {
        self.header(LOCATION).filter(|_| matches!(self.status.as_u16(), 301 | 302 | 303 | 307 | 308))
    }
}

pub fn interpret(response: &Response, masker: &Masker) -> Outcome {
    if !response.status.is_success() {
        return Err(failure(response, masker));
    }
    let payload = masker.payload(decode::payload(response));
    let notices =
        (payload == Payload::Empty).then(|| format!("The upstream answered {}, with no content.", response.status));
    Ok(Reply { notices: notices.into_iter().collect(), payload })
}

fn failure(response: &Response, masker: &Masker) -> CallError {
    let message = match response.redirect_target() {
        Some(target) => format!(
            "The upstream answered {}, a redirect to {}. It was not followed, because it could lead outside the grant.",
            response.status,
            masker.text(target)
        ),
        None => format!("The upstream answered {}.", response.status),
    };
    CallError::new(ErrorKind::Upstream, message).with_payload(masker.payload(decode::payload(response)))
}
