//! A child's stderr, masked, in the log.

use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::ChildStderr;
use tokio::time::Instant;

use crate::base::limits::KIB;
use crate::call::mask::Masker;

const MAX_LINE_BYTES: usize = 16 * KIB;
const MAX_LINES_PER_SECOND: usize = 200;
const KEPT_LINES: usize = 5;
/// A call may bring secrets of its own, so the latest calls' are looked for too.
const KEPT_MASKERS: usize = 32;

#[derive(Default)]
pub struct Stderr(Mutex<StderrState>);

#[derive(Default)]
struct StderrState {
    maskers: VecDeque<Masker>,
    last_lines: VecDeque<String>,
}

impl Stderr {
    pub fn also_mask(&self, masker: &Masker) {
        keep(&mut self.0.lock().maskers, masker.clone(), KEPT_MASKERS);
    }

    pub fn last_lines(&self) -> Vec<String> {
        self.0.lock().last_lines.iter().cloned().collect()
    }

    /// Reads on through a flood, since a child stops when its pipe is full.
    pub async fn log_lines(&self, server: &str, pipe: ChildStderr) {
        let mut pipe = BufReader::new(pipe);
        let mut second = Instant::now();
        let mut count = 0;
        while let Some(line) = next_line(&mut pipe).await {
            if second.elapsed() >= Duration::from_secs(1) {
                (second, count) = (Instant::now(), 0);
            }
            count += 1;
            if count <= MAX_LINES_PER_SECOND {
                self.log(server, &line);
            } else if count == MAX_LINES_PER_SECOND + 1 {
                tracing::warn!(
                    server,
                    "left out lines of an MCP server's stderr, which come too fast"
                );
            }
        }
    }

    fn log(&self, server: &str, line: &[u8]) {
        let mut state = self.0.lock();
        let mut secrets = Masker::default();
        for masker in &state.maskers {
            secrets.add_all(masker);
        }
        let line = String::from_utf8_lossy(line);
        let line = secrets.text(line.trim_end()).replace(char::is_control, " ");
        tracing::info!(server, line, "stderr");
        keep(&mut state.last_lines, line, KEPT_LINES);
    }
}

/// A line that is too long is replaced, since a cut could leave half a secret unmasked.
async fn next_line(pipe: &mut BufReader<ChildStderr>) -> Option<Vec<u8>> {
    let mut is_too_long = false;
    loop {
        let mut line = Vec::new();
        let mut limited = pipe.take(MAX_LINE_BYTES as u64);
        let length = limited.read_until(b'\n', &mut line).await.ok()?;
        if length == MAX_LINE_BYTES && !line.ends_with(b"\n") {
            is_too_long = true;
        } else if is_too_long {
            return Some(b"(a line that is too long to log)".into());
        } else {
            return (length > 0).then_some(line);
        }
    }
}

fn keep<T>(latest: &mut VecDeque<T>, item: T, limit: usize) {
    if latest.len() == limit {
        latest.pop_front();
    }
    latest.push_back(item);
}
