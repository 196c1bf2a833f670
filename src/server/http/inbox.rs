//! The page on which a person decides approvals, and a server for it alone.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use http::{Method, StatusCode};
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::approvals::{self, Approver};
use super::body::{HttpRequest, HttpResponse};
use super::hosts::Hosts;
use super::{api, page};
use crate::base::random;
use crate::call::caller::Caller;
use crate::runtime::approvals::Approvals;
use crate::server::accept;
use crate::server::pages::INBOX;

/// Below the routes that it uses, so that a proxy which passes those on passes it on too.
pub const PATH: &str = "/approvals/inbox";
const MODULES: &str = "/approvals/page/";

/// `None` unless the request is for the page or one of its modules.
pub fn file_for(request: &HttpRequest) -> Option<HttpResponse> {
    match (request.method(), request.uri().path()) {
        (&Method::GET, PATH) => Some(page::document(&INBOX, None)),
        (&Method::GET, path) => Some(page::module(&INBOX, path.strip_prefix(MODULES)?)),
        _ => None,
    }
}

/// The inbox on loopback, for whoever has opened the state and so may decide everything in it.
pub struct LocalInbox {
    listener: TcpListener,
    token: String,
}

impl LocalInbox {
    pub async fn bind() -> io::Result<Self> {
        Ok(Self {
            listener: TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?,
            token: random::token(),
        })
    }

    /// A browser sends no fragment to any server.
    pub fn url(&self) -> io::Result<String> {
        let address = self.listener.local_addr()?;
        Ok(format!("http://{address}{PATH}#token={}", self.token))
    }

    pub async fn serve(self, approvals: Approvals) {
        let shared = Arc::new((self.token, approvals));
        let answer = move |request| {
            let shared = shared.clone();
            async move { answer(request, &shared.0, &shared.1).await }
        };
        accept::serve_for_own_user(self.listener, CancellationToken::new(), answer).await;
    }
}

async fn answer(request: HttpRequest, token: &str, approvals: &Approvals) -> HttpResponse {
    if let Err(problem) = Hosts::default().check(request.headers()) {
        return api::error(StatusCode::FORBIDDEN, problem);
    }
    if let Some(file) = file_for(&request) {
        return file;
    }
    let shown = Caller::bearer_token(request.headers()).unwrap_or_default();
    if !bool::from(shown.as_bytes().ct_eq(token.as_bytes())) {
        let message = "Open the address that `tenon approvals --open` has printed.";
        return api::error(StatusCode::UNAUTHORIZED, message);
    }
    if !approvals::is_route(request.uri().path()) {
        return api::error(StatusCode::NOT_FOUND, "No such route.");
    }
    approvals::answer(Approver::Owner(approvals), request).await
}
