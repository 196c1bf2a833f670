//! Which operations to import.

use http::Method;
use regex::bytes::Regex;

use crate::formats::openapi::Endpoint;

/// An operation must pass each kind of filter that is given, by any one of its values.
#[derive(Clone, Default)]
pub struct Selection {
    pub tags: Vec<Regex>,
    /// For the id or the tool name.
    pub names: Vec<Regex>,
    pub paths: Vec<Regex>,
    pub methods: Vec<Method>,
    pub read_only: bool,
}

impl Selection {
    pub fn takes(&self, endpoint: &Endpoint<'_>) -> bool {
        let passes = |globs: &[Regex], texts: &[&str]| {
            globs.is_empty()
                || globs
                    .iter()
                    .any(|glob| texts.iter().any(|text| glob.is_match(text.as_bytes())))
        };
        passes(&self.tags, &Vec::from_iter(endpoint.tags()))
            && passes(
                &self.names,
                &[&endpoint.name, endpoint.id.unwrap_or(&endpoint.name)],
            )
            && passes(&self.paths, &[endpoint.path])
            && (self.methods.is_empty() || self.methods.contains(&endpoint.method))
            && (!self.read_only || matches!(endpoint.method, Method::GET | Method::HEAD))
    }
}
