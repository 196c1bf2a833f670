//! How much memory a text may come to take, told before it is parsed.

use crate::base::json::MAX_VALUES;
use crate::base::limits::{KIB, Limits};
use crate::call::request::Prepared;

/// Its task, its headers and its buffers.
pub const OF_ANY_CALL: usize = 32 * KIB;

const BYTES_PER_INPUT_VALUE: usize = 100;
/// A query works on a copy in its own form.
const BYTES_PER_REPLY_VALUE: usize = 220;
const MAX_REQUEST_BYTES: usize = 100_000_000;

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub bytes: usize,
    /// At most this many JSON values and keys. Punctuation inside strings counts too.
    values: usize,
    /// At most this many arrays and objects.
    pub containers: usize,
}

impl Size {
    pub fn of(text: &[u8]) -> Self {
        // One byte at a time, because only that count is vectorised.
        let count = |byte| memchr::memchr_iter(byte, text).count();
        let containers = count(b'[') + count(b'{');
        let separators = count(b',') + count(b':');
        Self {
            bytes: text.len(),
            values: 1 + containers + separators,
            containers,
        }
    }

    fn largest(bytes: usize) -> Self {
        Self {
            bytes,
            values: bytes,
            containers: bytes,
        }
    }

    pub fn as_input(self, limits: &Limits) -> usize {
        let values = self.values.min(MAX_VALUES.max(limits.input / 8));
        values
            .saturating_mul(BYTES_PER_INPUT_VALUE)
            .saturating_add(self.bytes)
    }

    /// A copy of the input, and the request. A form can repeat one long key for every value.
    pub fn while_building(self, limits: &Limits) -> usize {
        let request = self
            .bytes
            .saturating_mul(self.values)
            .min(MAX_REQUEST_BYTES.max(self.bytes));
        self.as_input(limits).saturating_add(request)
    }

    /// The reply itself, three copies for masking it, and its values.
    pub fn as_reply(self) -> usize {
        self.bytes
            .saturating_mul(4)
            .saturating_add(self.values.min(MAX_VALUES) * BYTES_PER_REPLY_VALUE)
    }
}

/// A buffer that grows, or is decoded, exists twice for a moment.
pub fn while_reading(bytes: usize) -> usize {
    bytes.saturating_mul(2)
}

/// An MCP message without its tool input, which the SDK copies several times.
pub fn of_envelope(bytes: usize) -> usize {
    bytes.saturating_mul(8)
}

/// A result or a question, and the message that is made of it.
pub fn of_answer(bytes: usize) -> usize {
    bytes.saturating_mul(3)
}

/// The input's copy is gone by the time that a reply comes.
pub fn of_largest_call(limits: &Limits) -> usize {
    let input = Size::largest(limits.input);
    let with_reply = Size::largest(limits.response)
        .as_reply()
        .saturating_add(MAX_REQUEST_BYTES);
    input
        .as_input(limits)
        .saturating_add(input.while_building(limits).max(with_reply))
}

/// The body is shared, unless it is shown or logged. The URL is copied for each attempt.
pub fn of_request(prepared: &Prepared<'_>, is_body_shown: bool) -> usize {
    let mut body_bytes = prepared.body.as_ref().map_or(0, |body| body.bytes.len());
    if is_body_shown {
        body_bytes = of_answer(body_bytes);
    }
    let mut other_bytes = 0;
    for part in &prepared.parts {
        other_bytes += part.name.len() + part.text.as_ref().map_or(0, String::len);
    }
    body_bytes + of_answer(other_bytes)
}
