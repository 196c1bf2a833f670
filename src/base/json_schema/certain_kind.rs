//! Whether a schema leaves a value no other type. A branch of `anyOf` that names none allows any.

use std::collections::HashMap;

use serde_json::Value;

use super::{Kind, member, reference, resolve};
use crate::base::json;

/// Past this, the answer is no.
const MAX_DEPTH: usize = 128;

/// Whether, in all that `root` accepts, the value at `path` is absent, null or of this kind.
pub fn is_always(root: &Value, path: &[String], kind: Kind) -> bool {
    let mut proof = KindProof {
        root,
        kind,
        known: HashMap::new(),
    };
    proof.holds(root, path, 0)
}

struct KindProof<'a> {
    root: &'a Value,
    kind: Kind,
    /// By schema, and by how many keys of the path are left.
    known: HashMap<(*const Value, usize), bool>,
}

impl KindProof<'_> {
    fn holds(&mut self, schema: &Value, path: &[String], depth: usize) -> bool {
        let key = (std::ptr::from_ref(schema), path.len());
        if let Some(known) = self.known.get(&key) {
            return *known;
        }
        // A schema that refers to itself proves nothing by that.
        self.known.insert(key, false);
        let holds = depth < MAX_DEPTH
            && (self.by_own_keywords(schema, path, depth + 1)
                || self.by_parts(schema, path, depth + 1));
        self.known.insert(key, holds);
        holds
    }

    fn by_own_keywords(&mut self, schema: &Value, path: &[String], depth: usize) -> bool {
        if schema == false {
            return true;
        }
        let types = schema.get("type").map(json::each);
        let Some((key, rest)) = path.split_first() else {
            let is_covered = |name: &Value| {
                let named = name.as_str().and_then(Kind::named);
                name == "null" || named.is_some_and(|named| self.kind.covers(named))
            };
            let only_choice = schema.get("const").map(std::slice::from_ref);
            let choices = schema.get("enum").map(json::each).or(only_choice);
            let is_admitted = |choice: &Value| choice.is_null() || self.kind.admits(choice);
            return types.is_some_and(|types| types.iter().all(is_covered))
                || choices.is_some_and(|choices| choices.iter().all(is_admitted));
        };
        if types.is_some_and(|types| types.iter().all(|name| name != "object")) {
            return true;
        }
        member(schema, Some(key)).is_some_and(|inside| self.holds(inside, rest, depth))
    }

    fn by_parts(&mut self, schema: &Value, path: &[String], depth: usize) -> bool {
        let target = reference(schema).and_then(|to| resolve(self.root, to));
        let all_of = schema["allOf"].as_array().into_iter().flatten();
        let mut parts = target.into_iter().chain(all_of);
        let mut alternatives = ["anyOf", "oneOf"]
            .into_iter()
            .filter_map(|keyword| schema[keyword].as_array());
        parts.any(|part| self.holds(part, path, depth))
            || alternatives.any(|list| list.iter().all(|one| self.holds(one, path, depth)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_branch_must_name_the_kind() {
        let holds = |id: Value| {
            let root =
                json!({ "properties": { "id": id }, "$defs": { "n": { "type": "integer" } } });
            is_always(&root, &["id".into()], Kind::Integer)
        };
        assert!(holds(json!({ "allOf": [{}, { "$ref": "#/$defs/n" }] })));
        assert!(holds(
            json!({ "anyOf": [{ "type": ["integer", "null"] }, { "const": 0 }] })
        ));
        assert!(!holds(
            json!({ "anyOf": [{ "type": "integer" }, { "enum": ["me"] }] })
        ));
        assert!(!holds(
            json!({ "oneOf": [{ "type": "integer" }, { "pattern": "a" }] })
        ));
        assert!(!holds(json!({ "$ref": "#/properties/id" })));

        let typed = json!({ "properties": { "id": { "type": "integer" } } });
        let beside = |other| {
            is_always(
                &json!({ "anyOf": [typed, other] }),
                &["id".into()],
                Kind::Integer,
            )
        };
        assert!(beside(json!({ "additionalProperties": false })));
        assert!(!beside(json!({ "required": ["name"] })));
    }
}
