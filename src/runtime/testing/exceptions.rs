//! The globs of a restriction's `except`, each of which is a guard.

use std::sync::Arc;

use super::{Trial, fails};
use crate::plan::{Glob, Restriction};
use crate::runtime::gateway::Catalog;

/// The globs that no test misses.
///
/// A test that passes without a group of globs passes without each of them. So a long list is tried
/// group by group, and a single glob only with the tests that missed its group.
pub async fn untested<'a>(
    catalog: &Catalog,
    restriction: &'a Arc<Restriction>,
    trials: &[Trial<'_>],
) -> Vec<&'a str> {
    let globs = &restriction.except.globs;
    let mut untested = Vec::new();
    for group in globs.chunks(globs.len().isqrt().max(1)) {
        let concerned = failing_without(catalog, restriction, group, trials, usize::MAX).await;
        for glob in group {
            let alone = std::slice::from_ref(glob);
            let failing = failing_without(catalog, restriction, alone, &concerned, 1).await;
            if failing.is_empty() {
                untested.push(glob.text.as_str());
            }
        }
    }
    untested
}

/// Stops once it has found `enough`.
async fn failing_without<'a>(
    catalog: &Catalog,
    restriction: &Arc<Restriction>,
    globs: &[Glob],
    trials: &[Trial<'a>],
    enough: usize,
) -> Vec<Trial<'a>> {
    let mut failing = Vec::new();
    if trials.is_empty() {
        return failing;
    }
    // What cannot be tried counts as untested.
    let Some(wider) = restriction.without_exceptions(globs).map(Arc::new) else {
        return failing;
    };
    for &(tool, test) in trials {
        let weakened = tool.changed(|tool| {
            for request in tool.requests_mut() {
                request.replace_restriction(restriction, Some(&wider));
            }
        });
        if fails(catalog, &weakened, test).await {
            failing.push((tool, test));
        }
        if failing.len() == enough {
            break;
        }
    }
    failing
}
