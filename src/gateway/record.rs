//! The account of one call, for the audit log, the metrics and the log. A cancelled call has one too.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use http::StatusCode;
use tokio::time::Instant;

use super::audit::{self, Line};
use super::metrics::CallLabels;
use super::{Catalog, Entry, Gateway};
use crate::caller::Caller;
use crate::credential::Masker;
use crate::outcome::{CallError, ErrorKind, Outcome};
use crate::request::Request;

const LONGEST_NAME: usize = 128;

pub struct Record<'a> {
    gateway: &'a Gateway,
    tool: &'a str,
    /// `None` for a name that is no tool's.
    entry: Option<Entry<'a>>,
    caller: &'a Caller,
    id: String,
    started: Instant,
    /// How many calls were in flight before this one.
    pub others: usize,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    requests: usize,
    /// Of the last request, masked. Only kept for the audit log.
    url: Option<String>,
    status: Option<u16>,
    awaits_answer: bool,
    is_cached: bool,
    has_ended: bool,
}

fn as_text(bytes: &[u8]) -> String {
    str::from_utf8(bytes).map_or_else(|_| format!("data:;base64,{}", BASE64.encode(bytes)), Into::into)
}

impl<'a> Record<'a> {
    pub fn start(gateway: &'a Gateway, catalog: &'a Catalog, tool: &'a str, caller: &'a Caller) -> Self {
        let id = gateway.options.audit.as_ref().map(|_| format!("{:016x}", fastrand::u64(..))).unwrap_or_default();
        let others = gateway.metrics.in_flight.inc() as usize;
        Self {
            gateway,
            tool,
            entry: catalog.get(tool),
            caller,
            id,
            started: Instant::now(),
            others,
            progress: Mutex::default(),
        }
    }

    pub fn deadline(&self) -> Instant {
        self.started + self.gateway.options.limits.timeout
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn awaits_answer(&self) -> bool {
        self.progress().awaits_answer
    }

    pub fn note_cache_hit(&self) {
        self.progress().is_cached = true;
    }

    /// If this fails, the request must not be sent.
    pub fn before_sending(
        &self,
        request: &Request,
        masked_url: impl FnOnce() -> String,
        masker: &Masker,
    ) -> Result<(), CallError> {
        let mut progress = self.progress();
        if let Some(audit) = &self.gateway.options.audit {
            let url = masked_url();
            let body =
                request.body().filter(|_| audit.with_bodies).map(|body| masker.text(&as_text(body)).into_owned());
            audit.write(&Line { url: Some(&url), body, ..self.line("request", "allowed") }).map_err(|error| {
                tracing::error!(%error, "cannot write the audit log");
                CallError::new(ErrorKind::Setup, format!("Cannot write the audit log: {error}. The request was not sent; the server's operator must fix this."))
            })?;
            progress.url = Some(url);
        }
        (progress.requests, progress.status, progress.awaits_answer) = (progress.requests + 1, None, true);
        Ok(())
    }

    pub fn after_sending(&self, status: Option<StatusCode>) {
        let mut progress = self.progress();
        (progress.status, progress.awaits_answer) = (status.map(u16::from), false);
        self.gateway.metrics.requests.get_or_create(&[("status", progress.status.unwrap_or_default())]).inc();
    }

    fn line(&self, event: &'static str, decision: &'static str) -> Line<'_> {
        let made = if let Some(Entry::Tool(service, tool)) = self.entry { Some((service, tool)) } else { None };
        Line {
            version: audit::VERSION,
            time: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
            call: &self.id,
            event,
            caller: self.caller.name(),
            tool: &self.tool[..self.tool.floor_char_boundary(LONGEST_NAME)],
            definition: made.map(|(service, _)| service.hash.as_str()),
            decision,
            method: made.map(|(_, tool)| tool.method.as_str()),
            url: None,
            status: None,
            duration_ms: None,
            error: None,
            message: None,
            body: None,
        }
    }

    /// `None` for a call that was cancelled.
    pub fn end(&self, outcome: Option<&Outcome>) {
        let mut progress = self.progress();
        if std::mem::replace(&mut progress.has_ended, true) {
            return;
        }
        let failure = outcome.and_then(|outcome| outcome.as_ref().err());
        let error = match failure {
            Some(failure) if failure.0.question.is_some() => Some("unconfirmed"),
            Some(failure) => Some(failure.kind().word()),
            None => outcome.is_none().then_some("cancelled"),
        };
        let decision = match error {
            Some(_) if progress.requests == 0 => "refused",
            _ if progress.is_cached => "cached",
            _ => "allowed",
        };
        let (metrics, elapsed) = (&self.gateway.metrics, self.started.elapsed());
        let tool = if self.entry.is_some() { self.tool } else { "" };
        let word = error.unwrap_or(if progress.is_cached { "cached" } else { "ok" });
        metrics.calls.get_or_create(&CallLabels { tool: tool.into(), outcome: word }).inc();
        metrics.call_seconds.observe(elapsed.as_secs_f64());
        metrics.in_flight.dec();
        tracing::debug!(
            tool,
            caller = self.caller.name(),
            outcome = word,
            status = progress.status,
            ms = elapsed.as_millis() as u64,
            "call"
        );

        let Some(audit) = &self.gateway.options.audit else { return };
        let reply =
            outcome.map(|outcome| outcome.as_ref().unwrap_or_else(CallError::reply)).filter(|_| audit.with_bodies);
        let line = Line {
            url: progress.url.as_deref(),
            status: progress.status,
            duration_ms: Some(elapsed.as_micros() as f64 / 1000.0),
            error,
            // A refusal quotes the input, so it counts as a body.
            message: failure.map(|failure| failure.0.message.as_str()).filter(|_| audit.with_bodies),
            body: reply.map(|reply| as_text(reply.bytes())),
            ..self.line("result", decision)
        };
        let _ = audit.write(&line).inspect_err(|error| tracing::error!(%error, "cannot write the audit log"));
    }
}

impl Drop for Record<'_> {
    fn drop(&mut self) {
        self.end(None);
    }
}
