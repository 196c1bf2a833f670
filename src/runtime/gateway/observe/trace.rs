//! A caller's W3C trace context.

use http::HeaderMap;

pub const HEADERS: [&str; 2] = ["traceparent", "tracestate"];
const MAX_STATE: usize = 512;

/// Only a well-formed context travels, and never over a header that the definition sets.
pub fn pass_on(from: &HeaderMap, to: &mut HeaderMap) {
    let [parent, state] = HEADERS;
    let Some(value) = from
        .get(parent)
        .filter(|value| value.to_str().is_ok_and(is_valid) && !to.contains_key(parent))
    else {
        return;
    };
    to.insert(parent, value.clone());
    if let Some(value) = from
        .get(state)
        .filter(|value| value.len() <= MAX_STATE && value.to_str().is_ok())
    {
        to.entry(state).or_insert(value.clone());
    }
}

/// The trace that a call belongs to, if its context is well formed.
pub fn id(headers: &HeaderMap) -> Option<&str> {
    let [parent, _] = HEADERS;
    let text = headers.get(parent)?.to_str().ok()?;
    text.split('-').nth(1).filter(|_| is_valid(text))
}

fn is_valid(parent: &str) -> bool {
    let is_hex = |text: &str, length| {
        text.len() == length
            && text
                .bytes()
                .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    };
    let is_id = |text: &str, length| is_hex(text, length) && text.contains(|digit| digit != '0');
    matches!(parent.split('-').collect::<Vec<_>>()[..], [version, trace, span, flags]
        if is_hex(version, 2) && version != "ff" && is_id(trace, 32) && is_id(span, 16) && is_hex(flags, 2))
}
