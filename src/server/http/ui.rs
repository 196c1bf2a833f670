//! The workbench's routes. None of them sends anything: the page calls through `/mcp`, like any client.

use std::sync::Arc;

use futures_util::StreamExt;
use http::{Method, StatusCode};
use serde_json::json;

use super::access::Access;
use super::api;
use super::body::{self, HttpRequest, HttpResponse};
use crate::call::outcome::{CallError, ErrorKind};
use crate::review;
use crate::runtime::gateway::{Gateway, InputText, MemoryUse, footprint, offload};
use crate::runtime::listing;
use crate::server::caller::caller_of;
use crate::server::{Handler, workbench};

pub const MODULES: &str = "/ui/page/";

pub async fn answer(handler: &Handler, access: &Access, request: HttpRequest) -> HttpResponse {
    // A stream can outlive its caller's token, so it never quotes the file.
    if request.uri().path() == "/ui/events" {
        return body::events(
            handler
                .lifecycle
                .reloads()
                .map(|reloads| json!(workbench::without_source(reloads)).to_string()),
        );
    }
    if request.uri().path() == "/ui/state" {
        let caller = caller_of(&mut request.into_parts().0);
        let mut reloads = handler.lifecycle.latest_reload();
        // The broken file may add a tool under a scope that no served tool has.
        if !access.is_second_to_none(&caller.identity) {
            reloads = workbench::without_source(reloads);
        }
        return body::json(
            StatusCode::OK,
            &workbench::state(&handler.gateway.catalog(), &caller, reloads),
        );
    }
    let answer = data(handler.gateway.clone(), request).await;
    answer.unwrap_or_else(|error| api::error(api::status_of(error.kind()), &error.to_string()))
}

async fn data(gateway: Arc<Gateway>, request: HttpRequest) -> Result<HttpResponse, CallError> {
    let (mut parts, incoming) = request.into_parts();
    let limits = gateway.options.limits;
    let reservation = gateway.memory.reservation();
    let text = body::read(&parts, incoming, &limits, 0, &reservation).await?;
    let input = gateway
        .read_input(InputText::whole(text, reservation.clone()))
        .await;
    let deadline = input.arrived + limits.timeout;
    // A preview shows the request several times: marked, and in each form that can be copied.
    reservation
        .reserve(
            MemoryUse::Request,
            footprint::of_answer(input.size.while_building(&limits)),
            deadline,
        )
        .await?;
    let work = offload::run_preview(async move {
        let caller = caller_of(&mut parts);
        let catalog = gateway.catalog();
        let value = match (
            parts.method,
            &parts.uri.path().split('/').collect::<Vec<_>>()[2..],
        ) {
            (Method::GET, ["tools"]) => workbench::tools(&catalog, &caller),
            (Method::GET, ["tools", name]) => {
                json!(listing::listed(name, catalog.entry(name, &caller)?))
            }
            (Method::GET, ["explain", name]) => {
                let (service, _) = catalog.find(name, &caller)?;
                json!(review::explain(&service.plan, Some(name)).tools.first())
            }
            (Method::POST, ["preview", name]) => {
                let (service, tool) = catalog.find(name, &caller)?;
                workbench::preview(&gateway, service, tool, &input.value?, &caller).await
            }
            _ => return Err(CallError::new(ErrorKind::NoSuchTool, "No such route.")),
        };
        Ok(body::with_reservation(body::json(StatusCode::OK, &value), reservation).await)
    });
    let answer = tokio::time::timeout_at(deadline, work).await.ok().flatten();
    answer.unwrap_or_else(|| Err(CallError::timed_out(limits.timeout)))
}
