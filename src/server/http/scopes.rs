//! An issuer's scopes: where a token holds them, and which of them a client can ask for.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::base::json::{self, Object};
use crate::plan::Claim;
use crate::runtime::gateway::Catalog;

/// These hold what a client asked for. Any other claim holds what an administrator assigned.
const STANDARD_CLAIMS: [&str; 2] = ["scope", "scp"];

pub struct IssuerScopes {
    claims: Vec<Claim>,
    /// As the issuer spells them. If there are none, the definitions' scopes stand in.
    advertised: Vec<String>,
    /// What the issuer wants before a definition's scope when a client asks for it.
    prefix: String,
}

fn is_standard(claim: &Claim) -> bool {
    STANDARD_CLAIMS.contains(&claim.address().trim_start_matches('/'))
}

/// Whether OAuth allows the text as a scope, so that it can stand in a challenge.
pub fn is_scope(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_graphic() && !b"\"\\".contains(&byte);
    !text.is_empty() && text.bytes().all(is_allowed)
}

impl IssuerScopes {
    pub fn new(
        mut claims: Vec<Claim>,
        advertised: Vec<String>,
        prefix: String,
    ) -> Result<Self, &'static str> {
        if claims.is_empty() {
            claims.extend(STANDARD_CLAIMS.map(|name| Claim::Named(name.into())));
        }
        if !prefix.is_empty() && !claims.iter().any(is_standard) {
            return Err(
                "--jwt-scope-prefix does nothing unless a --jwt-scope-claim is `scope` or `scp`",
            );
        }
        if !advertised.is_empty() && !advertised.iter().any(|scope| scope.starts_with(&prefix)) {
            return Err(
                "no --advertise-scope starts with --jwt-scope-prefix; write each in full, as the issuer spells it",
            );
        }
        Ok(Self {
            claims,
            advertised,
            prefix,
        })
    }

    pub fn held(&self, claims: &Object) -> Vec<String> {
        let mut held = Vec::new();
        for claim in &self.claims {
            let Some(value) = claim.find(claims) else {
                continue;
            };
            let texts = json::each(value).iter().filter_map(Value::as_str);
            // The role "not admin" in a list must not grant `admin`.
            if value.is_array() && !is_standard(claim) {
                held.extend(texts.map(String::from));
            } else {
                held.extend(texts.flat_map(str::split_whitespace).map(String::from));
            }
        }
        held
    }

    pub fn advertised(&self, catalog: &Catalog) -> BTreeSet<String> {
        if !self.advertised.is_empty() || !self.claims.iter().any(is_standard) {
            return self.advertised.iter().cloned().collect();
        }
        let scopes = catalog.tools().flat_map(|tool| &tool.controls.scopes);
        scopes.map(|scope| self.spelled(scope)).collect()
    }

    /// What the holder of a token with these claims should ask for, if asking can get them all of `needed`.
    pub fn to_ask_for(&self, needed: &[String], claims: &Object) -> Option<String> {
        let present = || {
            self.claims
                .iter()
                .filter(|claim| claim.find(claims).is_some())
        };
        let has_only_roles = present().next().is_some() && !present().any(is_standard);
        let is_offered = |scope: &String| {
            is_scope(scope) && (self.advertised.is_empty() || self.advertised.contains(scope))
        };
        let needed: Vec<_> = needed.iter().map(|scope| self.spelled(scope)).collect();
        (self.claims.iter().any(is_standard) && !has_only_roles && needed.iter().all(is_offered))
            .then(|| needed.join(" "))
    }

    fn spelled(&self, scope: &str) -> String {
        format!("{}{scope}", self.prefix)
    }
}
