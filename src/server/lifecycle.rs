//! What the surfaces learn of the process: that its definitions changed, and that it is stopping.

use futures_util::Stream;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

#[derive(Clone, Default)]
pub struct Lifecycle {
    reloads: watch::Sender<Reloads>,
    pub stopping: CancellationToken,
}

#[derive(Clone, Default, serde::Serialize)]
pub struct Reloads {
    /// How many have succeeded.
    pub count: u64,
    /// Why the last one failed, if it did.
    pub diagnostic: Option<String>,
}

impl Lifecycle {
    pub fn note_reload(&self, diagnostic: Option<String>) {
        self.reloads.send_modify(|reloads| {
            *reloads = Reloads { count: reloads.count + u64::from(diagnostic.is_none()), diagnostic }
        });
    }

    /// Yields whenever the tools have been replaced, and ends when the server stops.
    pub fn changes(&self) -> impl Stream<Item = ()> + Send + use<> {
        let receiver = self.reloads.subscribe();
        let seen = receiver.borrow().count;
        futures_util::stream::unfold(
            (receiver, seen, self.stopping.clone()),
            |(mut receiver, seen, stopping)| async move {
                let count =
                    stopping.run_until_cancelled(receiver.wait_for(|reloads| reloads.count > seen)).await?.ok()?.count;
                Some(((), (receiver, count, stopping)))
            },
        )
    }

    /// Stops the server on SIGTERM or Ctrl-C, after its calls in flight. A second signal does not wait.
    pub fn stop_on_signal(&self) -> std::io::Result<()> {
        #[cfg(unix)]
        let (mut terminate, mut interrupt) = {
            use tokio::signal::unix::{SignalKind, signal};
            (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?)
        };
        #[cfg(windows)]
        let (mut terminate, mut interrupt) = (tokio::signal::windows::ctrl_close()?, tokio::signal::windows::ctrl_c()?);
        let stopping = self.stopping.clone();
        tokio::spawn(async move {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
            tracing::info!("stopping, once the calls in flight have ended");
            stopping.cancel();
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
            std::process::exit(130);
        });
        Ok(())
    }
}
