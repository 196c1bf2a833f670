//! Takes a call's arguments out of its JSON-RPC message before the SDK parses it.
//!
//! The SDK's parser lets the last of two equal keys win, and fails the whole message when the
//! arguments nest deeply. This way a tool's input is read by the same code on every surface.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::gateway::Gateway;
use crate::json;
use crate::limits::KIB;
use crate::outcome::CallError;

/// How much larger than its arguments a message may be.
pub const ALLOWANCE: usize = 64 * KIB;

/// Travels to the handler in the request's extensions.
#[derive(Clone)]
pub struct Arguments(pub Result<Value, CallError>);

#[derive(Default, Deserialize)]
pub struct Envelope<'a> {
    #[serde(borrow)]
    pub id: Option<&'a RawValue>,
    #[serde(borrow, default)]
    pub method: Cow<'a, str>,
    #[serde(borrow)]
    params: Option<Params<'a>>,
}

#[derive(Deserialize)]
struct Params<'a> {
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

impl<'a> Envelope<'a> {
    /// Empty for a malformed message, which is the SDK's to answer.
    pub fn of(message: &'a str) -> Self {
        serde_json::from_str(message).unwrap_or_default()
    }

    /// The message with `{}` for its arguments, and the arguments.
    pub fn lift(&self, message: &str, gateway: &Gateway) -> Option<(String, Arguments)> {
        let arguments = self.params.as_ref()?.arguments.filter(|_| self.method == "tools/call")?.get();
        let range = json::range_in(message, arguments);
        Some((
            [&message[..range.start], "{}", &message[range.end..]].concat(),
            Arguments(gateway.parse_input(arguments)),
        ))
    }
}
