//! What is written, in either format.

use super::signing::SigningScope;
use crate::formats::openapi::{ApiOperation, Endpoint, Requirement, Scheme};

/// What stands at the top of the file.
pub struct Head<'d> {
    pub name: String,
    pub base_url: Base,
    pub schemes: Requirement<'d>,
    pub is_auth_optional: bool,
    pub signing_scope: SigningScope,
}

pub enum Base {
    Url(String),
    EnvVariable(String),
}

/// One operation, ready to be written.
pub struct Entry<'a, 'd> {
    pub endpoint: &'a Endpoint<'d>,
    pub operation: ApiOperation,
    pub has_extra_fields: bool,
    /// The reply's fields that hold a credential, as `omit` takes them.
    pub omit: Vec<String>,
    pub own_server: Option<String>,
    /// Its own, or else those of the head.
    pub schemes: Requirement<'d>,
    pub has_own_auth: bool,
    pub is_auth_optional: bool,
    pub signing_scope: SigningScope,
}

impl<'d> Entry<'_, 'd> {
    /// The keys that are sent beside `auth`, as secret pins.
    pub fn pinned_schemes(&self) -> &[Scheme<'d>] {
        self.schemes.get(1..).unwrap_or_default()
    }
}
