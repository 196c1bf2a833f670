//! A page or one of its modules as a response. Neither needs a token, which a browser would not send.

use data_encoding::HEXLOWER;
use http::StatusCode;
use http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, WWW_AUTHENTICATE,
    X_CONTENT_TYPE_OPTIONS,
};

use super::api;
use super::body::{self, HttpResponse};
use crate::base::random;
use crate::server::pages::{self, Page};

/// With a `refusal` it keeps that status, and asks for a token.
pub fn document(page: &Page, refusal: Option<&HttpResponse>) -> HttpResponse {
    let nonce = HEXLOWER.encode(&random::bytes::<16>());
    let mut response = body::respond(
        refusal.map_or(StatusCode::OK, HttpResponse::status),
        "text/html; charset=utf-8",
        page.html(&nonce),
    );
    if let Some(refusal) = refusal
        && let Some(challenge) = refusal.headers().get(WWW_AUTHENTICATE)
    {
        response = body::with_header(response, WWW_AUTHENTICATE, challenge);
    }
    let policy = pages::content_security_policy(&nonce);
    let headers = [
        (CONTENT_SECURITY_POLICY, policy.as_str()),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, "no-store"),
    ];
    for (name, value) in headers {
        response = body::with_header(response, name, value);
    }
    response
}

pub fn module(page: &Page, name: &str) -> HttpResponse {
    let Some(text) = page.module(name) else {
        return api::error(StatusCode::NOT_FOUND, "No such route.");
    };
    let response = body::respond(StatusCode::OK, "text/javascript; charset=utf-8", text);
    body::with_header(response, CACHE_CONTROL, "no-cache")
}
