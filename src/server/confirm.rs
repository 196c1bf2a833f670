//! Asks a person through their MCP client: by a round trip on 2026-07-28, and by elicitation before.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, ClientCapabilities, ElicitRequest, ElicitRequestParams, ElicitationAction,
    ElicitationSchema, InputRequest, InputRequiredResult, ProtocolVersion, RequestStateCodec, SealOptions,
};
use rmcp::service::RequestContext;
use secrecy::ExposeSecret;
use sha2::{Digest, Sha256};

use super::http::Line;
use crate::outcome::{self, CallError, ErrorKind, Question};

/// How long a person has to answer.
pub const PATIENCE: Duration = Duration::from_secs(300);
const QUESTION_KEY: &str = "confirm";

pub struct Confirmer {
    codec: RequestStateCodec,
    /// The acceptances that have been used, until they expire anyway.
    spent: Mutex<HashMap<Vec<u8>, Instant>>,
}

pub enum Verdict {
    Accepted,
    Refused(CallError),
    /// The client is to ask, and to call again with the answer.
    Ask(Box<InputRequiredResult>),
}

pub fn can_ask(capabilities: &ClientCapabilities) -> bool {
    capabilities.elicitation.as_ref().is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

fn refused(problem: &str) -> Verdict {
    Verdict::Refused(CallError::new(
        ErrorKind::Policy,
        format!("This tool needs a person's confirmation, {problem}. Nothing was sent."),
    ))
}

impl Verdict {
    pub fn unanswered() -> Self {
        refused("and no answer came")
    }
}

impl Confirmer {
    /// Replicas that share a key accept each other's questions.
    pub fn new() -> Result<Self, String> {
        let shared =
            ["TENON_CONFIRM_KEY", "TENON_KEY"].into_iter().find_map(crate::secrets::keys_in_variable).transpose()?;
        let key = shared.and_then(|keys| keys.into_iter().next()).unwrap_or_else(|| crate::random::token().into());
        let derived = Sha256::new().chain_update("tenon confirmation").chain_update(key.expose_secret()).finalize();
        Ok(Self { codec: RequestStateCodec::new_unchecked(derived.to_vec()), spent: Mutex::default() })
    }

    /// `line` is the way to an older client over HTTP, where the SDK has none.
    pub async fn decide(
        &self,
        question: &Question,
        params: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
        line: Option<Line>,
    ) -> Verdict {
        let form = ElicitRequestParams::FormElicitationParams {
            meta: None,
            message: question.text.clone(),
            requested_schema: ElicitationSchema::new(Default::default()),
        };
        let has_round_trips = context
            .protocol_version()
            .is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str());
        let answer = match line.filter(|_| !has_round_trips) {
            Some(line) => tokio::time::timeout(PATIENCE, line.ask(form)).await.ok().flatten(),
            None if !context.client_capabilities().as_ref().is_some_and(can_ask) => {
                return refused("and this client cannot ask for it");
            }
            None if has_round_trips => return self.round_trip(question, params, form),
            None => context.peer.create_elicitation_with_timeout(form, Some(PATIENCE)).await.ok(),
        };
        match answer.map(|answer| answer.action) {
            Some(ElicitationAction::Accept) => Verdict::Accepted,
            Some(_) => Verdict::Refused(outcome::declined()),
            None => Verdict::unanswered(),
        }
    }

    fn round_trip(&self, question: &Question, params: &CallToolRequestParams, form: ElicitRequestParams) -> Verdict {
        let answer = params.input_responses.as_ref().and_then(|answers| answers.get(QUESTION_KEY));
        match (answer, &params.request_state) {
            (Some(answer), _) if answer["action"] != "accept" => Verdict::Refused(outcome::declined()),
            (Some(_), Some(state)) => match self.codec.open_with(state, &question.fingerprint) {
                Ok(nonce) if self.spend(&nonce) => Verdict::Accepted,
                _ => refused("and this one has expired, has been used, or is for another call; call again without it"),
            },
            _ => {
                let state = self.codec.seal_with(
                    &crate::random::bytes::<16>(),
                    &SealOptions::new().associated_data(&question.fingerprint).ttl(PATIENCE),
                );
                let questions = [(QUESTION_KEY.into(), InputRequest::Elicitation(ElicitRequest::new(form)))];
                Verdict::Ask(InputRequiredResult::new(Some(questions.into()), Some(state)).into())
            }
        }
    }

    fn spend(&self, nonce: &[u8]) -> bool {
        let mut spent = self.spent.lock().unwrap_or_else(PoisonError::into_inner);
        spent.retain(|_, when| when.elapsed() < PATIENCE);
        spent.insert(nonce.into(), Instant::now()).is_none()
    }
}
