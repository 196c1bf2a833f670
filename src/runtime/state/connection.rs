//! One connection to Redis or Valkey, which is made again when it breaks.

use std::time::Duration;

use parking_lot::Mutex;
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, RedisError, RedisResult};
use serde_json::Value;

#[derive(Default)]
pub struct Connection(Mutex<Option<MultiplexedConnection>>);

impl Connection {
    pub async fn send(
        &self,
        url: &str,
        words: &[String],
        timeout: Duration,
    ) -> Result<Value, String> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(timeout))
            .set_response_timeout(Some(timeout));
        let mut command = redis::Cmd::new();
        command.arg(words);
        let mut answer = self.send_on_any(url, &config, &command).await;
        if let Some(owner) = answer
            .as_ref()
            .err()
            .and_then(|error| url_of_owner(url, error))
        {
            answer = self.send_anew(&owner, &config, &command).await;
        }
        answer.and_then(as_json).map_err(|error| {
            *self.0.lock() = None;
            // Only the kind of fault is told, since its text could quote the URL.
            if error.is_io_error() {
                error.to_string()
            } else {
                format!("{:?}", error.kind())
            }
        })
    }

    async fn send_on_any(
        &self,
        url: &str,
        config: &AsyncConnectionConfig,
        command: &redis::Cmd,
    ) -> RedisResult<redis::Value> {
        let kept = self.0.lock().clone();
        if let Some(mut connection) = kept {
            match command.query_async(&mut connection).await {
                // The store may have restarted since.
                Err(error) if error.is_unrecoverable_error() => {}
                answer => return answer,
            }
        }
        self.send_anew(url, config, command).await
    }

    async fn send_anew(
        &self,
        url: &str,
        config: &AsyncConnectionConfig,
        command: &redis::Cmd,
    ) -> RedisResult<redis::Value> {
        // For `rediss://`. It fails if that has been done already.
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let mut connection = redis::Client::open(url)?
            .get_multiplexed_async_connection_with_config(config)
            .await?;
        *self.0.lock() = Some(connection.clone());
        command.query_async(&mut connection).await
    }
}

/// A node of a cluster names the one that has the keys.
fn url_of_owner(asked: &str, error: &RedisError) -> Option<String> {
    let (host, port) = error.redirect_node()?.0.rsplit_once(':')?;
    let mut url = url::Url::parse(asked).ok()?;
    match host.parse() {
        Ok(address) => url.set_ip_host(address).ok()?,
        Err(_) if host.is_empty() => {}
        Err(_) => url.set_host(Some(host)).ok()?,
    }
    url.set_port(Some(port.parse().ok()?)).ok()?;
    Some(url.into())
}

fn as_json(value: redis::Value) -> RedisResult<Value> {
    Ok(match value {
        redis::Value::Nil => Value::Null,
        redis::Value::Int(number) => number.into(),
        redis::Value::Array(items) => items.into_iter().map(as_json).collect::<Result<_, _>>()?,
        text => Value::String(redis::from_redis_value(text)?),
    })
}
