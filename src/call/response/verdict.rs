//! Whether a reply is a success, by its status, its GraphQL errors and `fail-when`.

use serde_json::Value;

use super::tool_result::{self, ToolResult};
use super::{Response, decode, error_words, fail_when, graphql};
use crate::call::mask::Masker;
use crate::call::outcome::{CallError, ErrorKind, Payload};
use crate::plan::Shaping;

pub fn judge(
    shaping: &Shaping,
    input: &Value,
    response: &Response,
    masker: &Masker,
) -> Result<(), CallError> {
    let rejection = fail_when::check(shaping, input, response);
    // A caller who can cause an error must not get past `fail-when` with it.
    let is_withheld = rejection.as_ref().is_some_and(|it| it.withholds_data());
    if let Some(operation) = shaping.graphql {
        graphql::judge(operation, shaping, is_withheld, response, masker)?;
    }
    let shows_only_words = shaping.filters() || is_withheld;
    if let Some(result) = response.tool_result.as_ref()
        && result.is_error
    {
        let reply = if shows_only_words {
            masker.reply(words_of_result(shaping, result))
        } else {
            tool_result::reply(&result.content, false, masker)
        };
        let error = CallError::new(ErrorKind::Upstream, "The MCP server's tool failed.");
        return Err(error.with_reply(reply));
    }
    if !response.status.is_success() {
        let mut payload = decode::payload(response, false);
        if shows_only_words {
            payload = error_words::of_error(shaping, &payload);
        }
        return Err(failure(response, masker).with_reply(decode::reply(payload, response, masker)));
    }
    match rejection {
        Some(rejection) => Err(rejection.into_error(shaping, input, response, masker)),
        None => Ok(()),
    }
}

/// The text is where a server explains itself. Its resources and images are data.
fn words_of_result(shaping: &Shaping, result: &ToolResult) -> Payload {
    let content = &result.content;
    let text = Payload::Text(tool_result::plain_text(content));
    match (error_words::of_error(shaping, &text), &content.structured) {
        (Payload::Empty, Some(structured)) => {
            error_words::of_json(shaping, structured).map_or(Payload::Empty, Payload::Json)
        }
        (words, _) => words,
    }
}

fn failure(response: &Response, masker: &Masker) -> CallError {
    let message = match response.redirect_target() {
        Some(target) => format!(
            "The upstream answered {}, a redirect to {}. It was not followed, because it could lead outside the grant.",
            response.status,
            masker.text(target)
        ),
        None => format!("The upstream answered {}.", response.status),
    };
    CallError::new(ErrorKind::Upstream, message)
}
