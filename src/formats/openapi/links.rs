//! Finds the references in a file, and the names that `$id` and `$anchor` give to its schemas.

use std::collections::HashMap;
use std::fmt::Write;
use std::rc::Rc;

use serde_json::Value;
use url::Url;

/// What a file lies under in the bundle, or a schema that has an `$id`.
#[derive(Clone)]
pub struct SchemaResource {
    pub url: Url,
    pub pointer: String,
}

pub struct Link {
    /// The JSON pointer to the reference's own text.
    pub pointer: String,
    pub written: String,
    pub file: Rc<SchemaResource>,
    /// The nearest schema with an `$id`, or else the file.
    pub scope: Rc<SchemaResource>,
}

#[derive(Default)]
pub struct Links {
    pub found: Vec<Link>,
    /// The pointer to each schema that has a name: a URL, or one that ends in `#anchor`.
    pub named: HashMap<String, String>,
}

impl Links {
    /// `value` is the file at `url`, whose copy lies at `pointer`.
    pub fn scan(&mut self, value: &Value, url: Url, pointer: String) {
        let file = Rc::new(SchemaResource { url, pointer });
        self.visit(value, &mut file.pointer.clone(), &file, &file);
    }

    fn visit(
        &mut self,
        value: &Value,
        pointer: &mut String,
        file: &Rc<SchemaResource>,
        scope: &Rc<SchemaResource>,
    ) {
        let length = pointer.len();
        if let Value::Array(items) = value {
            for (index, item) in items.iter().enumerate() {
                let _ = write!(pointer, "/{index}");
                self.visit(item, pointer, file, scope);
                pointer.truncate(length);
            }
        }
        let Value::Object(members) = value else {
            return;
        };
        // Few objects have such a key, and this is quicker than looking each one up.
        let may_have_names = members
            .keys()
            .any(|key| key.starts_with('$') && key != "$ref");
        let own_scope = may_have_names
            .then(|| self.note_names(value, pointer, file, scope))
            .flatten();
        let scope = own_scope.as_ref().unwrap_or(scope);
        let is_mapping = pointer.ends_with("/discriminator/mapping");
        for (key, member) in members {
            if !(member.is_object() || member.is_array() || is_mapping || key == "$ref") {
                continue;
            }
            pointer.push('/');
            pointer.push_str(jsonptr::Token::new(key).encoded());
            match member {
                Value::String(text) if key == "$ref" || (is_mapping && is_reference(text)) => {
                    let needs_no_change = scope.pointer.is_empty() && text.starts_with("#/");
                    if !needs_no_change {
                        self.found.push(Link {
                            pointer: pointer.clone(),
                            written: text.clone(),
                            file: file.clone(),
                            scope: scope.clone(),
                        });
                    }
                }
                _ => self.visit(member, pointer, file, scope),
            }
            pointer.truncate(length);
        }
    }

    /// Returns the scope that the schema opens, if it has an `$id`.
    fn note_names(
        &mut self,
        schema: &Value,
        pointer: &str,
        file: &SchemaResource,
        outer: &SchemaResource,
    ) -> Option<Rc<SchemaResource>> {
        let mut own = None;
        let id = schema["$id"].as_str().or(schema["$self"].as_str());
        if let Some(url) = id.and_then(|id| outer.url.join(id).ok()) {
            self.name(url.as_str().trim_end_matches('#').into(), pointer);
            // An `$id` with a fragment is how older drafts write an anchor.
            if url.fragment().is_none_or(str::is_empty) {
                own = Some(Rc::new(SchemaResource {
                    url: without_fragment(url),
                    pointer: pointer.into(),
                }));
            }
        }
        let scope = own.as_deref().unwrap_or(outer);
        for keyword in ["$anchor", "$dynamicAnchor"] {
            if let Some(anchor) = schema[keyword].as_str() {
                self.name(format!("{}#{anchor}", scope.url), pointer);
                self.name(format!("{}#{anchor}", file.url), pointer);
            }
        }
        own
    }

    fn name(&mut self, name: String, pointer: &str) {
        self.named.entry(name).or_insert_with(|| pointer.into());
    }
}

pub fn without_fragment(mut url: Url) -> Url {
    url.set_fragment(None);
    url
}

/// A discriminator maps a value to a reference, or to the bare name of a schema.
pub fn is_reference(mapped: &str) -> bool {
    let extensions = [".json", ".yaml", ".yml"];
    mapped.contains(['/', '#']) || extensions.iter().any(|end| mapped.ends_with(end))
}
