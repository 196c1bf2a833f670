//! Keeps heavy work off the threads that serve, so that it holds up no other call, timer or signal.
//!
//! Handing work to another thread costs about as much as a whole small call. So the steps of a call
//! run in place, until it finds that its input or its reply is large.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker};

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::{Semaphore, oneshot};
use tokio::task::yield_now;
use tokio_util::sync::CancellationToken;

use crate::base::limits::KIB;

/// Work on this much text takes about a millisecond.
pub const MAX_LIGHT_BYTES: usize = 64 * KIB;
/// Even on one core, a few slow jobs must leave room for a quick one.
const MIN_THREADS: usize = 4;

/// For the steps of calls, which wait no longer than their deadlines.
static CALL_THREADS: LazyLock<Pool> = LazyLock::new(Pool::new);
/// For reading and writing messages. That has no deadline, so it must not wait behind a slow call.
static MESSAGE_THREADS: LazyLock<Pool> = LazyLock::new(Pool::new);
/// For the workbench's previews, which keep their thread while they read a value.
static PREVIEW_THREADS: LazyLock<Pool> = LazyLock::new(Pool::new);

/// Each thread keeps some of the memory that it has freed. A runtime's own pool would grow to dozens,
/// since it starts one whenever a job comes before the last one's thread has gone idle.
struct Pool {
    turns: Semaphore,
    threads: Runtime,
}

impl Pool {
    fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let size = cores.max(MIN_THREADS);
        #[expect(
            clippy::expect_used,
            reason = "a runtime without I/O asks nothing of the system"
        )]
        let threads = Builder::new_current_thread()
            .max_blocking_threads(size)
            .build()
            .expect("a runtime without I/O");
        Self {
            turns: Semaphore::new(size),
            threads,
        }
    }

    async fn run<T: Send + 'static>(&'static self, work: impl FnOnce() -> T + Send + 'static) -> T {
        let turn = self.turns.acquire().await;
        let (runtime, (sender, outcome)) = (Handle::current(), oneshot::channel());
        let job: Box<dyn FnOnce() + Send> = Box::new(move || {
            let _turn = turn;
            // A call that nobody waits for is dropped here, and may have a quota to give back.
            let _inside = runtime.enter();
            drop(sender.send(catch_unwind(AssertUnwindSafe(work))));
        });
        self.threads.spawn_blocking(job);
        match outcome.await {
            Ok(Ok(result)) => result,
            Ok(Err(panic)) => resume_unwind(panic),
            Err(never_run) => resume_unwind(Box::new(never_run)),
        }
    }
}

/// Runs `work` on another thread. If the future is dropped, work that has begun still runs to its end.
pub async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    MESSAGE_THREADS.run(work).await
}

pub async fn run_if<T: Send + 'static>(
    is_heavy: bool,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    if is_heavy {
        Box::pin(run(work)).await
    } else {
        work()
    }
}

/// Runs a preview on another thread. Dropping the future stops it where it next waits.
pub async fn run_preview<T: Send + 'static>(
    preview: impl Future<Output = T> + Send + 'static,
) -> Option<T> {
    let runtime = Handle::current();
    let stop = CancellationToken::new();
    let _stop_on_drop = stop.clone().drop_guard();
    PREVIEW_THREADS
        .run(move || runtime.block_on(stop.run_until_cancelled(preview)))
        .await
}

/// Where the pure steps of one call run. All its I/O stays on the thread that serves it.
///
/// A step borrows from its call, and only what owns its data can go to the blocking pool. So
/// [`drive`](Self::drive) lends the call's future to the pool for the one poll that runs the step.
#[derive(Default)]
pub struct PureSteps {
    is_heavy: AtomicBool,
    is_step_next: AtomicBool,
}

impl PureSteps {
    /// From now on, each step runs on the blocking pool.
    pub fn note_heavy(&self) {
        self.is_heavy.store(true, Relaxed);
    }

    /// The steps from now on may work on a text of this size.
    pub fn note_size(&self, bytes: usize) {
        if bytes > MAX_LIGHT_BYTES {
            self.note_heavy();
        }
    }

    pub async fn run<T>(&self, step: impl FnOnce() -> T) -> T {
        if !self.is_heavy.load(Relaxed) {
            return step();
        }
        self.is_step_next.store(true, Relaxed);
        yield_now().await;
        let output = step();
        // Ends the poll on the pool, so that what follows runs in place.
        yield_now().await;
        output
    }

    /// Polls the future that awaits the steps.
    pub async fn drive<F>(&self, mut call: Pin<Box<F>>) -> F::Output
    where
        F: Future<Output: Send + 'static> + Send + 'static,
    {
        loop {
            let until_step = poll_fn(|context| {
                if !self.is_step_next.load(Relaxed)
                    && let Poll::Ready(output) = call.as_mut().poll(context)
                {
                    Poll::Ready(Some(output))
                } else if self.is_step_next.swap(false, Relaxed) {
                    Poll::Ready(None)
                } else {
                    Poll::Pending
                }
            });
            if let Some(output) = until_step.await {
                return output;
            }
            // It needs no waker, since it is polled again as soon as it is back.
            let step = move || {
                let polled = call.as_mut().poll(&mut Context::from_waker(Waker::noop()));
                (polled, call)
            };
            call = match CALL_THREADS.run(step).await {
                (Poll::Ready(output), _) => return output,
                (Poll::Pending, call) => call,
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::thread;

    use super::*;

    #[tokio::test]
    async fn only_a_heavy_step_leaves_the_thread_and_it_blocks_nobody() {
        let (unblock, blocked) = std::sync::mpsc::channel();
        let (announce, has_begun) = tokio::sync::oneshot::channel();
        let steps = Arc::new(PureSteps::default());
        let own_steps = steps.clone();
        let call = steps.drive(Box::pin(async move {
            let light = own_steps.run(|| thread::current().id()).await;
            own_steps.note_size(MAX_LIGHT_BYTES + 1);
            let heavy = own_steps.run(move || {
                announce.send(()).unwrap();
                blocked.recv().unwrap();
                thread::current().id()
            });
            [light, heavy.await, thread::current().id()]
        }));
        let bystander = async {
            has_begun.await.unwrap();
            unblock.send(()).unwrap();
        };
        let ([light, heavy, after], ()) = tokio::join!(call, bystander);
        assert_eq!([light, after], [thread::current().id(); 2]);
        assert_ne!(heavy, light);
    }
}
