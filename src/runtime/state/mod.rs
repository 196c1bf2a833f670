//! What outlives a call and a process: counts and approvals, as records that expire.
//!
//! A store can only read some records, or change some in one atomic step. What they mean is decided
//! above it, so SQLite and Valkey cannot differ in that.

#[cfg_attr(not(feature = "valkey"), path = "no_connection.rs")]
mod connection;
mod handle;
mod location;
mod records;
mod shared_store;
mod sqlite;
mod valkey;

pub use handle::{State, StateError, States};
pub use location::StateLocation;
pub use records::{Access, DamagedRecord, Records, millis};
pub use shared_store::{Command, KEY_PREFIX, STORE_TIMEOUT, SharedStore};
