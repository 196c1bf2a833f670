//! Whether a request's values are there, as far as can be told without a program, the secret store or the network.

use super::oauth::SubjectToken;
use super::source;
use crate::call::caller::Caller;
use crate::call::outcome::CallError;
use crate::plan::{BaseUrl, Credential, Hole, RequestTemplate, Source, Sources};

/// The error is the one that a call would end in.
pub async fn check_at_hand(request: &RequestTemplate, caller: &Caller) -> Result<(), CallError> {
    let mut needed: Vec<&Sources> = Vec::new();
    for binding in request.fixed_bindings() {
        if let Some(token_type) = binding.oauth().and_then(|oauth| oauth.exchanges.as_ref()) {
            SubjectToken::of(caller, token_type)?;
        }
        let credential = binding.credential().map(|credential| &**credential);
        if credential.and_then(Credential::sent_if_set).is_none() {
            needed.extend(binding.holes().flat_map(Hole::sources));
        }
    }
    needed.extend(
        request
            .operation
            .child_env()
            .iter()
            .map(|(_, pin)| &pin.value),
    );
    if let BaseUrl::Sourced(sources) = &*request.base_url {
        needed.push(sources);
    }
    for sources in needed {
        if sources.0.iter().all(is_at_hand) {
            source::read(sources, caller).await?;
        }
    }
    Ok(())
}

fn is_at_hand(source: &Source) -> bool {
    match source {
        Source::Env(_) | Source::File { .. } | Source::CallerHeader(_) | Source::Claim(_) => true,
        // A literal cannot be missing.
        Source::Literal(..) | Source::Secret(_) | Source::Provider { .. } => false,
    }
}
