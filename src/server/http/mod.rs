//! The HTTP listener and its routes.

mod api;
mod body;
mod hosts;
mod mcp;
mod session;

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use http::{Method, StatusCode};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use super::Handler;
use body::{Response, plain};

type Request = http::Request<Incoming>;

pub struct HttpServer {
    listener: TcpListener,
    routes: Arc<Routes>,
}

struct Routes {
    handler: Handler,
    hosts: hosts::Hosts,
    mcp: mcp::Endpoint,
}

impl HttpServer {
    pub async fn bind(address: SocketAddr, handler: Handler) -> io::Result<Self> {
        let listener = TcpListener::bind(address).await?;
        let routes = Routes { hosts: hosts::Hosts, mcp: mcp::Endpoint::new(handler.clone()), handler };
        Ok(Self { listener, routes: Arc::new(routes) })
    }

    pub fn url(&self) -> io::Result<String> {
        Ok(format!("http://{}", self.listener.local_addr()?))
    }

    pub async fn run(self) {
        loop {
            let stream = match self.listener.accept().await {
                Ok((stream, _)) => stream,
                Err(error) => {
                    // Most likely out of descriptors, which passes as connections close.
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                }
            };
            let _ = stream.set_nodelay(true);
            let routes = self.routes.clone();
            tokio::spawn(async move {
                let service = service_fn(|request| async { Ok::<_, Infallible>(routes.answer(request).await) });
                http1::Builder::new().serve_connection(TokioIo::new(stream), service).await
            });
        }
    }
}

impl Routes {
    async fn answer(&self, request: Request) -> Response {
        if let Err(problem) = self.hosts.check(request.headers()) {
            return api::error(StatusCode::FORBIDDEN, problem);
        }
        match (request.method(), request.uri().path()) {
            (&Method::GET | &Method::HEAD, "/healthz") => plain(StatusCode::OK, "ok\n"),
            (_, "/mcp" | "/mcp/") => self.mcp.answer(request).await,
            (&Method::POST, path) if path.starts_with("/api/") => api::call(&self.handler.gateway, request).await,
            (_, path) if path.starts_with("/api/") => body::with_header(
                api::error(StatusCode::METHOD_NOT_ALLOWED, "Call a tool with POST."),
                http::header::ALLOW,
                "POST",
            ),
            _ => api::error(StatusCode::NOT_FOUND, "No such route. MCP is at /mcp, and each tool at POST /api/{tool}."),
        }
    }
}
