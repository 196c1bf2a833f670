//! The steps of one call: check the input, read the sources, ask a person, send, and record.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::FutureExt;
use serde_json::Value;
use tokio::time::Instant;

use super::exchange::Exchange;
use super::record::{EndOnDrop, Record};
use super::{Call, Confirmation, Entry, Gateway, Use, confirm, footprint, lookups, offload, reply};
use crate::call::caller::Caller;
use crate::call::mask::Masker;
use crate::call::outcome::{self, CallError, CallResult, ErrorKind, Fingerprint, Outcome};
use crate::call::request::{self, Facts, Prepared, Purpose};
use crate::call::response;
use crate::plan::Tool;
use crate::runtime::credential::{self, Resolver};

/// A schema's alternatives can multiply with each level, so even a short input can be slow to check.
const MAX_LIGHT_CONTAINERS: usize = 12;
/// The same goes for the loops of a condition.
const MAX_LIGHT_LOOP_BYTES: usize = 512;

impl Gateway {
    /// Dropping the future stops the upstream request.
    pub async fn call(self: &Arc<Self>, call: &Arc<Call>, confirmation: Confirmation) -> Outcome {
        let record = Record::start(self, call, call.input.arrived);
        let _cancellation = EndOnDrop(&record);
        match run_until_deadline(&record, confirmation).await {
            Outcome::Finished(result) => Outcome::Finished(record.finish(result)),
            Outcome::NeedsConfirmation(question) => {
                let _ = record.finish_unconfirmed(question.text.len());
                Outcome::NeedsConfirmation(question)
            }
        }
    }

    /// For a surface with no person to ask. A tool that needs confirmation is refused.
    pub async fn call_unattended(self: &Arc<Self>, call: &Arc<Call>) -> CallResult {
        let record = Record::start(self, call, call.input.arrived);
        run_without_asking(&record, Confirmation::NotAsked).await
    }

    /// Calls again, now that a person has accepted the question with this fingerprint.
    pub async fn call_accepted(
        self: &Arc<Self>,
        call: &Arc<Call>,
        accepted: Fingerprint,
    ) -> CallResult {
        // The time that the person took does not count.
        let record = Record::start(self, call, Instant::now());
        run_without_asking(&record, Confirmation::Accepted(accepted)).await
    }

    /// Puts a refusal that a surface made on the record, and returns it as the caller is to see it.
    pub fn refuse(self: &Arc<Self>, tool: &str, caller: &Caller, error: CallError) -> CallError {
        let call = Call::new(tool, self.input_from(Ok(Value::Null)), caller.clone());
        let record = Record::start(self, &call, call.input.arrived);
        record.finish(Err(error.clone())).err().unwrap_or(error)
    }
}

async fn run_without_asking(record: &Arc<Record>, confirmation: Confirmation) -> CallResult {
    let _cancellation = EndOnDrop(record);
    match run_until_deadline(record, confirmation).await {
        Outcome::Finished(result) => record.finish(result),
        Outcome::NeedsConfirmation(_) => record.finish_unconfirmed(0),
    }
}

async fn run_until_deadline(record: &Arc<Record>, confirmation: Confirmation) -> Outcome {
    if let Err(error) = record.take_slot() {
        return Outcome::Finished(Err(error));
    }
    let shared = record.clone();
    let work = offload::movable(Box::pin(async move { run(&shared, confirmation).await }));
    let work = AssertUnwindSafe(work).catch_unwind();
    let error = match tokio::time::timeout_at(record.deadline(), work).await {
        Ok(Ok(Ok(outcome))) => return outcome,
        Ok(Ok(Err(error))) => error,
        Ok(Err(_panic)) => CallError::new(
            ErrorKind::Internal,
            "tenon hit an internal error. Its log has the details.",
        ),
        Err(_elapsed) => record.timed_out(),
    };
    Outcome::Finished(Err(error))
}

async fn run(record: &Record, confirmation: Confirmation) -> Result<Outcome, CallError> {
    let Record {
        gateway,
        call,
        catalog,
        ..
    } = record;
    let caller = &call.caller;
    record.learn_secrets().await;
    let (service, tool) = match catalog.entry(&call.tool, caller)? {
        Entry::Tool(service, tool) => (service, tool),
        Entry::Withheld(_) => catalog.find(&call.tool, caller)?,
        Entry::ServerInfo => return Ok(Outcome::Finished(Ok(catalog.info(caller)))),
    };
    let input = call.input.value.as_ref().map_err(Clone::clone)?;
    let facts = Facts::new(Purpose::Send, &caller.identity.claims);
    let mut prepared = prepare(tool, input, &facts, record).await?;
    let mut resolver = Resolver {
        caller,
        tokens: &gateway.tokens,
        clients: &service.clients,
        known: &service.secrets,
        masker: Masker::default(),
        child_env: Vec::new(),
    };
    let values = resolver.resolve(tool).await?;
    record.note_secrets(&resolver.masker);
    let mut replies = None;
    if !tool.lookups.is_empty() {
        // A look-up is made only for a call that nothing else refuses.
        prepared.assemble(&values)?;
        let lookups = lookups::make_all(record, service, tool, input, facts, &mut resolver);
        replies = Some(Box::pin(lookups).await?);
    }
    let facts = Facts {
        replies: replies.as_ref(),
        ..facts
    };
    if !prepared.is_complete() {
        prepared = request::build(
            tool,
            input,
            &Facts {
                sources: &values.by_hole,
                ..facts
            },
        )?;
    }
    if tool.controls.confirm.is_some() || confirmation != Confirmation::NotAsked {
        let question =
            Box::pin(confirm::question(&prepared, &values, input, facts, caller)).await?;
        let Confirmation::Accepted(accepted) = confirmation else {
            return Ok(Outcome::NeedsConfirmation(question));
        };
        confirm::check_unchanged(&question, accepted)?;
    }
    let exchange = Exchange {
        gateway,
        service,
        record,
        prepared: &prepared,
        resolver,
        values,
        masked_body: masked_body(record, tool, input, facts).await,
        is_lookup: false,
    };
    let mut result = reply::obtain(exchange, input).await;
    if let Some(notice) = prepared.notice() {
        outcome::reply_of(&mut result).notices.insert(0, notice);
    }
    if let Some(limit) = record.result_limit() {
        outcome::cut_words(&mut result, limit);
        response::fit(&mut result, limit, tool);
    }
    Ok(Outcome::Finished(result))
}

/// For the audit log, if a secret stands in the body. It is masked by its place, in any encoding.
async fn masked_body(
    record: &Record,
    tool: &Tool,
    input: &Value,
    facts: Facts<'_>,
) -> Option<Bytes> {
    record
        .gateway
        .options
        .audit
        .as_ref()
        .filter(|log| log.with_bodies)?;
    tool.bindings
        .iter()
        .find(|binding| binding.place.is_body() && binding.is_secret())?;
    let masked = Box::pin(credential::resolve_masked(tool, &record.call.caller)).await;
    let (shown, _) = request::build_anyway(
        tool,
        input,
        &Facts {
            sources: &masked.by_hole,
            ..facts
        },
    );
    shown.body.map(|body| body.bytes)
}

/// Builds the request where that holds up nobody, once there is memory for it.
async fn prepare<'t>(
    tool: &'t Tool,
    value: &Value,
    facts: &Facts<'_>,
    record: &Record,
) -> Result<Prepared<'t>, CallError> {
    let input = &record.call.input;
    let options = &record.gateway.options;
    let deadline = record.deadline();
    let while_building = input.size.while_building(&options.limits);
    input
        .share
        .hold(Use::Request, while_building, deadline)
        .await?;
    let is_slow_to_check = tool.declared.as_ref().is_some_and(|schema| {
        !schema.value.is_compiled() || input.size.containers > MAX_LIGHT_CONTAINERS
    });
    let has_loops = tool
        .controls
        .conditions
        .iter()
        .any(|condition| condition.has_loop);
    if is_slow_to_check
        || (has_loops && input.size.bytes > MAX_LIGHT_LOOP_BYTES)
        || input.is_large()
    {
        offload::move_off_thread().await;
    }
    let prepared = request::build(tool, value, facts)?;

    let logs_bodies = options.audit.as_ref().is_some_and(|log| log.with_bodies);
    let bytes = footprint::of_request(&prepared, logs_bodies || tool.controls.confirm.is_some());
    input.share.hold(Use::Request, bytes, deadline).await?;
    if bytes > offload::MAX_LIGHT_BYTES {
        offload::move_off_thread().await;
    }
    Ok(prepared)
}
