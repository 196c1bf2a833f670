//! Rate limits, as exact sliding windows.
//!
//! A limit has two sorted logs of times. In the log of turns, a request books the earliest time that
//! fits all its limits, so it knows its wait at once, and a caller who is over their own limit holds
//! up nobody else. The log of departures has the times at which requests really left. A request checks
//! it on waking, so that those which a stall made late do not leave together.

mod booking;
mod memory;
mod shared;
mod window;

pub use booking::Booking;
pub use memory::Windows;
pub use window::windows_of;
