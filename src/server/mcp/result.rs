//! An outcome as an MCP tool result: notices first, and then the payload once, or an MCP server's own blocks.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};

use crate::base::json;
use crate::call::outcome::{CallResult, ErrorKind, Payload};
use crate::call::reply::{McpBlock, McpContent, Wrapping};
use crate::call::response::IMAGE_TYPES;

/// MCP counts an unknown tool as a fault of the request.
pub fn call_answer(result: CallResult) -> Result<CallToolResult, ErrorData> {
    match result {
        Err(error) if error.kind() == ErrorKind::NoSuchTool => {
            Err(ErrorData::invalid_params(error.to_string(), None))
        }
        result => Ok(tool_result(result)),
    }
}

pub fn tool_result(result: CallResult) -> CallToolResult {
    let (mut reply, error) = match result {
        Ok(reply) => (reply, None),
        Err(error) => (error.0.reply, Some(error.0.message)),
    };
    let is_error = error.is_some();
    reply.notices.extend(error);
    let mut blocks = Vec::from_iter(reply.notices.into_iter().map(ContentBlock::text));
    let mut structured = None;
    match reply.content {
        Some(mut content) => {
            keep_digits(&mut content);
            blocks.extend(content.blocks.into_iter().filter_map(wrapped));
            structured = content
                .structured
                .and_then(|text| serde_json::from_str(&text).ok());
        }
        None => blocks.extend(plain(reply.payload)),
    }
    let mut result = if is_error {
        CallToolResult::error(blocks)
    } else {
        CallToolResult::success(blocks)
    };
    result.structured_content = structured;
    result
}

/// `structuredContent` leaves as a parsed value. Where that would change a number, it leaves as text.
fn keep_digits(content: &mut McpContent) {
    let Some(text) = content.structured.take_if(|it| json::has_inexact_token(it)) else {
        return;
    };
    let mut texts = content
        .blocks
        .iter()
        .filter_map(|block| block.payload.text());
    if !texts.any(|other| json::compact(other) == text) {
        content.blocks.push(McpBlock::plain(Payload::Json(text)));
    }
}

fn plain(payload: Payload) -> Option<ContentBlock> {
    match payload {
        Payload::Empty => None,
        Payload::Json(text) | Payload::Text(text) => Some(ContentBlock::text(text)),
        Payload::Binary { media_type, bytes } => {
            let data = BASE64.encode(bytes);
            // An image that a model cannot read fails every later turn of its conversation.
            Some(if IMAGE_TYPES.contains(&media_type.as_str()) {
                ContentBlock::image(data, media_type)
            } else if media_type.starts_with("audio/") {
                ContentBlock::audio(data, media_type)
            } else {
                let blob = ResourceContents::blob(data, "tenon:reply");
                ContentBlock::resource(blob.with_mime_type(media_type))
            })
        }
    }
}

fn wrapped(McpBlock { payload, wrapping }: McpBlock) -> Option<ContentBlock> {
    match wrapping {
        Wrapping::None => plain(payload),
        Wrapping::Link => serde_json::from_slice(payload.bytes())
            .ok()
            .map(ContentBlock::ResourceLink),
        Wrapping::Resource { uri, media_type } => {
            let resource = match payload.text() {
                Some(text) => ResourceContents::text(text, uri),
                None => ResourceContents::blob(BASE64.encode(payload.bytes()), uri),
            };
            Some(ContentBlock::resource(match media_type {
                Some(media_type) => resource.with_mime_type(media_type),
                None => resource,
            }))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::call::outcome::Reply;

    #[test]
    fn structured_content_leaves_as_text_only_if_a_number_would_change() {
        for (number, would_change) in [
            ("1.2345679012345678e-05", false),
            ("18446744073709551615", false),
            ("18446744073709551616", true),
            ("0.10000000000000001", true),
        ] {
            let content = McpContent {
                blocks: vec![McpBlock::plain(Payload::Text("Found".into()))],
                structured: Some(format!(r#"{{"n":{number}}}"#)),
            };
            let result = tool_result(Ok(Reply {
                content: Some(Box::new(content)),
                ..Reply::default()
            }));
            let blocks = serde_json::json!(result.content).to_string();
            assert_eq!(blocks.contains(number), would_change, "{number}");
            assert_eq!(
                result.structured_content.is_none(),
                would_change,
                "{number}"
            );
        }
    }
}
