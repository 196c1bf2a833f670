//! The windows that replicas share in a store.

use std::time::Duration;

use tokio::time::Instant;

use super::window::{Turn, Window};
use crate::call::outcome::CallError;
use crate::runtime::state::{Command, STORE_TIMEOUT, SharedStore};

/// After a slower answer, the request would leave well after the time that the store has for it.
const MAX_ANSWER_DELAY: Duration = Duration::from_millis(100);
const MAX_ATTEMPTS: usize = 3;
const CANCEL_SCRIPT: &str = "for _, key in ipairs(KEYS) do redis.call('ZREM', key, ARGV[1]) end";

/// A booking expires by the store's own clock, so one that a stalled store runs late spends nothing.
/// Each answer tells that clock, and the first attempt of a process serves only to learn it.
pub async fn book(
    store: &SharedStore,
    windows: &[Window<'_>],
    id: u128,
    max_wait: Duration,
) -> Result<Turn, CallError> {
    for attempt in 1..=MAX_ATTEMPTS {
        let expiry = store
            .clock()
            .map_or(Duration::ZERO, |now| now + STORE_TIMEOUT * 3 / 4);
        let mut command = script(include_str!("book.lua"), windows, id);
        command.arg(max_wait.as_millis()).arg(expiry.as_millis());
        for window in windows {
            command
                .arg(window.limit.count)
                .arg(window.length.as_millis())
                .arg(u8::from(window.is_of_departures));
        }
        let asked = Instant::now();
        let (now, wait, decisive): (u64, i64, usize) = store.run(&command).await?;
        store.set_clock(Duration::from_millis(now));
        let is_stale = wait == 0 && asked.elapsed() > MAX_ANSWER_DELAY && attempt < MAX_ATTEMPTS;
        if !is_stale && let Ok(wait) = u64::try_from(wait) {
            return Ok(Turn {
                wait: Duration::from_millis(wait),
                decisive,
            });
        }
    }
    Err(store.unavailable("it answers too slowly"))
}

/// If this fails, the turn stays spent, which errs on the safe side.
pub fn cancel(store: SharedStore, windows: &[Window<'_>], id: u128) {
    let command = script(CANCEL_SCRIPT, windows, id);
    if let Ok(runtime) = tokio::runtime::Handle::try_current() {
        runtime.spawn(async move { store.run::<()>(&command).await });
    }
}

fn script(text: &str, windows: &[Window<'_>], id: u128) -> Command {
    let mut command = Command::script(text, windows.iter().map(|window| window.key.clone()));
    command.arg(format!("{id:x}"));
    command
}
