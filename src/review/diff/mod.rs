//! Compares the authority of two definitions. What is not proved narrower or neutral is wider.
//!
//! Each question is asked as "does the one stay within the other?", in both directions.

mod budget;
mod change;
mod conditions;
mod couplings;
mod defaults;
mod definitions;
mod details;
mod fills;
mod folders;
mod guards;
mod lookups;
mod named_inputs;
mod places;
mod restrictions;
mod schema_changes;
mod templates;
mod wording;

pub use change::{Change, Diff, Effect};
pub use definitions::diff;
pub use folders::Folders;
