//! Keeps heavy work off the threads that serve, so that it holds up no other call, timer or signal.
//!
//! Handing work to another thread costs about as much as a whole small call. So a call starts where
//! it is, and moves only once it finds that its input or its reply is large.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, Wake, Waker};

use tokio::sync::{Notify, Semaphore};

use crate::base::limits::KIB;

/// Work on this much text takes about a millisecond.
pub const MAX_LIGHT_BYTES: usize = 64 * KIB;
/// Even on one core, a few slow jobs must leave room for a quick one.
const MIN_THREADS: usize = 4;

/// For the steps of calls, which wait no longer than their deadlines.
static CALL_THREADS: LazyLock<Semaphore> = LazyLock::new(threads);
/// For reading and writing messages. That has no deadline, so it must not wait behind a slow call.
static MESSAGE_THREADS: LazyLock<Semaphore> = LazyLock::new(threads);

fn threads() -> Semaphore {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    Semaphore::new(cores.max(MIN_THREADS))
}

thread_local! {
    static WANTS_TO_MOVE: Cell<bool> = const { Cell::new(false) };
    static HAS_MOVED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` on another thread. If the future is dropped, work that has begun still runs to its end.
pub async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    run_on(&MESSAGE_THREADS, work).await
}

async fn run_on<T: Send + 'static>(
    threads: &'static Semaphore,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    let permit = threads.acquire().await;
    let job = tokio::task::spawn_blocking(move || {
        let _permit = permit;
        work()
    });
    match job.await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and drops this future next.
        Err(Err(_)) => std::future::pending().await,
    }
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

/// Moves the rest of the [`movable`] future that awaits this to other threads.
pub async fn move_off_thread() {
    let mut has_asked = false;
    poll_fn(|context| {
        if has_asked || HAS_MOVED.get() {
            return Poll::Ready(());
        }
        has_asked = true;
        WANTS_TO_MOVE.set(true);
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// Polls `future` in place until it calls [`move_off_thread`]. While it waits, it takes no thread.
pub async fn movable<F>(mut future: Pin<Box<F>>) -> F::Output
where
    F: Future<Output: Send + 'static> + Send + 'static,
{
    let in_place = poll_fn(|context| match future.as_mut().poll(context) {
        Poll::Ready(output) => Poll::Ready(Some(output)),
        Poll::Pending if WANTS_TO_MOVE.take() => Poll::Ready(None),
        Poll::Pending => Poll::Pending,
    });
    if let Some(output) = in_place.await {
        return output;
    }
    let wakeup = Arc::new(Wakeup(Notify::new()));
    loop {
        let waker = Waker::from(wakeup.clone());
        let step = run_on(&CALL_THREADS, move || {
            HAS_MOVED.set(true);
            match future.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(output) => Ok(output),
                Poll::Pending => Err(future),
            }
        });
        match step.await {
            Ok(output) => return output,
            Err(unfinished) => future = unfinished,
        }
        wakeup.0.notified().await;
    }
}

struct Wakeup(Notify);

impl Wake for Wakeup {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[tokio::test]
    async fn a_future_stays_in_place_until_it_asks_and_then_blocks_nobody() {
        let (unblock, blocked) = std::sync::mpsc::channel();
        let (announce, has_begun) = tokio::sync::oneshot::channel();
        let work = movable(Box::pin(async move {
            let before = thread::current().id();
            move_off_thread().await;
            announce.send(()).unwrap();
            blocked.recv().unwrap();
            tokio::task::yield_now().await;
            [before, thread::current().id()]
        }));
        let bystander = async {
            has_begun.await.unwrap();
            unblock.send(()).unwrap();
        };
        let ([before, after], ()) = tokio::join!(work, bystander);
        assert_eq!(before, thread::current().id());
        assert_ne!(after, before);
    }
}
