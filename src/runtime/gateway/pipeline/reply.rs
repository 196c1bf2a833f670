//! Where a call's reply comes from: the cache, one request, or many pages.

use serde_json::Value;

use super::paginate;
use crate::call::outcome::{CallError, CallResult};
use crate::call::response::{self, HttpAnswer};
use crate::plan::Binding;
use crate::runtime::gateway::cache::{self, Fetched};
use crate::runtime::gateway::transport::exchange::Exchange;
use crate::runtime::gateway::transport::fetch::fetch;
use crate::runtime::gateway::transport::{reply_memory, retry};

pub async fn obtain(mut exchange: Exchange<'_, '_>, input: &Value) -> CallResult {
    let Exchange {
        gateway,
        context,
        tool,
        ..
    } = exchange;
    let controls = &tool.controls;
    let mut cache_key = None;
    if let Some(ttl) = &controls.cache {
        let key = key_of(&exchange, input);
        if let Some(hit) = gateway.cache.get(&key, ttl.value) {
            reply_memory::reserve_for_reply(context, hit.bytes()).await?;
            context.note_cache_hit();
            return Ok(hit.to_reply());
        }
        cache_key = Some(key);
    }
    let fetched = match &controls.paginate {
        Some(paginate) => {
            Box::pin(paginate::fetch_all(&mut exchange, &paginate.value, input)).await?
        }
        None => fetch_one(&mut exchange, input).await?,
    };
    if let Some(key) = cache_key
        && fetched.may_be_cached
    {
        gateway.cache.keep(key, &fetched.reply);
    }
    Ok(fetched.reply)
}

fn key_of(exchange: &Exchange<'_, '_>, input: &Value) -> cache::Key {
    let tool = exchange.tool;
    // `fail-when` can read the input, so one request can have different verdicts.
    let judged_input = match &tool.controls.shaping.fail_when {
        Some(fail_when) if fail_when.query.value.text.contains('$') => Some(input),
        _ => None,
    };
    let request = exchange.sendable.request();
    let is_exchanged = tool.request.bindings.iter().any(Binding::exchanges_token);
    cache::Key::of(
        &exchange.service.hash,
        tool.name(),
        is_exchanged.then(|| exchange.resolver.caller.name()),
        request,
        exchange.sendable.sources.signer.as_ref(),
        judged_input,
    )
}

async fn fetch_one(exchange: &mut Exchange<'_, '_>, input: &Value) -> Result<Fetched, CallError> {
    let answer = fetch(exchange, None).await?;
    let response = answer.http();
    let tool = exchange.tool;
    let masker = &exchange.resolver.masker;
    if let Err(mut error) = response::judge(&tool.controls.shaping, input, &answer, masker) {
        if let Some(advice) = response.and_then(|response| retry::advice(response, tool)) {
            error.add_sentence(&advice);
        }
        return Err(error);
    }
    let mut reply = response::shape(&tool.controls.shaping, &answer, masker)?;
    if let Some(notice) = response::page_notice(tool, exchange.sendable.request(), &answer) {
        reply.notices.push(masker.text(&notice).into_owned());
    }
    Ok(Fetched {
        reply,
        may_be_cached: response.is_none_or(HttpAnswer::may_be_cached),
    })
}
