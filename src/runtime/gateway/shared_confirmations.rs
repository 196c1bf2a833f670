//! What replicas tell each other about confirmations, where the state is Valkey or Redis.

use std::time::Duration;

use super::Gateway;
use crate::call::outcome::CallError;
use crate::plan::Sources;
use crate::runtime::state::{Command, KEY_PREFIX, States};

/// How long a person has to answer.
pub const CONFIRM_TIMEOUT: Duration = Duration::from_secs(300);

pub struct SharedConfirmations<'g> {
    states: &'g States,
    named: Option<Sources>,
}

impl<'g> SharedConfirmations<'g> {
    /// `None` for a state that replicas do not share.
    pub fn of(gateway: &'g Gateway) -> Option<Self> {
        let (states, named) = (&gateway.states, gateway.named_store());
        states
            .is_shared(named.as_ref())
            .then_some(Self { states, named })
    }

    async fn run(&self, command: &Command) -> Result<Option<String>, CallError> {
        match self.states.shared(self.named.as_ref()).await? {
            Some(store) => store.run(command).await,
            None => Ok(None),
        }
    }

    /// Marks a question as answered, and returns whether it was open until now.
    pub async fn spend(&self, ticket_id: &str) -> Result<bool, CallError> {
        // Twice as long as it is valid, since the replicas' clocks may differ.
        self.set_once(
            format!("{KEY_PREFIX}spent:{ticket_id}"),
            "1",
            2 * CONFIRM_TIMEOUT,
        )
        .await
    }

    /// Leaves an answer for the replica that asked the question. A second one changes nothing.
    pub async fn put_answer(&self, question_key: &str, answer: &str) -> Result<(), CallError> {
        self.set_once(answer_key(question_key), answer, CONFIRM_TIMEOUT)
            .await?;
        Ok(())
    }

    pub async fn get_answer(&self, question_key: &str) -> Result<Option<String>, CallError> {
        let command = Command::new(&["GET", &answer_key(question_key)]);
        self.run(&command).await
    }

    /// Returns whether the key was new.
    async fn set_once(
        &self,
        key: String,
        value: &str,
        lifetime: Duration,
    ) -> Result<bool, CallError> {
        let mut command = Command::new(&["SET", &key, value, "NX", "EX"]);
        command.arg(lifetime.as_secs());
        Ok(self.run(&command).await?.is_some())
    }
}

fn answer_key(question_key: &str) -> String {
    format!("{KEY_PREFIX}answer:{question_key}")
}
