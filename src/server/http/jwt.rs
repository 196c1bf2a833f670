//! Verifies an issuer's tokens.

use std::sync::Arc;

use serde_json::Value;
use url::Url;

use super::keys::KeySource;
use super::scopes::IssuerScopes;
use super::signature::Signed;
use crate::base::json::{self, Object};
use crate::call::caller::Identity;

/// For a token that was made just now. It does not extend one's life.
const CLOCK_SKEW_SECONDS: f64 = 5.0;

pub struct Issuer {
    pub name: String,
    pub scopes: IssuerScopes,
    audience: String,
    keys: Arc<KeySource>,
}

pub enum JwtError {
    Invalid(&'static str),
    NoKeys,
}

impl Issuer {
    pub fn new(
        name: String,
        audience: String,
        keys_url: Option<Url>,
        scopes: IssuerScopes,
    ) -> Self {
        Self {
            keys: Arc::new(KeySource::new(name.clone(), keys_url)),
            name,
            scopes,
            audience,
        }
    }

    pub async fn verify(&self, text: &str) -> Result<Arc<Identity>, JwtError> {
        const NO_JWT: JwtError =
            JwtError::Invalid("The token is not a JWT that is signed with a public key.");
        let token = Signed::read(text).ok_or(NO_JWT)?;
        let keys = self.keys.keys_for(&token).await.ok_or(JwtError::NoKeys)?;
        if !keys.have_signed(&token) {
            return Err(JwtError::Invalid("The token is not signed by the issuer."));
        }
        let claims = token.claims().ok_or(NO_JWT)?;
        self.check(&claims).map_err(JwtError::Invalid)?;
        let name = ["sub", "client_id", "azp"]
            .into_iter()
            .flat_map(|key| texts(&claims, key))
            .next()
            .unwrap_or_default();
        Ok(Arc::new(Identity {
            name: format!("jwt:{name}"),
            scopes: Some(self.scopes.held(&claims)),
            claims,
            verified_token: Some(text.into()),
        }))
    }

    fn check(&self, claims: &Object) -> Result<(), &'static str> {
        let now = jsonwebtoken::get_current_timestamp() as f64;
        let has_begun = |start: &Value| {
            json::nearest_double(start).is_some_and(|start| start <= now + CLOCK_SKEW_SECONDS)
        };
        let expiry = claims.get("exp").and_then(json::nearest_double);
        let has = |key| texts(claims, key).next().is_some();
        if expiry.is_none() || !has("iss") || !has("aud") {
            Err("The token lacks an issuer, an audience or an expiry.")
        } else if expiry.is_some_and(|expiry| expiry < now) {
            Err("The token has expired.")
        } else if !claims.get("nbf").is_none_or(has_begun) {
            Err("The token is not valid yet.")
        } else if !texts(claims, "iss").any(|name| name == self.name) {
            Err("The token is from another issuer.")
        } else if !texts(claims, "aud").any(|name| name == self.audience) {
            Err("The token is for another audience.")
        } else {
            Ok(())
        }
    }
}

/// A claim that is a string, or a list of them.
fn texts<'a>(claims: &'a Object, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    claims
        .get(key)
        .into_iter()
        .flat_map(json::each)
        .filter_map(Value::as_str)
}
