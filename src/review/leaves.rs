//! A binding as the leaves of a tree, each with its source.

use std::fmt::Write;

use serde_json::Value;

use super::summary;
use crate::plan::{Binding, Fill, Hole, RequestTemplate, Template};

pub struct Leaf<'a> {
    /// From the binding's name on: a string for a key, a number for an item of a list.
    pub keys: Vec<Value>,
    pub source: &'static str,
    pub detail: String,
    /// The inputs without which it is left out.
    pub when: Vec<&'a str>,
    pub input: Option<Vec<String>>,
    pub value: Option<&'a Value>,
}

pub fn leaves_of<'a>(request: &RequestTemplate, binding: &'a Binding) -> Vec<Leaf<'a>> {
    let mut keys: Vec<Value> = binding
        .full_name()
        .iter()
        .map(|key| key.as_str().into())
        .collect();
    if binding.place == crate::plan::Place::WholeBody {
        keys.clear();
    }
    let Some(template) = binding.template() else {
        return vec![Leaf {
            keys,
            source: summary::fill(binding),
            detail: summary::detail(request, binding),
            when: Vec::new(),
            input: binding.input().map(|input| input.path.to_vec()),
            value: match &binding.fill {
                Fill::Pin(value) => Some(value),
                _ => None,
            },
        }];
    };
    let mut leaves = Vec::new();
    add_leaves(request, template, keys, &[], &mut leaves);
    for leaf in &mut leaves {
        let mut words = vec![std::mem::take(&mut leaf.detail)];
        words.extend(leaf.when.iter().map(|name| format!("when {name} is given")));
        words.extend(summary::of_place_rules(binding));
        leaf.detail = words.join(", ");
    }
    leaves
}

fn add_leaves<'a>(
    request: &RequestTemplate,
    template: &'a Template,
    keys: Vec<Value>,
    when: &[&'a str],
    leaves: &mut Vec<Leaf<'a>>,
) {
    let below = |key: Value| [&keys[..], &[key]].concat();
    match template {
        Template::Object(members) => {
            for (key, member) in members {
                add_leaves(request, member, below(key.as_str().into()), when, leaves);
            }
        }
        Template::List(items) => {
            for (index, item) in items.iter().enumerate() {
                add_leaves(request, item, below(index.into()), when, leaves);
            }
        }
        Template::When { input, then } => add_leaves(
            request,
            then,
            keys,
            &[when, &[&input.value]].concat(),
            leaves,
        ),
        Template::Fixed(value) => leaves.push(Leaf {
            keys,
            source: "pin",
            detail: value.to_string(),
            when: when.into(),
            input: None,
            value: Some(value),
        }),
        Template::Hole(hole) => {
            let input = match hole.value.input_names()[..] {
                [name] => request.input_named(name),
                _ => None,
            };
            leaves.push(Leaf {
                keys,
                source: source_of(&hole.value),
                detail: summary::of_hole(&hole.value),
                when: when.into(),
                input: input.map(|input| input.path.to_vec()),
                value: None,
            });
        }
    }
}

fn source_of(hole: &Hole) -> &'static str {
    match hole {
        Hole::Text(_) => "template",
        Hole::Lookup(_) => "lookup",
        _ if hole.is_pin() => "pin",
        _ => "caller",
    }
}

/// Such as `filter[0].tenant`.
pub fn name_of(keys: &[Value]) -> String {
    let mut name = String::new();
    for key in keys {
        match key.as_str() {
            Some(key) if name.is_empty() => name += key,
            Some(key) => name.extend([".", key]),
            None => {
                let _ = write!(name, "[{key}]");
            }
        }
    }
    name
}
