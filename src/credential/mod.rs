//! Reads the values that a definition only points to, and keeps them out of sight.

mod mask;
mod origin;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

pub use mask::{MASK, Masker};

use crate::outcome::{CallError, ErrorKind};
use crate::plan::{BaseUrl, Credential, Lookup, Source, Tool};
use crate::request::{Late, LateValues};

/// Reads everything that one call needs. The masker knows each secret among it.
pub async fn resolve(tool: &Tool) -> Result<(LateValues<'_>, Masker), CallError> {
    let mut masker = Masker::default();
    let mut by_binding = Vec::new();
    for binding in &tool.bindings {
        let value = match &binding.source {
            Source::Input(_) | Source::Pin(_) => continue,
            Source::Lookup(lookup) => read_lookup(lookup, &mut masker).await?,
            Source::Credential(credential) => read_credential(credential, &mut masker).await?,
        };
        by_binding.push((binding, Late::Value(value)));
    }
    Ok((LateValues { base_url: read_base_url(&tool.base_url).await?, by_binding }, masker))
}

/// The same values for showing. No secret is read, and nothing fails for being unset.
pub async fn resolve_masked(tool: &Tool) -> LateValues<'_> {
    let mut by_binding = Vec::new();
    for binding in &tool.bindings {
        let shown = match &binding.source {
            Source::Input(_) | Source::Pin(_) => continue,
            Source::Lookup(Lookup { secret: true, .. }) => Late::Mask(MASK.into()),
            Source::Lookup(lookup) => read_lookup(lookup, &mut Masker::default())
                .await
                .map_or_else(|_| Late::Mask(format!("<{}>", lookup.value)), Late::Value),
            Source::Credential(credential) => Late::Mask(format!("{}{MASK}", credential.prefix())),
        };
        by_binding.push((binding, shown));
    }
    let base_url = read_base_url(&tool.base_url).await.unwrap_or_else(|_| tool.base_url.to_string().into());
    LateValues { base_url, by_binding }
}

fn setup_error(problem: impl std::fmt::Display) -> CallError {
    CallError::new(ErrorKind::Setup, format!("{problem}. Nothing was sent; the server's operator must fix this."))
}

async fn read_base_url(base_url: &BaseUrl) -> Result<std::borrow::Cow<'_, str>, CallError> {
    match base_url {
        BaseUrl::Fixed(url) => Ok(url.into()),
        BaseUrl::Lookup(source) => BaseUrl::normalize(&origin::read(source).await?)
            .map(Into::into)
            .map_err(|cause| setup_error(format_args!("The base URL from {source} is not usable: {cause}"))),
    }
}

async fn read_lookup(lookup: &Lookup, masker: &mut Masker) -> Result<String, CallError> {
    let mut value = origin::read(&lookup.value).await?;
    if let Some(name) = &lookup.from_query {
        let url = url::Url::parse(&value).ok();
        let found = url.iter().flat_map(url::Url::query_pairs).find(|(key, value)| key == name && !value.is_empty());
        let absent = || {
            setup_error(format_args!("The value from {} is not a URL with the query parameter `{name}`", lookup.value))
        };
        value = found.ok_or_else(absent)?.1.into_owned();
    }
    if lookup.secret {
        masker.add(&value);
    }
    Ok(value)
}

async fn read_credential(credential: &Credential, masker: &mut Masker) -> Result<String, CallError> {
    let secret = match credential {
        Credential::Token { value, .. } => origin::read(value).await?,
        Credential::Basic { username, password } => {
            // Some APIs take their key as the user name, with an empty password.
            let password =
                if password.as_literal() == Some("") { String::new() } else { origin::read(password).await? };
            let name = origin::read(username).await?;
            if name.contains(':') {
                return Err(setup_error(format_args!(
                    "The user name from {username} has a colon, which basic authentication cannot carry"
                )));
            }
            masker.add(if password.is_empty() { &name } else { &password });
            BASE64.encode(format!("{name}:{password}"))
        }
    };
    masker.add(&secret);
    // A value such as `token abc` brings its own prefix, and the upstream may echo the rest alone.
    if let Some((_, rest)) = secret.split_once(' ').filter(|(_, rest)| rest.len() >= 8) {
        masker.add(rest);
    }
    Ok([credential.prefix(), &secret].concat())
}
