//! The result of an MCP server's tool, as a reply.

use http::{HeaderMap, StatusCode};
use serde::de::IgnoredAny;

use super::Response;
use crate::base::json;
use crate::call::mask::{MASKED_NOTICE, Masker};
use crate::call::reply::{Block, Content, Payload, Reply, Wrapping};

#[derive(Clone)]
pub struct ToolResult {
    pub content: Content,
    pub is_error: bool,
}

/// Its body is what `returns` and `fail-when` read: the structured result, or else the text.
pub fn response(result: ToolResult) -> Response {
    let content = &result.content;
    let body = content
        .structured
        .clone()
        .unwrap_or_else(|| joined_text(content));
    Response {
        tool_result: Some(Box::new(result)),
        ..Response::new(StatusCode::OK, HeaderMap::new(), body.into())
    }
}

impl ToolResult {
    /// A success with this JSON as its `structuredContent`.
    pub fn structured(text: &str) -> Self {
        Self {
            content: Content {
                blocks: Vec::new(),
                structured: Some(json::compact(text).into()),
            },
            is_error: false,
        }
    }

    pub fn error(text: String) -> Self {
        let block = Block {
            payload: Payload::Text(text),
            wrapping: Wrapping::None,
        };
        Self {
            content: Content {
                blocks: vec![block],
                structured: None,
            },
            is_error: true,
        }
    }
}

/// All of the content, masked.
pub fn reply(content: &Content, is_raw: bool, masker: &Masker) -> Reply {
    let structured = content.structured.as_ref();
    let masked = Content {
        blocks: content
            .blocks
            .iter()
            .map(|block| mask(block, masker))
            .collect(),
        structured: structured.map(|text| masker.json(text).unwrap_or_else(|| text.clone())),
    };
    Reply {
        notices: Vec::from_iter((masked != *content).then(|| MASKED_NOTICE.into())),
        payload: in_one_piece(&masked, is_raw),
        content: Some(Box::new(masked)),
    }
}

/// A filtered result keeps no block, since any of them could repeat what was taken out.
pub fn add_filtered(reply: &mut Reply, original: &Content) {
    if let Payload::Json(text) = &reply.payload
        && original.structured.is_some()
        && text.starts_with('{')
        && !loses_digits_when_parsed(text)
    {
        reply.content = Some(Box::new(Content {
            blocks: vec![Block {
                payload: reply.payload.clone(),
                wrapping: Wrapping::None,
            }],
            structured: Some(text.clone()),
        }));
    }
}

/// `structuredContent` leaves as a parsed value. Where that would change a number, the text stands alone.
fn loses_digits_when_parsed(text: &str) -> bool {
    /// A double holds any number with this many digits.
    const EXACT_DIGITS: usize = 15;
    json::tokens(text).any(|(token, range)| {
        let word = &text[range];
        token == json::Token::Word
            && word.bytes().filter(u8::is_ascii_digit).count() > EXACT_DIGITS
            && !word
                .parse::<serde_json::Number>()
                .is_ok_and(|number| number.to_string() == word)
    })
}

fn mask(block: &Block, masker: &Masker) -> Block {
    let text = |text: &String| masker.text(text).into_owned();
    let wrapping = match &block.wrapping {
        Wrapping::Resource { uri, media_type } => Wrapping::Resource {
            uri: text(uri),
            media_type: media_type.as_ref().map(text),
        },
        other => other.clone(),
    };
    // As JSON where it is, since a short pin is masked only as a whole value.
    let payload = match &block.payload {
        Payload::Text(text) if is_json(text) => {
            let compact = json::compact(text);
            Payload::Text(masker.json(&compact).unwrap_or_else(|| text.clone()))
        }
        payload => masker.reply(payload.clone()).payload,
    };
    Block { payload, wrapping }
}

/// For the surfaces that have no blocks, and for a result that must be cut.
fn in_one_piece(content: &Content, is_raw: bool) -> Payload {
    match (&content.blocks[..], &content.structured) {
        ([], None) => Payload::Empty,
        ([only], _) => match &only.payload {
            Payload::Text(text) if !is_raw && is_json(text) => {
                Payload::Json(json::compact(text).into())
            }
            payload => payload.clone(),
        },
        (_, Some(structured)) => Payload::Json(structured.clone()),
        (_, None) => Payload::Text(joined_text(content)),
    }
}

fn joined_text(content: &Content) -> String {
    let texts = content
        .blocks
        .iter()
        .filter_map(|block| block.payload.text());
    texts.collect::<Vec<_>>().join("\n")
}

/// Of the text blocks alone.
pub(super) fn plain_text(content: &Content) -> String {
    let texts = content
        .blocks
        .iter()
        .filter(|block| block.wrapping == Wrapping::None)
        .filter_map(|block| block.payload.text());
    texts.collect::<Vec<_>>().join("\n")
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}
