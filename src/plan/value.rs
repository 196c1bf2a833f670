//! Values that are read when a call needs them: credentials, and pins kept outside the file.

use std::fmt;
use std::path::PathBuf;

use secrecy::{ExposeSecret, SecretString};

/// The first origin that is not empty wins.
#[derive(Clone, Debug, PartialEq)]
pub struct ValueSource(pub Vec<Origin>);

#[derive(Clone, Debug)]
pub enum Origin {
    Env(String),
    File(PathBuf),
    Literal(SecretString),
    Provider { name: String, command: Vec<String>, address: String, folder: PathBuf },
}

/// A pinned value that is read for each call.
#[derive(Clone, Debug, PartialEq)]
pub struct Lookup {
    pub value: ValueSource,
    /// The source holds a URL, and the value is this query parameter of it.
    pub from_query: Option<String>,
    pub secret: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Credential {
    Token { prefix: String, value: ValueSource },
    Basic { username: ValueSource, password: ValueSource },
}

impl Credential {
    /// What stands before the secret on the wire.
    pub fn prefix(&self) -> &str {
        match self {
            Self::Token { prefix, .. } => prefix,
            Self::Basic { .. } => "Basic ",
        }
    }
}

impl ValueSource {
    pub fn literal(text: &str) -> Self {
        Self(vec![Origin::Literal(text.into())])
    }

    /// The text, if it stands in the file and nothing else could win.
    pub fn as_literal(&self) -> Option<&str> {
        match self.0.as_slice() {
            [Origin::Literal(text)] => Some(text.expose_secret()),
            _ => None,
        }
    }

    /// Whether a pin from here is masked unless it says otherwise.
    pub fn is_secret(&self) -> bool {
        self.0.iter().any(|origin| !matches!(origin, Origin::Literal(_)))
    }
}

impl PartialEq for Origin {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Literal(a), Self::Literal(b)) => a.expose_secret() == b.expose_secret(),
            (Self::Provider { command: a, .. }, Self::Provider { command: b, .. }) if a != b => false,
            _ => self.to_string() == other.to_string(),
        }
    }
}

/// Says where the value is read, never what it is.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Env(name) => write!(f, "env {name}"),
            Self::File(path) => write!(f, "file {}", path.display()),
            Self::Literal(_) => f.write_str("literal"),
            Self::Provider { name, address, .. } => write!(f, "{name} {address}"),
        }
    }
}

impl fmt::Display for ValueSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origins: Vec<_> = self.0.iter().map(Origin::to_string).collect();
        f.write_str(&origins.join(", else "))
    }
}
