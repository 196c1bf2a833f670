//! Imported operations as the text of a guardfile that is bound to the description.

use std::collections::HashMap;
use std::fmt::Write;

use http::Method;

use super::parts::{FileHead, ImportedAuth, ImportedBaseUrl, ImportedOperation};
use super::sensitive;

use super::variables::{EnvVariables, Role};
use crate::base::characters::is_hidden;
use crate::formats::guardfile::{kdl_string, kdl_word};
use crate::formats::openapi::{Endpoint, Namer, SchemeKind};
use crate::plan::{Place, Style};

pub fn file(
    head: &FileHead<'_>,
    spec_path: &str,
    spec_root: Option<&str>,
    grants: &[String],
    variables: &EnvVariables,
) -> String {
    let base_url = match &head.base_url {
        ImportedBaseUrl::Url(url) => kdl_string(url),
        ImportedBaseUrl::EnvVariable(name) => format!("{{ value env {} }}", kdl_string(name)),
    };
    let root = match spec_root {
        Some(root) => format!("\n    spec-root {}", kdl_string(root)),
        None => String::new(),
    };
    format!(
        "// Reads are granted. To grant a write, remove the `/-` before it.\n\
         wrap {} {{\n    spec {}{root}\n    base-url {base_url}\n    {}\n{}}}\n",
        kdl_word(&head.name),
        kdl_string(spec_path),
        auth_of(&head.auth, variables),
        grants.concat(),
    )
}

fn auth_of(auth: &ImportedAuth<'_>, variables: &EnvVariables) -> String {
    let Some(scheme) = auth.schemes.first() else {
        return "auth none".into();
    };
    let env = |role| format!("env {}", kdl_string(variables.name(scheme, role)));
    let options = if auth.is_optional {
        " optional=#true"
    } else {
        ""
    };
    match scheme.kind {
        SchemeKind::Bearer => format!("auth bearer{options} {{ value {} }}", env(Role::Token)),
        SchemeKind::Basic => format!(
            "auth basic{options} {{ username {}; value {} }}",
            env(Role::Username),
            env(Role::Password)
        ),
        SchemeKind::AwsSigV4 => format!(
            "auth aws-sigv4{options} {{ region {}; service {}; access-key-id {}; value {} }}",
            kdl_string(&auth.signing_scope.region),
            kdl_string(&auth.signing_scope.service),
            env(Role::AccessKeyId),
            env(Role::SecretAccessKey)
        ),
        SchemeKind::Key(place, name) => {
            let name = kdl_string(name);
            let key = env(Role::Key);
            match place {
                Place::Query => {
                    format!("auth query-param{options} {{ param {name} {{ value {key} }} }}")
                }
                Place::Cookie => format!("auth cookie{options} {{ name {name}; value {key} }}"),
                _ => format!("auth header-token{options} {{ header {name}; value {key} }}"),
            }
        }
    }
}

pub fn omit_node(paths: &[String]) -> Option<String> {
    let paths: Vec<_> = paths.iter().map(|path| kdl_string(path)).collect();
    (!paths.is_empty()).then(|| format!("omit {}", paths.join(" ")))
}

/// A grant's name has two halves. `verb` goes before a name that has only one.
pub fn with_verb(name: &str, verb: &str) -> String {
    match name.split_once('_') {
        Some((own, rest)) if !own.is_empty() && !rest.is_empty() => name.into(),
        _ => format!("{verb}_{name}"),
    }
}

/// A `can` under its comments, after a blank line.
pub fn grant_text(comments: &[String], is_granted: bool, name: &str, nodes: &[String]) -> String {
    let mut text = String::new();
    for comment in comments {
        let _ = write!(text, "\n    // {}", comment.replace(is_hidden, " "));
    }
    let words = match name.split_once('_') {
        Some((verb, resource)) if !verb.is_empty() && !resource.is_empty() => {
            format!("{} {}", kdl_word(verb), kdl_word(resource))
        }
        _ => kdl_word(name),
    };
    format!(
        "{text}\n    {}can {words} {{ {} }}\n",
        if is_granted { "" } else { "/-" },
        nodes.join("; "),
    )
}

pub struct Grants<'d> {
    namer: Namer,
    uses_of_id: HashMap<&'d str, usize>,
    pub sensitive_reads: usize,
}

impl<'d> Grants<'d> {
    pub fn new(all: &[Endpoint<'d>]) -> Self {
        let mut uses_of_id = HashMap::new();
        for id in all.iter().filter_map(|endpoint| endpoint.id) {
            *uses_of_id.entry(id).or_default() += 1;
        }
        Self {
            namer: Namer::default(),
            uses_of_id,
            sensitive_reads: 0,
        }
    }

    pub fn write(&mut self, entry: &ImportedOperation<'_, 'd>, variables: &EnvVariables) -> String {
        let endpoint = entry.endpoint;
        let id = endpoint
            .id
            .filter(|id| self.uses_of_id[id] == 1)
            .map_or_else(|| endpoint.route(), String::from);
        let mut nodes = vec![format!("op {}", kdl_string(&id))];
        if entry.has_extra_fields {
            nodes.push("extra-fields".into());
        }
        if let Some(url) = &entry.own_server {
            nodes.push(format!("base-url {}", kdl_string(url)));
        }
        if entry.has_own_auth {
            nodes.push(auth_of(&entry.auth, variables));
        }
        // These allow more than a grant that only names its `op`, so they are written out.
        for argument in &entry.operation.arguments {
            if argument.style == Style::Segments {
                let name = kdl_string(&argument.wire_name);
                nodes.push(format!("params {{ field {name} segments=#true }}"));
            }
        }
        if entry.operation.is_merge_patch() {
            nodes.push("send-nulls".into());
        }
        for (place, name, variable) in entry.auth.pinned_keys(variables) {
            let (name, variable) = (kdl_string(name), kdl_string(variable));
            nodes.push(format!("pin {{ {} {name} env {variable} }}", place.word()));
        }
        nodes.extend(omit_node(&entry.omit));
        let mut comments = vec![match endpoint.summary() {
            Some(summary) => format!("{}: {summary}", endpoint.route()),
            None => endpoint.route(),
        }];
        let mut is_granted = endpoint.method.is_safe();
        if is_granted && let Some(reason) = sensitive::reason(endpoint) {
            comments.push(format!("Not granted, since {reason}."));
            is_granted = false;
            self.sensitive_reads += 1;
        }
        let verb = match endpoint.method {
            Method::POST => "post",
            Method::PUT => "put",
            Method::PATCH => "patch",
            Method::DELETE => "delete",
            _ => "get",
        };
        let name = self.namer.claim(&with_verb(&endpoint.name, verb));
        grant_text(&comments, is_granted, &name, &nodes)
    }
}
