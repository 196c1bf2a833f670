//! Imported operations as the text of a guardfile that is bound to the description.

use std::collections::HashMap;
use std::fmt::Write;

use http::Method;

use super::entry::{Base, Entry, Head};
use super::sensitive;
use super::signing::SigningScope;
use super::variables::{EnvVariables, Role};
use crate::base::characters::is_hidden;
use crate::formats::guardfile::{kdl_string, kdl_word};
use crate::formats::openapi::{Endpoint, Namer, Scheme, SchemeKind};
use crate::plan::{Place, Style};

pub fn file(
    head: &Head<'_>,
    spec_path: &str,
    spec_root: Option<&str>,
    grants: &[String],
    variables: &EnvVariables,
) -> String {
    let base_url = match &head.base_url {
        Base::Url(url) => kdl_string(url),
        Base::EnvVariable(name) => format!("{{ value env {} }}", kdl_string(name)),
    };
    let root = match spec_root {
        Some(root) => format!("\n    spec-root {}", kdl_string(root)),
        None => String::new(),
    };
    format!(
        "// Reads are granted. To grant a write, remove the `/-` before it.\n\
         wrap ward mcp {} {{\n    spec {}{root}\n    base-url {base_url}\n    {}\n{}}}\n",
        kdl_word(&head.name),
        kdl_string(spec_path),
        auth(
            &head.schemes,
            head.is_auth_optional,
            &head.signing_scope,
            variables
        ),
        grants.concat(),
    )
}

fn auth(
    schemes: &[Scheme<'_>],
    is_optional: bool,
    scope: &SigningScope,
    variables: &EnvVariables,
) -> String {
    let Some(scheme) = schemes.first() else {
        return "auth none".into();
    };
    let env = |role| format!("env {}", kdl_string(variables.name(scheme, role)));
    let options = if is_optional { " optional=#true" } else { "" };
    match scheme.kind {
        SchemeKind::Bearer => format!("auth bearer{options} {{ value {} }}", env(Role::Token)),
        SchemeKind::Basic => format!(
            "auth basic{options} {{ username {}; value {} }}",
            env(Role::Username),
            env(Role::Password)
        ),
        SchemeKind::AwsSigV4 => format!(
            "auth aws-sigv4{options} {{ region {}; service {}; access-key-id {}; value {} }}",
            kdl_string(&scope.region),
            kdl_string(&scope.service),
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

    pub fn write(&mut self, entry: &Entry<'_, 'd>, variables: &EnvVariables) -> String {
        let endpoint = entry.endpoint;
        let name = self.name(endpoint);
        let (verb, resource) = name.split_once('_').unwrap_or_default();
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
            nodes.push(auth(
                &entry.schemes,
                entry.is_auth_optional,
                &entry.signing_scope,
                variables,
            ));
        }
        // These allow more than a grant that only names its `op`, so they are written out.
        for argument in entry
            .operation
            .arguments
            .iter()
            .filter(|argument| argument.style == Style::Segments)
        {
            nodes.push(format!(
                "params {{ field {} segments=#true }}",
                kdl_string(&argument.wire_name)
            ));
        }
        if entry.operation.is_merge_patch() {
            nodes.push("send-nulls".into());
        }
        for scheme in entry.pinned_schemes() {
            if let SchemeKind::Key(place, name) = scheme.kind {
                let name = kdl_string(name);
                let variable = kdl_string(variables.name(scheme, Role::Key));
                nodes.push(format!("pin {{ {} {name} env {variable} }}", place.word()));
            }
        }
        nodes.extend(omit_node(&entry.omit));
        let comment = match endpoint.summary() {
            Some(summary) => format!("{}: {summary}", endpoint.route()),
            None => endpoint.route(),
        };
        let mut comment = comment.replace(is_hidden, " ");
        let mut is_granted = endpoint.method.is_safe();
        if is_granted && let Some(reason) = sensitive::reason(endpoint) {
            let _ = write!(comment, "\n    // Not granted, since {reason}.");
            is_granted = false;
            self.sensitive_reads += 1;
        }
        format!(
            "\n    // {comment}\n    {}can {} {} {{ {} }}\n",
            if is_granted { "" } else { "/-" },
            kdl_word(verb),
            kdl_word(resource),
            nodes.join("; "),
        )
    }

    /// A grant's name has two halves. The connector's name is kept where it has them too.
    fn name(&mut self, endpoint: &Endpoint<'_>) -> String {
        let has_halves = endpoint
            .name
            .split_once('_')
            .is_some_and(|(verb, rest)| !verb.is_empty() && !rest.is_empty());
        let verb = match endpoint.method {
            _ if has_halves => return self.namer.claim(&endpoint.name),
            Method::POST => "post",
            Method::PUT => "put",
            Method::PATCH => "patch",
            Method::DELETE => "delete",
            _ => "get",
        };
        self.namer.claim(&format!("{verb}_{}", endpoint.name))
    }
}
