//! Loads the definitions again when their files change, and on SIGHUP.
//!
//! It polls, because that sees a change through any chain of renames and symbolic links, and on
//! network and container mounts that send no events.

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::{Duration, Instant, SystemTime};

use super::Handler;
use crate::base::writers::WriteWatch;
use crate::formats::load::{self, LoadError, Loaded};
use crate::plan::Source;

const POLL_INTERVAL: Duration = Duration::from_millis(250);

type Stamp = Option<(u64, Option<SystemTime>, PathBuf, i64)>;

/// The thread that loads. It stays, so that the holes which loading leaves in its memory do not
/// scatter the allocations of calls.
pub struct Reloader {
    handler: mpsc::Sender<Handler>,
    hangups: mpsc::SyncSender<()>,
}

impl Reloader {
    /// Returns once the definitions have been loaded for the first time.
    pub fn start(
        definitions: Vec<PathBuf>,
        max_file: Option<usize>,
    ) -> std::io::Result<(Self, Result<Vec<Loaded>, LoadError>)> {
        let (loaded, first) = mpsc::channel();
        let (handler, server) = mpsc::channel();
        let (hangups, asked) = mpsc::sync_channel(1);
        std::thread::Builder::new()
            .stack_size(8 * crate::base::limits::MIB)
            .spawn(move || {
                let mut watcher = Watcher::new(definitions, max_file);
                let _ = loaded.send(watcher.load());
                server.recv().map(|handler| watcher.watch(&handler, &asked))
            })?;
        Ok((
            Self { handler, hangups },
            first.recv().map_err(std::io::Error::other)?,
        ))
    }

    pub fn keep_current(self, handler: Handler, Hangups(mut signals): Hangups) {
        let _ = self.handler.send(handler);
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                let _ = self.hangups.try_send(());
            }
        });
    }
}

/// The signal to reload. One that comes during start-up is kept until then.
#[cfg(unix)]
pub struct Hangups(tokio::signal::unix::Signal);
#[cfg(windows)]
pub struct Hangups(tokio::signal::windows::CtrlBreak);

impl Hangups {
    pub fn listen() -> std::io::Result<Self> {
        #[cfg(unix)]
        return tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup()).map(Self);
        #[cfg(windows)]
        return tokio::signal::windows::ctrl_break().map(Self);
    }
}

struct Watcher {
    definitions: Vec<PathBuf>,
    max_file: Option<usize>,
    /// The definitions and the files that they name, as they were when they were last read.
    seen: Vec<(PathBuf, Stamp)>,
    /// Why the last attempt failed, and when to try again. The fault may lie in a file that is not watched yet.
    failure: Option<(String, Instant)>,
    /// Loading looks for writers too, but cannot see those of another user.
    writes: WriteWatch,
}

fn stamp(path: &std::path::Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    // A copy can keep size and time of modification. It cannot keep the time of its own change.
    #[cfg(unix)]
    let changed = std::os::unix::fs::MetadataExt::ctime_nsec(&metadata);
    #[cfg(not(unix))]
    let changed = 0;
    Some((
        metadata.len(),
        metadata.modified().ok(),
        path.canonicalize().ok()?,
        changed,
    ))
}

impl Watcher {
    fn new(definitions: Vec<PathBuf>, max_file: Option<usize>) -> Self {
        Self {
            seen: definitions
                .iter()
                .map(|path| (path.clone(), None))
                .collect(),
            definitions,
            max_file,
            failure: None,
            writes: WriteWatch::start(),
        }
    }

    fn stamps(&self) -> Vec<(PathBuf, Stamp)> {
        self.seen
            .iter()
            .map(|(path, _)| (path.clone(), stamp(path)))
            .collect()
    }

    fn load(&mut self) -> Result<Vec<Loaded>, LoadError> {
        // Before reading, so that a change during the read is seen as one.
        self.seen = self.stamps();
        self.check_closed()?;
        let loaded = load::files(&self.definitions, self.max_file)?;
        let certificates = loaded
            .iter()
            .flat_map(|one| one.plan.tls.sources())
            .flat_map(|source| &source.0);
        let store = crate::runtime::secrets::Store::locate().ok();
        let certificates = certificates.filter_map(|source| match source {
            Source::File { path, .. } => Some(path),
            Source::Secret(_) => store.as_ref().map(|store| &store.file),
            _ => None,
        });
        let named = self
            .definitions
            .iter()
            .chain(loaded.iter().flat_map(|one| &one.plan.files))
            .chain(certificates);
        let known = |path: &PathBuf| self.seen.iter().find(|(seen, _)| seen == path).cloned();
        self.seen = named
            .map(|path| known(path).unwrap_or_else(|| (path.clone(), stamp(path))))
            .collect();
        for (path, _) in &self.seen {
            self.writes.watch(path);
        }
        Ok(loaded)
    }

    fn check_closed(&mut self) -> Result<(), LoadError> {
        self.writes.read_events();
        let mut paths = self.seen.iter().map(|(path, _)| path);
        match paths.find(|path| self.writes.is_unclosed(path)) {
            Some(path) => Err(LoadError::still_being_written(path)),
            None => Ok(()),
        }
    }

    fn watch(&mut self, handler: &Handler, hangups: &mpsc::Receiver<()>) {
        // A pipe can be read only once.
        if !self.definitions.iter().all(|path| path.is_file()) {
            return;
        }
        let mut before = self.seen.clone();
        while let asked @ (Ok(()) | Err(mpsc::RecvTimeoutError::Timeout)) =
            hangups.recv_timeout(POLL_INTERVAL)
        {
            self.writes.read_events();
            let now = self.stamps();
            // Half a file can be valid and lack a guard, so a file must stand still first.
            let is_news = asked.is_ok() || (now != self.seen && now == before);
            let is_retry_due = self
                .failure
                .as_ref()
                .is_some_and(|(_, retry_at)| *retry_at < Instant::now());
            if is_news || (now == before && is_retry_due) {
                self.reload(handler, is_news);
            }
            before = now;
        }
    }

    fn reload(&mut self, handler: &Handler, is_news: bool) {
        let started = Instant::now();
        let loaded = self.load();
        let retry_at = Instant::now() + 4 * POLL_INTERVAL + 20 * started.elapsed();
        let earlier = self.failure.take();
        let mut has_been_told = false;
        if let Err(error) = &loaded {
            let diagnostic = error.to_string();
            has_been_told = !is_news && earlier.is_some_and(|(told, _)| told == diagnostic);
            self.failure = Some((diagnostic, retry_at));
        }
        if has_been_told || self.stamps() != self.seen {
            return;
        }
        handler
            .gateway
            .metrics
            .reloads
            .get_or_create(&[("result", if loaded.is_ok() { "ok" } else { "error" })])
            .inc();
        match loaded {
            Ok(definitions) => {
                log_warnings(&definitions);
                handler.gateway.replace(definitions);
                handler.lifecycle.note_reload(None);
                tracing::info!(
                    tools = handler.gateway.catalog().tools().count(),
                    "reloaded"
                );
            }
            Err(error) => {
                handler.lifecycle.note_reload(Some(error.to_string()));
                tracing::error!("cannot reload, so the old tools go on serving:\n{error}");
            }
        }
    }
}

pub fn log_warnings(definitions: &[Loaded]) {
    for warning in definitions.iter().flat_map(|loaded| &loaded.warnings) {
        tracing::warn!("{warning}");
    }
}
