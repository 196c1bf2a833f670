//! The parts of a request, and the checks on each. [`super::sequence`] says in which order they run.

mod assemble;
mod body;
mod body_tree;
mod caller_keys;
mod condition;
mod expansion;
mod facts;
mod file;
mod fill;
mod input;
mod look_alikes;
mod message;
mod multipart;
mod next_page;
mod numbers;
mod parameter;
mod parse;
mod prepared;
mod quote;
mod refusal;
mod restrictions;
mod signer;
#[cfg(feature = "aws")]
mod sigv4;
mod style;
mod template;
mod whole_input;

pub use assemble::SourceValues;
pub use condition::Charge;
pub(super) use condition::{
    EntryJudge, EntryKey, LessonSource, TooManySteps, charge_of, check_conditions, check_reply,
    is_asked,
};
pub use facts::SourceValue;
pub(super) use facts::{Facts, Purpose};
pub(super) use fill::fill;
pub(super) use input::CheckedInput;
pub use message::Request;
pub use next_page::PageQuery;
pub use parse::{input_too_large, parse_input};
pub use prepared::Prepared;
pub use refusal::Refusal;
pub use signer::Signer;
