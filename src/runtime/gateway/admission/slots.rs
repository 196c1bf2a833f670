//! `--max-calls`. A call that waits for a rate limit gives up its slot meanwhile, so that one
//! caller's queue locks nobody else out. It takes a place in that caller's own queue instead.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::call::outcome::CallError;

pub struct Slots {
    limit: usize,
    running: Arc<Semaphore>,
    /// By caller.
    waiting: Mutex<HashMap<String, usize>>,
}

pub struct QueuePlace<'a> {
    slots: &'a Slots,
    caller: &'a str,
}

impl Slots {
    pub fn new(limit: usize) -> Self {
        let running = Arc::new(Semaphore::new(limit.min(Semaphore::MAX_PERMITS)));
        Self {
            limit,
            running,
            waiting: Mutex::default(),
        }
    }

    pub fn take(&self) -> Result<OwnedSemaphorePermit, CallError> {
        self.running.clone().try_acquire_owned().map_err(|_| {
            let problem = format_args!(
                "The server is busy with its limit of {} calls (--max-calls)",
                self.limit
            );
            CallError::rate_limited(problem, Duration::ZERO)
        })
    }

    /// For a call whose turn has come. It goes before new calls.
    pub async fn take_again(&self) -> Option<OwnedSemaphorePermit> {
        self.running.clone().acquire_owned().await.ok()
    }

    pub fn join_queue<'a>(
        &'a self,
        caller: &'a str,
        wait: Duration,
    ) -> Result<QueuePlace<'a>, CallError> {
        let mut waiting = self.waiting.lock();
        let count = waiting.entry(caller.into()).or_default();
        if *count >= self.limit {
            let problem = format_args!(
                "The rate limit is used up, and the caller already has the limit of {} calls waiting (--max-calls)",
                self.limit
            );
            return Err(CallError::rate_limited(problem, wait));
        }
        *count += 1;
        Ok(QueuePlace {
            slots: self,
            caller,
        })
    }
}

impl Drop for QueuePlace<'_> {
    fn drop(&mut self) {
        let mut waiting = self.slots.waiting.lock();
        match waiting.get_mut(self.caller) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(waiting.remove(self.caller)),
        }
    }
}
