//! The steps of a real call, each by the gateway's own function, with the test in the upstream's place.

use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, StatusCode};
use serde_json::Value;

use super::stand_ins::StandIns;
use crate::base::json::Object;
use crate::call::caller::Caller;
use crate::call::mask::Masker;
use crate::call::outcome::{CallError, CallResult};
use crate::call::request::{self, Facts, Purpose, Refusal, Request};
use crate::call::response::{self, Response};
use crate::formats::test_case::Given;
use crate::plan::Tool;
use crate::runtime::gateway::{parse_unchanged, read_lookup_reply};

/// A call that nothing refused.
pub struct Sent<'t> {
    pub request: Request,
    tool: &'t Tool,
    input: &'t Value,
    masker: Masker,
}

pub enum Stop {
    Error(CallError),
    /// The call makes the look-up of this name, and the test has no reply for it.
    Unanswered(String),
}

impl From<CallError> for Stop {
    fn from(error: CallError) -> Self {
        Self::Error(error)
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Error(refusal.into())
    }
}

/// A confirmation counts as given.
pub async fn rehearse<'t>(
    tool: &'t Tool,
    input: &'t Value,
    caller: &Caller,
    given: &Given,
) -> Result<Sent<'t>, Stop> {
    caller.check_scopes(tool)?;
    let mut facts = Facts::new(Purpose::Send, &caller.identity.claims);
    facts.now = given.now.unwrap_or(facts.now);
    let mut prepared = request::build(tool, input, &facts)?;
    let mut stand_ins = StandIns {
        given,
        caller,
        masker: Masker::default(),
    };
    let values = stand_ins.resolve(tool).await?;
    let mut replies = None;
    if !tool.lookups.is_empty() {
        prepared.assemble(&values)?;
        replies = Some(answer_lookups(tool, input, facts, &mut stand_ins).await?);
    }
    if !prepared.is_complete() {
        let facts = Facts {
            sources: &values.by_hole,
            replies: replies.as_ref(),
            ..facts
        };
        prepared = request::build(tool, input, &facts)?;
    }
    let request = prepared.assemble(&values)?;
    parse_unchanged(request.url())?;
    Ok(Sent {
        request,
        tool,
        input,
        masker: stand_ins.masker,
    })
}

async fn answer_lookups(
    tool: &Tool,
    input: &Value,
    facts: Facts<'_>,
    stand_ins: &mut StandIns<'_>,
) -> Result<Value, Stop> {
    let mut replies = Value::Object(Object::new());
    for lookup in &tool.lookups {
        let values = stand_ins.resolve(&lookup.request).await?;
        let facts = Facts {
            sources: &values.by_hole,
            replies: Some(&replies),
            ..facts
        };
        let request = request::build(&lookup.request, input, &facts)?.assemble(&values)?;
        parse_unchanged(request.url())?;
        let name = &lookup.name.value;
        let Some((status, body)) = stand_ins.given.lookups.get(name) else {
            return Err(Stop::Unanswered(name.clone()));
        };
        replies[name] = read_lookup_reply(lookup, &json_response(*status, body))?;
    }
    Ok(replies)
}

impl Sent<'_> {
    /// Whether a person had to accept it.
    pub fn was_asked_about(&self) -> bool {
        self.tool.controls.confirm.is_some()
    }

    /// What the model gets if the upstream answers with this JSON.
    pub fn result_of(&self, reply: &str) -> CallResult {
        let response = json_response(StatusCode::OK, reply);
        let shaping = &self.tool.controls.shaping;
        response::judge(shaping, self.input, &response, &self.masker)?;
        response::shape(shaping, &response, &self.masker)
    }
}

fn json_response(status: StatusCode, body: &str) -> Response {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    Response::new(status, headers, body.to_owned().into())
}
