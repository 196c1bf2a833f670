//! `GET /approvals`, and `GET` and `POST /approvals/ID`, for the people who decide.

use std::sync::Arc;

use http::header::{ALLOW, CACHE_CONTROL};
use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::json;

use super::api;
use super::body::{self, HttpRequest, HttpResponse};
use crate::base::characters::visible;
use crate::base::diagnostic::listed;
use crate::call::caller::{Caller, Identity};
use crate::call::outcome::CallError;
use crate::runtime::approvals::{Approval, Approvals, Decision, Undecidable, Verdict};
use crate::runtime::gateway::Gateway;
use crate::runtime::state::StateError;

pub const PATH: &str = "/approvals";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    decision: Verdict,
    reason: Option<String>,
}

#[derive(Clone, Copy)]
pub enum Approver<'a> {
    /// Holds one of this server's tokens.
    Caller(&'a Gateway, &'a Identity),
    /// Has opened the state.
    Owner(&'a Approvals),
}

impl Approver<'_> {
    fn name(self) -> String {
        match self {
            Self::Caller(_, person) => person.name.clone(),
            Self::Owner(_) => Caller::local().name().into(),
        }
    }

    async fn approvals(self) -> Result<(Approvals, Vec<Approval>), StateError> {
        match self {
            Self::Caller(gateway, _) => of_this_server(gateway).await,
            Self::Owner(approvals) => Ok((approvals.clone(), approvals.all().await?)),
        }
    }

    /// Why they may neither see nor decide it.
    fn objection_to(self, approval: &Approval) -> Option<String> {
        let Self::Caller(_, person) = self else {
            return None;
        };
        if approval.is_own(person) {
            return Some("A caller cannot decide their own approval.".into());
        }
        (!approval.is_in_scope_of(person)).then(|| {
            let scopes = listed(approval.scopes_needed());
            format!("Deciding this approval needs the scope {scopes}.")
        })
    }
}

pub fn is_route(path: &str) -> bool {
    path.strip_prefix(PATH)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// `is_open` says that the server takes no tokens.
pub async fn answer_caller(gateway: &Gateway, is_open: bool, request: HttpRequest) -> HttpResponse {
    let person = request.extensions().get::<Arc<Identity>>().cloned();
    let Some(person) = person.filter(|_| !is_open) else {
        let message = "Only a caller with a token may see or decide approvals, and this server takes none. \
            On its machine, use `tenon approvals --open`.";
        return api::error(StatusCode::FORBIDDEN, message);
    };
    answer(Approver::Caller(gateway, &person), request).await
}

pub async fn answer(approver: Approver<'_>, request: HttpRequest) -> HttpResponse {
    let id = request.uri().path()[PATH.len()..]
        .trim_start_matches('/')
        .to_owned();
    let answered = match (request.method(), id.is_empty()) {
        (&Method::GET, true) => list(approver).await,
        (&Method::GET, false) => answer_about(approver, &id, None).await,
        (&Method::POST, false) => match read_decision(approver, request).await {
            Ok(decision) => answer_about(approver, &id, Some(decision)).await,
            Err(message) => Ok(api::error(StatusCode::BAD_REQUEST, &message)),
        },
        (_, is_list) => {
            let message = "List with GET /approvals, and decide with POST /approvals/ID.";
            let allowed = if is_list { "GET" } else { "GET, POST" };
            Ok(body::with_header(
                api::error(StatusCode::METHOD_NOT_ALLOWED, message),
                ALLOW,
                allowed,
            ))
        }
    };
    let response = answered.unwrap_or_else(|error| {
        tracing::warn!(%error, "cannot answer a request about approvals");
        api::error(
            StatusCode::SERVICE_UNAVAILABLE,
            &CallError::from(error).to_string(),
        )
    });
    body::with_header(response, CACHE_CONTROL, "no-store")
}

/// A state may be shared with servers whose tokens and scopes mean something else.
async fn of_this_server(gateway: &Gateway) -> Result<(Approvals, Vec<Approval>), StateError> {
    let catalog = gateway.catalog();
    let approvals = Approvals(gateway.state().await?);
    let mut all = Vec::new();
    if catalog
        .services
        .iter()
        .any(|service| service.plan.may_use_state())
    {
        all = approvals.all().await?;
    }
    all.retain(|one| {
        catalog
            .services
            .iter()
            .any(|service| service.identity() == one.file)
    });
    Ok((approvals, all))
}

async fn list(approver: Approver<'_>) -> Result<HttpResponse, StateError> {
    let (approvals, all) = approver.approvals().await?;
    let mut shown = Vec::new();
    for approval in all.iter().filter(|it| approver.objection_to(it).is_none()) {
        shown.extend(approvals.show(approval).await?);
    }
    Ok(body::json(StatusCode::OK, &json!({ "approvals": shown })))
}

async fn read_decision(approver: Approver<'_>, request: HttpRequest) -> Result<Decision, String> {
    let text = body::read_small(request).await;
    let answer: Answer = serde_json::from_str(&text.map_err(|error| error.to_string())?).map_err(
        |_| r#"Send {"decision": "approve"} or {"decision": "deny"}. It may have a "reason"."#,
    )?;
    Decision::new(answer.decision, &approver.name(), answer.reason)
        .map_err(|cause| format!("Nothing was decided: {cause}."))
}

/// Without a decision, it says how the approval stands.
async fn answer_about(
    approver: Approver<'_>,
    id: &str,
    decision: Option<Decision>,
) -> Result<HttpResponse, StateError> {
    let (approvals, all) = approver.approvals().await?;
    let Some(approval) = all.iter().find(|one| one.id == id) else {
        return Ok(absent());
    };
    if let Some(objection) = approver.objection_to(approval) {
        return Ok(api::error(StatusCode::FORBIDDEN, &objection));
    }
    match decision {
        Some(decision) => decide(approver, &approvals, approval, decision).await,
        None => Ok(standing(approval)),
    }
}

fn standing(approval: &Approval) -> HttpResponse {
    let decision = approval.decision.as_ref();
    let standing = json!({
        "id": approval.id,
        "decision": decision.map(|it| it.verdict),
        "decider": decision.map(|it| visible(&it.decider)),
    });
    body::json(StatusCode::OK, &standing)
}

async fn decide(
    approver: Approver<'_>,
    approvals: &Approvals,
    approval: &Approval,
    mut decision: Decision,
) -> Result<HttpResponse, StateError> {
    if let Approver::Caller(gateway, _) = approver {
        decision.is_logged = gateway.options.audit.is_some();
    }
    Ok(match approvals.decide(approval, decision.clone()).await? {
        Ok(()) => {
            if let Approver::Caller(gateway, _) = approver {
                gateway.log_decision(approval, &decision);
            }
            body::json(
                StatusCode::OK,
                &json!({ "id": approval.id, "decision": decision.verdict }),
            )
        }
        Err(Undecidable::Absent) => absent(),
        Err(Undecidable::Already(verdict)) => api::error(
            StatusCode::CONFLICT,
            &format!("It has been {} already.", verdict.word()),
        ),
    })
}

fn absent() -> HttpResponse {
    api::error(
        StatusCode::NOT_FOUND,
        "No approval with this id is pending. It may have expired, or have been used.",
    )
}
