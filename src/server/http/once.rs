//! Runs a request at most once, if it has an id. A browser sends a POST again by itself when a
//! kept-alive connection is cut before the answer, and a page can neither see nor stop that.

use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

pub const HEADER: &str = "tenon-send-id";

/// A repeat follows within moments, so only the latest ids matter.
const MAX_IDS_OF_CALLER: usize = 256;
const MAX_CALLERS: usize = 256;

type Hash = [u8; 32];

/// By caller, so that nobody can spend or push out another's ids. The latest come last.
#[derive(Default)]
pub struct SpentIds(Mutex<IndexMap<Hash, IndexSet<Hash>>>);

impl SpentIds {
    /// Returns whether this is the id's first use.
    pub fn spend(&self, caller: &str, id: &[u8]) -> bool {
        let caller = Sha256::digest(caller).into();
        let mut callers = self.0.lock();
        let mut ids = callers.shift_remove(&caller).unwrap_or_default();
        let is_new = ids.insert(Sha256::digest(id).into());
        if ids.len() > MAX_IDS_OF_CALLER {
            ids.shift_remove_index(0);
        }
        callers.insert(caller, ids);
        if callers.len() > MAX_CALLERS {
            callers.shift_remove_index(0);
        }
        is_new
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_spent_once_for_each_caller_in_bounded_memory() {
        let spent = SpentIds::default();
        assert!(spent.spend("ann", b"0"));
        for id in 0..2 * MAX_IDS_OF_CALLER {
            assert!(spent.spend("bob", id.to_string().as_bytes()));
        }
        assert!(!spent.spend("ann", b"0"));
        assert_eq!(spent.0.lock()[0].len(), MAX_IDS_OF_CALLER);
        for caller in 0..2 * MAX_CALLERS {
            assert!(spent.spend(&caller.to_string(), b"0"));
        }
        assert_eq!(spent.0.lock().len(), MAX_CALLERS);
    }
}
