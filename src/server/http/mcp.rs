//! `/mcp`: the SDK's stateless service, with what older revisions need from a session.

use std::sync::Arc;

use bytes::Bytes;
use http::{Method, StatusCode};
use http_body_util::{BodyExt, Full};
use rmcp::ErrorData;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;

use super::body::{self, Response};
use super::session::{self, InFlight};
use super::{Request, api};
use crate::server::Handler;
use crate::server::envelope::{ALLOWANCE, Envelope};

pub struct Endpoint {
    handler: Handler,
    sdk: StreamableHttpService<Handler, NeverSessionManager>,
    in_flight: InFlight,
}

impl Endpoint {
    pub fn new(handler: Handler) -> Self {
        // Hosts, origins and sizes are checked before this, as for every other route.
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .disable_allowed_hosts()
            .with_max_request_body_bytes(usize::MAX);
        let shared = handler.clone();
        let sdk = StreamableHttpService::new(move || Ok(shared.clone()), Arc::default(), config);
        Self { handler, sdk, in_flight: InFlight::default() }
    }

    pub async fn answer(&self, request: Request) -> Response {
        if request.method() != Method::POST {
            return self.sdk.handle(request).await.map(BodyExt::boxed_unsync);
        }
        let gateway = &self.handler.gateway;
        let (mut parts, incoming) = request.into_parts();
        let message = match body::read(&parts, incoming, &gateway.options.limits, ALLOWANCE).await {
            Ok(message) => message,
            Err(error) => {
                let answer = json!({ "jsonrpc": "2.0", "id": null, "error": ErrorData::invalid_request(error.to_string(), None) });
                return body::json(api::status_of(error.kind()), &answer);
            }
        };
        let envelope = Envelope::of(&message);
        let is_initialize = envelope.method == "initialize";
        let session = session::of(&parts);
        let cancellation = match (session, envelope.method.as_ref(), envelope.id) {
            (Some(session), "tools/call", Some(id)) => Some(self.in_flight.register(session, id.get())),
            (Some(session), "notifications/cancelled", _) => {
                self.in_flight.cancel(session, &message);
                None
            }
            _ => None,
        };
        let message = match envelope.lift(&message, gateway) {
            Some((rest, arguments)) => {
                parts.extensions.insert(arguments);
                rest
            }
            None => message,
        };
        let answer = self.sdk.handle(http::Request::from_parts(parts, Full::new(Bytes::from(message))));
        let response = match &cancellation {
            Some(cancellation) => cancellation.token.run_until_cancelled(answer).await,
            None => Some(answer.await),
        };
        match response.map(|response| response.map(BodyExt::boxed_unsync)) {
            Some(response) if is_initialize => body::with_header(response, session::HEADER, session::new_id()),
            Some(response) => response,
            // A cancelled request gets no answer: its stream just ends.
            None => body::respond(StatusCode::OK, "text/event-stream", ""),
        }
    }
}
