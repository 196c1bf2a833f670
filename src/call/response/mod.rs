//! What the upstream sent becomes a result. No I/O happens here.

mod advice;
mod cut;
mod cut_json;
mod decode;
mod embedded;
mod error_words;
mod fail_when;
mod graphql;
mod keep;
mod omit;
pub mod pages;
mod partial;
mod parts;
pub mod result_text;
mod select;
pub mod tool_result;
mod verdict;
mod wrapper;

use std::borrow::Cow;

use bytes::Bytes;
use http::header::{CACHE_CONTROL, LOCATION};
use http::{HeaderMap, StatusCode};
use serde_json::{Value, json};

pub use cut::fit;
pub use decode::{IMAGE_TYPES, damage_notice, text};
pub use partial::is_partial;
pub use verdict::judge;

use crate::base::json::{self, TooManyValues};
use crate::call::mask::{MASK, MASKED_NOTICE, Masker};
use crate::call::outcome::{CallError, CallResult, ErrorKind, Payload, Reply};
use crate::plan::Shaping;

/// An upstream's answer, decompressed.
#[derive(Clone)]
pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// Whether it answers a retry, after an attempt that the upstream may have carried out.
    pub follows_unknown_outcome: bool,
    /// Set if an MCP server's tool gave it.
    pub tool_result: Option<Box<tool_result::ToolResult>>,
}

impl Response {
    pub fn new(status: StatusCode, headers: HeaderMap, body: Bytes) -> Self {
        Self {
            status,
            headers,
            body,
            follows_unknown_outcome: false,
            tool_result: None,
        }
    }

    fn wrapped_json(&self) -> Option<wrapper::WrappedJson<'_>> {
        wrapper::WrappedJson::find(&self.tool_result.as_ref()?.content)
    }

    /// How a sentence about it starts.
    fn answered(&self) -> String {
        match self.tool_result {
            Some(_) => "The MCP server answered".into(),
            None => format!("The upstream answered {}", self.status),
        }
    }

    pub fn header(&self, name: impl http::header::AsHeaderName) -> Option<&str> {
        str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    pub fn redirect_target(&self) -> Option<&str> {
        self.header(LOCATION)
            .filter(|_| matches!(self.status.as_u16(), 301 | 302 | 303 | 307 | 308))
    }

    /// A 202 tells of work that is still going on, so the next answer will differ.
    pub fn may_be_cached(&self) -> bool {
        let forbids_storing = self.headers.get_all(CACHE_CONTROL).iter().any(|value| {
            let mut directives = value.as_bytes().split(|byte| b",;".contains(byte));
            directives.any(|word| word.trim_ascii().eq_ignore_ascii_case(b"no-store"))
        });
        self.status != StatusCode::ACCEPTED && !forbids_storing
    }

    /// Where the new thing is, or the work on it. Often the reply says nothing else.
    fn location_notice(&self, masker: &Masker) -> Option<String> {
        let location = masker.text(self.header(LOCATION)?);
        matches!(self.status, StatusCode::CREATED | StatusCode::ACCEPTED)
            .then(|| format!("The reply's `Location` is {location}"))
    }
}

/// A success, as the model gets it.
pub fn shape(shaping: &Shaping, response: &Response, masker: &Masker) -> CallResult {
    let location = response.location_notice(masker);
    let fail = |problem: &str| {
        let message = format!("{}, {problem}.", response.answered());
        let mut error = CallError::new(ErrorKind::Upstream, message);
        if let Some(location) = &location {
            error.add_sentence(location);
        }
        error
    };
    let mut reply = shown(shaping, response, masker)
        .map_err(|cause| fail(&format!("but its reply is withheld: {cause}")))?;
    if shaping.reject_empty && is_empty(&reply.payload) {
        return Err(fail(
            "with an empty result, which this tool treats as a failure (`reject-empty`)",
        ));
    }
    let mut notices = Vec::new();
    if let Some(names) = &shaping.metadata {
        let headers: Value = names
            .iter()
            .filter_map(|name| Some((name.as_str(), masker.text(response.header(name)?))))
            .collect();
        let metadata =
            json!({ "status": response.status.as_u16(), "headers": headers }).to_string();
        notices.push(metadata);
    }
    if reply.payload == Payload::Empty {
        notices.push(format!("{}, with no content.", response.answered()));
    }
    let is_in_metadata = |names: &Vec<_>| names.contains(&LOCATION);
    if let Some(location) = location
        && !shaping.metadata.as_ref().is_some_and(is_in_metadata)
    {
        notices.push(location);
    }
    let shows_mask = notices.iter().any(|notice| notice.contains(MASK));
    if shows_mask && !reply.notices.iter().any(|notice| notice == MASKED_NOTICE) {
        reply.notices.push(MASKED_NOTICE.into());
    }
    reply.notices.splice(..0, notices);
    Ok(reply)
}

/// The reply's data, filtered and masked.
fn shown(shaping: &Shaping, response: &Response, masker: &Masker) -> Result<Reply, Withheld> {
    let content = response.tool_result.as_ref().map(|result| &result.content);
    if let Some(content) = content.filter(|_| !shaping.filters()) {
        return Ok(tool_result::reply(content, shaping.raw, masker));
    }
    let mut reply = decode::reply(filtered(shaping, response)?, response, masker);
    if let Some(content) = content {
        tool_result::add_filtered(&mut reply, content);
    }
    Ok(reply)
}

/// Why a reply could not be filtered.
enum Withheld {
    NotJson,
    NoFields,
    NothingToOmitFrom,
    TooManyValues,
    TooManyMatches,
}

impl std::fmt::Display for Withheld {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NotJson => f.write_str("it is not JSON, which `json_path` needs"),
            Self::NoFields => {
                f.write_str("it is not a JSON object or an array of them, which `returns` needs")
            }
            Self::NothingToOmitFrom => f.write_str("it is not JSON, which `omit` needs"),
            Self::TooManyValues => write!(f, "it has {TooManyValues} that `json_path` can search"),
            Self::TooManyMatches => {
                write!(
                    f,
                    "what `json_path` matches is over the limit of {} times its size",
                    select::MAX_GROWTH
                )
            }
        }
    }
}

fn filtered(shaping: &Shaping, response: &Response) -> Result<Payload, Withheld> {
    if response.body.is_empty() || !shaping.filters() {
        return Ok(decode::payload(response, shaping.raw));
    }
    let mut text = decode::text(response);
    if let Some(selector) = &shaping.json_path {
        text = select::select(selector, &text)?.into();
    }
    if let Some(fields) = &shaping.returns {
        let mut fields = Cow::Borrowed(fields);
        if shaping.json_path.is_none()
            && let Some(wrapped) = response.wrapped_json()
            && let Some(inside) = wrapped.fields_inside(&fields)
            && let Some(kept) = keep::keep(inside, &wrapped.text)
        {
            text = wrapped.with_value(&Value::from(kept).to_string()).into();
            fields.to_mut().add(&[wrapped.key]);
        }
        text = keep::keep(&fields, &text).ok_or(Withheld::NoFields)?.into();
    }
    if let Some(fields) = &shaping.omit {
        text = omit::omit(fields, &text)
            .ok_or(Withheld::NothingToOmitFrom)?
            .into();
    }
    Ok(Payload::Json(text.into_owned()))
}

fn is_empty(payload: &Payload) -> bool {
    match payload {
        Payload::Empty => true,
        Payload::Binary { .. } => false,
        Payload::Json(text) | Payload::Text(text) => {
            text.trim().is_empty()
                || (json::tokens(text).nth(2).is_none()
                    && json::parse(text).is_ok_and(|value| json::is_empty(&value)))
        }
    }
}
