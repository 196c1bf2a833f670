//! A body is a tree whose leaves are bindings.

use std::collections::HashMap;

use serde_json::Value;

use crate::base::json::KeyPath;
use crate::plan::{Binding, Place, Template};

/// Takes apart each pinned object that shares its key with an input, so that the two can merge.
pub(super) fn split_shared_objects(bindings: Vec<Binding>) -> Vec<Binding> {
    // For each key: how many inputs go under it, and how many pins.
    let mut counts: HashMap<String, (usize, usize)> = HashMap::new();
    for binding in bindings
        .iter()
        .filter(|binding| binding.place == Place::Body)
    {
        let (inputs, pins) = counts.entry(binding.name.clone()).or_default();
        *(if binding.input().is_some() {
            inputs
        } else {
            pins
        }) += 1;
    }
    let mut leaves = Vec::with_capacity(bindings.len());
    for binding in bindings {
        let is_shared = binding.place == Place::Body && matches!(counts[&binding.name], (1.., 1));
        match binding.as_template().filter(|_| is_shared) {
            Some(template) => add_leaves(&binding, KeyPath::default(), template, &mut leaves),
            None => leaves.push(binding),
        }
    }
    leaves
}

impl Binding {
    /// A pinned object as one binding for each of its leaves. Any other binding is its own leaf.
    pub fn leaves(&self) -> Vec<Self> {
        let Some(template) = self.as_template() else {
            return vec![self.clone()];
        };
        let mut leaves = Vec::new();
        add_leaves(self, self.inner.clone(), template, &mut leaves);
        leaves
    }
}

fn add_leaves(whole: &Binding, inner: KeyPath, template: Template, leaves: &mut Vec<Binding>) {
    let members = match template {
        Template::Object(members) => members,
        Template::Fixed(Value::Object(members)) if !members.is_empty() => members
            .into_iter()
            .map(|(key, member)| (key, Template::Fixed(member)))
            .collect(),
        leaf => {
            leaves.push(Binding {
                inner,
                ..Binding::from_template(whole.place, &whole.name, leaf, whole.span)
            });
            return;
        }
    };
    for (key, member) in members {
        add_leaves(whole, inner.child(&key), member, leaves);
    }
}
