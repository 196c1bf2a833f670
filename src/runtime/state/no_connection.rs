//! Stands in for the connection in a build without the feature `valkey`, where only `--state` can ask for one.

use std::time::Duration;

use serde_json::Value;

use crate::base::feature::VALKEY;

#[derive(Default)]
pub struct Connection(());

impl Connection {
    pub async fn send(&self, _: &str, _: &[String], _: Duration) -> Result<Value, String> {
        Err(format!("it {}; {}", VALKEY.problem(), VALKEY.help()))
    }
}
