//! What a person must accept before a guarded request leaves.

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::caller::Caller;
use crate::credential;
use crate::diagnostic::quoted;
use crate::outcome::{CallError, ErrorKind, Fingerprint, Question};
use crate::plan::{Binding, Origin};
use crate::request::Prepared;

/// Fails with the question to ask, unless `accepted` is the fingerprint of exactly this call.
pub async fn check(
    message: &str,
    prepared: &Prepared<'_>,
    input: &Value,
    caller: &Caller,
    accepted: Option<Fingerprint>,
) -> Result<(), CallError> {
    let tool = prepared.tool;
    let request = prepared.assemble(&credential::resolve_masked(tool, caller).await)?;
    let (shown, mut input) = (request.to_string(), input.clone());
    input.sort_all_objects();
    // Without a token, a caller is known only by the credential that they bring.
    let brought = tool.bindings.iter().flat_map(Binding::origins).filter_map(|origin| match origin {
        Origin::CallerHeader(name) => Some(caller.headers.get(name)?.as_bytes()),
        _ => None,
    });
    let input = input.to_string();
    let parts = [caller.name(), tool.name(), &input, &shown].map(str::as_bytes).into_iter().chain(brought);
    let fingerprint = parts.fold(Sha256::new(), |hash, part| hash.chain_update(Sha256::digest(part))).finalize().into();
    if accepted == Some(fingerprint) {
        return Ok(());
    }
    // What the person reads must be what is sent.
    let visible =
        |c: char| if crate::guardfile::is_hidden(c) && c != '\n' { c.escape_default().to_string() } else { c.into() };
    let mut error = CallError::new(
        ErrorKind::Policy,
        format!(
            "{} needs a person's confirmation, which cannot be asked for here. Nothing was sent.",
            quoted(tool.name())
        ),
    );
    error.0.question = Some(Question {
        text: format!("{message}\n\n{}", shown.chars().map(visible).collect::<String>()),
        fingerprint,
    });
    Err(error)
}
