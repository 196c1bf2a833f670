//! One `can` node.

use std::sync::Arc;

use http::Method;
use indexmap::IndexSet;

use super::body::WrittenRequest;
use super::reader::Reader;
use super::spec::{Choice, Spec};
use super::upstream::Upstream;
use super::{
    auth, base_url, body, graphql, input_names, inputs, lookups, mcp, method, pin, restrict,
    template,
};
use crate::base::diagnostic::{Span, Spanned};
use crate::base::json::KeyPath;
use crate::formats::settings::{self, Block};
use crate::plan::{
    BaseUrl, Binding, Body, GrantWords, Input, Inputs, Operation, PathTemplate, Place,
    RequestTemplate, Restrictions, Rule, Shared, ToolDraft, Undeclared,
};

/// A grant with one of these nodes offers only the inputs that it names.
const NARROWING: [&str; 4] = ["query", "headers", "body", "set"];

pub struct Grant<'a> {
    pub name: Spanned<String>,
    pub words: GrantWords,
    pub node: Reader<'a>,
}

impl<'a> Grant<'a> {
    /// For a `can` or an `override`. Only its name is read.
    pub fn new(mut node: Reader<'a>) -> Option<Self> {
        let is_override = node.name().value == "override";
        if is_override && node.word().is_none_or(|word| word.value != "can") {
            node.error(
                "must be followed by `can`",
                "write `override can delete label { … }`",
            );
            node.abandon();
            return None;
        }
        let (name, words) = match (node.word(), node.word()) {
            (Some(verb), Some(resource)) => {
                let span = Span {
                    end: resource.span.end,
                    ..verb.span
                };
                let name = span.around(format!("{}_{}", verb.value, resource.value));
                (name, GrantWords::of_two(verb.value, resource.value))
            }
            // Without an `op`, the verb has to say the method.
            (Some(name), None) if node.has("op") => {
                let words = GrantWords::of_one(&name.value);
                (name, words)
            }
            _ => {
                node.error(
                    "needs a verb and a resource",
                    "write `can list issue { … }`; one word is enough only with an `op`",
                );
                node.abandon();
                return None;
            }
        };
        let words = GrantWords {
            is_override,
            ..words
        };
        Some(Self { name, words, node })
    }

    /// `None` for a grant whose operation cannot be had, once that has been reported.
    pub fn read(
        mut self,
        upstream: &Upstream,
        shared: &Shared,
        mut spec: Option<&mut Spec<'_>>,
    ) -> Option<ToolDraft> {
        let report = self.node.report();
        let op = self.node.text("op");
        let wants_extra_fields = self.node.flag("extra-fields") == Some(true);
        if wants_extra_fields && !self.node.has("op") {
            self.node.error(
                "has `extra-fields`, but no `op`",
                "remove it; only a description has such fields",
            );
        }
        if !self.node.has("op")
            && !self.node.has("graphql")
            && self.node.flag("send-nulls").is_some()
        {
            self.node.error(
                "has `send-nulls`, but no `op` and no `graphql`",
                "remove it; only a description or a GraphQL document says what null may clear",
            );
        }
        if upstream.is_mcp {
            mcp::reject_http_nodes(&mut self.node);
        }
        self.check_names_a_request(spec.as_deref(), upstream.is_mcp);
        let (mut draft, written) = self.read_draft(&upstream.base_url);
        let with_own_restrictions = (!draft.restrictions.is_empty()).then(|| Shared {
            restrictions: shared.restrictions.with(&draft.restrictions),
            ..shared.clone()
        });
        let shared = with_own_restrictions.as_ref().unwrap_or(shared);
        if upstream.is_mcp {
            mcp::reject_http_places(&mut draft.request.bindings, report);
        } else if self.node.has("op") {
            self.check_nothing_repeats_op();
        }
        if self.node.has("graphql") && !upstream.is_mcp {
            draft.request.bindings =
                with_placeholders(&draft.request.path, draft.request.bindings, shared);
            draft = graphql::lower(&mut self.node, draft, written, shared)?;
            input_names::check(&draft.request.bindings, report);
        } else if self.node.has("op") || upstream.is_mcp {
            let op = op?;
            let choice = Choice {
                op: op.clone(),
                is_narrowed: written.is_narrowed,
                has_template_body: written.has_template_body,
                wants_extra_fields,
                has_own_server: upstream.is_mcp || self.node.has("base-url"),
                sends_nulls: self.node.flag("send-nulls").unwrap_or_default(),
                media_type: written.media_type,
            };
            draft = spec.as_deref_mut()?.bind(draft, choice, shared, report)?;
            if let Some(mcp) = &upstream.mcp {
                let request = &mut draft.request;
                mcp.aim(&mut request.operation, &mut request.path.value, &op.value);
            }
            input_names::check(&draft.request.bindings, report);
        } else {
            draft.request.bindings =
                with_placeholders(&draft.request.path, draft.request.bindings, shared);
            input_names::check(&draft.request.bindings, report);
            self.set_method_and_body(&mut draft, written);
        }
        let has_own_server = upstream.is_mcp || self.node.has("base-url");
        lookups::bind_all(&mut draft, upstream, spec, has_own_server, report)?;
        Some(draft)
    }

    /// Reads every node. The draft's method and body are stand-ins, which an `op` or the verb settles.
    fn read_draft(&mut self, base_url: &Arc<BaseUrl>) -> (ToolDraft, WrittenRequest) {
        let node = &mut self.node;
        let path = read_path(node);
        let method = settings::read_method(node);
        let own_base_url = base_url::read(node);
        let credentials = auth::read(node);
        let description = node.string("describe");
        let media_type = settings::read_media_type(node);
        let mut controls = settings::read_controls(node);

        let mut bindings = inputs::read_parameters(node, &mut controls);
        let body = body::read(node, &mut controls);
        let without_place = inputs::read_free(node, &mut controls);
        let templates = template::read(node);
        let is_narrowed = is_narrowed(node, &templates);
        let undeclared = if node.has("input") || node.has("template") {
            Undeclared::Refused
        } else {
            body.undeclared
        };
        let mut inputs = Inputs::new(without_place, undeclared);
        inputs.is_projection = body.is_projection;
        let has_template_body = templates.iter().any(|binding| binding.place.is_body());
        let has_body = has_template_body || !body.bindings.is_empty();
        bindings.extend(body.bindings);
        bindings.extend(templates);
        bindings.extend(pin::read(node));
        let has_own_auth = credentials.is_some();
        bindings.extend(credentials.unwrap_or_default());

        let base_url = own_base_url.map_or_else(|| base_url.clone(), Arc::new);
        let path = path.unwrap_or_else(|| PathTemplate::stand_in(&bindings));
        let draft = ToolDraft {
            name: self.name.clone(),
            description,
            grant: Some(self.words.clone()),
            inputs,
            request: RequestTemplate::new(Method::GET, base_url, path, bindings),
            has_own_auth,
            controls,
            unrestricted: settings::read_unrestricted(node),
            restrictions: Restrictions::new(restrict::read(node), node.report()),
            lookups: settings::read_lookups(node, template::read_body_of_lookup),
        };
        (
            draft,
            WrittenRequest {
                method,
                media_type,
                has_body,
                has_template_body,
                is_narrowed,
            },
        )
    }

    fn check_names_a_request(&self, spec: Option<&Spec<'_>>, is_mcp: bool) {
        if is_mcp && !self.node.has("op") {
            return self.node.error(
                "has no `op`",
                "add `op \"NAME\"` with the name of one of the server's tools",
            );
        }
        if self.node.has("op") || self.node.has("path") {
            return;
        }
        let Some(spec) = spec else {
            return self.node.error("has no `path`", "add `path`");
        };
        let method = method::implied_by(&self.words.verb, false);
        let help = spec.suggest_op(&self.words.verb, &self.words.resource, method.as_ref());
        self.node.error("has no `op` and no `path`", help);
    }

    fn check_nothing_repeats_op(&self) {
        for key in ["path", "method"] {
            if self.node.has(key) {
                self.node.error(
                    &format!("has both `op` and `{key}`"),
                    format!("remove `{key}`; the description says it"),
                );
            }
        }
    }

    /// For a grant without an `op`.
    fn set_method_and_body(&self, draft: &mut ToolDraft, written: WrittenRequest) {
        let method = if self.node.has("method") {
            written
                .method
                .or(method::implied_by(&self.words.verb, written.has_body))
                .unwrap_or(Method::POST)
        } else {
            method::of_verb(
                &self.words.verb,
                written.has_body,
                self.name.span,
                self.node.report(),
            )
        };
        draft.request.operation = Operation::Http(method);
        if let Some(media_type) = &written.media_type {
            if !written.has_body {
                self.node.error(
                    "has a `content-type` but no body",
                    "add `body` or `set`, or remove `content-type`",
                );
            }
            if !written.has_template_body {
                body::send_one_field_whole(media_type, &mut draft.request.bindings);
            }
        }
        if written.has_body {
            draft.request.body = Some(written.media_type.unwrap_or_else(Body::json));
        }
    }
}

/// A template that fills only the path narrows no more than `params` does.
fn is_narrowed(grant: &Reader<'_>, templates: &[Binding]) -> bool {
    NARROWING.iter().any(|key| grant.has(key))
        || templates.iter().any(|binding| binding.place != Place::Path)
        || (grant.has("input") && templates.is_empty())
}

fn read_path(grant: &mut Reader<'_>) -> Option<Spanned<PathTemplate>> {
    let text = grant.text("path")?;
    PathTemplate::read(&text, grant.report())
}

/// Path bindings first, in the path's order. A placeholder that nothing names is an untyped input.
fn with_placeholders(
    path: &Spanned<PathTemplate>,
    mut others: Vec<Binding>,
    shared: &Shared,
) -> Vec<Binding> {
    let names: IndexSet<&str> = path.value.placeholders().collect();
    let mut bindings = Vec::new();
    for name in names {
        let before = bindings.len();
        bindings.extend(others.extract_if(.., |binding| {
            binding.place == Place::Path && binding.name() == name
        }));
        if bindings.len() == before && shared.path_pin(name).is_none() {
            let input = Input::new(KeyPath::key(name), true, Rule::default(), path.span);
            bindings.push(Binding::from_input(Place::Path, KeyPath::key(name), input));
        }
    }
    bindings.append(&mut others);
    bindings
}
