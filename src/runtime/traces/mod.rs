//! OpenTelemetry spans, sent to a collector by OTLP over HTTP.
#![cfg_attr(not(feature = "traces"), allow(dead_code))]

#[cfg(not(feature = "traces"))]
mod absent;
#[cfg(feature = "traces")]
mod collector;
#[cfg(feature = "traces")]
mod exporter;
mod settings;
#[cfg(feature = "traces")]
mod spans;

#[cfg(not(feature = "traces"))]
pub use absent::{CallSpans, Traces};
#[cfg(feature = "traces")]
pub use {exporter::Traces, spans::CallSpans};

/// What a span may tell of a request.
pub struct RequestSpan<'a> {
    pub method: &'a str,
    /// The name that an MCP server has for the tool.
    pub mcp_tool: Option<&'a str>,
    /// Set if the request goes there, and the address is no secret. Only its host and port are told.
    pub base_url: Option<&'a str>,
    pub is_lookup: bool,
    /// How often it has been sent before.
    pub retries: usize,
}
