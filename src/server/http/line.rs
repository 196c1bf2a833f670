//! Elicitation over HTTP, for revisions before 2026-07-28.
//!
//! The SDK's stateless service cannot take a client's answer. So the call's response becomes a
//! stream that carries the question, and the answer is matched to it here.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rmcp::model::{ElicitRequestParams, ElicitResult};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::session::Session;

/// The questions that wait for an answer, by session and request id.
#[derive(Default)]
pub struct Questions(Mutex<HashMap<(Session, String), oneshot::Sender<Value>>>);

/// The way from one call to its client.
#[derive(Clone)]
pub struct Line {
    questions: Arc<Questions>,
    session: Session,
    to_client: mpsc::Sender<String>,
}

impl Questions {
    fn waiting(&self) -> MutexGuard<'_, HashMap<(Session, String), oneshot::Sender<Value>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A line, and the messages that it has for the client.
    pub fn open_line(self: &Arc<Self>, session: Session) -> (Line, mpsc::Receiver<String>) {
        let (to_client, messages) = mpsc::channel(1);
        (Line { questions: self.clone(), session, to_client }, messages)
    }

    pub fn answer(&self, session: Session, mut message: Value) {
        let id = message["id"].as_str().unwrap_or_default().to_owned();
        if let Some(asker) = self.waiting().remove(&(session, id)) {
            let _ = asker.send(message["result"].take());
        }
    }
}

impl Line {
    pub async fn ask(self, form: ElicitRequestParams) -> Option<ElicitResult> {
        let (id, (sender, answer)) = (crate::random::token(), oneshot::channel());
        self.questions.waiting().retain(|_, asker| !asker.is_closed());
        self.questions.waiting().insert((self.session, id.clone()), sender);
        let question = json!({ "jsonrpc": "2.0", "id": id, "method": "elicitation/create", "params": form });
        self.to_client.send(question.to_string()).await.ok()?;
        serde_json::from_value(answer.await.ok()?).ok()
    }
}
