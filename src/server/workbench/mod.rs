//! The workbench: one page on which to try a tool, and see its request before it leaves.

mod copies;
mod curl;
mod marked;
mod outlook;
mod overview;
mod preview;
mod shell;

pub use overview::{state, tools, without_source};
pub use preview::preview;
