//! The state in Valkey or Redis. A step reads its records, and writes only if none has changed since.

use std::time::Duration;

use super::records::{self, Access, DamagedRecord, Records, VERSION};
use super::shared_store::{Command, KEY_PREFIX, SharedStore};

const READ: &str = "local time = redis.call('TIME')
return {time[1] * 1000 + math.floor(time[2] / 1000), redis.call('MGET', unpack(KEYS))}";
const MAX_PAUSE_MICROS: u64 = 20_000;

pub async fn run<T>(
    store: &SharedStore,
    access: Access,
    keys: &[String],
    step: impl Fn(&mut Records) -> Result<T, DamagedRecord>,
) -> Result<T, String> {
    // The steps of one process take turns, or all but one would have to start again each time.
    let _turn = match keys.first().filter(|_| access != Access::Read) {
        Some(key) => Some(store.turn_for(key).await),
        None => None,
    };
    let keys = Vec::from_iter(keys.iter().map(|key| format!("{KEY_PREFIX}state:{key}")));
    let mut longest_pause = 500;
    loop {
        let mut records = read(store, &keys).await?;
        let result = step(&mut records).map_err(|error| error.to_string())?;
        if records.writes.is_empty() || swap(store, &keys, &records).await? {
            return Ok(result);
        }
        tokio::time::sleep(Duration::from_micros(fastrand::u64(..longest_pause))).await;
        longest_pause = MAX_PAUSE_MICROS.min(2 * longest_pause);
    }
}

fn version_key() -> String {
    format!("{KEY_PREFIX}state-version")
}

async fn read(store: &SharedStore, keys: &[String]) -> Result<Records, String> {
    let command = Command::script(READ, keys.iter().cloned().chain([version_key()]));
    let (now, mut values): (u64, Vec<Option<String>>) = store.try_run(&command).await?;
    match values.pop().flatten() {
        Some(version) if version != VERSION.to_string() => {
            Err(records::other_version(version.escape_debug()))
        }
        _ if values.len() != keys.len() => Err(DamagedRecord.to_string()),
        _ => Ok(Records::new(now, values)),
    }
}

async fn swap(store: &SharedStore, keys: &[String], records: &Records) -> Result<bool, String> {
    let marker = format!("{KEY_PREFIX}step:{}", crate::base::random::token());
    let keys = keys.iter().cloned().chain([marker, version_key()]);
    let mut command = Command::script(include_str!("swap.lua"), keys);
    for value in &records.values {
        command.arg(value.as_deref().unwrap_or_default());
    }
    command.arg(VERSION);
    for write in &records.writes {
        command
            .arg(write.position + 1)
            .arg(&write.value)
            .arg(write.expires.saturating_sub(records.now));
    }
    Ok(store.try_run::<i64>(&command).await? == 1)
}
