//! `spec` and `op`: a grant that takes its operation from an API description.

mod narrow;
mod pins;

use std::sync::Arc;

use serde_json::json;

use super::reader::Reader;
use crate::diagnostic::{Report, Span, Spanned, did_you_mean, quoted};
use crate::limits::JSON_FILE_BYTES;
use crate::openapi::{self, Argument, Document, Endpoint, LARGEST_SCHEMA, Operation, Placement, Schemas};
use crate::plan::{
    self, BaseUrl, Binding, Body, DeclaredSchema, Draft, Input, Kind, Location, Rule, Shared, Source, Style, Undeclared,
};
use crate::settings::Block;

pub fn open(wrap: &mut Reader<'_>) -> Option<Document> {
    let (path, context) = (wrap.text("spec")?, wrap.context());
    Document::open(&context.folder.join(&path.value), context.max_file.unwrap_or(JSON_FILE_BYTES))
        .map_err(|cause| {
            let message = format!("cannot read the `spec` {}: {cause}", quoted(&path.value));
            context.report.error(
                path.span,
                message,
                "give the path of an OpenAPI file, starting at the guardfile's folder",
            )
        })
        .ok()
}

pub struct Spec<'d> {
    endpoints: Vec<Endpoint<'d>>,
    schemas: Schemas<'d>,
    /// The guardfile's own `base-url`.
    replacement: Option<BaseUrl>,
}

/// What a grant says beside its `op`, other than its bindings.
pub struct Choice {
    pub op: Spanned<String>,
    /// It has a `query`, `headers`, `body` or `set`, and so offers only what it names.
    pub is_narrowed: bool,
    pub has_own_server: bool,
    pub media_type: Option<Body>,
}

impl<'d> Spec<'d> {
    pub fn new(document: &'d Document, replacement: Option<BaseUrl>) -> Self {
        Self { endpoints: Endpoint::all(document).0, schemas: Schemas::new(document), replacement }
    }

    /// Completes a draft that has only what the grant wrote. `None` once that has been reported.
    pub fn bind(&mut self, mut draft: Draft, choice: Choice, shared: &Shared, report: &Report) -> Option<Draft> {
        let Spanned { value: id, span } = &choice.op;
        let unusable = |cause: String| {
            report.error(
                *span,
                format!("the operation {} cannot be used: {cause}", quoted(id)),
                "correct the description, or write the grant out with `path`",
            );
        };
        let endpoint =
            Endpoint::find(&self.endpoints, id).map_err(|(problem, help)| report.error(*span, problem, help)).ok()?;
        if !choice.has_own_server {
            match openapi::place(endpoint, self.schemas.document, self.replacement.as_ref()) {
                Ok(Placement::Main) => {}
                Ok(Placement::Own(url)) => draft.base_url = Arc::new(BaseUrl::Fixed(url)),
                Ok(Placement::Elsewhere(url)) => {
                    let message = format!(
                        "{} is left out: its own server, {url}, is on another host than the one that `base-url` replaces",
                        quoted(&draft.name.value)
                    );
                    report.warn(*span, message, "to keep it, give the grant a `base-url` of its own");
                    return None;
                }
                Err(cause) => report.error(
                    *span,
                    format!("{} has no server: {cause}", quoted(id)),
                    "give the grant a `base-url` of its own",
                ),
            }
        }
        let operation = Operation::read(endpoint, &mut self.schemas).map_err(unusable).ok()?;
        draft.method = endpoint.method.clone();
        draft.path = span.around(operation.path.clone());
        draft.description = draft.description.or(operation.description.clone());
        let names_body = draft.bindings.iter().any(|binding| binding.location.is_body());
        draft.body = operation
            .body
            .clone()
            .map(|body| Body { optional: body.optional && !names_body, ..choice.media_type.clone().unwrap_or(body) });
        draft.body.take_if(|body| body.optional && choice.is_narrowed);

        let mut binder = Binder { operation: &operation, schemas: &mut self.schemas, report, op: &choice.op };
        let mut schema = binder.bind(&mut draft, choice.is_narrowed, shared);
        let caveats = self.schemas.close(&mut schema, LARGEST_SCHEMA).map_err(unusable).ok()?;
        for caveat in caveats.iter().chain(&operation.caveats) {
            report.warn(
                *span,
                format!("in {}, {caveat}", quoted(id)),
                "narrow or pin the input, or leave this check to the upstream",
            );
        }
        draft.declared = Some(span.around(DeclaredSchema::new(schema)));
        Some(draft)
    }
}

/// Holds one grant's bindings to its operation.
struct Binder<'a, 'd> {
    operation: &'a Operation,
    schemas: &'a mut Schemas<'d>,
    report: &'a Report,
    op: &'a Spanned<String>,
}

impl Binder<'_, '_> {
    /// Returns the input's schema.
    fn bind(&mut self, draft: &mut Draft, is_narrowed: bool, shared: &Shared) -> serde_json::Value {
        let mut offered = Vec::new();
        for binding in &mut draft.bindings {
            // A name that the operation lacks has been reported. The stand-in keeps that to one error.
            let argument = self.argument_for(binding);
            offered.push(argument.map_or(Some(json!({})), |argument| self.hold(binding, &argument)));
        }
        let mut rest = Vec::new();
        for argument in &self.operation.arguments {
            let fills = |binding: &Binding| {
                argument.is_at(binding.location, &binding.name)
                    || (argument.location == Location::WholeBody && binding.location.is_body())
            };
            if draft.bindings.iter().chain(&shared.bindings).any(fills) {
                continue;
            } else if !is_narrowed || argument.location == Location::Path {
                rest.push((offer(argument, self.op.span), Some(argument.schema_as(&argument.name))));
            } else if argument.required && (draft.body.is_some() || !argument.location.is_body()) {
                let message = format!(
                    "{} requires {}, which the grant leaves out",
                    quoted(&self.op.value),
                    offer(argument, self.op.span)
                );
                self.report.error(
                    self.op.span,
                    message,
                    format!("offer {} as an input, or pin it", quoted(&argument.name)),
                );
            }
        }
        let pins = self.operation.query_pins().into_iter();
        rest.extend(
            pins.map(|(name, value)| (Binding::new(Location::Query, name, Source::Pin(value), self.op.span), None)),
        );
        let mut all: Vec<_> = std::mem::take(&mut draft.bindings).into_iter().zip(offered).chain(rest).collect();
        let position = |name: &str| self.operation.path.placeholders().position(|placeholder| placeholder == name);
        all.sort_by_key(|(binding, _)| {
            (binding.location != Location::Path).then_some(usize::MAX).or(position(&binding.name))
        });

        let mut root = json!({ "type": "object", "properties": {} });
        for (binding, schema) in all {
            if let (Some(input), Some(schema)) = (binding.input(), schema) {
                let is_restricted = binding.location == Location::Query
                    && shared.restrictions.iter().any(|rule| rule.name == binding.name);
                let in_optional_body =
                    binding.location.is_body() && draft.body.as_ref().is_some_and(|body| body.optional);
                let required = is_restricted || (input.required && !in_optional_body);
                *input.path.iter().fold(&mut root, |parent, key| plan::property(parent, key, required)) = schema;
            }
            draft.bindings.push(binding);
        }
        if let Some((keyword, branches)) = self.operation.alternatives().filter(|_| !is_narrowed) {
            root[keyword] = branches;
        }
        if draft.undeclared == Undeclared::Refused {
            root["additionalProperties"] = false.into();
        }
        root
    }

    /// The argument that a binding names, by its name on the wire or as an imported tool has it.
    fn argument_for(&mut self, binding: &Binding) -> Option<Argument> {
        let (location, name) = (binding.location, binding.name.as_str());
        let is_key_for_upstream = binding.input().is_none() && self.schemas.document.carries_credential(location, name);
        if matches!(binding.source, Source::Credential(_)) || is_key_for_upstream {
            return None;
        }
        let is_here =
            |argument: &&Argument| argument.location == location || (argument.location.is_body() && location.is_body());
        let mut known: Vec<Argument> = self.operation.arguments.iter().filter(is_here).cloned().collect();
        if let Some(whole) = known.iter().find(|argument| argument.location == Location::WholeBody).cloned() {
            known.extend(self.keys_of_whole_body(&whole, name));
        }
        let found =
            known.iter().find(|one| one.is_at(location, name)).or_else(|| known.iter().find(|one| one.name == name));
        if found.is_none() {
            let names = known.iter().map(|one| if one.wire_name.is_empty() { &*one.name } else { &*one.wire_name });
            self.report.error(
                binding.span,
                format!("{} has no {binding}", quoted(&self.op.value)),
                did_you_mean(name, names),
            );
        }
        found.cloned()
    }

    /// A body that is one argument may still have keys: those of its forms, or else any.
    fn keys_of_whole_body(&mut self, whole: &Argument, wanted: &str) -> Vec<Argument> {
        let mut properties = self.schemas.properties_of(&whole.schema);
        let is_object = crate::json_schema::has_type(&whole.schema, "object") || whole.schema.get("type").is_none();
        if properties.is_empty() && is_object && wanted != whole.name {
            properties.insert(
                wanted.into(),
                Some(&whole.schema["additionalProperties"])
                    .filter(|any| any.is_object())
                    .map_or(json!({}), Clone::clone),
            );
        }
        let has_keys = self.operation.body.as_ref().is_some_and(|body| body.format.has_keys());
        let keys = properties.into_iter().map(|(name, schema)| Argument::new(Location::Body, &name, schema));
        // The one field of a text or binary body is the whole of it, under any name.
        if has_keys { keys.collect() } else { vec![Argument { name: wanted.into(), ..whole.clone() }] }
    }

    /// Gives a binding what the description says of its place. Returns an input's schema.
    fn hold(&mut self, binding: &mut Binding, argument: &Argument) -> Option<serde_json::Value> {
        if binding.style == Style::usual(binding.location) {
            binding.style = argument.style;
        }
        (binding.location, binding.name) = (argument.location, argument.wire_name.clone());
        let span = binding.span;
        let Source::Input(input) = &mut binding.source else {
            self.check_pin(binding, argument);
            return None;
        };
        input.required |= argument.required || argument.location == Location::WholeBody;
        input.rule.file = input.rule.file.take().or(argument.file.clone());
        if argument.location.is_body() || input.rule.kind == Kind::Array {
            input.rule.leave_type_open();
        }
        Some(self.narrow(&argument.name, argument.schema.clone(), &mut input.rule, span))
    }
}

/// An argument as the description has it. Its schema does the checking.
fn offer(argument: &Argument, span: Span) -> Binding {
    let rule = Rule {
        file: argument.file.clone(),
        ..Rule::of(if argument.location.is_body() { Kind::Any } else { Kind::Scalar })
    };
    let input = Input { path: vec![argument.name.clone()], required: argument.required, rule };
    Binding { style: argument.style, ..Binding::from_input(argument.location, &argument.wire_name, input, span) }
}
