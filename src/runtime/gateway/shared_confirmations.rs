//! What replicas tell each other about confirmations, through the rate limits' store.

use std::time::Duration;

use super::Gateway;
use super::admission::store::{KEY_PREFIX, Stores};
use crate::call::outcome::CallError;
use crate::plan::Sources;

/// How long a person has to answer.
pub const CONFIRM_TIMEOUT: Duration = Duration::from_secs(300);

pub struct SharedConfirmations<'g> {
    stores: &'g Stores,
    url: Sources,
}

impl<'g> SharedConfirmations<'g> {
    /// `None` if no definition names a store.
    pub fn of(gateway: &'g Gateway) -> Option<Self> {
        Some(Self {
            stores: &gateway.stores,
            url: gateway.shared_store()?,
        })
    }

    /// Marks a question as answered, and returns whether it was open until now.
    pub async fn spend(&self, ticket_id: &str) -> Result<bool, CallError> {
        let mut command = redis::cmd("SET");
        command
            .arg(format!("{KEY_PREFIX}spent:{ticket_id}"))
            .arg(1)
            .arg("NX");
        // Twice as long as it is valid, since the replicas' clocks may differ.
        command.arg("EX").arg(2 * CONFIRM_TIMEOUT.as_secs());
        let written: Option<String> = self.stores.run(&self.url, &command).await?;
        Ok(written.is_some())
    }

    /// Leaves an answer for the replica that asked the question. A second one changes nothing.
    pub async fn put_answer(&self, question_key: &str, answer: &str) -> Result<(), CallError> {
        let mut command = redis::cmd("SET");
        command.arg(answer_key(question_key)).arg(answer).arg("NX");
        command.arg("EX").arg(CONFIRM_TIMEOUT.as_secs());
        let _written: Option<String> = self.stores.run(&self.url, &command).await?;
        Ok(())
    }

    pub async fn get_answer(&self, question_key: &str) -> Result<Option<String>, CallError> {
        let mut command = redis::cmd("GET");
        command.arg(answer_key(question_key));
        self.stores.run(&self.url, &command).await
    }
}

fn answer_key(question_key: &str) -> String {
    format!("{KEY_PREFIX}answer:{question_key}")
}
