//! An input schema that the definition spells out. It is enforced beside the bindings' own rules.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::base::json::Object;
use crate::base::json_schema::{self, Kind, SchemaError, Validator, has_type, reference, resolve};

#[derive(Debug)]
pub struct DeclaredSchema {
    pub document: Value,
    /// If it was made from an API description or a snapshot.
    pub operation: Option<Arc<DescribedOperation>>,
    /// Compiled on first use: most tools of a large file are never called.
    validator: OnceLock<Result<Validator, SchemaError>>,
}

/// What it takes to find an operation again: the `spec`, the `spec-root` and the `op`.
#[derive(Debug)]
pub struct DescribedOperation {
    pub file: PathBuf,
    pub root: Option<PathBuf>,
    pub op: String,
}

impl DeclaredSchema {
    pub fn new(document: Value) -> Self {
        Self {
            document,
            operation: None,
            validator: OnceLock::new(),
        }
    }

    pub fn validator(&self) -> Result<&Validator, &SchemaError> {
        self.validator
            .get_or_init(|| json_schema::compile(&self.document))
            .as_ref()
    }

    pub fn is_compiled(&self) -> bool {
        self.validator.get().is_some()
    }

    pub fn is_closed(&self) -> bool {
        self.document.get("additionalProperties") == Some(&Value::Bool(false))
            && self.document.get("patternProperties").is_none()
    }

    pub fn declares(&self, name: &str) -> bool {
        self.describes(&[name.to_owned()])
    }

    pub fn describes(&self, path: &[String]) -> bool {
        !self.schemas_at(path).is_empty()
    }

    /// The schema that always holds for the value at `path`, as far as `properties` alone lead to one.
    pub fn property(&self, path: &[String]) -> Option<&Value> {
        let mut schema = &self.document;
        for key in path {
            schema = schema.get("properties")?.get(key)?;
        }
        Some(schema)
    }

    pub fn property_names(&self, path: &[String]) -> impl Iterator<Item = &str> {
        self.schemas_at(path)
            .into_iter()
            .filter_map(|schema| schema.get("properties")?.as_object())
            .flat_map(Object::keys)
            .map(String::as_str)
    }

    /// The one type that the schema names for the value at `path`. A branch that names none may allow others.
    pub fn named_kind_at(&self, path: &[String]) -> Option<Kind> {
        Self::kind_in(&self.schemas_at(path))
    }

    /// The type that the value at `path` is sure to have, which is what a guard may rely on.
    pub fn kind_at(&self, path: &[String]) -> Option<Kind> {
        self.named_kind_at(path)
            .filter(|kind| json_schema::is_always(&self.document, path, *kind))
    }

    pub(super) fn kind_in(schemas: &[&Value]) -> Option<Kind> {
        let mut kinds = Kind::NAMED.iter().filter(|kind| {
            schemas
                .iter()
                .any(|schema| kind.name().is_some_and(|name| has_type(schema, name)))
        });
        kinds.next().filter(|_| kinds.next().is_none()).copied()
    }

    pub(super) fn admits_compound(&self, path: &[String]) -> bool {
        self.schemas_at(path)
            .iter()
            .any(|schema| has_type(schema, "array") || has_type(schema, "object"))
    }

    /// Whether it says more of the value at `path` than its type.
    pub(super) fn constrains(&self, path: &[String]) -> bool {
        const CHECKS: [&str; 11] = [
            "enum",
            "const",
            "pattern",
            "minimum",
            "maximum",
            "exclusiveMinimum",
            "exclusiveMaximum",
            "multipleOf",
            "minLength",
            "maxLength",
            "maxItems",
        ];
        let mut schemas = self.schemas_at(path);
        schemas.extend(
            self.with_branches(
                schemas
                    .iter()
                    .filter_map(|schema| schema.get("items"))
                    .collect(),
            ),
        );
        schemas
            .iter()
            .any(|schema| CHECKS.iter().any(|keyword| schema.get(keyword).is_some()))
    }

    /// Every schema that speaks of the value at `path`, through references and combinators.
    pub fn schemas_at(&self, path: &[String]) -> Vec<&Value> {
        let mut schemas = self.with_branches(vec![&self.document]);
        for key in path {
            let inside = schemas
                .iter()
                .filter_map(|schema| schema.get("properties")?.get(key));
            schemas = self.with_branches(inside.collect());
        }
        schemas
    }

    pub fn with_branches<'a>(&'a self, mut schemas: Vec<&'a Value>) -> Vec<&'a Value> {
        let mut next = 0;
        while let Some(&schema) = schemas.get(next) {
            let target = reference(schema).and_then(|to| resolve(&self.document, to));
            let is_new = |target: &&Value| !schemas.iter().any(|seen| std::ptr::eq(*seen, *target));
            let target = target.filter(is_new);
            schemas.extend(target);
            schemas.extend(
                ["allOf", "anyOf", "oneOf"]
                    .iter()
                    .filter_map(|keyword| schema.get(keyword)?.as_array())
                    .flatten(),
            );
            next += 1;
        }
        schemas
    }
}

/// The copy's document may still be changed, so it compiles its own validator.
impl Clone for DeclaredSchema {
    fn clone(&self) -> Self {
        Self {
            operation: self.operation.clone(),
            ..Self::new(self.document.clone())
        }
    }
}
