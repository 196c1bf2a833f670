//! Sends one request, and reads its answer up to a limit.

use http::Method;
use url::{Position, Url};

use crate::credential::Masker;
use crate::limits::show_size;
use crate::outcome::{CallError, ErrorKind};
use crate::request::Request;
use crate::response::Response;
use crate::web::{cause, read_body};

pub struct Fault {
    pub stage: Stage,
    pub error: CallError,
}

#[derive(PartialEq)]
pub enum Stage {
    /// The upstream has seen nothing of the request.
    NotConnected,
    Broken,
    TooLarge,
}

pub async fn send(
    client: &reqwest::Client,
    request: Request,
    url: Url,
    limit: usize,
    masker: &Masker,
) -> Result<Response, Fault> {
    let origin = &request.url[..url[..Position::BeforePath].len()];
    let is_idempotent = request.method.is_idempotent();
    let failed = |error: reqwest::Error| {
        let (stage, problem, warning) = match error.is_connect() {
            true => (Stage::NotConnected, "Cannot connect to", String::new()),
            false if is_idempotent => (Stage::Broken, "Got no complete answer from", String::new()),
            false => (Stage::Broken, "Got no complete answer from", format!(" {}", super::retry::OUTCOME_UNKNOWN)),
        };
        Fault {
            stage,
            error: CallError::new(
                ErrorKind::Upstream,
                masker.text(&format!("{problem} {origin}: {}.{warning}", cause(error))),
            ),
        }
    };
    let mut outgoing = reqwest::Request::new(request.method, url);
    *outgoing.headers_mut() = request.headers;
    *outgoing.body_mut() = request.body.map(Into::into);
    if outgoing.body().is_none() && matches!(*outgoing.method(), Method::POST | Method::PUT | Method::PATCH) {
        // Some servers answer 411 without it.
        outgoing.headers_mut().insert(http::header::CONTENT_LENGTH, 0.into());
    }
    let mut incoming = client.execute(outgoing).await.map_err(failed)?;
    let Some(body) = read_body(&mut incoming, limit).await.map_err(failed)? else {
        let message = format!(
            "The upstream answered {}, with more than the limit of {} (--max-response).",
            incoming.status(),
            show_size(limit)
        );
        return Err(Fault { stage: Stage::TooLarge, error: CallError::new(ErrorKind::Upstream, message) });
    };
    Ok(Response { status: incoming.status(), headers: std::mem::take(incoming.headers_mut()), body })
}
