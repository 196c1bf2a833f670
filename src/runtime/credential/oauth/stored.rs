//! The tokens of a login, in the secret store.

use std::time::{Duration, SystemTime};

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::endpoint::{DEFAULT_LIFETIME, IssuedTokens};
use crate::call::outcome::CallError;
use crate::runtime::credential::errors::setup_error_with_details;
use crate::runtime::secrets::{Store, StoreError};

#[derive(Serialize, Deserialize)]
pub struct StoredLogin {
    access_token: String,
    /// In seconds since 1970. Without it, the access token is used until the upstream refuses it.
    use_until: Option<u64>,
    pub refresh_token: Option<String>,
}

impl StoredLogin {
    pub fn of(issued: &IssuedTokens) -> Self {
        // Only a token that can be replaced is given up early.
        let use_until = match issued.refresh_token {
            Some(_) => Some(issued.renew_at),
            None => issued.expires_at,
        };
        let left = use_until.map(|end| end.saturating_duration_since(Instant::now()));
        let exposed = |token: &SecretString| token.expose_secret().to_owned();
        Self {
            access_token: exposed(&issued.access_token),
            use_until: left.map(|left| (unix_time() + left).as_secs()),
            refresh_token: issued.refresh_token.as_ref().map(exposed),
        }
    }

    /// Version 0.1.0 stored the bare refresh token.
    pub fn parse(text: String) -> Self {
        serde_json::from_str(&text).unwrap_or(Self {
            access_token: String::new(),
            use_until: Some(0),
            refresh_token: Some(text),
        })
    }

    /// The access token, if it is still good, and is not the one that was `rejected`.
    pub fn usable(&self, rejected: Option<&str>) -> Option<IssuedTokens> {
        let left = match self.use_until {
            Some(end) => Duration::from_secs(end).checked_sub(unix_time())?,
            None => DEFAULT_LIFETIME,
        };
        (Some(self.access_token.as_str()) != rejected).then(|| IssuedTokens {
            access_token: self.access_token.as_str().into(),
            refresh_token: self.refresh_token.as_deref().map(SecretString::from),
            renew_at: Instant::now() + left.min(DEFAULT_LIFETIME),
            expires_at: None,
        })
    }

    pub async fn keep(self, name: String) -> Result<(), CallError> {
        let text = serde_json::json!(self).to_string();
        in_store(move |store| store.set(name, text)).await
    }
}

pub fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// On a thread of its own, since the store's locks block.
pub async fn in_store<T: Send + 'static>(
    work: impl FnOnce(Store) -> Result<T, StoreError> + Send + 'static,
) -> Result<T, CallError> {
    let cause = match tokio::task::spawn_blocking(|| work(Store::locate()?)).await {
        Ok(Ok(done)) => return Ok(done),
        Ok(Err(error)) => error.to_string(),
        Err(panic) => panic.to_string(),
    };
    let problem = "Cannot use the secret store";
    Err(setup_error_with_details(
        problem,
        format_args!("{problem}: {cause}"),
    ))
}
