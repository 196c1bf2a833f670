//! JSON text that an MCP server wraps in `structuredContent`, as in `{"result": "{\"id\": 1}"}`.

use std::borrow::Cow;

use super::UpstreamAnswer;
use crate::base::json::{self, Query};
use crate::call::response::cursor::{decoded, is_json, object_of, starts_with_object};
use crate::plan::Fields;

pub struct WrappedJson<'a> {
    structured: &'a str,
    members: Vec<(String, &'a str)>,
    /// The member that holds the text.
    pub key: String,
    /// It may be cut off, as the first lines of a file are.
    pub text: String,
}

impl<'a> WrappedJson<'a> {
    /// The text is the only member, or it repeats the result's own text. Any other is a field of a record.
    pub fn find(answer: &'a UpstreamAnswer) -> Option<Self> {
        let UpstreamAnswer::Mcp(result) = answer else {
            return None;
        };
        let structured = result.content.structured.as_deref()?;
        let members = json::raw_members(structured);
        let own_text = result.content.plain_text();
        let mut strings = members.iter().filter(|(_, value)| value.starts_with('"'));
        let (key, text) = strings.find_map(|(key, value)| {
            let text = decoded(value);
            let is_result = members.len() == 1 || text == own_text;
            let text = text.trim_start_matches('\u{feff}').trim_ascii();
            (is_result && is_meant_as_json(text)).then(|| (key.clone(), text.to_owned()))
        })?;
        Some(Self {
            structured,
            members,
            key,
            text,
        })
    }

    /// What `returns` chooses in the text: all its fields, unless it names a member of the wrapper.
    pub fn fields_inside<'f>(&self, returns: &'f Fields) -> Option<&'f Fields> {
        let mut keys = self.members.iter().map(|(key, _)| key);
        if keys.all(|key| returns.get(key).is_none()) {
            return Some(returns);
        }
        returns.get(&self.key)?.as_ref()
    }

    /// Each document that the query may be about: the text, the wrapper, or the wrapper with the text parsed.
    pub fn documents_for(&self, query: &Query) -> Vec<Cow<'a, str>> {
        let paths = query.paths_read();
        let reads_wrapper = reads_one_of(&paths, &self.members);
        let reads_everything = paths.iter().any(Vec::is_empty);
        let reads_through_wrapper = paths
            .iter()
            .any(|path| matches!(&path[..], [key, _, ..] if *key == self.key));

        let mut documents = Vec::new();
        if !reads_wrapper
            || reads_everything
            || reads_one_of(&paths, &json::raw_members(&self.text))
        {
            documents.push(self.text.clone().into());
        }
        if (reads_wrapper || reads_everything) && !reads_through_wrapper {
            documents.push(self.structured.into());
        }
        // The paths of a query do not show an index, as in `result[0]`.
        if reads_through_wrapper || (reads_wrapper && self.text.starts_with('[')) {
            documents.push(self.with_value(&self.text).into());
        }
        documents
    }

    /// The wrapper, with this JSON in the place of the text.
    pub fn with_value(&self, json: &str) -> String {
        let members = self.members.iter();
        object_of(
            members.map(|(key, value)| (key.clone(), if *key == self.key { json } else { value })),
        )
    }
}

/// The member that holds the real result: as JSON text, or as the `result` that Python's SDK puts around a list.
pub fn wrapper_key(answer: &UpstreamAnswer) -> Option<String> {
    if let Some(wrapped) = WrappedJson::find(answer) {
        return Some(wrapped.key);
    }
    let UpstreamAnswer::Mcp(result) = answer else {
        return None;
    };
    match &json::raw_members(&result.text())[..] {
        [(key, _)] if key == "result" => Some(key.clone()),
        _ => None,
    }
}

/// Whether one of a query's paths starts at one of these members.
pub fn reads_one_of(paths: &[Vec<String>], members: &[(String, &str)]) -> bool {
    let mut keys = members.iter().map(|(key, _)| key);
    keys.any(|key| paths.iter().any(|path| path.first() == Some(key)))
}

fn is_meant_as_json(text: &str) -> bool {
    let first_item = text.trim_start_matches(['[', ' ', '\t', '\r', '\n']);
    starts_with_object(first_item) || (text.starts_with(['{', '[']) && is_json(text))
}
