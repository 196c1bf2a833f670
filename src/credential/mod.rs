//! Reads the values that a definition only points to, and keeps them out of sight.

mod clients;
mod mask;
mod oauth;
mod origin;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

pub use clients::Clients;
pub use mask::{MASK, Masker};
pub use oauth::{Login, Tokens};
pub use origin::read;

use crate::caller::Caller;

use crate::outcome::{CallError, ErrorKind};
use crate::plan::{BaseUrl, Credential, Lookup, Source, Tool, ValueSource};
use crate::request::{Late, LateValues};

/// Reads the values of one call.
pub struct Resolver<'a> {
    pub caller: &'a Caller,
    pub tokens: &'a Tokens,
    pub clients: &'a Clients,
    /// Knows each secret that has been read.
    pub masker: Masker,
}

impl Resolver<'_> {
    pub async fn resolve<'t>(&mut self, tool: &'t Tool) -> Result<LateValues<'t>, CallError> {
        let mut by_binding = Vec::new();
        for binding in &tool.bindings {
            let value = match &binding.source {
                Source::Input(_) | Source::Pin(_) => continue,
                Source::Lookup(lookup) => read_lookup(lookup, self.caller, &mut self.masker).await?,
                Source::Credential(credential) => self.read_credential(credential, None).await?,
            };
            by_binding.push((binding, Late::Value(value)));
        }
        Ok(LateValues { base_url: read_base_url(&tool.base_url, self.caller).await?, by_binding })
    }

    /// Replaces an OAuth token that the upstream has rejected. Returns whether there was one.
    pub async fn renew(&mut self, late: &mut LateValues<'_>) -> Result<bool, CallError> {
        for (binding, value) in &mut late.by_binding {
            if let (Source::Credential(credential), Late::Value(sent)) = (&binding.source, value)
                && matches!(**credential, Credential::OAuth(_))
            {
                *sent = self.read_credential(credential, sent.strip_prefix(credential.prefix())).await?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn read_credential(&mut self, credential: &Credential, rejected: Option<&str>) -> Result<String, CallError> {
        let Self { caller, tokens, clients, masker } = self;
        let secret = match credential {
            Credential::Token { value, .. } => origin::read(value, caller).await?,
            Credential::Basic { username, password } => read_basic(username, password, caller, masker).await?,
            Credential::OAuth(oauth) => Box::pin(tokens.get(oauth, caller, clients, rejected, masker)).await?,
        };
        masker.add(&secret);
        // A value such as `token abc` brings its own prefix, and the upstream may echo the rest alone.
        if let Some((_, rest)) = secret.split_once(' ').filter(|(_, rest)| rest.len() >= 8) {
            masker.add(rest);
        }
        Ok([credential.prefix(), &secret].concat())
    }
}

/// The same values for showing. No secret is read, and nothing fails for being unset.
pub async fn resolve_masked<'t>(tool: &'t Tool, caller: &Caller) -> LateValues<'t> {
    let mut by_binding = Vec::new();
    for binding in &tool.bindings {
        let shown = match &binding.source {
            Source::Input(_) | Source::Pin(_) => continue,
            Source::Lookup(Lookup { secret: true, .. }) => Late::Mask(MASK.into()),
            Source::Lookup(lookup) => read_lookup(lookup, caller, &mut Masker::default())
                .await
                .map_or_else(|_| Late::Mask(format!("<{}>", lookup.value)), Late::Value),
            Source::Credential(credential) => Late::Mask(format!("{}{MASK}", credential.prefix())),
        };
        by_binding.push((binding, shown));
    }
    let base_url = read_base_url(&tool.base_url, caller).await.unwrap_or_else(|_| tool.base_url.to_string().into());
    LateValues { base_url, by_binding }
}

fn setup_error(problem: impl std::fmt::Display) -> CallError {
    CallError::new(ErrorKind::Setup, format!("{problem}. Nothing was sent; the server's operator must fix this."))
}

async fn read_base_url<'t>(base_url: &'t BaseUrl, caller: &Caller) -> Result<std::borrow::Cow<'t, str>, CallError> {
    match base_url {
        BaseUrl::Fixed(url) => Ok(url.into()),
        BaseUrl::Lookup(source) => BaseUrl::normalize(&origin::read(source, caller).await?)
            .map(Into::into)
            .map_err(|cause| setup_error(format_args!("The base URL from {source} is not usable: {cause}"))),
    }
}

async fn read_lookup(lookup: &Lookup, caller: &Caller, masker: &mut Masker) -> Result<String, CallError> {
    let mut value = origin::read(&lookup.value, caller).await?;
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

async fn read_basic(
    username: &ValueSource,
    password: &ValueSource,
    caller: &Caller,
    masker: &mut Masker,
) -> Result<String, CallError> {
    let password =
        if password.as_literal() == Some("") { String::new() } else { origin::read(password, caller).await? };
    let name = origin::read(username, caller).await?;
    if name.contains(':') {
        return Err(setup_error(format_args!(
            "The user name from {username} has a colon, which basic authentication cannot carry"
        )));
    }
    masker.add(if Credential::is_dummy_password(&password) { &name } else { &password });
    Ok(BASE64.encode(format!("{name}:{password}")))
}
