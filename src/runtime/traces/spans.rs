//! What the spans of one call say, by OpenTelemetry's conventions for MCP and HTTP.
//!
//! Nothing that a caller or an upstream wrote comes here, but for the trace context and a status.

use std::time::SystemTime;

use http::{HeaderMap, HeaderValue, StatusCode};
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{Span as _, SpanBuilder, SpanKind, Status, TraceContextExt};
use opentelemetry::{Context, KeyValue};
use opentelemetry_http::HeaderExtractor;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::Span;
use url::Url;

use super::{RequestSpan, Traces};

pub struct CallSpans {
    call: Span,
    /// The request that is under way. A call makes one at a time.
    request: Option<Span>,
}

impl CallSpans {
    /// `tool` is `None` for a name that is no tool's. `context` has the caller's trace headers.
    pub fn start(
        traces: &Traces,
        tool: Option<&str>,
        context: &HeaderMap,
        started: SystemTime,
    ) -> Self {
        let parent = TraceContextPropagator::new()
            .extract_with_context(&Context::new(), &HeaderExtractor(context));
        let call = tool_call(tool)
            .with_kind(SpanKind::Server)
            .with_start_time(started)
            .start_with_context(&traces.tracer, &parent);
        Self {
            call,
            request: None,
        }
    }

    pub fn start_request(&mut self, traces: &Traces, upstream: &RequestSpan<'_>) {
        let builder =
            match upstream.mcp_tool {
                Some(tool) => tool_call(Some(tool)),
                None => SpanBuilder::from_name(upstream.method.to_owned()).with_attributes([
                    KeyValue::new("http.request.method", upstream.method.to_owned()),
                ]),
            };
        let parent = Context::new().with_remote_span_context(self.call.span_context().clone());
        let mut span = builder
            .with_kind(SpanKind::Client)
            .start_with_context(&traces.tracer, &parent);
        if let Some(url) = upstream.base_url.and_then(|url| Url::parse(url).ok())
            && let (Some(host), Some(port)) = (url.host_str(), url.port_or_known_default())
        {
            let host = host.trim_matches(['[', ']']).to_owned();
            span.set_attribute(KeyValue::new("server.address", host));
            span.set_attribute(KeyValue::new("server.port", i64::from(port)));
        }
        if let Ok(retries @ 1..) = i64::try_from(upstream.retries) {
            span.set_attribute(KeyValue::new("http.request.resend_count", retries));
        }
        if upstream.is_lookup {
            span.set_attribute(KeyValue::new("tenon.lookup", true));
        }
        self.request = Some(span);
    }

    /// Names the request that is under way.
    pub fn traceparent(&self) -> Option<HeaderValue> {
        let context = self.request.as_ref()?.span_context();
        let flags = u8::from(context.is_sampled());
        format!(
            "00-{}-{}-{flags:02x}",
            context.trace_id(),
            context.span_id()
        )
        .try_into()
        .ok()
    }

    /// Without `error`, a status of 400 or more is the error.
    pub fn end_request(&mut self, status: Option<StatusCode>, error: Option<&str>) {
        let Some(mut span) = self.request.take() else {
            return;
        };
        if let Some(status) = status {
            let code = i64::from(status.as_u16());
            span.set_attribute(KeyValue::new("http.response.status_code", code));
        }
        let failed = status.filter(|status| status.as_u16() >= 400);
        end(span, error.or(failed.as_ref().map(StatusCode::as_str)));
    }

    /// A request that is still under way ends with the call, and for the same cause.
    pub fn end(mut self, error: Option<&str>, is_cached: bool) {
        self.end_request(None, error);
        if is_cached {
            self.call.set_attribute(KeyValue::new("tenon.cached", true));
        }
        end(self.call, error);
    }
}

fn tool_call(tool: Option<&str>) -> SpanBuilder {
    let mut name = String::from("tools/call");
    let mut attributes = vec![
        KeyValue::new("mcp.method.name", "tools/call"),
        KeyValue::new("gen_ai.operation.name", "execute_tool"),
    ];
    if let Some(tool) = tool {
        name = format!("{name} {tool}");
        attributes.push(KeyValue::new("gen_ai.tool.name", tool.to_owned()));
    }
    SpanBuilder::from_name(name).with_attributes(attributes)
}

/// An error has no description, since messages quote inputs and replies.
fn end(mut span: Span, error: Option<&str>) {
    if let Some(error) = error {
        span.set_attribute(KeyValue::new("error.type", error.to_owned()));
        span.set_status(Status::error(""));
    }
    span.end();
}
