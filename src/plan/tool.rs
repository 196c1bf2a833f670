//! One granted operation.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use http::Method;

use super::{
    Binding, BodyRestriction, Effect, Fill, Format, Input, METHOD_KEY, NameSet, Place, Restriction,
    Restrictions, Shared, ToolDraft, body_restriction, body_tree, listing, lookup,
};
use crate::base::diagnostic::Spanned;
use crate::base::json::{KeyPath, Object};
use crate::base::json_schema::Kind;

#[derive(Clone, Debug)]
pub struct Tool {
    parts: ToolDraft,
    /// Every restricted name of the definition, also those that this tool has no binding for.
    pub restrictions: Arc<Restrictions>,
    pub body_restrictions: Vec<BodyRestriction>,
    pub lookups: Vec<Lookup>,
    listed_schema: OnceLock<Arc<Object>>,
}

#[derive(Clone, Debug)]
pub struct Lookup {
    pub name: Spanned<String>,
    /// A 404 is null, and does not refuse the call.
    pub optional: bool,
    /// A reply may be a part of a list.
    pub partial: bool,
    pub without: Vec<Spanned<String>>,
    pub request: Tool,
}

impl Tool {
    /// Joins a draft with what the definition says of all its tools.
    pub(super) fn new(mut draft: ToolDraft, shared: &Shared) -> Self {
        let inherited = shared.bindings_for(&draft);
        draft.bindings.extend(inherited.into_iter().cloned());
        draft
            .controls
            .conditions
            .extend(shared.conditions.iter().cloned());
        Self::complete(draft, shared)
    }

    fn complete(mut draft: ToolDraft, shared: &Shared) -> Self {
        let restrictions = &shared.restrictions;
        let has_body_pins = draft
            .fixed_bindings()
            .any(|binding| binding.place.is_body());
        if let Some(body) = &mut draft.body {
            body.optional &= !has_body_pins;
        }
        let mut bindings = std::mem::take(&mut draft.bindings);
        if has_body_pins {
            bindings = body_tree::split_shared_objects(bindings);
        }
        for binding in &mut bindings {
            binding.restrictions = binding.restrictions_in(restrictions).to_vec();
            fit_input_to_place(binding, &draft, has_body_pins);
        }
        draft.bindings = bindings;
        let body_restrictions = body_restriction::of_tool(&draft, restrictions);
        demand_restricted_values(&mut draft, &body_restrictions);
        let mut lookups: Vec<Lookup> = Vec::new();
        for lookup in std::mem::take(&mut draft.lookup_drafts) {
            let earlier: Vec<&str> = lookups.iter().map(|one| one.name.value.as_str()).collect();
            let request = lookup::request_of(&lookup, &earlier, &draft, shared);
            lookups.push(Lookup {
                name: lookup.name,
                optional: lookup.optional,
                partial: lookup.partial,
                without: lookup.without,
                request: Self::complete(request, shared),
            });
        }
        Self {
            parts: draft,
            restrictions: restrictions.clone(),
            body_restrictions,
            lookups,
            listed_schema: OnceLock::new(),
        }
    }

    /// A copy with this change made to it and to its look-ups. Nothing checks it, so it is never served.
    pub fn changed(&self, change: &impl Fn(&mut ToolDraft)) -> Self {
        let mut copy = self.clone();
        copy.listed_schema = OnceLock::new();
        change(&mut copy.parts);
        for lookup in &mut copy.lookups {
            lookup.request = lookup.request.changed(change);
        }
        copy
    }

    /// As [`Self::changed`], with `new` or nothing in place of `old`. The inputs that `old` made required stay so.
    pub fn with_restriction_replaced(
        &self,
        old: &Arc<Restriction>,
        new: Option<&Arc<Restriction>>,
    ) -> Self {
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
        let mut copy = self.clone();
        copy.listed_schema = OnceLock::new();
        copy.restrictions = self.restrictions.changed(replace);
        copy.body_restrictions = self.body_restrictions.iter().filter_map(in_body).collect();
        for binding in &mut copy.parts.bindings {
            binding.restrictions = binding.restrictions.iter().filter_map(replace).collect();
        }
        for lookup in &mut copy.lookups {
            lookup.request = lookup.request.with_restriction_replaced(old, new);
        }
        copy
    }

    pub fn name(&self) -> &str {
        &self.parts.name.value
    }

    /// With the message of each condition, so that a model knows the rules before it calls.
    pub fn description(&self) -> String {
        let mut text = match &self.parts.description {
            Some(text) if !text.trim().is_empty() => text.clone(),
            _ if self.target.mcp().is_some() => self.name().replace('_', " "),
            _ => format!(
                "{} ({} {})",
                self.name().replace('_', " "),
                self.method,
                self.visible_path()
            ),
        };
        for condition in &self.controls.conditions {
            text.extend(["\n", &condition.message]);
        }
        text
    }

    /// Its look-ups, and then itself.
    pub fn requests(&self) -> impl Iterator<Item = &Self> {
        self.lookups
            .iter()
            .map(|lookup| &lookup.request)
            .chain([self])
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

    /// Whether a binding's input is held to more than a type.
    pub fn has_checks(&self, binding: &Binding) -> bool {
        let Some(input) = binding.input() else {
            return false;
        };
        binding.is_restricted()
            || input.rule.has_checks()
            || self.controls.conditions.iter().any(|condition| {
                condition
                    .paths_in("input")
                    .any(|path| path.starts_with(&input.path))
            })
            || self
                .declared_schema()
                .is_some_and(|schema| schema.constrains(&input.path))
    }

    /// The JSON Schema that the model sees.
    pub fn schema(&self) -> &Arc<Object> {
        self.listed_schema
            .get_or_init(|| Arc::new(listing::of_tool(self, &self.body_restrictions)))
    }

    /// What the definition says that it does, or else what its method and its verb say.
    pub fn effect(&self) -> Effect {
        match (&self.controls.effect, &self.method) {
            (Some(effect), _) => *effect,
            (None, &Method::GET | &Method::HEAD) => Effect::Read,
            (None, &Method::POST) if self.has_adding_verb() => Effect::Additive,
            (None, _) => Effect::Destructive,
        }
    }

    /// A POST can as well cancel, revoke or run something.
    fn has_adding_verb(&self) -> bool {
        let verb = self.name().split(['_', '-']).next();
        matches!(verb, Some("create" | "add" | "comment" | "pin"))
    }

    pub fn is_read_only(&self) -> bool {
        self.effect() == Effect::Read
    }

    pub fn is_destructive(&self) -> bool {
        self.effect() == Effect::Destructive
    }

    /// Whether a request that may have arrived can be sent again.
    pub fn is_repeatable(&self) -> bool {
        self.is_read_only()
            || (self.method.is_idempotent()
                && !self.method.is_safe()
                && self.effect() != Effect::Additive)
    }
}

/// Reading only, so that a checked tool stays as it was checked.
impl Deref for Tool {
    type Target = ToolDraft;

    fn deref(&self) -> &ToolDraft {
        &self.parts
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
fn demand_restricted_values(tool: &mut ToolDraft, inside: &[BodyRestriction]) {
    let mut needs_body = tool
        .bindings
        .iter()
        .any(|binding| binding.place.is_body() && binding.is_restricted());
    for rule in inside.iter().filter(|rule| rule.is_required) {
        needs_body = true;
        for binding in &mut tool.bindings {
            if let Fill::Input(input) = &mut binding.fill {
                input.required |= binding.place.is_body() && rule.input.starts_with(&input.path);
            }
        }
    }
    if let Some(body) = &mut tool.body {
        body.optional &= !needs_body;
    }
}

/// Gives an input the demands that follow from its place.
fn fit_input_to_place(binding: &mut Binding, tool: &ToolDraft, has_body_pins: bool) {
    let Fill::Input(input) = &mut binding.fill else {
        return;
    };
    input.required |= binding.place == Place::Path || !binding.restrictions.is_empty();
    let is_compound = |path| {
        tool.declared_schema()
            .is_some_and(|schema| schema.admits_compound(path))
    };
    if input.rule.kind == Kind::Scalar && is_compound(&input.path) {
        input.rule.kind = Kind::Any;
        input.rule.items = Kind::Any;
    }
    let (Place::WholeBody, Some(body)) = (binding.place, &tool.body) else {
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
