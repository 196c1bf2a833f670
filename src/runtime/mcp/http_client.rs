//! The SDK's HTTP client, except that a JSON reply always settles its own request, and that
//! a tool's result is [screened](super::requests).
//!
//! The SDK matches by id alone. A server that refuses a request unread gives no id, so that the
//! call would wait for its timeout.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use http::header::ACCEPT;
use http::{HeaderMap, HeaderName, HeaderValue};
use rmcp::model::{ClientJsonRpcMessage, ErrorCode, JsonRpcMessage, RequestId};
use rmcp::transport::common::client_side_sse::BoxedSseResponse;
use rmcp::transport::common::http_header::HEADER_SESSION_ID;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse as Posted,
    StreamableHttpResponseLimits,
};

use super::McpError;
use super::http_call::{HttpCall, screened};
use super::inbox::Signals;

type Headers = HashMap<HeaderName, HeaderValue>;
type Result<T> = std::result::Result<T, StreamableHttpError<reqwest::Error>>;

#[derive(Clone)]
pub struct HttpClient {
    pub client: reqwest::Client,
    pub signals: Arc<Signals>,
}

impl HttpClient {
    /// As the SDK sends it. Its own client would also parse the answer.
    async fn post_call(
        &self,
        uri: &str,
        message: &ClientJsonRpcMessage,
        session: Option<&str>,
        headers: Headers,
    ) -> Result<reqwest::Response> {
        let mut request = self
            .client
            .post(uri)
            .headers(HeaderMap::from_iter(headers))
            .header(ACCEPT, "text/event-stream, application/json");
        if let Some(session) = session {
            request = request.header(HEADER_SESSION_ID, session);
        }
        Ok(request.json(message).send().await?)
    }
}

fn settle(mut reply: Posted, id: RequestId, is_in_session: bool) -> Result<Posted> {
    let fail = |error: McpError| Err(io::Error::other(error).into());
    match &mut reply {
        Posted::Json(JsonRpcMessage::Error(answer), _) if answer.id.as_ref() != Some(&id) => {
            if is_in_session && answer.error.code != ErrorCode::INTERNAL_ERROR {
                return fail(McpError::Rejected(answer.error.clone()));
            }
            answer.id = Some(id);
        }
        // The SDK takes `"1"` for `1`.
        Posted::Json(JsonRpcMessage::Response(answer), _)
            if answer.id.to_string() != id.to_string() =>
        {
            return fail(McpError::Unexpected);
        }
        _ => {}
    }
    Ok(reply)
}

impl StreamableHttpClient for HttpClient {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        auth: Option<String>,
        headers: Headers,
    ) -> Result<Posted> {
        let limits = StreamableHttpResponseLimits::default();
        self.post_message_with_response_limits(uri, message, session, auth, headers, limits)
            .await
    }

    async fn post_message_with_response_limits(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        auth: Option<String>,
        headers: Headers,
        limits: StreamableHttpResponseLimits,
    ) -> Result<Posted> {
        let id = match &message {
            JsonRpcMessage::Request(request) => Some(request.id.clone()),
            _ => None,
        };
        let is_in_session = session.is_some();
        if let Some(id) = &id
            && let Some(recipient) = self.signals.requests.recipient(id)
        {
            let call = HttpCall {
                id: id.clone(),
                recipient,
                signals: self.signals.clone(),
                is_in_session,
                max_bytes: limits.max_json_response_size,
            };
            let response = self
                .post_call(&uri, &message, session.as_deref(), headers)
                .await?;
            return match call.read(response).await {
                Ok(reply) => settle(reply, id.clone(), is_in_session),
                Err(McpError::SessionExpired) => Err(StreamableHttpError::SessionExpired),
                Err(error) => Err(io::Error::other(error).into()),
            };
        }
        let posting = self
            .client
            .post_message_with_response_limits(uri, message, session, auth, headers, limits);
        let reply = match posting.await? {
            Posted::Sse(events, session) => {
                Posted::Sse(screened(events, self.signals.clone()), session)
            }
            reply => reply,
        };
        match id {
            Some(id) => settle(reply, id, is_in_session),
            None => Ok(reply),
        }
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        auth: Option<String>,
        headers: Headers,
    ) -> Result<()> {
        self.client
            .delete_session(uri, session, auth, headers)
            .await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        auth: Option<String>,
        headers: Headers,
    ) -> Result<BoxedSseResponse> {
        let events = self
            .client
            .get_stream(uri, session, last_event, auth, headers);
        Ok(screened(events.await?, self.signals.clone()))
    }

    async fn get_stream_with_max_sse_event_size(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        auth: Option<String>,
        headers: Headers,
        max_bytes: usize,
    ) -> Result<BoxedSseResponse> {
        let events = self
            .client
            .get_stream_with_max_sse_event_size(uri, session, last_event, auth, headers, max_bytes);
        Ok(screened(events.await?, self.signals.clone()))
    }
}
