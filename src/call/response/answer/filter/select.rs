//! `json_path`: what it matches, copied from the reply's own text so that numbers keep their digits.

use std::collections::HashMap;
use std::ptr;

use serde_json::Value;

use crate::base::json::{self, MAX_VALUES, Token, TooManyValues};
use crate::base::limits::MIB;
use crate::call::response::cursor::{JsonCursor, UnfitJson, decoded};
use crate::plan::Selector;

/// Matches can lie inside each other, so together they can be far larger than the reply.
const MAX_GROWTH: usize = 2;
const MIN_MATCH_BUDGET: usize = 32 * MIB;
const NOT_JSON: &str = "it is not JSON, which `json_path` needs";

/// A singular path that matches nothing gives null.
pub fn select(selector: &Selector, text: &str) -> Result<String, String> {
    if is_too_costly(selector, text) {
        return Err(format!(
            "it has {TooManyValues} that `json_path` can search"
        ));
    }
    let root = json::parse_reply(text).map_err(|_| NOT_JSON)?;
    let matches = selector.path.query(&root).all();
    let mut found = HashMap::from_iter(matches.iter().map(|value| (ptr::from_ref(*value), "")));
    locate(Some(&root), &mut JsonCursor::new(text), &mut found).map_err(|_| NOT_JSON)?;
    let texts = || matches.iter().map(|value| found[&ptr::from_ref(*value)]);
    if selector.is_singular {
        return Ok(json::compact(texts().next().unwrap_or("null")).into());
    }
    if texts().map(str::len).sum::<usize>() > MIN_MATCH_BUDGET.max(MAX_GROWTH * text.len()) {
        return Err(format!(
            "what `json_path` matches is over the limit of {MAX_GROWTH} times its size"
        ));
    }
    Ok(json::compact(&format!("[{}]", texts().collect::<Vec<_>>().join(","))).into())
}

/// Each `..` after the first visits a value once more for every container around it.
fn is_too_costly(selector: &Selector, text: &str) -> bool {
    let repeats = selector.descents.saturating_sub(1);
    if repeats == 0 {
        return json::has_more_values_than(text, MAX_VALUES);
    }
    let mut depth = 1_usize;
    let mut visits = 0_usize;
    for (token, _) in json::tokens(text) {
        if matches!(token, Token::Open | Token::String | Token::Word) {
            visits = visits.saturating_add(depth.saturating_pow(repeats));
        }
        if visits > MAX_VALUES {
            return true;
        }
        match token {
            Token::Open => depth += 1,
            Token::Close => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

/// Walks the text and its value side by side, and fills in the text of each wanted value.
/// Of two equal keys the last is visited last, as it is the one that was parsed.
fn locate<'t>(
    value: Option<&Value>,
    json: &mut JsonCursor<'t>,
    texts: &mut HashMap<*const Value, &'t str>,
) -> Result<(), UnfitJson> {
    let start = *json;
    if let (Some(value), Some(b'{' | b'[')) = (value, json.peek()) {
        let mut items = value.as_array().into_iter().flatten();
        json.each_entry(|json, key| match key {
            Some(key) => locate(value.get(&*decoded(key)), json, texts),
            None => locate(items.next(), json, texts),
        })?;
    } else {
        json.value()?;
    }
    if let Some(text) = value.and_then(|value| texts.get_mut(&ptr::from_ref(value))) {
        *text = json.passed_since(start);
    }
    Ok(())
}
