//! What a call must be given before it may go on: a slot, memory, a thread and its turn under a rate limit.

pub mod budget;
pub mod footprint;
pub mod memory;
pub mod offload;
pub mod slots;
pub mod store;
