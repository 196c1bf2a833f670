//! What a reviewer sees: what a definition allows, and what an edit changed, and what the logs show of its use.

mod annotation;
mod describe_guard;
mod diff;
mod explain;
mod flags;
mod guard;
mod leaves;
pub mod log;
mod offer;
mod render;
mod same;
mod shape;
mod subset;
mod summary;
pub mod tighten;

pub use diff::{Diff, Folders, diff};
pub use explain::explain;
pub use render::Layout;
