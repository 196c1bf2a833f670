//! Holds a body, as it will be sent, to the restrictions on places inside it.

use serde_json::Value;

use super::body_tree::Leaf;
use super::refusal::Refusal;
use super::template::value_at;
use crate::base::json::Position;
use crate::plan::{BodyRestriction, Breach, Place, RequestTemplate};

/// The values at `hidden_at` are not known yet, and are checked when they are.
pub fn check(
    request: &RequestTemplate,
    leaves: &[Leaf<'_>],
    hidden_at: &[Vec<String>],
    refusal: &mut Refusal,
) {
    if request.body_restrictions.is_empty() {
        return;
    }
    let mut hidden = Vec::new();
    for (binding, value) in leaves {
        hidden.extend(hidden_at.iter().filter_map(|at| match at.split_first() {
            _ if binding.place == Place::WholeBody => value_at(value, at),
            Some((key, rest)) if *key == binding.name => value_at(value, rest),
            _ => None,
        }));
    }
    for rule in &request.body_restrictions {
        match breach_in(rule, leaves, &hidden) {
            None => {}
            // An input that was refused is missing here, and has been reported.
            Some(Breach::Missing) if refusal.count() > 0 => {}
            Some(breach) => refusal.forbid(&Position::Input(&rule.input), || rule.explain(&breach)),
        }
    }
}

fn breach_in<'v>(
    rule: &BodyRestriction,
    leaves: &'v [Leaf<'_>],
    hidden: &[&Value],
) -> Option<Breach<'v>> {
    let mut members = Vec::new();
    for (binding, value) in leaves {
        if binding.place == Place::Body {
            members.push((binding.name.as_str(), &**value));
        } else if let Some(object) = value.as_object() {
            members.extend(object.iter().map(|(key, member)| (key.as_str(), member)));
        } else {
            return rule.breach_at(value, 0, hidden);
        }
    }
    rule.breach_in(members, hidden)
}
