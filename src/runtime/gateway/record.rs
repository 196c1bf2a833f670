//! The account of one call, for the audit log, the metrics, the traces and the log. A cancelled call has one too.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use http::HeaderMap;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;

use super::audit::{self, Line};
use super::{Call, Catalog, Entry, Gateway, Use, footprint, trace};
use crate::call::caller::Caller;
use crate::call::mask::Masker;
use crate::call::outcome::{self, CallError, CallResult, ErrorKind};
use crate::call::response::UpstreamAnswer;
use crate::runtime::traces::{CallSpans, Upstream};

const MAX_NAME: usize = 128;

pub struct Record {
    pub gateway: Arc<Gateway>,
    /// The definitions that the call started with.
    pub catalog: Arc<Catalog>,
    pub call: Arc<Call>,
    id: String,
    started: Instant,
    progress: Mutex<Progress>,
}

/// Ends a cancelled call at once, although another thread may still be working on it.
pub struct EndOnDrop<'a>(pub &'a Record);

/// A request that is about to leave.
pub struct Sending<'a> {
    pub upstream: Upstream<'a>,
    pub body: Option<&'a [u8]>,
}

#[derive(Default)]
struct Progress {
    slot: Option<OwnedSemaphorePermit>,
    /// The tool's own.
    requests: usize,
    lookups: usize,
    /// Of the last request, masked. Only kept for the audit log.
    url: Option<String>,
    status: Option<u16>,
    is_cached: bool,
    /// Set while a reply is being read that may never end.
    stream_notice: Option<&'static str>,
    /// Set if the input is to be logged, once the secrets that it could hold are known.
    input_masker: Option<Masker>,
    spans: Option<Box<CallSpans>>,
    has_ended: bool,
}

pub const OUTCOME_UNKNOWN: &str = "The request may have reached the upstream, so its outcome is unknown. Check before sending it again.";

impl Record {
    pub fn start(gateway: &Arc<Gateway>, call: &Arc<Call>, started: Instant) -> Arc<Self> {
        let id = match gateway.options.audit {
            Some(_) => format!("{:016x}", fastrand::u64(..)),
            None => String::new(),
        };
        gateway.metrics.in_flight.inc();
        let record = Arc::new(Self {
            gateway: gateway.clone(),
            catalog: gateway.catalog(),
            call: call.clone(),
            id,
            started,
            progress: Mutex::default(),
        });
        record.start_span();
        record
    }

    fn start_span(&self) {
        let Some(traces) = &self.gateway.options.traces else {
            return;
        };
        let mut context = HeaderMap::new();
        trace::pass_on(&self.call.caller.headers, &mut context);
        let tool = self.entry().map(|_| self.call.tool.as_str());
        let started = SystemTime::now() - self.started.elapsed();
        let spans = CallSpans::start(traces, tool, &context, started);
        self.progress().spans = Some(Box::new(spans));
    }

    /// `None` for a name that is no tool's.
    fn entry(&self) -> Option<Entry<'_>> {
        self.catalog.get(&self.call.tool)
    }

    pub fn result_limit(&self) -> Option<usize> {
        let default = self.gateway.options.limits.result?;
        match self.entry() {
            Some(Entry::Tool(_, tool)) => tool.controls.shaping.max_result.or(Some(default)),
            _ => Some(default),
        }
    }

    pub fn take_slot(&self) -> Result<(), CallError> {
        self.progress().slot = Some(self.gateway.slots.take()?);
        Ok(())
    }

    pub async fn sleep_without_slot(&self, wait: Duration) {
        self.progress().slot = None;
        tokio::time::sleep(wait).await;
        let slot = self.gateway.slots.take_again().await;
        self.progress().slot = slot;
    }

    pub fn deadline(&self) -> Instant {
        self.started + self.gateway.options.limits.timeout
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn timed_out(&self) -> CallError {
        let mut error = CallError::timed_out(self.gateway.options.limits.timeout);
        if let Some(notice) = self.progress().stream_notice {
            error.add_sentence(notice);
        }
        if self.is_write() && self.progress().requests > 0 {
            error.add_sentence(OUTCOME_UNKNOWN);
        }
        error
    }

    /// Whether sending the request twice could do harm.
    pub fn is_write(&self) -> bool {
        matches!(self.entry(), Some(Entry::Tool(_, tool)) if !tool.is_repeatable())
    }

    pub fn note_stream(&self, notice: Option<&'static str>) {
        self.progress().stream_notice = notice;
    }

    /// Comes after `before_sending`, so that the upstream's span is a child of the request's.
    pub fn pass_on_trace(&self, headers: &mut HeaderMap) {
        let [parent, _] = trace::HEADERS;
        if !self.gateway.options.propagates_trace || headers.contains_key(parent) {
            return;
        }
        trace::pass_on(&self.call.caller.headers, headers);
        if let Some(spans) = &self.progress().spans
            && let Some(own) = spans.traceparent()
        {
            headers.insert(parent, own);
        }
    }

    pub fn note_cache_hit(&self) {
        self.progress().is_cached = true;
    }

    fn logs_inputs(&self) -> bool {
        let audit = self.gateway.options.audit.as_ref();
        audit.is_some_and(|audit| audit.with_inputs)
    }

    /// A refused call reads no value for itself, but its input must be masked too.
    pub async fn learn_secrets(&self) {
        if !self.logs_inputs() {
            return;
        }
        let caller = &self.call.caller;
        let mut masker = Masker::default();
        if let Some(token) = Caller::bearer_token(&caller.headers) {
            masker.add(token);
        }
        for service in &self.catalog.services {
            Box::pin(service.secrets.add_all_to(&mut masker, caller)).await;
        }
        self.progress().input_masker = Some(masker);
    }

    pub fn note_secrets(&self, found: &Masker) {
        if let Some(masker) = &mut self.progress().input_masker {
            masker.add_all(found);
        }
    }

    /// Every upstream request passes here. If this fails, the request must not be sent.
    pub fn before_sending(
        &self,
        request: &Sending<'_>,
        masked_url: impl FnOnce() -> String,
        masker: &Masker,
    ) -> Result<(), CallError> {
        let audit = self.gateway.options.audit.as_ref();
        let body = request
            .body
            .filter(|_| audit.is_some_and(|audit| audit.with_bodies));
        let body = body.map(|body| masker.text(&audit::body_text(body)).into_owned());
        let mut progress = self.progress();
        // Work on another thread goes on after the caller has been told that the call is over.
        // Work on this one holds up the timer.
        if progress.has_ended || Instant::now() >= self.deadline() {
            return Err(CallError::timed_out(self.gateway.options.limits.timeout));
        }
        if let Some(audit) = audit {
            let url = masked_url();
            let line = Line {
                method: Some(request.upstream.method),
                url: Some(&url),
                body,
                ..self.line("request", "allowed")
            };
            if let Err(error) = audit.write(&line) {
                tracing::error!(%error, "cannot write the audit log");
                let message = format!(
                    "Cannot write the audit log: {error}. The server's operator must fix this."
                );
                return Err(CallError::new(ErrorKind::Setup, message));
            }
            progress.url = Some(url).filter(|_| !request.upstream.is_lookup);
        }
        if request.upstream.is_lookup {
            progress.lookups += 1;
        } else {
            progress.requests += 1;
        }
        progress.status = None;
        if let (Some(spans), Some(traces)) = (&mut progress.spans, &self.gateway.options.traces) {
            spans.start_request(traces, &request.upstream);
        }
        Ok(())
    }

    pub fn after_sending(&self, answer: Option<&UpstreamAnswer>) {
        let mut progress = self.progress();
        progress.status = answer.map(UpstreamAnswer::reported_status);
        if let Some(spans) = &mut progress.spans {
            match answer {
                Some(UpstreamAnswer::Mcp(result)) => {
                    spans.end_request(None, result.is_error.then_some("tool_error"));
                }
                Some(UpstreamAnswer::Http(response)) => {
                    spans.end_request(Some(response.status), None)
                }
                None => spans.end_request(None, Some("no_answer")),
            }
        }
        self.gateway
            .metrics
            .requests
            .get_or_create(&[("status", progress.status.unwrap_or_default())])
            .inc();
    }

    fn line(&self, event: &'static str, decision: &'static str) -> Line<'_> {
        let made = if let Some(Entry::Tool(service, tool)) = self.entry() {
            Some((service, tool))
        } else {
            None
        };
        Line {
            version: audit::VERSION,
            time: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
            call: &self.id,
            event,
            caller: self.call.caller.name(),
            tool: &self.call.tool[..self.call.tool.floor_char_boundary(MAX_NAME)],
            definition: made.map(|(service, _)| service.hash.as_str()),
            decision,
            method: made.map(|(_, tool)| tool.request.method().as_str()),
            url: None,
            mcp_tool: made.and_then(|(_, tool)| Some(tool.request.operation.mcp()?.name.as_str())),
            status: None,
            duration_ms: None,
            error: None,
            refusals: Vec::new(),
            trace_id: trace::id(&self.call.caller.headers),
            input: None,
            message: None,
            body: None,
        }
    }

    /// Ends the call, and returns the result as its caller is to see it.
    pub fn finish(&self, result: CallResult) -> CallResult {
        let error_word = result.as_ref().err().map(|error| error.kind().word());
        self.finish_as(result, error_word, 0)
    }

    /// Ends a call that needs confirmation. The memory for its question stays reserved.
    pub fn finish_unconfirmed(&self, question_bytes: usize) -> CallResult {
        let refusal = outcome::unconfirmed(&self.call.tool);
        self.finish_as(Err(refusal), Some("unconfirmed"), question_bytes)
    }

    fn finish_as(
        &self,
        mut result: CallResult,
        error_word: Option<&'static str>,
        question_bytes: usize,
    ) -> CallResult {
        let Some(progress) = self.end() else {
            return result;
        };
        // No request can leave after the end, so the count is final.
        if let Err(error) = &mut result {
            error.note_requests_sent(progress.requests, progress.lookups);
            // A refusal's own text may quote the input, which stays out of the log.
            if let Some(message) = error.operator_addition().or(error.operator_message()) {
                tracing::warn!(
                    tool = self.known_tool(),
                    caller = self.call.caller.name(),
                    "{message}"
                );
            }
        }
        if let Some(limit) = self.result_limit() {
            outcome::truncate_notices(&mut result, limit);
        }
        self.report(progress, error_word, Some(&result));

        let share = &self.call.input.share;
        let reply_bytes = outcome::reply_of(&mut result).size();
        share.reduce(Use::Request, footprint::of_answer(question_bytes));
        share.reduce(Use::Reply, footprint::of_answer(reply_bytes));
        share.reduce(Use::Pages, 0);
        result
    }

    /// Frees the call's slot, and stops further requests. `None` if it has ended before.
    fn end(&self) -> Option<Progress> {
        let ended = Progress {
            has_ended: true,
            ..Progress::default()
        };
        let mut progress = std::mem::replace(&mut *self.progress(), ended);
        progress.slot = None;
        (!progress.has_ended).then_some(progress)
    }

    /// Empty for a name that is no tool's, since a caller chose that text.
    fn known_tool(&self) -> &str {
        match self.entry() {
            Some(_) => &self.call.tool,
            None => "",
        }
    }

    /// A cancelled call has no `result`.
    fn report(
        &self,
        mut progress: Progress,
        error_word: Option<&'static str>,
        result: Option<&CallResult>,
    ) {
        let elapsed = self.started.elapsed();
        let tool = self.known_tool();
        let word = error_word.unwrap_or(if progress.is_cached { "cached" } else { "ok" });
        self.gateway.metrics.count_call(tool, word, elapsed);
        if let Some(spans) = progress.spans.take() {
            spans.end(error_word, progress.is_cached);
        }
        tracing::debug!(
            tool,
            caller = self.call.caller.name(),
            outcome = word,
            status = progress.status,
            ms = elapsed.as_millis() as u64,
            "call"
        );

        let Some(audit) = &self.gateway.options.audit else {
            return;
        };
        let decision = match error_word {
            Some(_) if progress.requests == 0 => "refused",
            _ if progress.is_cached => "cached",
            _ => "allowed",
        };
        let mut line = Line {
            url: progress.url.as_deref(),
            status: progress.status.filter(|_| progress.requests > 0),
            duration_ms: Some(elapsed.as_micros() as f64 / 1000.0),
            error: error_word,
            ..self.line("result", decision)
        };
        let masker = progress.input_masker.as_ref();
        if let Some(Err(error)) = result
            && progress.requests == 0
        {
            line.add_refusals(error.problems(), masker.unwrap_or(&Masker::default()));
        }
        if let Some(masker) = masker
            && let Ok(input) = &self.call.input.value
        {
            line.add_input(input, masker);
        }
        if audit.with_bodies
            && let Some(result) = result
        {
            line.add_bodies(result);
        }
        if let Err(error) = audit.write(&line) {
            tracing::error!(%error, "cannot write the audit log");
        }
    }
}

impl Drop for EndOnDrop<'_> {
    fn drop(&mut self) {
        if let Some(progress) = self.0.end() {
            self.0.report(progress, Some("cancelled"), None);
        }
    }
}
