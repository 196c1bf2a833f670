//! The blocks and the `structuredContent` that the caller gets of an MCP server's result.

use crate::base::{json, words};
use crate::call::mask::{MASKED_NOTICE, Masker};
use crate::call::redact::{REDACTED_NOTICE, Redactor};
use crate::call::reply::{McpBlock, McpContent, Payload, Reply, Wrapping};
use crate::call::response::cursor::is_json;

/// All of the content, masked and redacted.
pub fn whole(content: &McpContent, is_raw: bool, masker: &Masker, redactor: Redactor<'_>) -> Reply {
    let structured = content.structured.as_ref();
    let mut masked = McpContent {
        blocks: content
            .blocks
            .iter()
            .map(|block| mask(block, masker))
            .collect(),
        structured: structured.map(|text| masker.json(text).unwrap_or_else(|| text.clone())),
    };
    let mut notices = Vec::from_iter((masked != *content).then(|| MASKED_NOTICE.into()));
    if !redactor.is_idle() {
        notices.extend(redact(&mut masked, redactor));
    }
    Reply {
        notices,
        payload: in_one_piece(&masked, is_raw),
        content: Some(Box::new(masked)),
    }
}

/// Returns the notices.
fn redact(content: &mut McpContent, redactor: Redactor<'_>) -> Vec<String> {
    let mut notices = Vec::new();
    let binary = content
        .blocks
        .extract_if(.., |block| block.payload.text().is_none());
    let count = binary.count() as u64;
    if count > 0 {
        let blocks = words::count(count, "block");
        notices.push(format!(
            "Withheld from the reply: {blocks} of binary data, which `redact` cannot read."
        ));
    }
    let payloads = content.blocks.iter_mut().map(|block| &mut block.payload);
    let mut has_replaced = redactor.key_lines_among(payloads.collect());
    for block in &mut content.blocks {
        has_replaced |= redactor.payload(&mut block.payload);
        if let Wrapping::Resource { uri, media_type } = &mut block.wrapping {
            for text in [uri].into_iter().chain(media_type) {
                has_replaced |= redactor.text(text);
            }
        }
    }
    if let Some(structured) = &mut content.structured {
        has_replaced |= redactor.json_text(structured);
    }
    notices.extend(has_replaced.then(|| REDACTED_NOTICE.into()));
    notices
}

/// A filtered result keeps no block, since any of them could repeat what was taken out.
pub fn add_structured(reply: &mut Reply, original: &McpContent) {
    if let Payload::Json(text) = &reply.payload
        && original.structured.is_some()
        && text.starts_with('{')
    {
        reply.content = Some(Box::new(McpContent {
            blocks: vec![McpBlock::plain(reply.payload.clone())],
            structured: Some(text.clone()),
        }));
    }
}

fn mask(block: &McpBlock, masker: &Masker) -> McpBlock {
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
    McpBlock { payload, wrapping }
}

/// For the surfaces that have no blocks, and for a result that must be cut.
fn in_one_piece(content: &McpContent, is_raw: bool) -> Payload {
    match (&content.blocks[..], &content.structured) {
        ([], None) => Payload::Empty,
        ([only], _) => match &only.payload {
            Payload::Text(text) if !is_raw && is_json(text) => {
                Payload::Json(json::compact(text).into())
            }
            payload => payload.clone(),
        },
        (_, Some(structured)) => Payload::Json(structured.clone()),
        (_, None) => Payload::Text(content.all_text()),
    }
}
