//! `json_path`: what it matches, copied from the reply's own text so that numbers keep their digits.

use std::collections::HashMap;

use serde_json::Value;
use serde_json_path::PathElement;

use crate::json;
use crate::plan::Selector;

/// A match's place in the result, and the steps that lead to it from here.
type Wanted<'a> = (usize, &'a [&'a PathElement<'a>]);

/// `None` unless the text is JSON. A singular path that matches nothing gives null.
pub fn select(selector: &Selector, text: &str) -> Option<String> {
    let value: Value = serde_json::from_str(text).ok()?;
    let matches = selector.path.query_located(&value);
    let paths: Vec<Vec<&PathElement<'_>>> = matches.locations().map(|path| path.iter().collect()).collect();
    let mut found = vec!["null"; paths.len()];
    gather(text, paths.iter().map(Vec::as_slice).enumerate().collect(), &mut found);
    let joined = if selector.is_singular {
        found.first().copied().unwrap_or("null").into()
    } else {
        format!("[{}]", found.join(","))
    };
    Some(json::compact(&joined).into())
}

/// Takes each container apart once, however many matches lie inside it.
fn gather<'t>(text: &'t str, wanted: Vec<Wanted<'_>>, found: &mut [&'t str]) {
    let mut by_step: HashMap<String, Vec<Wanted<'_>>> = HashMap::new();
    for (place, steps) in wanted {
        match steps.split_first() {
            None => found[place] = text,
            Some((step, rest)) => by_step
                .entry(step.as_name().map_or_else(|| step.to_string(), Into::into))
                .or_default()
                .push((place, rest)),
        }
    }
    if by_step.is_empty() {
        return;
    }
    let numbered =
        |items: Vec<&'t str>| items.into_iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect();
    // From the end, since the last of two equal keys is the one that was matched.
    for (step, child) in json::raw_items(text).map_or_else(|| json::raw_members(text), numbered).into_iter().rev() {
        by_step.remove(&step).into_iter().for_each(|wanted| gather(child, wanted, found));
    }
}
