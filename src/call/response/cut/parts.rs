//! Finds the parts of a JSON text that can be made shorter.

use std::ops::Range;

use crate::base::json;
use crate::call::response::cursor::{JsonCursor, UnfitJson};

/// No string is cut to less than this.
pub const MIN_STRING_BYTES: usize = 32;

/// An array, an object or a string.
pub struct CuttablePart<'t> {
    pub range: Range<usize>,
    /// The nearest key that it stands under.
    pub key: Option<&'t str>,
    /// Where its first items end, as far as those could be kept.
    pub ends: Vec<usize>,
    pub count: usize,
}

/// The containers that open with `bracket`, and the long strings, that lie inside `level` such containers.
pub fn parts_at(
    text: &str,
    bracket: u8,
    level: usize,
    byte_budget: usize,
) -> Vec<CuttablePart<'_>> {
    let mut search = PartSearch {
        text,
        bracket,
        byte_budget,
        found: Vec::new(),
    };
    // A payload is valid JSON.
    let _ = search.visit(&mut JsonCursor::new(text), level, None);
    search.found
}

struct PartSearch<'t> {
    text: &'t str,
    bracket: u8,
    byte_budget: usize,
    found: Vec<CuttablePart<'t>>,
}

impl<'t> PartSearch<'t> {
    fn visit(
        &mut self,
        json: &mut JsonCursor<'t>,
        levels_left: usize,
        key: Option<&'t str>,
    ) -> Result<(), UnfitJson> {
        let start = *json;
        let has_bracket = json.peek() == Some(self.bracket);
        let is_wanted = has_bracket && levels_left == 0;
        if matches!(json.peek(), Some(b'{' | b'[')) && !is_wanted {
            let levels_left = levels_left - usize::from(has_bracket);
            let inside =
                json.each_entry(|json, own_key| self.visit(json, levels_left, own_key.or(key)));
            // What is too deep to enter stays whole.
            if inside.is_err() {
                *json = start;
                json.value()?;
            }
            return Ok(());
        }
        let (mut ends, mut count) = (Vec::new(), 0);
        if is_wanted {
            json.each_entry(|json, _| {
                json.value()?;
                count += 1;
                if count == 1 || start.rest.len() - json.rest.len() <= self.byte_budget {
                    ends.push(self.text.len() - json.rest.len());
                }
                Ok(())
            })?;
        } else {
            json.value()?;
        }
        let written = json.passed_since(start);
        let is_long_string = written.starts_with('"')
            && written.len() > (self.byte_budget / 16).max(2 * MIN_STRING_BYTES);
        if count > 1 || (is_long_string && levels_left == 0) {
            let range = json::range_in(self.text, written);
            self.found.push(CuttablePart {
                range,
                key,
                ends,
                count,
            });
        }
        Ok(())
    }
}
