//! Connections to Redis or Valkey, where replicas keep what they share.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tokio::time::Instant;

use super::connection::Connection;
use crate::call::caller::Caller;
use crate::call::outcome::CallError;
use crate::plan::Sources;
use crate::runtime::credential;

pub const STORE_TIMEOUT: Duration = Duration::from_secs(2);
/// A cluster keeps keys with one tag in braces together. Any two buckets can meet in a call, so all have the same.
pub const KEY_PREFIX: &str = "tenon:{shared}:";

const TURNS: usize = 32;

pub struct Command(Vec<String>);

impl Command {
    pub fn new(words: &[&str]) -> Self {
        Self(words.iter().copied().map(String::from).collect())
    }

    pub fn script(text: &str, keys: impl IntoIterator<Item = String>) -> Self {
        let keys = Vec::from_iter(keys);
        let mut command = Self::new(&["EVAL", text, &keys.len().to_string()]);
        command.0.extend(keys);
        command
    }

    pub fn arg(&mut self, word: impl ToString) -> &mut Self {
        self.0.push(word.to_string());
        self
    }
}

/// By URL.
#[derive(Default)]
pub struct SharedStores(Mutex<HashMap<String, SharedStore>>);

#[derive(Default)]
struct StoreLink {
    connection: Connection,
    /// What the store's clock last said, and when that was heard.
    clock: Mutex<Option<(Duration, Instant)>>,
}

#[derive(Clone)]
pub struct SharedStore {
    url: String,
    /// Where the URL comes from. The URL itself may hold a password.
    pub origin: String,
    link: Arc<StoreLink>,
    turns: Arc<[tokio::sync::Mutex<()>; TURNS]>,
}

impl SharedStores {
    pub async fn open(&self, source: &Sources) -> Result<SharedStore, CallError> {
        let url = credential::read(source, &Caller::local()).await?;
        Ok(self.at(url, source.to_string()))
    }

    pub fn at(&self, url: String, origin: String) -> SharedStore {
        let mut stores = self.0.lock();
        let store = stores.entry(url.clone()).or_insert_with(|| SharedStore {
            url,
            origin,
            link: Arc::default(),
            turns: Arc::default(),
        });
        store.clone()
    }
}

impl SharedStore {
    /// For a rate limit.
    pub async fn run<T: DeserializeOwned>(&self, command: &Command) -> Result<T, CallError> {
        self.try_run(command)
            .await
            .map_err(|cause| self.unavailable(&cause))
    }

    /// Within this process, only one holder has the turn for a key.
    pub async fn turn_for(&self, key: &str) -> tokio::sync::MutexGuard<'_, ()> {
        let sum: usize = key.bytes().map(usize::from).sum();
        self.turns[sum % TURNS].lock().await
    }

    /// The command may be run twice, if a connection breaks.
    pub async fn try_run<T: DeserializeOwned>(&self, command: &Command) -> Result<T, String> {
        let answer = self
            .link
            .connection
            .send(&self.url, &command.0, STORE_TIMEOUT)
            .await?;
        serde_json::from_value(answer).map_err(|_| "its answer has an unexpected form".into())
    }

    pub fn unavailable(&self, cause: &str) -> CallError {
        let problem = "The rate limit's store is not available";
        let sources = &self.origin;
        tracing::warn!(store = %sources, cause, "cannot use the rate limit's store");
        CallError::rate_limited(problem, STORE_TIMEOUT)
            .with_operator_message(format!("{problem} ({sources}): {cause}."))
    }

    /// The store's time, or a little before it.
    pub fn clock(&self) -> Option<Duration> {
        self.link
            .clock
            .lock()
            .map(|(time, heard)| time + heard.elapsed())
    }

    pub fn set_clock(&self, time: Duration) {
        *self.link.clock.lock() = Some((time, Instant::now()));
    }
}
