//! Leaves under one key of the body clash when one's path is a prefix of the other's.
//!
//! The one exception is a pin inside an object that is an input and does not declare the pinned key.

use crate::base::json::KeyPath;
use crate::base::json_schema::Kind;
use crate::plan::{Binding, Input, NameSet, RequestTemplate, Rule};

/// For two bindings with the same top-level key.
pub fn leaves_clash(request: &RequestTemplate, a: &Binding, b: &Binding) -> bool {
    let (outer, inner) = if a.inner.len() <= b.inner.len() {
        (a, b)
    } else {
        (b, a)
    };
    if outer.input().is_none() && inner.input().is_none() {
        // Both are parts of one pinned object, or neither is a part.
        return outer.inner.is_empty();
    }
    if let Some((own, other)) = outer
        .inner
        .iter()
        .zip(&inner.inner)
        .find(|(own, other)| own != other)
    {
        return (outer.input().is_none() || inner.input().is_none()) && resemble(own, other);
    }
    match (outer.input(), inner.input()) {
        (Some(object), None) => !has_room_for(request, object, &inner.inner[outer.inner.len()..]),
        _ => true,
    }
}

fn resemble(a: &str, b: &str) -> bool {
    NameSet::of([a]).resembles(b)
}

fn has_room_for(request: &RequestTemplate, input: &Input, pinned: &[String]) -> bool {
    let mut rule = &input.rule;
    let mut path = input.path.clone();
    for key in pinned {
        if !is_object(request, rule, &path) {
            return false;
        }
        // In an open object, the caller's keys are checked on each call.
        let Some(fields) = &rule.fields else {
            return true;
        };
        match fields.iter().find(|field| resemble(&field.wire_name, key)) {
            None => return true,
            Some(field) if field.wire_name != *key => return false,
            Some(field) => {
                rule = &field.rule;
                path = path.child(&field.name);
            }
        }
    }
    false
}

fn is_object(request: &RequestTemplate, rule: &Rule, path: &KeyPath) -> bool {
    let declared = request
        .declared_schema()
        .and_then(|schema| schema.named_kind_at(path));
    rule.kind == Kind::Object || (rule.kind == Kind::Any && declared == Some(Kind::Object))
}
