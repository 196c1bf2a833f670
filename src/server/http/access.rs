//! Who may call: named tokens, and JWTs as the MCP authorization specification lays down.

use std::sync::Arc;

use http::header::{HOST, WWW_AUTHENTICATE};
use http::{HeaderMap, StatusCode};
use serde_json::json;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use url::{Position, Url};

use super::api;
use super::body::{self, Response};
use super::jwt::{Issuer, Rejection};
use crate::caller::{Caller, Identity};
use crate::credential;
use crate::gateway::Catalog;
use crate::plan::ValueSource;

pub const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

pub struct StaticToken {
    pub identity: Arc<Identity>,
    /// Read for each request, so that it can be rotated.
    pub value: ValueSource,
}

/// With neither, everybody may call, and holds no scope.
#[derive(Default)]
pub struct Access {
    pub tokens: Vec<StaticToken>,
    pub issuer: Option<Issuer>,
}

pub fn anonymous() -> Arc<Identity> {
    Identity::new("anonymous".into(), Some(Vec::new()))
}

impl Access {
    pub fn is_open(&self) -> bool {
        self.tokens.is_empty() && self.issuer.is_none()
    }

    pub async fn identify(&self, headers: &HeaderMap, scheme: &str) -> Result<Arc<Identity>, Box<Response>> {
        if self.is_open() {
            return Ok(anonymous());
        }
        let Some(token) = Caller::bearer_token(headers) else {
            return Err(self.challenge(headers, scheme, None));
        };
        let rejection = match (self.find_static(token).await, &self.issuer) {
            (Some(identity), _) => return Ok(identity),
            (None, None) => Rejection::Invalid("The token is not known."),
            (None, Some(issuer)) => match Box::pin(issuer.verify(token)).await {
                Ok(identity) => return Ok(identity),
                Err(rejection) => rejection,
            },
        };
        Err(match rejection {
            Rejection::Invalid(reason) => self.challenge(headers, scheme, Some(reason)),
            Rejection::NoKeys => api::error(
                StatusCode::SERVICE_UNAVAILABLE,
                "The token cannot be checked, because its issuer does not answer.",
            )
            .into(),
        })
    }

    /// Compares hashes, and all of them, so that the time taken tells nothing.
    async fn find_static(&self, token: &str) -> Option<Arc<Identity>> {
        let (shown, operator, mut found) = (Sha256::digest(token), Caller::local(), None);
        for known in &self.tokens {
            match credential::read(&known.value, &operator).await {
                Ok(value) if Sha256::digest(&value).ct_eq(&shown).into() => found = Some(known.identity.clone()),
                Ok(_) => {}
                Err(_) => {
                    tracing::warn!(caller = known.identity.name, source = %known.value, "cannot read a token, so its holder is refused")
                }
            }
        }
        found
    }

    fn challenge(&self, headers: &HeaderMap, scheme: &str, reason: Option<&str>) -> Box<Response> {
        let mut parameters = vec!["realm=\"tenon\"".to_owned()];
        parameters.extend(reason.map(|reason| format!("error=\"invalid_token\", error_description=\"{reason}\"")));
        if let Some(issuer) = &self.issuer {
            parameters
                .push(format!("resource_metadata=\"{}{METADATA_PATH}/mcp\"", own_origin(issuer, headers, scheme)));
        }
        let response =
            api::error(StatusCode::UNAUTHORIZED, reason.unwrap_or("Send a token as `Authorization: Bearer TOKEN`."));
        body::with_header(response, WWW_AUTHENTICATE, format!("Bearer {}", parameters.join(", "))).into()
    }

    /// The protected-resource metadata of RFC 9728, which tells a client where to get a token.
    pub fn metadata(&self, headers: &HeaderMap, scheme: &str, catalog: &Catalog) -> Option<Response> {
        let issuer = self.issuer.as_ref()?;
        let is_url = issuer.audience.starts_with("http://") || issuer.audience.starts_with("https://");
        let resource =
            if is_url { issuer.audience.clone() } else { format!("{}/mcp", own_origin(issuer, headers, scheme)) };
        let mut metadata = json!({
            "resource": resource,
            "authorization_servers": [issuer.name],
            "bearer_methods_supported": ["header"],
        });
        let scopes: std::collections::BTreeSet<&String> =
            catalog.tools().flat_map(|tool| &tool.controls.scopes).collect();
        if !scopes.is_empty() {
            metadata["scopes_supported"] = json!(scopes);
        }
        Some(body::json(StatusCode::OK, &metadata))
    }
}

/// As the client sees it. Behind a proxy that ends TLS, only the audience knows the scheme.
fn own_origin(issuer: &Issuer, headers: &HeaderMap, scheme: &str) -> String {
    let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let audience =
        Url::parse(&issuer.audience).ok().filter(|url| url[Position::BeforeHost..Position::AfterPort] == *host);
    format!("{}://{host}", audience.as_ref().map_or(scheme, Url::scheme))
}
