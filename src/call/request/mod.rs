//! A tool and an input become a request, or a refusal. No I/O happens here.
//!
//! [`build`] does everything that depends on the input. [`Prepared::assemble`] then adds the values
//! read from sources, or their masks, so a dry run and a real call differ in nothing else.

mod assemble;
mod body;
mod body_restrictions;
mod body_tree;
mod build;
mod caller_keys;
mod condition;
mod expansion;
mod facts;
mod file;
mod filled;
mod input;
mod look_alikes;
mod message;
mod multipart;
mod next_page;
mod numbers;
mod parse;
mod prepared;
mod quote;
mod refusal;
mod signer;
mod style;
mod template;
mod whole_input;

pub use assemble::SourceValues;
pub use build::{build, build_anyway};
pub use facts::{Facts, Purpose, SourceValue};
pub use message::Request;
pub use next_page::PageQuery;
pub use parse::{input_too_large, parse_input};
pub use prepared::Prepared;
pub use refusal::Refusal;
pub use signer::Signer;
