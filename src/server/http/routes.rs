//! The HTTP routes, and the checks that stand before all of them.

use std::sync::Arc;

use http::header::{ACCESS_CONTROL_REQUEST_HEADERS, ALLOW};
use http::{Method, StatusCode};

use super::access::Access;
use super::body::{self, HttpRequest, HttpResponse, plain};
use super::hosts::{self, Hosts};
use super::once::{self, SpentIds};
use super::public_url::{METADATA_PATH, PublicUrl};
use super::{api, approvals, inbox, mcp, page, ui};
use crate::call::caller::Identity;
use crate::runtime::gateway::offload;
use crate::server::caller::caller_of;
use crate::server::local_user::OtherUser;
use crate::server::mcp::step_up::NeededScopes;
use crate::server::pages::WORKBENCH;
use crate::server::{Handler, openapi};

pub struct HttpOptions {
    /// How long a client may take to send a request's head, or stall in reading an answer.
    pub client_timeout: std::time::Duration,
    pub max_connections: usize,
    pub has_ui: bool,
    pub hosts: Hosts,
    pub access: Access,
    pub tls: Option<tokio_rustls::TlsAcceptor>,
}

impl HttpOptions {
    pub fn scheme(&self) -> &'static str {
        if self.tls.is_some() { "https" } else { "http" }
    }

    /// `None` if nobody could decide there. `own_url` is the listener's.
    pub fn inbox_url(&self, own_url: &str) -> Option<String> {
        let public = self.access.public_url.as_ref();
        let origin = public.map_or(own_url.into(), PublicUrl::origin);
        (!self.access.is_open()).then(|| format!("{origin}{}{}", self.prefix(), inbox::PATH))
    }

    fn prefix(&self) -> &str {
        self.access
            .public_url
            .as_ref()
            .map_or("", PublicUrl::prefix)
    }

    /// A proxy may take the prefix off or leave it on. A path that is a route as it stands is left alone.
    fn strip_prefix(&self, request: &mut HttpRequest) {
        let (prefix, path) = (self.prefix(), request.uri().path());
        if !prefix.is_empty()
            && !is_route(path)
            && let Some(route) = path.strip_prefix(prefix).filter(|rest| is_route(rest))
            && let Ok(uri) = route.parse()
        {
            *request.uri_mut() = uri;
        }
    }
}

fn is_route(path: &str) -> bool {
    [
        "/",
        "/mcp",
        "/mcp/",
        "/healthz",
        "/metrics",
        "/openapi.json",
    ]
    .contains(&path)
        || approvals::is_route(path)
        || ["/api/", "/ui/", METADATA_PATH]
            .iter()
            .any(|start| path.starts_with(start))
}

pub struct Routes {
    pub handler: Handler,
    pub options: HttpOptions,
    mcp: mcp::McpRoute,
    spent_ids: SpentIds,
}

impl Routes {
    pub fn new(handler: Handler, options: HttpOptions) -> Self {
        Self {
            mcp: mcp::McpRoute::new(handler.clone()),
            spent_ids: SpentIds::default(),
            handler,
            options,
        }
    }

    pub async fn answer(&self, mut request: HttpRequest) -> HttpResponse {
        self.options.strip_prefix(&mut request);
        let origin = match self.options.hosts.check(request.headers()) {
            Ok(origin) => origin,
            Err(problem) => return api::error(StatusCode::FORBIDDEN, problem),
        };
        let asked = origin.as_ref().and_then(|_| {
            request
                .headers()
                .get(ACCESS_CONTROL_REQUEST_HEADERS)
                .cloned()
        });
        let mut response = match self.open_route(&request, origin.is_some()) {
            Some(response) => response,
            None => self.guarded_route(request).await,
        };
        if let Some(origin) = origin {
            hosts::share_with(origin, asked, &mut response);
        }
        response
    }

    /// For a connection past the limit. A health check still passes, since the server is only busy.
    pub async fn turn_away(&self, mut request: HttpRequest) -> HttpResponse {
        self.options.strip_prefix(&mut request);
        if request.uri().path() == "/healthz" {
            return self.answer(request).await;
        }
        if !request.headers().contains_key(http::header::EXPECT) {
            body::discard(request.into_body()).await;
        }
        let limit = self.options.max_connections;
        api::busy(format_args!(
            "The server is busy with its limit of {limit} connections (--max-connections)"
        ))
    }

    /// What needs no token.
    fn open_route(
        &self,
        request: &HttpRequest,
        is_from_allowed_page: bool,
    ) -> Option<HttpResponse> {
        match (request.method(), request.uri().path()) {
            (&Method::GET | &Method::HEAD, "/healthz") => Some(plain(StatusCode::OK, "ok\n")),
            (&Method::GET, path) if self.options.has_ui && path.starts_with(ui::MODULES) => {
                Some(page::module(&WORKBENCH, &path[ui::MODULES.len()..]))
            }
            (&Method::OPTIONS, _) if is_from_allowed_page => {
                Some(plain(StatusCode::NO_CONTENT, ""))
            }
            (&Method::GET, path) if self.options.access.is_metadata_path(path) => {
                let metadata = self.options.access.metadata(
                    request.headers(),
                    self.options.scheme(),
                    &self.handler.gateway.catalog(),
                );
                Some(metadata.unwrap_or_else(|| {
                    api::error(StatusCode::NOT_FOUND, "This server has no OAuth issuer.")
                }))
            }
            _ => inbox::file_for(request),
        }
    }

    async fn describe(&self, request: HttpRequest) -> HttpResponse {
        let catalog = self.handler.gateway.catalog();
        let caller = caller_of(&mut request.into_parts().0);
        let needs_token = !self.options.access.is_open();
        let prefix = self.options.prefix().to_owned();
        offload::run_if(catalog.is_large(), move || {
            let description = openapi::describe(&catalog, &caller, needs_token, &prefix);
            body::json(StatusCode::OK, &description)
        })
        .await
    }

    fn is_repeat(&self, request: &HttpRequest, identity: &Identity) -> bool {
        self.options.has_ui
            && request
                .headers()
                .get(once::HEADER)
                .is_some_and(|id| !self.spent_ids.spend(&identity.name, id.as_bytes()))
    }

    async fn guarded_route(&self, mut request: HttpRequest) -> HttpResponse {
        if request.extensions().get::<OtherUser>().is_some() {
            return api::error(StatusCode::FORBIDDEN, OtherUser::MESSAGE);
        }
        let is_page =
            self.options.has_ui && request.method() == Method::GET && request.uri().path() == "/";
        match self
            .options
            .access
            .identify(request.headers(), self.options.scheme())
            .await
        {
            Ok(identity) if self.is_repeat(&request, &identity) => {
                body::discard(request.into_body()).await;
                return api::error(
                    StatusCode::CONFLICT,
                    "A request with this id has arrived before, so it is not run again.",
                );
            }
            Ok(identity) => request.extensions_mut().insert(identity),
            Err(response) => {
                if response.status() == StatusCode::UNAUTHORIZED {
                    self.handler.gateway.metrics.unauthorized.inc();
                }
                return if is_page {
                    page::document(&WORKBENCH, Some(&response))
                } else {
                    *response
                };
            }
        };
        self.route(request, is_page).await
    }

    /// Only a JWT's holder can get more scopes, and only a client from 2025-11-25 on knows how.
    async fn answer_mcp(&self, mut request: HttpRequest) -> HttpResponse {
        let can_step_up = mcp::revision(request.headers()).is_some_and(|it| it >= "2025-11-25");
        let identity = request.extensions().get::<Arc<Identity>>();
        let Some(identity) = identity
            .filter(|it| can_step_up && !it.claims.is_empty())
            .cloned()
        else {
            return self.mcp.answer(request).await;
        };
        let access = &self.options.access;
        let metadata_url = access.metadata_url(request.headers(), self.options.scheme());
        let needed = NeededScopes::default();
        request.extensions_mut().insert(needed.clone());
        let response = self.mcp.answer(request).await;
        match needed.get() {
            Some(needed) => access.step_up(response, needed, &identity, &metadata_url),
            None => response,
        }
    }

    async fn route(&self, request: HttpRequest, is_page: bool) -> HttpResponse {
        match (request.method(), request.uri().path()) {
            (_, "/mcp" | "/mcp/") => Box::pin(self.answer_mcp(request)).await,
            _ if is_page => page::document(&WORKBENCH, None),
            (_, path) if self.options.has_ui && path.starts_with("/ui/") => {
                Box::pin(ui::answer(&self.handler, &self.options.access, request)).await
            }
            (_, path) if approvals::is_route(path) => {
                Box::pin(approvals::answer_caller(
                    &self.handler.gateway,
                    self.options.access.is_open(),
                    request,
                ))
                .await
            }
            (&Method::GET, "/openapi.json") => self.describe(request).await,
            (&Method::GET, "/metrics") => body::respond(
                StatusCode::OK,
                "application/openmetrics-text; version=1.0.0; charset=utf-8",
                self.handler.gateway.metrics.to_text(),
            ),
            (&Method::POST, path) if path.starts_with("/api/") => {
                api::call(&self.handler.gateway, request).await
            }
            (_, path) if path.starts_with("/api/") => body::with_header(
                api::error(StatusCode::METHOD_NOT_ALLOWED, "Call a tool with POST."),
                ALLOW,
                "POST",
            ),
            _ => api::error(
                StatusCode::NOT_FOUND,
                "No such route. MCP is at /mcp, and each tool at POST /api/{tool}.",
            ),
        }
    }
}
