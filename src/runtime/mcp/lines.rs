//! A child's output, with each line screened before the SDK reads it.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio_util::io::StreamReader;

use super::inbox::Signals;
use crate::base::limits::KIB;

const CHUNK_BYTES: usize = 64 * KIB;

struct Lines<R> {
    output: BufReader<R>,
    signals: Arc<Signals>,
    max_bytes: usize,
    is_in_long_line: bool,
}

pub fn screened(
    output: impl AsyncRead + Unpin + Send + 'static,
    signals: Arc<Signals>,
    max_bytes: usize,
) -> impl AsyncRead + Unpin + Send {
    let lines = Lines {
        output: BufReader::with_capacity(CHUNK_BYTES, output),
        signals,
        max_bytes,
        is_in_long_line: false,
    };
    StreamReader::new(Box::pin(stream::try_unfold(
        lines,
        |mut lines| async move { io::Result::Ok(lines.next().await?.map(|line| (line, lines))) },
    )))
}

impl<R: AsyncRead + Unpin> Lines<R> {
    /// A line over the limit passes as it is. The SDK does not parse it, and fails the call that it answers.
    async fn next(&mut self) -> io::Result<Option<Bytes>> {
        loop {
            let limit = if self.is_in_long_line {
                CHUNK_BYTES
            } else {
                self.max_bytes.saturating_add(1)
            };
            let mut line = Vec::new();
            let mut limited = (&mut self.output).take(limit as u64);
            if limited.read_until(b'\n', &mut line).await? == 0 {
                return Ok(None);
            }
            let is_complete = line.ends_with(b"\n");
            if self.is_in_long_line || !is_complete || line.len() > self.max_bytes {
                self.is_in_long_line = !is_complete;
                return Ok(Some(line.into()));
            }
            if let Some(line) = self.signals.requests.screen(line.into()).await {
                return Ok(Some(line));
            }
        }
    }
}
