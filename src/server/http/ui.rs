//! The workbench's routes. None of them sends anything: the page calls through `/mcp`, like any client.

use futures_util::StreamExt;
use http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS};
use http::{Method, StatusCode};
use serde_json::{Value, json};

use super::body::{self, Response};
use super::{Request, api};
use crate::outcome::{CallError, ErrorKind};
use crate::server::{Handler, listing, workbench};

/// The page holds no data. With a `refusal` it keeps that status, and asks for a token.
pub fn page(refusal: Option<&Response>) -> Response {
    let page = &*workbench::PAGE;
    let mut response =
        body::respond(refusal.map_or(StatusCode::OK, Response::status), "text/html; charset=utf-8", page.html.as_str());
    let challenge = refusal.and_then(|refusal| refusal.headers().get(WWW_AUTHENTICATE));
    response.headers_mut().extend(challenge.map(|challenge| (WWW_AUTHENTICATE, challenge.clone())));
    let headers = [
        (CONTENT_SECURITY_POLICY, page.content_security_policy.as_str()),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, "no-store"),
    ];
    headers.into_iter().fold(response, |response, (name, value)| body::with_header(response, name, value))
}

pub async fn answer(handler: &Handler, request: Request) -> Response {
    if request.uri().path() == "/ui/events" {
        return body::events(handler.lifecycle.reloads().map(|reloads| json!(reloads).to_string()));
    }
    match data(handler, request).await {
        Ok(value) => body::json(StatusCode::OK, &value),
        Err(error) => api::error(api::status_of(error.kind()), &error.to_string()),
    }
}

async fn data(Handler { gateway, .. }: &Handler, request: Request) -> Result<Value, CallError> {
    let (mut parts, incoming) = request.into_parts();
    let text = body::read(&parts, incoming, &gateway.options.limits, 0).await?;
    let (caller, catalog) = (super::caller_of(&mut parts), gateway.catalog());
    match (parts.method, &parts.uri.path().split('/').collect::<Vec<_>>()[2..]) {
        (Method::GET, ["tools"]) => Ok(workbench::tools(&catalog, &caller)),
        (Method::GET, ["tools", name]) => Ok(json!(listing::listed(name, catalog.entry(name, &caller)?))),
        (Method::POST, ["preview", name]) => {
            let (service, tool) = catalog.find(name, &caller)?;
            Ok(workbench::preview(service, tool, &gateway.parse_input(&text)?, &caller).await)
        }
        _ => Err(CallError::new(ErrorKind::NoSuchTool, "No such route.")),
    }
}
