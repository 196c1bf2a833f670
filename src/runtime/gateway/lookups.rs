//! The GET requests that come before a tool's own. Their replies never reach the caller.

use http::StatusCode;
use serde_json::Value;

use super::exchange::Exchange;
use super::paginate::{self, End};
use super::record::Record;
use super::{Service, Use, fetch, footprint};
use crate::base::diagnostic::quoted;
use crate::base::json::{self, Object};
use crate::base::reason::Reason;
use crate::call::outcome::{CallError, ErrorKind};
use crate::call::request::{self, Facts};
use crate::call::response::{self, Response};
use crate::plan::{Lookup, Tool};
use crate::runtime::credential::Resolver;

/// An object with each reply under its look-up's name.
pub async fn make_all(
    record: &Record,
    service: &Service,
    tool: &Tool,
    input: &Value,
    facts: Facts<'_>,
    resolver: &mut Resolver<'_>,
) -> Result<Value, CallError> {
    let mut replies = Value::Object(Object::new());
    let mut held_bytes = 0;
    for lookup in &tool.lookups {
        let values = resolver.resolve(&lookup.request).await?;
        let facts = Facts {
            sources: &values.by_hole,
            replies: Some(&replies),
            ..facts
        };
        let prepared = request::build(&lookup.request, input, &facts)?;
        let mut exchange = Exchange {
            gateway: &record.gateway,
            service,
            record,
            prepared: &prepared,
            resolver: resolver.clone(),
            values,
            masked_body: None,
            is_lookup: true,
        };
        let response = fetch_whole(&mut exchange, lookup).await?;
        resolver.masker = exchange.resolver.masker;
        held_bytes += footprint::Size::of(&response.body).as_reply();
        record
            .call
            .input
            .share
            .hold(Use::Pages, held_bytes, record.deadline())
            .await?;
        replies[&lookup.name.value] = read_reply(lookup, &response)?;
    }
    Ok(replies)
}

async fn fetch_whole(exchange: &mut Exchange<'_>, lookup: &Lookup) -> Result<Response, CallError> {
    let first_page = fetch::fetch(exchange, None).await?;
    let paginate = lookup.request.controls.paginate.as_ref();
    let Some(paginate) = paginate.filter(|_| first_page.status.is_success()) else {
        return Ok(first_page);
    };
    match paginate::join(exchange, &paginate.value, first_page).await {
        Ok((response, end)) if end == End::Complete || lookup.partial => Ok(response),
        Ok(_) => Err(refuse_part(lookup)),
        Err(error) if error.kind() != ErrorKind::Upstream => Err(error),
        // Its reply is dropped, since it may be of something that the caller must not see.
        Err(error) => {
            let name = quoted(&lookup.name.value);
            let message =
                format!("The call was refused: its look-up {name} could not read every page.");
            let cause = error.to_string();
            let fuller = format!("{message}\n{}", cause.lines().next().unwrap_or_default());
            Err(CallError::denied(Reason::Lookup, message).with_operator_message(fuller))
        }
    }
}

fn refuse_part(lookup: &Lookup) -> CallError {
    let name = quoted(&lookup.name.value);
    let message = format!(
        "The call was refused: its look-up {name} got only a part of a list, which is too long to check."
    );
    let fix = match lookup.request.controls.paginate {
        Some(_) => "Raise the look-up's `max-pages`, or check its `paginate`",
        None => "Give the look-up a `paginate`",
    };
    let fuller = format!("{message}\n{fix}; or write `partial=#true`, if a part is enough.");
    CallError::denied(Reason::Lookup, message).with_operator_message(fuller)
}

/// Only the status is told, since the body may be of something that the caller must not see.
pub fn read_reply(lookup: &Lookup, response: &Response) -> Result<Value, CallError> {
    let refuse = |problem: &str| {
        let message = format!(
            "The call was refused: its look-up {} was answered {}{problem}.",
            quoted(&lookup.name.value),
            response.status
        );
        CallError::denied(Reason::Lookup, message)
    };
    if lookup.optional && response.status == StatusCode::NOT_FOUND {
        return Ok(Value::Null);
    }
    if !response.status.is_success() {
        return Err(refuse(""));
    }
    let text = response::text(response);
    if json::has_more_values_than(&text, json::MAX_VALUES) {
        return Err(refuse(&format!(", with {}", json::TooManyValues)));
    }
    let reply = json::parse_reply_marked(&text).map_err(|_| refuse(", but not in JSON"))?;
    if !lookup.partial && response::is_partial(response, &text, &reply) {
        return Err(refuse_part(lookup));
    }
    Ok(reply)
}
