//! A number is sent with the value that was written, or not at all.

use serde_json::Value;

use super::refusal::Refusal;
use crate::base::json::{self, Position};
use crate::base::reason::Reason;

/// Refuses each number in an input that would be rounded. Returns whether there is none.
pub fn check(value: &Value, position: &Position<'_>, refusal: &mut Refusal) -> bool {
    let mut is_exact = true;
    json::each_inexact(value, position, &mut |position, digits| {
        is_exact = false;
        if refusal.is_full() || !refusal.has_problem_at(position) {
            refusal.add_with(position, Reason::Encoding, || complaint(digits));
        }
    });
    is_exact
}

fn complaint(digits: &str) -> String {
    let Ok(nearest) = json::parse(digits) else {
        return "the number is too large to be sent; send one below 1e308".into();
    };
    format!(
        "the number cannot be sent as written, and would become {nearest}; \
         send an integer within 64 bits, or at most 15 significant digits"
    )
}
