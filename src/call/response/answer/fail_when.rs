//! Whether `fail-when` rejects a reply.

use std::borrow::Cow;

use serde_json::Value;

use super::UpstreamAnswer;
use super::wrapper::WrappedJson;
use crate::base::json::QueryError;
use crate::plan::FailWhen;

pub struct RejectedReply<'a> {
    pub fail_when: &'a FailWhen,
    /// Set if the expression could not be checked.
    pub problem: Option<QueryError>,
    /// The JSON that it was checked against.
    document: Cow<'a, str>,
}

impl<'a> RejectedReply<'a> {
    /// `None` if the answer passes.
    pub fn check(
        fail_when: &'a FailWhen,
        input: &Value,
        answer: &'a UpstreamAnswer,
    ) -> Option<Self> {
        let query = &fail_when.query.value;
        let documents = match WrappedJson::find(answer) {
            Some(wrapped) => wrapped.documents_for(query),
            None => vec![answer.text().unwrap_or("null".into())],
        };
        documents.into_iter().find_map(|document| {
            let verdict = query.holds(&document, input);
            (verdict != Ok(false)).then(|| Self {
                fail_when,
                problem: verdict.err(),
                document,
            })
        })
    }

    /// The expression's value, as JSON that no filter has seen.
    pub(super) fn value(&self, input: &Value) -> Option<String> {
        if self.problem.is_some() {
            return None;
        }
        let query = &self.fail_when.query.value;
        query.value_as_json(&self.document, input).ok()
    }
}
