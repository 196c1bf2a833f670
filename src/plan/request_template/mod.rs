//! How an input becomes one request: a tool's own, or that of a look-up.

mod body_restriction;
mod body_tree;

use std::sync::Arc;

use http::Method;

pub use body_restriction::{BodyRestriction, Breach};

use super::{
    BaseUrl, Binding, Body, DeclaredSchema, Fill, Format, Hole, Input, METHOD_KEY, NameSet,
    Operation, PathTemplate, Place, Restriction, Restrictions,
};
use crate::base::diagnostic::Spanned;
use crate::base::json::KeyPath;
use crate::base::json_schema::Kind;

/// What becomes of top-level input that no binding reads. It never travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undeclared {
    Dropped,
    Refused,
}

#[derive(Clone, Debug)]
pub struct RequestTemplate {
    pub operation: Operation,
    pub base_url: Arc<BaseUrl>,
    pub path: Spanned<PathTemplate>,
    pub bindings: Vec<Binding>,
    pub body: Option<Body>,
    /// Inputs with no place of their own. They travel only through holes.
    pub free_inputs: Vec<Spanned<Input>>,
    pub declared: Option<Spanned<DeclaredSchema>>,
    pub undeclared: Undeclared,
    /// The body is made with `map`, from a document that flags cannot carry.
    pub is_projection: bool,
    /// Every restricted name of the definition, also those that this request has no binding for.
    pub restrictions: Arc<Restrictions>,
    pub body_restrictions: Vec<BodyRestriction>,
}

impl RequestTemplate {
    /// With no body, and no input but those of its bindings.
    pub fn new(
        method: Method,
        base_url: Arc<BaseUrl>,
        path: Spanned<PathTemplate>,
        bindings: Vec<Binding>,
    ) -> Self {
        Self {
            operation: Operation::Http(method),
            base_url,
            path,
            bindings,
            body: None,
            free_inputs: Vec::new(),
            declared: None,
            undeclared: Undeclared::Dropped,
            is_projection: false,
            restrictions: Arc::default(),
            body_restrictions: Vec::new(),
        }
    }

    /// Holds it to the definition's restrictions, and gives each input the demands of its place.
    pub(super) fn restricted_by(mut self, restrictions: &Arc<Restrictions>) -> Self {
        let has_body_pins = self.fixed_bindings().any(|binding| binding.place.is_body());
        if let Some(body) = &mut self.body {
            body.optional &= !has_body_pins;
        }
        let mut bindings = std::mem::take(&mut self.bindings);
        if has_body_pins {
            bindings = body_tree::split_shared_objects(bindings);
        }
        for binding in &mut bindings {
            binding.restrictions = binding.restrictions_in(restrictions).to_vec();
            fit_input_to_place(binding, &self, has_body_pins);
        }
        self.bindings = bindings;
        self.restrictions = restrictions.clone();
        self.body_restrictions = body_restriction::of_request(&self, restrictions);
        demand_restricted_values(&mut self);
        self
    }

    /// Puts `new`, or nothing, in the place of `old`. The inputs that `old` made required stay so.
    pub fn replace_restriction(&mut self, old: &Arc<Restriction>, new: Option<&Arc<Restriction>>) {
        let replace = |one: &Arc<Restriction>| {
            if Arc::ptr_eq(one, old) {
                new.cloned()
            } else {
                Some(one.clone())
            }
        };
        let in_body = |rule: &BodyRestriction| {
            Some(BodyRestriction {
                restriction: replace(&rule.restriction)?,
                ..rule.clone()
            })
        };
        self.restrictions = self.restrictions.changed(replace);
        self.body_restrictions = self.body_restrictions.iter().filter_map(in_body).collect();
        for binding in &mut self.bindings {
            binding.restrictions = binding.restrictions.iter().filter_map(replace).collect();
        }
    }

    pub fn method(&self) -> &Method {
        self.operation.method()
    }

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

    /// The path as the model may know it, without the names of pinned placeholders.
    pub fn visible_path(&self) -> String {
        let mut path = self.path.value.to_string();
        for pin in self
            .fixed_bindings()
            .filter(|binding| binding.place == Place::Path)
        {
            path = path.replace(&format!("{{{}}}", pin.name), "…");
        }
        path
    }

    /// The names of the top-level inputs. One that is read twice comes twice.
    pub fn input_names(&self) -> impl Iterator<Item = &str> {
        let declared = self
            .declared_schema()
            .into_iter()
            .flat_map(|schema| schema.property_names(&[]));
        self.all_inputs().filter_map(Input::top_key).chain(declared)
    }

    /// The input that a control calls `name`: by its own name, its key in the body, or a dotted path.
    pub fn input_path(&self, name: &str) -> Option<KeyPath> {
        if self.input_names().any(|known| known == name) {
            return Some(KeyPath::key(name));
        }
        let in_body = self
            .inputs()
            .find(|(binding, _)| binding.place == Place::Body && binding.name == name);
        if let Some((_, input)) = in_body {
            return Some(input.path.clone());
        }
        let dotted = KeyPath::from_dotted(name);
        self.all_inputs()
            .any(|input| lies_on_path(input, &dotted))
            .then_some(dotted)
    }

    /// Tells the query keys that nothing but the definition may decide on.
    pub fn guarded_query_keys(&self) -> impl Fn(&str) -> bool {
        let fixed = self
            .fixed_bindings()
            .filter(|binding| binding.place.is_parameter());
        let names = NameSet::of(
            fixed
                .map(|binding| binding.name.as_str())
                .chain([METHOD_KEY]),
        );
        move |key| names.resembles(key) || self.restrictions.resembling(key).next().is_some()
    }
}

/// Whether `path` leads to the input, to an object around it, or into it.
fn lies_on_path(input: &Input, path: &KeyPath) -> bool {
    match (&input.rule.fields, path.strip_prefix(&*input.path)) {
        (Some(fields), Some([key, ..])) => fields.iter().any(|field| field.name == *key),
        (None, Some([_, ..])) => input.rule.kind.covers(Kind::Object),
        _ => input.path.starts_with(path),
    }
}

/// Without a value, the upstream would choose one.
fn demand_restricted_values(request: &mut RequestTemplate) {
    let mut needs_body = request
        .bindings
        .iter()
        .any(|binding| binding.place.is_body() && binding.is_restricted());
    for rule in request
        .body_restrictions
        .iter()
        .filter(|rule| rule.is_required)
    {
        needs_body = true;
        for binding in &mut request.bindings {
            if let Fill::Input(input) = &mut binding.fill {
                input.required |= binding.place.is_body() && rule.input.starts_with(&input.path);
            }
        }
    }
    if let Some(body) = &mut request.body {
        body.optional &= !needs_body;
    }
}

/// Gives an input the demands that follow from its place.
fn fit_input_to_place(binding: &mut Binding, request: &RequestTemplate, has_body_pins: bool) {
    let Fill::Input(input) = &mut binding.fill else {
        return;
    };
    input.required |= binding.place == Place::Path || !binding.restrictions.is_empty();
    let is_compound = |path| {
        request
            .declared_schema()
            .is_some_and(|schema| schema.admits_compound(path))
    };
    if input.rule.kind == Kind::Scalar && is_compound(&input.path) {
        input.rule.kind = Kind::Any;
        input.rule.items = Kind::Any;
    }
    let (Place::WholeBody, Some(body)) = (binding.place, &request.body) else {
        return;
    };
    match body.format {
        Format::Json if !has_body_pins => {}
        Format::Json | Format::Form | Format::Multipart => input.rule.kind = Kind::Object,
        Format::Text => input.rule.kind = Kind::String,
        Format::Binary => {
            input.rule.kind = Kind::String;
            input.rule.file = Some(body.media_type.clone());
        }
    }
}
