//! Sends one request, and reads its answer up to a limit.

use std::sync::OnceLock;

use url::{Position, Url};

use super::Options;
use crate::credential::Masker;
use crate::limits::show_size;
use crate::outcome::{CallError, ErrorKind};
use crate::request::Request;
use crate::response::Response;
use crate::web::{self, cause, read_body};

/// Each is made on first use, so that a plain-HTTP upstream needs no root certificates.
#[derive(Default)]
pub struct Clients {
    plain: OnceLock<reqwest::Client>,
    secure: OnceLock<reqwest::Client>,
}

impl Clients {
    fn for_url(&self, url: &Url, options: &Options) -> Result<&reqwest::Client, CallError> {
        let is_secure = url.scheme() == "https";
        let slot = if is_secure { &self.secure } else { &self.plain };
        if let Some(client) = slot.get() {
            return Ok(client);
        }
        // The library's own redirects would take credentials to other origins.
        let mut builder = web::client_builder(url).redirect(reqwest::redirect::Policy::none());
        if options.ignore_proxies {
            builder = builder.no_proxy();
        }
        let client = builder
            .build()
            .map_err(|error| CallError::new(ErrorKind::Setup, format!("Cannot set up TLS: {}.", cause(error))))?;
        Ok(slot.get_or_init(|| client))
    }

    pub async fn send(&self, request: Request, options: &Options, masker: &Masker) -> Result<Response, CallError> {
        let url = Url::parse(&request.url).ok().filter(|url| url.as_str() == request.url);
        let url = url.ok_or_else(|| {
            CallError::new(ErrorKind::Input, "The request's URL would change on its way out. Nothing was sent.")
        })?;
        let client = self.for_url(&url, options)?;
        let origin = &request.url[..url[..Position::BeforePath].len()];
        let failed = |error: reqwest::Error| {
            let stage = if error.is_connect() { "Cannot connect to" } else { "Got no complete answer from" };
            CallError::new(ErrorKind::Upstream, masker.text(&format!("{stage} {origin}: {}.", cause(error))))
        };
        let mut outgoing = reqwest::Request::new(request.method, url);
        *outgoing.headers_mut() = request.headers;
        *outgoing.body_mut() = request.body.map(Into::into);
        if outgoing.body().is_none()
            && matches!(*outgoing.method(), http::Method::POST | http::Method::PUT | http::Method::PATCH)
        {
            // Some servers answer 411 without it.
            outgoing.headers_mut().insert(http::header::CONTENT_LENGTH, 0.into());
        }
        let mut incoming = client.execute(outgoing).await.map_err(failed)?;
        let Some(body) = read_body(&mut incoming, options.limits.response).await.map_err(failed)? else {
            let message = format!(
                "The upstream answered {}, with more than the limit of {} (--max-response).",
                incoming.status(),
                show_size(options.limits.response)
            );
            return Err(CallError::new(ErrorKind::Upstream, message));
        };
        Ok(Response { status: incoming.status(), headers: std::mem::take(incoming.headers_mut()), body })
    }
}
