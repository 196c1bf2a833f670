//! The tools over MCP, on stdio and HTTP, and over a plain HTTP API.

pub mod accept;
mod caller;
mod http;
mod lifecycle;
mod local_user;
mod mcp;
mod openapi;
mod pages;
mod reload;
mod workbench;

pub use self::http::{
    Access, Hosts, HttpOptions, HttpServer, Issuer, IssuerScopes, LocalInbox, PublicUrl,
    StaticToken, is_scope, tls_acceptor,
};
pub use mcp::{Handler, serve_stdio};
pub use reload::{Hangups, Reloader, log_warnings};
