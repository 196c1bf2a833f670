//! Reads the text of an MCP tool's result. Only its blocks are taken apart, so the rest costs no tree.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{McpResult, decode};
use crate::base::json;
use crate::call::reply::{McpBlock, McpContent, Payload, Wrapping};

/// A link is parsed whole on its way to the client.
const MAX_VALUES_OF_A_LINK: usize = 1000;

pub enum NoMcpResult {
    WantsInput,
    Malformed,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResultMembers<'a> {
    result_type: Option<String>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    #[serde(borrow)]
    structured_content: Option<&'a RawValue>,
    is_error: Option<bool>,
}

/// Annotations and `_meta` are left behind.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BlockMembers {
    r#type: Option<String>,
    text: Option<String>,
    data: Option<String>,
    blob: Option<String>,
    uri: Option<String>,
    name: Option<String>,
    mime_type: Option<String>,
    resource: Option<Box<BlockMembers>>,
}

struct ReadBlock(McpBlock);

impl<'de> Deserialize<'de> for ReadBlock {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let block = block_of(<&RawValue>::deserialize(deserializer)?.get());
        block
            .map(Self)
            .ok_or_else(|| serde::de::Error::custom("a block is not what it says"))
    }
}

impl McpResult {
    pub fn read(text: &[u8]) -> Result<Self, NoMcpResult> {
        let members: ResultMembers<'_> =
            serde_json::from_slice(text).map_err(|_| NoMcpResult::Malformed)?;
        match members.result_type.as_deref() {
            None | Some("complete") => {}
            Some("input_required") => return Err(NoMcpResult::WantsInput),
            Some(_) => return Err(NoMcpResult::Malformed),
        }
        let has_data = members.content.or(members.structured_content).is_some();
        if !text.starts_with(b"{") || (!has_data && members.is_error.is_none()) {
            return Err(NoMcpResult::Malformed);
        }
        let blocks: Vec<ReadBlock> =
            serde_json::from_str(members.content.map_or("[]", RawValue::get))
                .map_err(|_| NoMcpResult::Malformed)?;
        Ok(Self {
            content: McpContent {
                blocks: blocks.into_iter().map(|ReadBlock(block)| block).collect(),
                structured: members
                    .structured_content
                    .map(|it| without_spaces(it.get())),
            },
            is_error: members.is_error.unwrap_or_default(),
        })
    }

    /// A success with this JSON as its `structuredContent`.
    pub fn structured(text: &str) -> Self {
        Self {
            content: McpContent {
                blocks: Vec::new(),
                structured: Some(without_spaces(text)),
            },
            is_error: false,
        }
    }

    pub fn error(text: String) -> Self {
        Self {
            content: McpContent {
                blocks: vec![McpBlock::plain(Payload::Text(text))],
                structured: None,
            },
            is_error: true,
        }
    }

    /// The structured result, or else the text, which may be a file's with its byte order mark.
    pub(super) fn text(&self) -> Cow<'_, str> {
        if let Some(structured) = &self.content.structured {
            return structured.into();
        }
        let mut text = self.content.all_text();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        text.into()
    }
}

fn block_of(text: &str) -> Option<McpBlock> {
    let block: BlockMembers = serde_json::from_str(text).ok()?;
    let (payload, wrapping) = match block.r#type?.as_str() {
        "text" => (Payload::Text(block.text?), Wrapping::None),
        "image" | "audio" => (binary(&block.mime_type?, &block.data?)?, Wrapping::None),
        "resource_link" => {
            let is_link = block.uri.is_some() && block.name.is_some();
            if !is_link || json::has_more_values_than(text, MAX_VALUES_OF_A_LINK) {
                return None;
            }
            let mut link: json::Object = serde_json::from_str(text).ok()?;
            link.shift_remove("type");
            (
                Payload::Json(serde_json::to_string(&link).ok()?),
                Wrapping::Link,
            )
        }
        "resource" => {
            let resource = block.resource?;
            let media_type = resource.mime_type;
            let payload = match resource.text {
                Some(text) => Payload::Text(text),
                None => binary(media_type.as_deref().unwrap_or_default(), &resource.blob?)?,
            };
            let uri = resource.uri?;
            (payload, Wrapping::Resource { uri, media_type })
        }
        _ => return None,
    };
    Some(McpBlock { payload, wrapping })
}

fn binary(media_type: &str, base64: &str) -> Option<Payload> {
    let bytes = BASE64.decode(base64).ok()?;
    Some(Payload::Binary {
        media_type: decode::type_of_bytes(media_type.parse().ok().as_ref(), &bytes).into(),
        bytes: bytes.into(),
    })
}

fn without_spaces(text: &str) -> String {
    let mut compact = String::with_capacity(text.len());
    compact.extend(json::tokens(text).map(|(_, range)| &text[range]));
    compact
}
