//! The text of a tool's input becomes JSON, within the limits.

use serde_json::Value;

use crate::base::json;
use crate::base::limits::show_size;
use crate::call::outcome::{CallError, ErrorKind};

/// Every surface reads a tool's input through this.
pub fn parse_input(text: &str, limit: usize) -> Result<Value, CallError> {
    if text.len() > limit {
        return Err(input_too_large(limit));
    }
    let max_values = json::MAX_VALUES.max(limit / 8);
    if json::has_more_values_than(text, max_values) {
        let message = format!(
            "The input has more than the limit of {max_values} JSON values and keys (one for every 8 bytes of --max-input)."
        );
        return Err(CallError::new(ErrorKind::TooLarge, message));
    }
    let refuse = |problem: String| Err(CallError::new(ErrorKind::Input, format!("{problem}.")));
    match json::parse_marked(if text.trim_ascii().is_empty() {
        "null"
    } else {
        text
    }) {
        Ok(Value::Null) => Ok(json::Object::new().into()),
        Ok(input @ Value::Object(_)) => Ok(input),
        Ok(other) => refuse(format!(
            "The input must be a JSON object, not {}",
            json::kind_of(&other)
        )),
        Err(error) if error.is_data() => refuse(format!("The input is refused: {error}")),
        Err(error) => refuse(format!("The input is not valid JSON: {error}")),
    }
}

pub fn input_too_large(limit: usize) -> CallError {
    let message = format!(
        "The input is larger than the limit of {} (--max-input).",
        show_size(limit)
    );
    CallError::new(ErrorKind::TooLarge, message)
}
