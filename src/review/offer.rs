//! What a caller can put in one place, from its input's schema and the declared schema together.

use serde_json::{Value, json};

use super::shape::{Shape, TYPES};
use crate::plan::{Binding, Format, Hole, Input, Place, RequestTemplate, Rule, Style, Template};

pub struct Offer<'a> {
    pub binding: &'a Binding,
    pub input: &'a Input,
    /// Whenever the body is sent, for a place in it.
    pub is_required: bool,
    /// Whether null is sent as such.
    pub sends_null: bool,
    values: Values<'a>,
}

/// What an input takes, wherever it goes.
pub struct Values<'a> {
    pub input: &'a Input,
    pub is_always_given: bool,
    /// The declared schema requires it.
    is_demanded: bool,
    may_be_null: bool,
    /// By the names on the wire.
    schemas: Vec<Value>,
    root: &'a Value,
}

impl<'a> Values<'a> {
    pub fn of(request: &'a RequestTemplate, input: &'a Input) -> Self {
        let declared = request.declared_schema();
        let root = declared.map_or(&Value::Null, |schema| &schema.document);
        let mut shape = Shape::new(declared.map(|_| root), root);
        let mut is_demanded = declared.is_some();
        for key in &input.path {
            is_demanded &= shape.requires(key)
                && (std::ptr::eq(shape.all[0], root) || shape.types() == ["object"]);
            shape = shape.member(Some(key));
        }
        let may_be_null = shape.may_be("null")
            && shape
                .choices()
                .is_none_or(|choices| choices.contains(&&Value::Null));
        let types = if input.path.is_empty() {
            &["object"]
        } else {
            &TYPES[..]
        };
        let non_null: Vec<&str> = types
            .iter()
            .copied()
            .filter(|kind| *kind != "null")
            .collect();
        let mut schemas = vec![
            with_wire_names(&input.schema(), &input.rule),
            json!({ "type": non_null }),
        ];
        for schema in &shape.all {
            schemas.push(with_wire_names(schema, &input.rule));
        }
        Self {
            input,
            is_always_given: is_demanded || request.is_always_given(&input.path),
            is_demanded,
            may_be_null,
            schemas,
            root,
        }
    }

    /// The values other than null.
    pub fn shape(&self) -> Shape<'_> {
        Shape::new(&self.schemas, self.root)
    }
}

impl<'a> Offer<'a> {
    pub fn of(request: &'a RequestTemplate, binding: &'a Binding) -> Option<Self> {
        let input = binding.input()?;
        let values = Values::of(request, input);
        let sends_null = binding.place.is_body()
            && !input.path.is_empty()
            && request
                .declared_schema()
                .is_some_and(|schema| schema.describes(&input.path))
            && values.may_be_null;
        Some(Self {
            binding,
            input,
            is_required: input.required || values.is_demanded,
            sends_null,
            values,
        })
    }

    /// The values other than null.
    pub fn shape(&self) -> Shape<'_> {
        self.values.shape()
    }

    /// Whether it stands on the wire as bare text, where `5` and `"5"` are the same.
    pub fn is_text(&self) -> bool {
        !self.binding.place.is_body() && self.binding.style != Style::Json
    }

    /// Whether the caller can make up names that stand beside those of other bindings.
    pub fn chooses_keys(&self, request: &RequestTemplate) -> bool {
        let spreads = match self.binding.place {
            Place::WholeBody => return true,
            Place::Body => request
                .body
                .as_ref()
                .is_some_and(|body| body.format != Format::Json),
            place => matches!(place, Place::Query | Place::Cookie),
        };
        let spreads_arrays = matches!(self.binding.style, Style::DeepObject | Style::Nested);
        spreads
            && (self.shape().may_be("object") || (spreads_arrays && self.shape().may_be("array")))
    }
}

/// As [`Offer::chooses_keys`], for the holes of a template.
pub fn template_chooses_keys(request: &RequestTemplate, binding: &Binding) -> bool {
    let is_form = request
        .body
        .as_ref()
        .is_some_and(|body| body.format != Format::Json);
    let has_own_keys = matches!(
        binding.template(),
        Some(Template::Object(_) | Template::List(_))
    );
    let spreads = (binding.place.is_body() && is_form)
        || (binding.place == Place::WholeBody && !has_own_keys);
    spreads
        && whole_inputs(request, binding).any(|input| {
            let values = Values::of(request, input);
            values.shape().may_be("object") || values.shape().may_be("array")
        })
}

/// The inputs that a template sends as they are.
pub fn whole_inputs<'a>(
    request: &'a RequestTemplate,
    binding: &'a Binding,
) -> impl Iterator<Item = &'a Input> {
    binding.holes().filter_map(|hole| match hole {
        Hole::Input(name) | Hole::Each(name) => request.input_named(name),
        _ => None,
    })
}

/// Renames the fields, since the upstream sees no difference between two inputs that it gets alike.
fn with_wire_names(declared: &Value, rule: &Rule) -> Value {
    let mut schema = declared.clone();
    let Some(fields) = &rule.fields else {
        return schema;
    };
    let object = if schema.get("items").is_some() {
        &mut schema["items"]
    } else {
        &mut schema
    };
    if object.get("properties").is_some() {
        let renamed = fields.iter().map(|field| {
            (
                field.wire_name.clone(),
                with_wire_names(&object["properties"][&field.name], &field.rule),
            )
        });
        object["properties"] = crate::base::json::Object::from_iter(renamed).into();
        let required = fields.iter().filter(|field| field.required);
        object["required"] = required.map(|field| field.wire_name.as_str()).collect();
    }
    schema
}
