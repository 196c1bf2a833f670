//! A call's two meetings with its caller's memory: before its checks, and before its reply is handed over.

use data_encoding::HEXLOWER;
use tokio::time::Instant;

use crate::base::reason::Reason;
use crate::call::caller::Caller;
use crate::call::memory::{Lessons, Recollection};
use crate::call::outcome::CallError;
use crate::plan::Tool;
use crate::runtime::credential;
use crate::runtime::gateway::context::CallContext;
use crate::runtime::gateway::{Gateway, Service, digest};
use crate::runtime::memory::{CallerMemory, MAX_ENTRIES, RENEWALS_PER_IDLE, Split};
use crate::runtime::state::StateError;

/// Past this many, all are forgotten, which costs each one more renewal.
const MAX_NOTED_RENEWALS: usize = 10_000;

/// `None` for a tool that neither reads nor sets memory. Its call only keeps the memory alive.
///
/// The input is fixed by now, so no mark that comes later is of something that it could hold.
pub async fn recall(
    context: &CallContext,
    service: &Service,
    tool: &Tool,
) -> Result<Option<(CallerMemory, Recollection)>, CallError> {
    let caller = &context.call.caller;
    let split = split_of(service, caller).await?;
    let memory = memory_of(&context.gateway, service, tool, caller, split).await;
    if !tool.uses_memory() {
        if let Ok(memory) = memory {
            renew_in_background(context, memory);
        }
        return Ok(None);
    }
    let memory = memory?;
    let recollection = context.without_slot(memory.recall(tool)).await?;
    Ok(Some((memory, recollection)))
}

impl Gateway {
    /// The caller's marks, and what the tool would recall. `None` if there is no memory to show.
    pub async fn peek_memory(
        &self,
        service: &Service,
        tool: &Tool,
        caller: &Caller,
    ) -> Result<Option<(Vec<String>, Recollection)>, CallError> {
        if self.catalog().shortest_idle.is_none() {
            return Ok(None);
        }
        let split = split_of(service, caller).await?;
        let peeked = match memory_of(self, service, tool, caller, split).await {
            Ok(memory) => memory.peek(tool).await,
            Err(error) => Err(error),
        };
        match peeked {
            Err(_) if !tool.uses_memory() => Ok(None),
            peeked => Ok(Some(peeked?)),
        }
    }
}

/// An error refuses any call, also of a tool that uses no memory.
async fn split_of(service: &Service, caller: &Caller) -> Result<Option<Split>, CallError> {
    let Some(source) = service.plan.memory.split_by() else {
        return Ok(None);
    };
    let value = credential::read(source, caller).await?;
    Ok(Some(Split {
        source: source.to_string(),
        value: HEXLOWER.encode(&digest::of_parts([value])[..16]),
    }))
}

async fn memory_of(
    gateway: &Gateway,
    service: &Service,
    tool: &Tool,
    caller: &Caller,
    split: Option<Split>,
) -> Result<CallerMemory, StateError> {
    Ok(CallerMemory {
        state: gateway.state().await?,
        caller: caller.name().into(),
        file: source_of_values(service, tool),
        split,
        idle: service.plan.memory.idle_time(),
    })
}

/// Values end with the rules that gave them, so that mending a `remember` revokes what it let in.
fn source_of_values(service: &Service, tool: &Tool) -> String {
    if !tool.uses_memory() {
        return String::new();
    }
    let mut parts = vec![service.identity()];
    for tool in &service.plan.tools {
        for remember in &tool.controls.remembers {
            parts.extend([
                tool.name(),
                &remember.name.value,
                &remember.value.expression.value,
            ]);
        }
    }
    HEXLOWER.encode(&digest::of_parts(parts)[..16])
}

fn renew_in_background(context: &CallContext, memory: CallerMemory) {
    let split = memory
        .split
        .iter()
        .flat_map(|split| [&split.source, &split.value]);
    let key = digest::of_parts([&memory.caller].into_iter().chain(split));
    let interval = context.catalog.shortest_idle.unwrap_or_default() / RENEWALS_PER_IDLE;
    let mut renewals = context.gateway.renewals.lock();
    if renewals
        .get(&key)
        .is_some_and(|last| last.elapsed() < interval)
    {
        return;
    }
    if renewals.len() == MAX_NOTED_RENEWALS {
        renewals.clear();
    }
    renewals.insert(key, Instant::now());
    context.gateway.background.spawn(async move {
        if let Err(error) = memory.renew().await {
            tracing::warn!(%error, "cannot renew a caller's memory");
        }
    });
}

/// With an error, the reply must be withheld. Values that cannot be stored are only lost.
pub async fn learn(
    context: &CallContext,
    memory: &CallerMemory,
    lessons: Lessons,
) -> Result<(), CallError> {
    if lessons.is_empty() {
        return Ok(());
    }
    let has_marks = !lessons.marks.is_empty();
    let cause = match context.without_slot(memory.learn(lessons)).await {
        Ok(true) => return Ok(()),
        Ok(false) => format!("the caller has the limit of {MAX_ENTRIES} marks and lists"),
        Err(error) => error.to_string(),
    };
    if !has_marks {
        tracing::warn!(cause, "cannot remember a reply's values");
        return Ok(());
    }
    let message = "The request was sent, and its reply is withheld: the state could not record that the caller has read it.";
    let fuller = format!("{message}\nThe mark was not stored: {cause}.");
    Err(CallError::denied(Reason::State, message).with_operator_message(fuller))
}
