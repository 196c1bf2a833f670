//! The steps of a call that need the outside world. Start at [`run`].

mod confirm;
mod dry_run;
mod lookups;
mod paginate;
mod reply;
mod run;

pub use dry_run::{ShownRequest, dry_run};
