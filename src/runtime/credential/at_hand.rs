//! Reads a request's values as far as that needs no program, no secret store and no network.

use super::oauth::SubjectToken;
use super::values::{read_basic, read_pin};
use super::{base_url, source};
use crate::call::caller::Caller;
use crate::call::mask::{MASK, Masker};
use crate::call::outcome::CallError;
use crate::call::request::{SourceValue, SourceValues};
use crate::plan::{BaseUrl, Binding, Credential, Hole, RequestTemplate, Source, Sources};

/// The other values stay masked. These are for checking, and never for showing.
/// The error is the one that a call would end in.
pub async fn resolve_at_hand<'t>(
    request: &'t RequestTemplate,
    caller: &Caller,
) -> Result<SourceValues<'t>, CallError> {
    let unheard = &mut Masker::default();
    let mut values = SourceValues::masked(request, MASK.into());
    for pin in Vec::from_iter(request.sourced_pins()) {
        let value = if is_at_hand(&pin.value) {
            SourceValue::Value(read_pin(pin, caller, unheard).await?)
        } else {
            SourceValue::Mask(MASK.into())
        };
        values.pins.push((pin, value));
    }
    for (binding, value) in &mut values.credentials {
        if let Some(read) = read_credential(binding, caller).await? {
            *value = SourceValue::Value(read);
        }
    }
    if matches!(&*request.base_url, BaseUrl::Sourced(sources) if is_at_hand(sources)) {
        values.base_url = base_url::read(&request.base_url, unheard).await?.real;
    }
    for (_, pin) in request.operation.child_env() {
        if is_at_hand(&pin.value) {
            read_pin(pin, caller, unheard).await?;
        }
    }
    Ok(values)
}

/// `None` if it is not sent, or if only some of what makes it can be checked.
async fn read_credential(binding: &Binding, caller: &Caller) -> Result<Option<String>, CallError> {
    let Some(credential) = binding.credential() else {
        return Ok(None);
    };
    if let Some(sources) = credential.sent_if_set()
        && (!is_at_hand(sources) || source::read_if_set(sources, caller).await?.is_none())
    {
        return Ok(None);
    }
    let secret = match &**credential {
        Credential::Token { value, .. } if is_at_hand(value) => source::read(value, caller).await?,
        Credential::Basic {
            username, password, ..
        } if is_at_hand(username) && is_at_hand(password) => {
            read_basic(username, password, caller, &mut Masker::default()).await?
        }
        _ => return check_parts(binding, caller).await.map(|()| None),
    };
    Ok(Some([credential.prefix(), &secret].concat()))
}

async fn check_parts(binding: &Binding, caller: &Caller) -> Result<(), CallError> {
    if let Some(token_type) = binding.oauth().and_then(|oauth| oauth.exchanges.as_ref()) {
        SubjectToken::of(caller, token_type)?;
    }
    for sources in binding.holes().flat_map(Hole::sources) {
        // A literal may be empty on purpose.
        if is_at_hand(sources) && sources.as_literal().is_none() {
            source::read(sources, caller).await?;
        }
    }
    Ok(())
}

fn is_at_hand(sources: &Sources) -> bool {
    let is_far = |source: &Source| matches!(source, Source::Secret(_) | Source::Provider { .. });
    !sources.0.iter().any(is_far)
}
