//! Makes a payload fit the result limit, and says what it left out.

mod advice;
mod json;
mod parts;

use crate::base::limits::show_size;
use crate::call::outcome::{self, CallResult, Payload, Reply};
use crate::plan::Tool;
use advice::how_to_ask_for_less;
use json::cut_json;

const MAX_NOTICE_BYTES: usize = 1024;

pub fn fit(outcome: &mut CallResult, limit: usize, tool: &Tool) {
    let message_bytes = outcome::size_of_notices(outcome).min(limit / 2);
    let is_success = outcome.is_ok();
    let reply = outcome::reply_of(outcome);
    if !drop_content_over(reply, limit - message_bytes) {
        return;
    }
    let size = reply.bytes().len();
    if size + message_bytes <= limit {
        return;
    }
    // The notice of the cut counts too.
    let byte_budget = limit - message_bytes - (limit / 8).min(MAX_NOTICE_BYTES);
    let notes = match &mut reply.payload {
        Payload::Json(text) => cut_json(text, byte_budget).unwrap_or_else(|| {
            format!(
                "{} It is no longer valid JSON.",
                cut_text(text, byte_budget)
            )
        }),
        Payload::Text(text) => cut_text(text, byte_budget),
        payload => {
            *payload = Payload::Empty;
            format!("It is {size} bytes of binary data, which cannot be cut, so it is left out.")
        }
    };
    let advice = if is_success {
        format!(" {}", how_to_ask_for_less(tool))
    } else {
        String::new()
    };
    reply.notices.push(format!(
        "The reply is over the result limit of {} (max-result), and was cut. {notes}{advice}",
        show_size(limit)
    ));
}

/// Returns whether the payload is now all that the reply has. Blocks cannot be cut one by one.
fn drop_content_over(reply: &mut Reply, limit: usize) -> bool {
    let Some(content) = &mut reply.content else {
        return true;
    };
    if content.size() > limit && !content.blocks.is_empty() && content.structured.take().is_some() {
        let notice =
            "The reply's `structuredContent` is left out, to fit the result limit (max-result).";
        reply.notices.push(notice.into());
    }
    if content.size() <= limit {
        return false;
    }
    reply.notices.extend(content.binary_notice());
    reply.content = None;
    true
}

fn cut_text(text: &mut String, byte_budget: usize) -> String {
    let whole = text.len();
    text.truncate(text.floor_char_boundary(byte_budget));
    format!("Showing the first {} of {whole} bytes.", text.len())
}
