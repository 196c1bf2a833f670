//! Bounds the time and the memory of one run of an expression.

use super::error::Error;

pub const MAX_STEPS: usize = 5_000_000;

/// A step is about the work of comparing or searching this much text.
const BYTES_READ_PER_STEP: usize = 64;
/// So that all that one run builds stays under 40 MB.
const BYTES_BUILT_PER_STEP: usize = 8;

/// Once they are used up, every further part of the expression fails too, so `||` cannot hide it.
#[derive(Default)]
pub struct Steps(usize);

impl Steps {
    pub fn take(&mut self, count: usize) -> Result<(), Error> {
        self.0 = self.0.saturating_add(count);
        if self.are_used_up() {
            return Err(Error::TooManySteps);
        }
        Ok(())
    }

    pub fn read(&mut self, bytes: usize) -> Result<(), Error> {
        self.take(1 + bytes / BYTES_READ_PER_STEP)
    }

    pub fn build(&mut self, bytes: usize) -> Result<(), Error> {
        self.take(1 + bytes / BYTES_BUILT_PER_STEP)
    }

    pub fn taken(&self) -> usize {
        self.0
    }

    pub fn are_used_up(&self) -> bool {
        self.0 > MAX_STEPS
    }
}
