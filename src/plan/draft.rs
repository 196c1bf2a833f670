//! The parts of one tool, as a format reads them.

use std::sync::Arc;

use http::Method;

use super::{
    BaseUrl, Binding, Body, Condition, Controls, DeclaredSchema, Hole, Input, LookupDraft,
    PathTemplate, Place, Restrictions, Target,
};
use crate::base::diagnostic::{Span, Spanned};
use crate::base::json::KeyPath;
use crate::base::json_schema::Kind;

pub const METHODS: [Method; 6] = [
    Method::GET,
    Method::HEAD,
    Method::POST,
    Method::PUT,
    Method::PATCH,
    Method::DELETE,
];

/// What becomes of top-level input that no binding reads. It never travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undeclared {
    Dropped,
    Refused,
}

#[derive(Clone, Debug)]
pub struct ToolDraft {
    pub name: Spanned<String>,
    pub description: Option<String>,
    pub target: Target,
    pub method: Method,
    pub base_url: Arc<BaseUrl>,
    pub path: Spanned<PathTemplate>,
    pub bindings: Vec<Binding>,
    /// Inputs with no place of their own. They travel only through holes.
    pub free_inputs: Vec<Spanned<Input>>,
    /// The tool has an `auth` of its own, among its bindings, in place of the definition's.
    pub has_own_auth: bool,
    pub body: Option<Body>,
    pub undeclared: Undeclared,
    /// The body is projected from a document that flags cannot carry.
    pub projects: bool,
    pub declared: Option<Spanned<DeclaredSchema>>,
    pub controls: Controls,
    /// Where the definition says that no restriction is meant to scope it.
    pub unrestricted: Option<Span>,
    /// Empty in a finished tool, which has them as requests.
    pub lookup_drafts: Vec<LookupDraft>,
}

/// What a definition says of all its tools.
#[derive(Debug, Default)]
pub struct Shared {
    /// Credentials and pins.
    pub bindings: Vec<Binding>,
    pub restrictions: Arc<Restrictions>,
    pub conditions: Vec<Arc<Condition>>,
}

impl Shared {
    /// The bindings that a tool gets: no second credential, and path pins only where it has the placeholder.
    pub fn bindings_for<'s>(&'s self, tool: &ToolDraft) -> Vec<&'s Binding> {
        let is_wanted = |binding: &&Binding| match binding.place {
            _ if binding.is_credential() => !tool.has_own_auth,
            Place::Path => tool
                .path
                .value
                .placeholders()
                .any(|name| name == binding.name),
            _ => true,
        };
        self.bindings.iter().filter(is_wanted).collect()
    }

    pub fn path_pin(&self, placeholder: &str) -> Option<&Binding> {
        let mut pins = self.bindings.iter();
        pins.find(|pin| pin.place == Place::Path && pin.name == placeholder)
    }
}

impl ToolDraft {
    /// Each input that fills a place by itself, with that place.
    pub fn inputs(&self) -> impl Iterator<Item = (&Binding, &Input)> {
        self.bindings
            .iter()
            .filter_map(|binding| Some((binding, binding.input()?)))
    }

    pub fn all_inputs(&self) -> impl Iterator<Item = &Input> {
        let free = self.free_inputs.iter().map(|input| &input.value);
        self.inputs().map(|(_, input)| input).chain(free)
    }

    pub fn input_named(&self, name: &str) -> Option<&Input> {
        let by_key = self.all_inputs().find(|input| input.path.is_key(name));
        by_key.or_else(|| self.all_inputs().find(|input| input.is_named(name)))
    }

    /// Whether every call that passes the checks has this input.
    pub fn is_always_given(&self, path: &KeyPath) -> bool {
        self.inputs()
            .any(|(binding, input)| input.path == *path && self.always_needs(binding))
            || self
                .free_inputs
                .iter()
                .any(|input| input.value.path == *path && input.value.required)
    }

    /// The narrowest kind that its rule or the declared schema gives an input.
    pub fn kind_of(&self, input: &Input) -> Kind {
        let declared = self
            .declared_schema()
            .and_then(|schema| schema.kind_at(&input.path));
        match input.rule.kind {
            own if own.name().is_some() => own,
            _ => declared.unwrap_or(input.rule.implied_element()),
        }
    }

    /// As [`Self::kind_of`], but for a list that of its items.
    pub fn element_kind_of(&self, input: &Input) -> Kind {
        match self.kind_of(input) {
            Kind::Array if input.rule.kind == Kind::Array => input.rule.implied_element(),
            Kind::Array => Kind::Any,
            kind => kind,
        }
    }

    /// Whether the definition lists every value that an input may have.
    pub fn has_choices(&self, input: &Input) -> bool {
        let declared = self
            .declared_schema()
            .and_then(|schema| schema.property(&input.path));
        input.rule.choices.is_some() || declared.is_some_and(|schema| schema.get("enum").is_some())
    }

    pub fn holes(&self) -> impl Iterator<Item = &Hole> {
        self.bindings.iter().flat_map(Binding::holes)
    }

    pub fn has_templates(&self) -> bool {
        self.bindings
            .iter()
            .any(|binding| binding.template().is_some())
    }

    /// The pins, templates and credentials: the places that no input fills by itself.
    pub fn fixed_bindings(&self) -> impl Iterator<Item = &Binding> {
        self.bindings
            .iter()
            .filter(|binding| binding.input().is_none())
    }

    pub fn declared_schema(&self) -> Option<&DeclaredSchema> {
        self.declared.as_ref().map(|schema| &schema.value)
    }

    pub fn has_optional_body(&self) -> bool {
        self.body.as_ref().is_some_and(|body| body.optional)
    }

    /// Whether every call must give this binding's input, even one that sends no body.
    pub fn always_needs(&self, binding: &Binding) -> bool {
        let is_in_optional_body = binding.place.is_body() && self.has_optional_body();
        binding.input().is_some_and(|input| input.required) && !is_in_optional_body
    }

    /// Whether it is [`Binding::other_keys`], which leaves out the inputs that have a place.
    pub fn is_other_keys(&self, binding: &Binding) -> bool {
        binding.input().is_some_and(|input| input.path.is_empty())
            && self.inputs().any(|(other, _)| other.place == Place::Body)
    }

    pub fn takes_whole_input(&self) -> bool {
        self.inputs().any(|(_, input)| input.path.is_empty())
    }
}
