//! The windows of one process. `book.lua` does the same in Redis.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::{Turn, Window};

#[derive(Default)]
pub struct Windows(Mutex<State>);

#[derive(Default)]
struct State {
    logs: HashMap<String, Log>,
    /// Callers come and go. At this many logs, those that have run out are dropped.
    sweep_at: usize,
}

#[derive(Default)]
struct Log {
    times: VecDeque<Instant>,
    length: Duration,
}

impl Log {
    fn forget_before(&mut self, now: Instant) {
        self.times.drain(..self.times.partition_point(|time| *time + self.length <= now));
    }

    /// Each run of `count` requests that fills a window rules out the times that would join it.
    fn earliest(&self, from: Instant, count: usize) -> Instant {
        let runs = self.times.iter().zip(self.times.iter().skip(count - 1));
        runs.fold(
            from,
            |time, (&first, &last)| {
                if last.max(time) < first.min(time) + self.length { first + self.length } else { time }
            },
        )
    }
}

impl Windows {
    /// Books nothing if the wait would be longer than `patience`.
    pub(super) fn book(&self, windows: &[Window<'_>], patience: Duration) -> Turn {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        if state.logs.len() > state.sweep_at {
            state.logs.retain(|_, log| log.times.back().is_some_and(|last| *last + log.length > now));
            state.sweep_at = 2 * state.logs.len() + 64;
        }
        for window in windows {
            state
                .logs
                .entry(window.key.clone())
                .or_insert_with(|| Log { length: window.length, ..Log::default() })
                .forget_before(now);
        }
        let (mut time, mut decisive) = (now, 0);
        let later = |time, (index, window): (usize, &Window<'_>)| {
            Some((state.logs[&window.key].earliest(time, window.limit.count), index))
                .filter(|(earliest, _)| *earliest > time)
        };
        while let Some(found) = windows.iter().enumerate().find_map(|window| later(time, window)) {
            (time, decisive) = found;
        }
        for window in windows.iter().filter(|_| (time - now).as_millis() <= patience.as_millis()) {
            let times = &mut state.logs.entry(window.key.clone()).or_default().times;
            times.insert(times.partition_point(|other| *other <= time), time);
        }
        (time - now, decisive)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::RateLimit;

    fn limit(count: usize, seconds: u64) -> RateLimit {
        RateLimit { count, window: Duration::from_secs(seconds), bucket: String::new(), per_caller: false, tool: None }
    }

    fn window<'a>(key: &str, limit: &'a RateLimit) -> Window<'a> {
        Window { limit, key: key.into(), length: limit.window }
    }

    #[tokio::test(start_paused = true)]
    async fn a_refusal_books_nothing_and_the_window_slides() {
        let (windows, limit) = (Windows::default(), limit(2, 10));
        let wait = |patience| windows.book(&[window("all", &limit)], Duration::from_secs(patience)).0.as_secs();
        assert_eq!(wait(0), 0);
        tokio::time::advance(Duration::from_secs(4)).await;
        assert_eq!([wait(0), wait(0), wait(0), wait(60), wait(60), wait(60)], [0, 6, 6, 6, 10, 16]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_caller_in_their_own_queue_holds_up_nobody() {
        let (windows, shared, own) = (Windows::default(), limit(1, 1), limit(1, 10));
        let wait = |caller| windows.book(&[window("all", &shared), window(caller, &own)], Duration::MAX).0.as_secs();
        assert_eq!([wait("a"), wait("a"), wait("a"), wait("b"), wait("b")], [0, 10, 20, 1, 11]);
    }
}
