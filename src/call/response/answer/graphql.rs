//! A GraphQL server tells of a failure in its reply's `errors`, mostly under the status 200.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::HttpAnswer;
use crate::base::json;

pub enum GraphqlFault {
    HasErrors,
    NotAnObject,
}

#[derive(Default, Deserialize)]
pub struct GraphqlEnvelope<'a> {
    #[serde(borrow)]
    errors: Option<&'a RawValue>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
}

impl<'a> GraphqlEnvelope<'a> {
    pub fn read(text: &'a str) -> Option<Self> {
        // A struct would also be read from an array.
        let is_object = text.trim_start().starts_with('{');
        serde_json::from_str(text).ok().filter(|_| is_object)
    }

    pub fn errors(&self) -> Option<&'a str> {
        self.errors.map(RawValue::get)
    }

    pub fn data(&self) -> Option<&'a str> {
        self.data.map(RawValue::get)
    }
}

impl HttpAnswer {
    /// `None` also for a failing status without `errors`, which is a failure like any other.
    pub fn graphql_fault(&self) -> Option<GraphqlFault> {
        if self.status.is_redirection() {
            return None;
        }
        let text = self.text();
        let Some(envelope) = GraphqlEnvelope::read(&text) else {
            return self
                .status
                .is_success()
                .then_some(GraphqlFault::NotAnObject);
        };
        let errors = envelope.errors()?;
        let is_empty_list = errors.starts_with('[') && json::tokens(errors).nth(2).is_none();
        (!is_empty_list).then_some(GraphqlFault::HasErrors)
    }
}
