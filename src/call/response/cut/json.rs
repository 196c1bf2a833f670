//! Shortens JSON text so that it is still JSON.

use std::cmp::Reverse;
use std::ops::Range;

use super::parts::{CuttablePart, MIN_STRING_BYTES, parts_at};
use crate::base::diagnostic::quoted;

const MAX_CUT_DEPTH: usize = 16;
const MAX_NOTES: usize = 4;
/// A surrogate pair, written as two escapes.
const MAX_ESCAPE_BYTES: usize = 12;

/// A range to take out of the text, and the sentence that tells of it.
struct Cut {
    gap: Range<usize>,
    note: String,
}

/// The largest array gives way first. Only where one item is too much is the inside of it cut.
pub fn cut_json(text: &mut String, byte_budget: usize) -> Option<String> {
    // Keys go only where arrays and strings are not enough, and then the values that stay are whole.
    for brackets in [&b"["[..], b"{["] {
        let mut shorter = text.clone();
        if let Some(notes) = cut_containers(&mut shorter, brackets, byte_budget) {
            *text = shorter;
            return Some(notes);
        }
    }
    None
}

fn cut_containers(text: &mut String, brackets: &[u8], byte_budget: usize) -> Option<String> {
    let mut all_cuts = Vec::new();
    for &bracket in brackets {
        for level in 0..MAX_CUT_DEPTH {
            let parts = parts_at(text, bracket, level, byte_budget);
            let cuts = choose_cuts(text, parts, text.len() - byte_budget);
            *text = without_gaps(text, &cuts);
            all_cuts.extend(cuts);
            if text.len() <= byte_budget {
                return Some(summarize(all_cuts));
            }
        }
    }
    None
}

/// Shortens the largest parts until `excess` bytes are saved. The cuts are in the text's order.
fn choose_cuts(text: &str, mut parts: Vec<CuttablePart<'_>>, mut excess: usize) -> Vec<Cut> {
    parts.sort_by_key(|part| Reverse(part.range.len()));
    let mut cuts = Vec::new();
    for part in &parts {
        if excess == 0 {
            break;
        }
        let cut = match text.as_bytes()[part.range.start] {
            b'"' => shorten_string(text, part, excess),
            b'[' => shorten_container(part, excess, "items"),
            _ => shorten_container(part, excess, "keys"),
        };
        if let Some(cut) = cut {
            excess = excess.saturating_sub(cut.gap.len());
            cuts.push(cut);
        }
    }
    cuts.sort_by_key(|cut| cut.gap.start);
    cuts
}

fn shorten_string(text: &str, part: &CuttablePart<'_>, excess: usize) -> Option<Cut> {
    let start = part.range.start;
    let close = part.range.end - 1;
    let wanted_end = close.saturating_sub(excess).max(start + MIN_STRING_BYTES);
    let longest = text.floor_char_boundary(wanted_end);
    // An escape, or a pair of them, must stay whole.
    let is_whole = |end: &usize| {
        text.get(start..*end)
            .is_some_and(|kept| serde_json::from_str::<String>(&format!("{kept}\"")).is_ok())
    };
    let end = (longest - MAX_ESCAPE_BYTES..=longest)
        .rev()
        .find(is_whole)?;
    if end >= close {
        return None;
    }
    let note = format!(
        "Showing the first {} of {} bytes{}.",
        end - start - 1,
        close - start - 1,
        of_key(part)
    );
    Some(Cut {
        gap: end..close,
        note,
    })
}

fn shorten_container(part: &CuttablePart<'_>, excess: usize, noun: &str) -> Option<Cut> {
    let close = part.range.end - 1;
    let wanted_end = close.saturating_sub(excess);
    let kept = part.ends.partition_point(|end| *end <= wanted_end).max(1);
    if kept >= part.count {
        return None;
    }
    let note = format!("Showing {kept} of {} {noun}{}.", part.count, of_key(part));
    Some(Cut {
        gap: part.ends[kept - 1]..close,
        note,
    })
}

fn of_key(part: &CuttablePart<'_>) -> String {
    match part.key {
        Some(key) => format!(" of {}", quoted(key.trim_matches('"'))),
        None => String::new(),
    }
}

fn without_gaps(text: &str, cuts: &[Cut]) -> String {
    let mut kept = String::new();
    let mut start = 0;
    for cut in cuts {
        kept += &text[start..cut.gap.start];
        start = cut.gap.end;
    }
    kept + &text[start..]
}

/// Names the largest cuts, and counts the rest.
fn summarize(mut cuts: Vec<Cut>) -> String {
    cuts.sort_by(|a, b| b.gap.len().cmp(&a.gap.len()).then(a.note.cmp(&b.note)));
    let more = cuts.len().saturating_sub(MAX_NOTES);
    let mut notes: Vec<String> = cuts
        .into_iter()
        .take(MAX_NOTES)
        .map(|cut| cut.note)
        .collect();
    if more > 0 {
        notes.push(format!("{more} more values were cut."));
    }
    notes.join(" ")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn cut(value: &Value, byte_budget: usize) -> (Value, String) {
        let mut text = value.to_string();
        let notes = cut_json(&mut text, byte_budget).unwrap();
        assert!(text.len() <= byte_budget);
        (serde_json::from_str(&text).unwrap(), notes)
    }

    #[test]
    fn whole_items_leave_the_largest_array() {
        let (kept, notes) = cut(
            &json!({ "tags": [1, 2], "rows": vec![json!({ "a": [1, 2] }); 100] }),
            60,
        );
        assert_eq!(
            kept,
            json!({ "tags": [1, 2], "rows": vec![json!({ "a": [1, 2] }); 3] })
        );
        assert_eq!(notes, "Showing 3 of 100 items of `rows`.");
    }

    #[test]
    fn keys_that_stay_keep_their_whole_values() {
        let (kept, notes) = cut(
            &(0..500)
                .map(|key| (key.to_string(), json!([1, 2, 3])))
                .collect(),
            30,
        );
        assert_eq!(
            (kept, notes.as_str()),
            (
                json!({ "0": [1, 2, 3], "1": [1, 2, 3] }),
                "Showing 2 of 500 keys."
            )
        );
    }

    #[test]
    fn json_stays_valid_wherever_its_bulk_is() {
        let wide: Value = (0..500).map(|key| (key.to_string(), key)).collect();
        for value in [
            json!([{ "log": "é\"\n😀".repeat(500) }, 2]),
            json!([[vec![7; 900]]]),
            json!({ "a": wide }),
        ] {
            for byte_budget in 500..520 {
                assert!(cut(&value, byte_budget).1.starts_with("Showing"));
            }
        }
    }
}
