//! One call from input to result: answers each step of its [sequence], sends the request, and ends the call.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;
use futures_util::FutureExt;
use serde_json::Value;
use tokio::time::Instant;

use super::approval::{self, PendingCall, Permission};
use super::{confirm, lookups, memory, reply};
use crate::base::diagnostic::quoted;
use crate::call::caller::Caller;
use crate::call::mask::Masker;
use crate::call::outcome::{self, CallError, CallResult, ErrorKind, Outcome, Question};
use crate::call::request::Charge;
use crate::call::response;
use crate::call::sequence::{self, Allowed, Invocation, NeedsPerson, NeedsSources, Step};
use crate::plan::{Condition, Moment, Tool};
use crate::runtime::approvals::Verdict;
use crate::runtime::credential::{self, Resolver};
use crate::runtime::gateway::admission::footprint;
use crate::runtime::gateway::admission::payment::Payment;
use crate::runtime::gateway::context::{CallContext, EndOnDrop};
use crate::runtime::gateway::transport::exchange::Exchange;
use crate::runtime::gateway::transport::reply_memory;
use crate::runtime::gateway::{AskedCall, Call, Confirmation, Entry, Gateway, MemoryUse, Service};

/// A schema's alternatives can multiply with each level, so even a short input can be slow to check.
const MAX_LIGHT_CONTAINERS: usize = 12;
/// The same goes for the loops of a condition.
const MAX_LIGHT_LOOP_BYTES: usize = 512;

impl Gateway {
    /// Dropping the future stops the upstream request.
    pub async fn call(self: &Arc<Self>, call: &Arc<Call>, confirmation: Confirmation) -> Outcome {
        let context = CallContext::start(self, call, call.input.arrived);
        let _cancellation = EndOnDrop(&context);
        match run_until_deadline(&context, confirmation).await {
            Outcome::Finished(result) => Outcome::Finished(context.finish(result)),
            Outcome::NeedsConfirmation(question) => {
                context.pause(&question);
                Outcome::NeedsConfirmation(question)
            }
        }
    }

    /// For a surface with no person to ask. A call that needs one becomes a pending approval.
    pub async fn call_unattended(self: &Arc<Self>, call: &Arc<Call>) -> CallResult {
        let context = CallContext::start(self, call, call.input.arrived);
        run_without_asking(&context, Confirmation::Impossible(None)).await
    }

    /// Goes on with a call whose question its caller has accepted. Every guard is checked again.
    pub async fn call_accepted(
        self: &Arc<Self>,
        call: &Arc<Call>,
        asked: &AskedCall,
    ) -> CallResult {
        // The time that the person took does not count.
        let context = CallContext::start(self, call, Instant::now());
        context.continue_as(&asked.call_id);
        context.note_answer(Verdict::Approve);
        run_without_asking(&context, Confirmation::Accepted(asked.fingerprint)).await
    }

    /// Ends a call whose question got any other answer, or none. Returns the error as the caller is to see it.
    pub fn refuse_asked(
        self: &Arc<Self>,
        call: &Arc<Call>,
        asked: &AskedCall,
        error: CallError,
    ) -> CallError {
        let context = CallContext::start(self, call, Instant::now());
        context.continue_as(&asked.call_id);
        if error.is_declined() {
            context.note_answer(Verdict::Deny);
        }
        context.finish(Err(error.clone())).err().unwrap_or(error)
    }

    /// Puts a refusal that a surface made on the record, and returns it as the caller is to see it.
    pub fn refuse(self: &Arc<Self>, tool: &str, caller: &Caller, error: CallError) -> CallError {
        let call = Call::new(tool, self.input_from(Ok(Value::Null)), caller.clone());
        let context = CallContext::start(self, &call, call.input.arrived);
        context.finish(Err(error.clone())).err().unwrap_or(error)
    }
}

async fn run_without_asking(context: &Arc<CallContext>, confirmation: Confirmation) -> CallResult {
    let _cancellation = EndOnDrop(context);
    match run_until_deadline(context, confirmation).await {
        Outcome::Finished(result) => context.finish(result),
        // Only a surface that can ask is given a question.
        Outcome::NeedsConfirmation(_) => context.finish(Err(CallError::declined())),
    }
}

async fn run_until_deadline(context: &Arc<CallContext>, confirmation: Confirmation) -> Outcome {
    if let Err(error) = context.take_slot() {
        return Outcome::Finished(Err(error));
    }
    let shared = context.clone();
    let work = context
        .steps
        .drive(Box::pin(async move { run(&shared, confirmation).await }));
    let work = AssertUnwindSafe(work).catch_unwind();
    let error = match tokio::time::timeout_at(context.deadline(), work).await {
        Ok(Ok(Ok(outcome))) => return outcome,
        Ok(Ok(Err(error))) => error,
        Ok(Err(_panic)) => CallError::new(
            ErrorKind::Internal,
            "tenon hit an internal error. Its log has the details.",
        ),
        Err(_elapsed) => context.timed_out(),
    };
    Outcome::Finished(Err(error))
}

async fn run(context: &CallContext, confirmation: Confirmation) -> Result<Outcome, CallError> {
    let CallContext {
        gateway,
        call,
        catalog,
        steps,
        ..
    } = context;
    let caller = &call.caller;
    context.learn_secrets().await;
    if let Some(Entry::ServerInfo) = catalog.get(&call.tool) {
        return Ok(Outcome::Finished(Ok(catalog.info(caller))));
    }
    let (service, tool) = catalog.find(&call.tool, caller)?;
    let input = call.input.value.as_ref().map_err(Clone::clone)?;
    let recalled = match catalog.shortest_idle {
        Some(_) => Box::pin(memory::recall(context, service, tool))
            .await?
            .map(Box::new),
        None => None,
    };
    let mut invocation = Invocation {
        memory: recalled.as_deref().map(|(_, recollection)| recollection),
        tool,
        input,
        caller: Some(&caller.identity),
        now: SystemTime::now(),
    };
    let mut resolver = Resolver {
        caller,
        tokens: &gateway.tokens,
        clients: &service.clients,
        known: &service.secrets,
        masker: Masker::default(),
        child_env: Vec::new(),
    };
    let mut reply_bytes = 0;
    let mut has_waited = false;
    let mut step = Step::ReadSources(start(invocation, confirmation, context).await?);
    let allowed = loop {
        step = match step {
            Step::ReadSources(needs) => {
                let values = resolver.resolve(needs.request()).await?;
                context.note_secrets(&resolver.masker);
                steps.run(|| needs.answer(values)).await?
            }
            Step::LookUp(mut needs) => {
                let mut exchange =
                    Exchange::new(context, service, tool, &mut needs.request, &mut resolver);
                exchange.is_lookup = true;
                let response = Box::pin(lookups::fetch_whole(&mut exchange, needs.lookup)).await?;
                reply_bytes += reply_memory::footprint_of(context, &response).await;
                let reservation = &call.input.reservation;
                reservation
                    .reserve(MemoryUse::Pages, reply_bytes, context.deadline())
                    .await?;
                steps.run(|| needs.answer(&response)).await?
            }
            Step::Confirm(needs) => {
                let asking = ask(
                    context,
                    service,
                    invocation,
                    &needs,
                    &resolver,
                    confirmation,
                    has_waited,
                );
                match Box::pin(asking).await? {
                    Asking::Done(Permission::Granted) => needs.accepted(),
                    Asking::Done(Permission::Decided) => {
                        (has_waited, reply_bytes, invocation.now) = (true, 0, SystemTime::now());
                        Step::ReadSources(Box::pin(start(invocation, confirmation, context)).await?)
                    }
                    Asking::ForCaller(question) => return Ok(Outcome::NeedsConfirmation(question)),
                }
            }
            Step::Send(allowed) => break allowed,
        };
    };

    let notice = allowed.notice();
    let masked_body = masked_body(context, tool, &allowed).await;
    let payment = match allowed.charges.as_slice() {
        [] => None,
        charges => Some(Box::pin(payment_for(context, service, tool, charges)).await?),
    };
    // Freeing what only the checks needed is work too.
    let (mut request, guards) = steps.run(|| allowed.into_parts()).await;
    let mut exchange = Exchange::new(context, service, tool, &mut request, &mut resolver);
    exchange.masked_body = masked_body;
    exchange.payment = payment.as_deref();
    let mut result = reply::obtain(&mut exchange, &guards).await;
    let lessons = exchange.lessons;
    if let Some(refund) = payment.as_deref().and_then(Payment::take_refund) {
        Box::pin(context.without_slot(refund)).await;
    }
    if let Some((memory, _)) = recalled.as_deref().filter(|_| context.may_have_reply()) {
        let lessons = lessons.unwrap_or_else(|| response::lessons(&guards, None, false));
        Box::pin(memory::learn(context, memory, lessons)).await?;
    }
    guards.redactor().words_of(&mut result);
    // After the cache, which keeps a reply for every caller.
    if let Ok(reply) = &mut result
        && !matches!(call.narrowing, response::Narrowing::Unavailable)
    {
        let limit = context.result_limit();
        steps.run(|| call.narrowing.apply(reply, tool, limit)).await;
    }
    if let Some(notice) = notice {
        outcome::reply_of(&mut result).notices.insert(0, notice);
    }
    if let Some(limit) = context.result_limit() {
        outcome::truncate_notices(&mut result, limit);
        let for_images = gateway.options.limits.images;
        steps
            .run(|| response::fit(&mut result, limit, for_images, tool))
            .await;
    }
    Ok(Outcome::Finished(result))
}

enum Asking {
    Done(Permission),
    /// The surface is to ask this.
    ForCaller(Box<Question>),
}

/// Decides who answers the question: the caller, or another person later.
async fn ask(
    context: &CallContext,
    service: &Service,
    call: Invocation<'_>,
    needs: &NeedsPerson<'_>,
    resolver: &Resolver<'_>,
    confirmation: Confirmation,
    has_waited: bool,
) -> Result<Asking, CallError> {
    let tool = call.tool;
    if !needs.charges().is_empty() {
        // Nobody is asked, and no approval is used up, for a call that its quota refuses.
        let payment = payment_for(context, service, tool, needs.charges()).await?;
        context.without_slot(payment.check_room()).await?;
    }
    let masked = credential::resolve_masked(&tool.request, &context.call.caller).await;
    let question = context
        .steps
        .run(|| confirm::question(needs, &masked, call, context, &resolver.child_env))
        .await;
    let pending = PendingCall {
        context,
        service,
        tool,
        question: &question,
        has_waited,
    };
    let headline = match confirmation {
        _ if !question.by.is_empty() => approval::needs_another_person(tool),
        Confirmation::Impossible(Some(headline)) => headline.into(),
        Confirmation::Impossible(None) => format!(
            "{} needs a person's confirmation, which cannot be asked for here.",
            quoted(tool.name())
        ),
        Confirmation::NotAsked | Confirmation::Answered => {
            return Ok(Asking::ForCaller(question.into()));
        }
        Confirmation::Accepted(accepted) => {
            confirm::check_unchanged(&question, accepted)?;
            pending.withdraw().await;
            return Ok(Asking::Done(Permission::Granted));
        }
    };
    pending.obtain(&headline).await.map(Asking::Done)
}

async fn payment_for<'c>(
    context: &CallContext,
    service: &Service,
    tool: &'c Tool,
    charges: &[Charge<'c>],
) -> Result<Box<Payment<'c>>, CallError> {
    let state = context.gateway.state().await?;
    Ok(Payment::new(state, &service.identities, tool, charges).into())
}

/// For the audit log, if a secret stands in the body.
async fn masked_body(context: &CallContext, tool: &Tool, allowed: &Allowed<'_>) -> Option<Bytes> {
    let audit = context.gateway.options.audit.as_ref();
    audit.filter(|log| log.with_bodies)?;
    let mut bindings = tool.request.bindings.iter();
    bindings.find(|binding| binding.place.is_body() && binding.is_secret())?;
    let masked = Box::pin(credential::resolve_masked(
        &tool.request,
        &context.call.caller,
    ))
    .await;
    context.steps.run(|| allowed.masked_body(&masked)).await
}

/// Checks the input where that holds up nobody, once there is memory for it.
async fn start<'c>(
    call: Invocation<'c>,
    confirmation: Confirmation,
    context: &CallContext,
) -> Result<NeedsSources<'c>, CallError> {
    let tool = call.tool;
    let input = &context.call.input;
    let options = &context.gateway.options;
    let deadline = context.deadline();
    let while_building = input.size.while_building(&options.limits);
    input
        .reservation
        .reserve(MemoryUse::Request, while_building, deadline)
        .await?;
    let is_slow_to_check = tool.inputs.declared.as_ref().is_some_and(|schema| {
        !schema.is_compiled() || input.size.containers > MAX_LIGHT_CONTAINERS
    });
    let has_loops = tool.expressions().any(|condition| condition.has_loop);
    // These multiply the sizes of two replies, however small each is.
    let has_nested_loops = tool.expressions().any(|condition| {
        let is_for_each_entry = condition.reads(Condition::ITEM) || condition.reads(Condition::KEY);
        let reads_replies = tool.moment_of(condition) != Moment::AtOnce;
        (is_for_each_entry && condition.has_loop) || (reads_replies && condition.has_nested_loop())
    });
    if is_slow_to_check
        || has_nested_loops
        || (has_loops && input.size.bytes > MAX_LIGHT_LOOP_BYTES)
        || input.is_large()
    {
        context.steps.note_heavy();
    }
    let asks_anyway = matches!(
        confirmation,
        Confirmation::Answered | Confirmation::Accepted(_)
    );
    let needs = context
        .steps
        .run(|| sequence::start(call, asks_anyway))
        .await?;

    let logs_bodies = options.audit.as_ref().is_some_and(|log| log.with_bodies);
    let bytes = footprint::of_request(
        needs.prepared(),
        logs_bodies || !tool.controls.confirms.is_empty(),
    );
    input
        .reservation
        .reserve(MemoryUse::Request, bytes, deadline)
        .await?;
    context.steps.note_size(bytes);
    Ok(needs)
}
