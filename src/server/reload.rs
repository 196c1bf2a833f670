//! Loads the definitions again when their files change, and on SIGHUP.
//!
//! It polls, because that sees a change through any chain of renames and symbolic links, and on
//! network and container mounts that send no events.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use tokio::sync::Notify;

use super::Handler;
use crate::load::{self, LoadError, Loaded};
use crate::plan::Origin;

const INTERVAL: Duration = Duration::from_millis(250);

type Stamp = Option<(u64, Option<SystemTime>, PathBuf, i64)>;

#[derive(Clone)]
pub struct Watcher {
    definitions: Vec<PathBuf>,
    max_file: Option<usize>,
    /// The definitions and the files that they name, as they were when they were last read.
    seen: Vec<(PathBuf, Stamp)>,
    /// Why the last attempt failed, and when to try again. The fault may lie in a file that is not watched yet.
    failure: Option<(String, Instant)>,
}

fn stamp(path: &std::path::Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    // A copy can keep size and time of modification. It cannot keep the time of its own change.
    #[cfg(unix)]
    let changed = std::os::unix::fs::MetadataExt::ctime_nsec(&metadata);
    #[cfg(not(unix))]
    let changed = 0;
    Some((metadata.len(), metadata.modified().ok(), path.canonicalize().ok()?, changed))
}

impl Watcher {
    pub fn new(definitions: Vec<PathBuf>, max_file: Option<usize>) -> Self {
        Self {
            seen: definitions.iter().map(|path| (path.clone(), None)).collect(),
            definitions,
            max_file,
            failure: None,
        }
    }

    fn stamps(&self) -> Vec<(PathBuf, Stamp)> {
        self.seen.iter().map(|(path, _)| (path.clone(), stamp(path))).collect()
    }

    pub fn load(&mut self) -> Result<Vec<Loaded>, LoadError> {
        // Before reading, so that a change during the read is seen as one.
        self.seen = self.stamps();
        let loaded = load::files(&self.definitions, self.max_file)?;
        let certificates = loaded.iter().flat_map(|one| one.plan.tls.sources()).flat_map(|source| &source.0);
        let store = crate::secrets::Store::locate().ok();
        let certificates = certificates.filter_map(|origin| match origin {
            Origin::File { path, .. } => Some(path),
            Origin::Secret(_) => store.as_ref().map(|store| &store.file),
            _ => None,
        });
        let named = self.definitions.iter().chain(loaded.iter().flat_map(|one| &one.plan.sources)).chain(certificates);
        let known = |path: &PathBuf| self.seen.iter().find(|(seen, _)| seen == path).cloned();
        self.seen = named.map(|path| known(path).unwrap_or_else(|| (path.clone(), stamp(path)))).collect();
        Ok(loaded)
    }

    pub fn watch(mut self, handler: Handler) -> std::io::Result<()> {
        let hangups = hangups()?;
        // A pipe can be read only once.
        if !self.definitions.iter().all(|path| path.is_file()) {
            return Ok(());
        }
        tokio::spawn(async move {
            let mut before = self.seen.clone();
            loop {
                let is_asked = tokio::time::timeout(INTERVAL, hangups.notified()).await.is_ok();
                let now = self.stamps();
                // Half a file can be valid and lack a guard, so a file must stand still first.
                let is_news = is_asked || (now != self.seen && now == before);
                if is_news
                    || (now == before && self.failure.as_ref().is_some_and(|(_, retry_at)| *retry_at < Instant::now()))
                {
                    let (mut watcher, handler) = (self.clone(), handler.clone());
                    let reload = move || {
                        watcher.reload(&handler, is_news);
                        watcher
                    };
                    self = tokio::task::spawn_blocking(reload).await.unwrap_or(Self { seen: now.clone(), ..self });
                }
                before = now;
            }
        });
        Ok(())
    }

    fn reload(&mut self, handler: &Handler, is_news: bool) {
        let (started, loaded) = (Instant::now(), self.load());
        let retry_at = Instant::now() + 4 * INTERVAL + 20 * started.elapsed();
        let earlier =
            std::mem::replace(&mut self.failure, loaded.as_ref().err().map(|error| (error.to_string(), retry_at)));
        let has_been_told = !is_news && earlier.zip(self.failure.as_ref()).is_some_and(|(then, now)| then.0 == now.0);
        if has_been_told || self.stamps() != self.seen {
            return;
        }
        handler.gateway.metrics.reloads.get_or_create(&[("result", if loaded.is_ok() { "ok" } else { "error" })]).inc();
        match loaded {
            Ok(definitions) => {
                log_warnings(&definitions);
                handler.gateway.replace(definitions);
                handler.lifecycle.note_reload(None);
                tracing::info!(tools = handler.gateway.catalog().tools().count(), "reloaded");
            }
            Err(error) => {
                handler.lifecycle.note_reload(Some(error.to_string()));
                tracing::error!("cannot reload, so the old tools go on serving:\n{error}");
            }
        }
    }
}

pub fn log_warnings(definitions: &[Loaded]) {
    definitions.iter().flat_map(|loaded| &loaded.warnings).for_each(|warning| tracing::warn!("{warning}"));
}

fn hangups() -> std::io::Result<Arc<Notify>> {
    let hangups = Arc::new(Notify::new());
    #[cfg(unix)]
    {
        let (mut signals, hangups) =
            (tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup())?, hangups.clone());
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                hangups.notify_one();
            }
        });
    }
    Ok(hangups)
}
