//! Rate limits, as exact sliding windows.
//!
//! Each window is a sorted log of the times at which requests leave. A request books the earliest
//! time that fits all its windows, so it knows its wait at once, and a caller who is over their
//! own limit holds up nobody else.

mod memory;

use std::time::Duration;

use tokio::time::Instant;

use super::store::Stores;
use crate::caller::Caller;
use crate::outcome::CallError;
use crate::plan::{Budget, RateLimit};
pub use memory::Windows;

/// One limit, for one call.
struct Window<'a> {
    limit: &'a RateLimit,
    key: String,
    length: Duration,
}

/// How long until the request's turn, and which window decided that.
type Turn = (Duration, usize);

pub async fn wait_for_turn(
    budget: &Budget,
    tool: &str,
    caller: &Caller,
    deadline: Instant,
    memory: &Windows,
    stores: &Stores,
) -> Result<(), CallError> {
    let window = |limit| Window::new(limit, caller);
    let mut windows: Vec<Window<'_>> = budget.limits_on(tool).map(window).collect();
    if windows.is_empty() {
        return Ok(());
    }
    // Limits that share a log book once, by the stricter.
    windows.sort_by(|a, b| (&a.key, a.limit.count).cmp(&(&b.key, b.limit.count)));
    windows.dedup_by(|a, b| a.key == b.key);
    // The request itself needs time too.
    let patience = deadline.saturating_duration_since(Instant::now()).mul_f64(0.9);
    let (wait, decisive) = match &budget.store {
        None => memory.book(&windows, patience),
        Some(store) => {
            let mut command = redis::cmd("EVAL");
            command
                .arg(include_str!("book.lua"))
                .arg(windows.len())
                .arg(Vec::from_iter(windows.iter().map(|window| &window.key)));
            command.arg(patience.as_millis() as u64).arg(crate::random::token());
            windows.iter().for_each(|window| _ = command.arg(window.limit.count).arg(window.length.as_millis() as u64));
            let (wait, decisive) = Box::pin(stores.run(store, &command)).await?;
            (Duration::from_millis(wait), decisive)
        }
    };
    if wait.as_millis() > patience.as_millis() {
        let limit = windows.get(decisive).unwrap_or(&windows[0]).limit;
        return Err(CallError::rate_limited(format_args!("The rate limit of {limit} is used up"), wait));
    } else if !wait.is_zero() {
        tokio::time::sleep(wait).await;
    }
    Ok(())
}

impl<'a> Window<'a> {
    fn new(limit: &'a RateLimit, caller: &Caller) -> Self {
        let whose = if limit.per_caller { caller.name() } else { "" };
        // Without the count, so that an edit to it forgets nothing that was spent.
        let key = format!("tenon:rate:{}:{}:{whose}", crate::request::encode(&limit.bucket), limit.window.as_millis());
        // Requests do not all take equally long to arrive, and the upstream counts arrivals.
        Self { limit, key, length: limit.window + (limit.window / 20).min(Duration::from_millis(50)) }
    }
}
