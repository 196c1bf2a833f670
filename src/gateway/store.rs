//! Connections to Redis or Valkey, where replicas keep what they share.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, FromRedisValue, RedisResult};

use crate::caller::Caller;
use crate::credential;
use crate::outcome::CallError;
use crate::plan::ValueSource;

const PATIENCE: Duration = Duration::from_secs(2);

/// By URL.
#[derive(Default)]
pub struct Stores(Mutex<HashMap<String, MultiplexedConnection>>);

impl Stores {
    pub async fn run<T: FromRedisValue>(&self, store: &ValueSource, command: &redis::Cmd) -> Result<T, CallError> {
        let url = credential::read(store, &Caller::local()).await?;
        let known = self.connections().get(&url).cloned();
        let kept = match known {
            Some(mut connection) => Some(command.query_async(&mut connection).await),
            None => None,
        };
        let answer = match kept {
            // A kept connection may be to a store that has restarted since.
            Some(answer) if !answer.as_ref().is_err_and(redis::RedisError::is_unrecoverable_error) => answer,
            _ => self.run_anew(&url, command).await,
        };
        answer.map_err(|error| {
            self.connections().remove(&url);
            // The URL may hold a password, so only the kind of fault is told.
            let cause = if error.is_io_error() { error.to_string() } else { format!("{:?}", error.kind()) };
            tracing::warn!(%store, cause, "cannot use the rate limit's store");
            CallError::rate_limited(
                format_args!("The rate limit's store ({store}) is not available: {cause}"),
                PATIENCE,
            )
        })
    }

    async fn run_anew<T: FromRedisValue>(&self, url: &str, command: &redis::Cmd) -> RedisResult<T> {
        let config =
            AsyncConnectionConfig::new().set_connection_timeout(Some(PATIENCE)).set_response_timeout(Some(PATIENCE));
        // For `rediss://`. It fails if that has been done already.
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let mut connection = redis::Client::open(url)?.get_multiplexed_async_connection_with_config(&config).await?;
        self.connections().insert(url.into(), connection.clone());
        command.query_async(&mut connection).await
    }

    fn connections(&self) -> MutexGuard<'_, HashMap<String, MultiplexedConnection>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
