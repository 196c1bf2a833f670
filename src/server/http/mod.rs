//! The HTTP server.

mod access;
mod api;
mod approvals;
mod body;
mod hosts;
mod inbox;
mod jwt;
mod keys;
mod listener;
mod mcp;
mod once;
mod page;
mod public_url;
mod routes;
mod scopes;
mod signature;
mod tls;
mod ui;

pub use access::{Access, StaticToken};
pub use hosts::Hosts;
pub use inbox::LocalInbox;
pub use jwt::Issuer;
pub use listener::HttpServer;
pub use public_url::PublicUrl;
pub use routes::HttpOptions;
pub use scopes::{IssuerScopes, is_scope};
pub use tls::tls_acceptor;
