//! Compares the parts of two tools. What is not proved narrower or neutral is wider.
//!
//! Each question is asked as "does the one stay within the other?", in both directions.

pub mod budget;
pub mod change;
pub mod conditions;
pub mod couplings;
pub mod defaults;
pub mod details;
mod fills;
pub mod folders;
pub mod lookups;
pub mod named_inputs;
pub mod places;
pub mod restrictions;
mod schema_changes;
mod templates;
mod wording;
