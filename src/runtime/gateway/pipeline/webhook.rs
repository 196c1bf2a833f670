//! Tells a chat's webhook that an approval is pending. The text has none of the call's input.

use std::time::Duration;

use http::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use serde_json::json;
use tokio::time::Instant;
use url::Url;

use crate::call::caller::Caller;
use crate::plan::Sources;
use crate::runtime::approvals::Approval;
use crate::runtime::gateway::Service;
use crate::runtime::gateway::context::CallContext;
use crate::runtime::{credential, web};

const TIMEOUT: Duration = Duration::from_secs(5);

/// The approval is stored already, so a failure loses nothing.
pub async fn notify(
    context: &CallContext,
    service: &Service,
    approval: &Approval,
) -> Result<(), String> {
    let Some(url) = &service.plan.approvals.notify else {
        return Ok(());
    };
    let text = text_for(approval, context.gateway.inbox_url.get());
    let timeout = TIMEOUT.min(context.deadline().saturating_duration_since(Instant::now()) / 2);
    let posted = tokio::time::timeout(timeout, post(url, &text)).await;
    posted.unwrap_or_else(|_| Err("it did not answer in time".into()))
}

fn text_for(approval: &Approval, inbox_url: Option<&String>) -> String {
    let Approval {
        id, tool, message, ..
    } = approval;
    let (caller, server) = (as_code(&approval.caller), as_code(&approval.server));
    let at_inbox = inbox_url.map_or(String::new(), |url| format!("at {url}#id={id} or "));
    format!(
        "{caller} asks to call `{tool}` on {server}: {message}\nSee the request and decide {at_inbox}with `tenon approve {id}` or `tenon deny {id}`"
    )
}

/// A chat makes no mention and no link of it.
fn as_code(name: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || ":._-+@| ".contains(character);
    format!("`{}`", name.replace(|character| !is_plain(character), "?"))
}

/// The URL is a secret, so no error quotes it.
async fn post(url: &Sources, text: &str) -> Result<(), String> {
    let url = credential::read(url, &Caller::local()).await;
    let url = url.map_err(|error| error.for_operator().to_string())?;
    let url = Url::parse(&url).map_err(|error| format!("its address is not a URL: {error}"))?;
    let client = web::client_builder(&url)
        .redirect(Policy::none())
        .build()
        .map_err(web::cause)?;
    let request = client.post(url).header(CONTENT_TYPE, "application/json");
    let response = request
        .body(json!({ "text": text }).to_string())
        .send()
        .await;
    match response.map_err(web::cause)?.status() {
        status if status.is_success() => Ok(()),
        status => Err(format!("it answered {status}")),
    }
}
