//! The options of `serve` that say who may call.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::PathBuf;

use http::uri::Authority;
use indexmap::IndexMap;
use url::{Position, Url};

use super::Exit;
use crate::base::diagnostic::{did_you_mean, quoted};
use crate::base::host::is_loopback;
use crate::call::caller::{Caller, Identity};
use crate::plan::{Claim, Source, Sources};
use crate::runtime::credential;
use crate::server::{
    Access, Hosts, HttpOptions, Issuer, IssuerScopes, PublicUrl, StaticToken, is_scope,
    tls_acceptor,
};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Who may call")]
#[group(requires = "http")]
pub struct AccessArgs {
    /// Let in the holder of a bearer token: NAME=env:VAR, NAME=file:PATH or NAME=secret:NAME
    #[arg(long, value_name = "NAME=SOURCE")]
    token: Vec<String>,
    /// Give a named token a scope
    #[arg(long, value_name = "NAME=SCOPE")]
    token_scope: Vec<String>,
    /// Let in the holders of this OAuth issuer's JWTs
    #[arg(long, value_name = "URL", requires = "jwt_audience", value_parser = |text: &str| trusted_url(text).map(|_| text.to_owned()))]
    jwt_issuer: Option<String>,
    /// The audience that a JWT must name: as a rule, the URL that clients use for /mcp
    #[arg(long, value_name = "AUDIENCE", requires = "jwt_issuer", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    jwt_audience: Option<String>,
    /// The issuer's keys [default: from its metadata]
    #[arg(long, value_name = "URL", requires = "jwt_issuer", value_parser = trusted_url)]
    jwks_url: Option<Url>,
    /// A claim that holds the caller's scopes: its name, or a JSON Pointer such as /realm_access/roles [default: scope and scp]
    #[arg(long, value_name = "CLAIM", requires = "jwt_issuer", value_parser = parse_claim)]
    jwt_scope_claim: Vec<Claim>,
    /// What the issuer wants before a scope's name when a client asks for it
    #[arg(long, value_name = "PREFIX", requires = "jwt_issuer", value_parser = parse_scope)]
    jwt_scope_prefix: Option<String>,
    /// A scope that clients are told to ask the issuer for [default: those of the tools]
    #[arg(long, value_name = "SCOPE", requires = "jwt_issuer", value_parser = parse_scope)]
    advertise_scope: Vec<String>,
    /// The URL by which clients reach /mcp through a proxy [default: the audience, if it is a URL]
    #[arg(long, value_name = "URL", value_parser = PublicUrl::parse)]
    public_url: Option<PublicUrl>,
    /// Let everybody in, on any address: for use behind a proxy that authenticates
    #[arg(long, conflicts_with_all = ["token", "jwt_issuer"])]
    no_auth: bool,
    /// A name that clients reach the server by, with or without a port
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    allow_host: Vec<Authority>,
    /// A web page's origin that may call, such as https://app.example
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',', value_parser = parse_origin)]
    allow_origin: Vec<String>,
    /// Serve HTTPS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

/// Whoever could change the keys on their way could sign any token.
fn trusted_url(text: &str) -> Result<Url, &'static str> {
    let is_safe = |url: &Url| {
        url.scheme() == "https"
            || (url.scheme() == "http" && url.host_str().is_some_and(is_loopback))
    };
    Url::parse(text)
        .ok()
        .filter(is_safe)
        .ok_or("write an https URL; http is for loopback only")
}

fn parse_claim(text: &str) -> Result<Claim, String> {
    match text {
        "" => Err("name a claim, such as roles".into()),
        _ if text.starts_with('/') => Claim::at(text).map_err(|help| help.to_string()),
        _ => Ok(Claim::Named(text.into())),
    }
}

fn parse_scope(text: &str) -> Result<String, &'static str> {
    is_scope(text)
        .then(|| text.into())
        .ok_or("write one scope, in ASCII with no space, quote or backslash")
}

fn parse_origin(text: &str) -> Result<String, &'static str> {
    let url = Url::parse(text)
        .ok()
        .filter(|url| url.has_host() && matches!(url.path(), "" | "/") && !text.contains('*'));
    url.map(|url| url[..Position::BeforePath].to_owned())
        .ok_or("write a scheme and a host, such as https://app.example")
}

impl AccessArgs {
    pub async fn options(self, address: SocketAddr) -> Result<HttpOptions, Exit> {
        let tokens = self.static_tokens().await?;
        let mut names = self.allow_host;
        if let Some(audience) = &self.jwt_audience
            && let Ok(url) = Url::parse(audience)
            && let Some(host) = url.host_str()
            && let Ok(name) = host.parse()
        {
            names.push(name);
        }
        let stated_url = self.public_url.as_ref();
        let proxy = stated_url
            .filter(|url| !is_loopback(url.host()))
            .map(PublicUrl::origin);
        names.extend(stated_url.and_then(|url| url.host().parse::<Authority>().ok()));
        let public_url = self
            .public_url
            .or_else(|| PublicUrl::from_audience(self.jwt_audience.as_ref()?));
        // The workbench's own origin, which a proxy may not pass on as `Host`.
        let mut origins = self.allow_origin;
        origins.extend(public_url.as_ref().map(PublicUrl::origin));
        let prefix = self.jwt_scope_prefix.unwrap_or_default();
        let scopes = IssuerScopes::new(self.jwt_scope_claim, self.advertise_scope, prefix)
            .map_err(Exit::usage)?;
        let issuer = self
            .jwt_issuer
            .zip(self.jwt_audience)
            .map(|(name, audience)| Issuer::new(name, audience, self.jwks_url, scopes));
        let access = Access {
            admits_only_own_user: tokens.is_empty() && issuer.is_none() && !self.no_auth,
            tokens,
            issuer,
            public_url,
        };
        if let Some(proxy) = proxy.filter(|_| access.is_open() && !self.no_auth) {
            return Err(Exit::usage(format!(
                "anyone who reaches {proxy} could use the credentials. \
                 Give `serve` --token or --jwt-issuer, or --no-auth if the proxy authenticates"
            )));
        }
        let is_public = !address.ip().is_loopback();
        if is_public && access.is_open() && !self.no_auth {
            return Err(Exit::usage(format!(
                "{address} is not a loopback address, and anyone who reaches it could use the credentials. \
                 Listen on 127.0.0.1, or give `serve` --token or --jwt-issuer, or --no-auth behind a proxy that authenticates"
            )));
        }
        let tls = self
            .tls_cert
            .zip(self.tls_key)
            .map(|(certificate, key)| tls_acceptor(&certificate, &key));
        let hosts = Hosts {
            names,
            origins,
            takes_addresses: is_public,
        };
        Ok(HttpOptions {
            client_timeout: crate::server::accept::DEFAULT_CLIENT_TIMEOUT,
            max_connections: crate::base::limits::DEFAULT_CONNECTIONS,
            has_ui: false,
            hosts,
            access,
            tls: tls.transpose().map_err(Exit::usage)?,
        })
    }

    /// Each token's source and scopes, by its name.
    fn named_tokens(&self) -> Result<IndexMap<&str, (Sources, Vec<String>)>, Exit> {
        let mut scopes: IndexMap<&str, (Sources, Vec<String>)> = IndexMap::new();
        for text in &self.token {
            // The text is not repeated, since it may be the token itself.
            let (name, source) = parse_token(text).ok_or_else(|| {
                Exit::usage("--token takes NAME=env:VAR, NAME=file:PATH or NAME=secret:NAME; never the token itself, which others could see")
            })?;
            if scopes.insert(name, (source, Vec::new())).is_some() {
                return Err(Exit::usage(format!("--token names {} twice", quoted(name))));
            }
        }
        for text in &self.token_scope {
            let (name, list) = text
                .split_once('=')
                .ok_or_else(|| Exit::usage("--token-scope takes NAME=SCOPE"))?;
            let unknown = format!(
                "--token-scope names {}, which no --token does; {}",
                quoted(name),
                did_you_mean(name, scopes.keys().copied())
            );
            scopes
                .get_mut(name)
                .ok_or(Exit::usage(unknown))?
                .1
                .extend(list.split([',', ' ']).map(String::from));
        }
        Ok(scopes)
    }

    async fn static_tokens(&self) -> Result<Vec<StaticToken>, Exit> {
        let mut holders = HashMap::new();
        let mut tokens = Vec::new();
        for (name, (value, scopes)) in self.named_tokens()? {
            let unreadable = |_| {
                Exit::usage(format!(
                    "--token {name}: {value} is missing, empty or cannot be read"
                ))
            };
            let token = credential::read(&value, &Caller::local())
                .await
                .map_err(unreadable)?;
            if let Some(other) = holders.insert(token, name) {
                return Err(Exit::usage(format!(
                    "the tokens {} and {} are the same; give each its own",
                    quoted(other),
                    quoted(name)
                )));
            }
            tokens.push(StaticToken {
                identity: Identity::new(format!("token:{name}"), Some(scopes)),
                value,
            });
        }
        Ok(tokens)
    }
}

fn parse_token(text: &str) -> Option<(&str, Sources)> {
    let (name, source) = text.split_once('=').filter(|(name, _)| !name.is_empty())?;
    let source = match source.split_once(':')? {
        ("env", variable) => Source::Env(variable.into()),
        ("file", path) => Source::file("".as_ref(), path),
        ("secret", secret) => Source::Secret(secret.into()),
        _ => return None,
    };
    Some((name, Sources(vec![source])))
}
