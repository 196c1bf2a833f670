//! A restriction on a place that lies inside a value of the body, or that no input fills by itself.

use std::sync::Arc;

use serde_json::Value;

use crate::base::diagnostic::quoted;
use crate::base::json::{self, KeyPath};
use crate::base::json_schema::Kind;
use crate::plan::{
    Binding, Hole, Input, NameSet, Place, RequestTemplate, Restriction, Restrictions, Template,
};

#[derive(Clone, Debug)]
pub struct BodyRestriction {
    pub restriction: Arc<Restriction>,
    /// From the top of the body.
    pub keys: KeyPath,
    /// The grant declares the place. If not, the value must match only where there is one.
    pub is_required: bool,
    /// For a template's list of which only some items have the place: how many values there must be.
    pub count_in_list: Option<usize>,
    /// What the caller calls the place.
    pub input: KeyPath,
}

/// Why a body breaks a [`BodyRestriction`].
#[derive(Debug, PartialEq)]
pub enum Breach<'v> {
    Missing,
    NoMatch(&'v Value),
    /// Something other than an object stands on the way.
    Blocked(&'v Value),
    LookAlike {
        key: &'v str,
        of: String,
    },
}

/// How a tool's request can come to have a place.
struct Reach {
    is_declared: bool,
    count_in_list: Option<usize>,
    input: KeyPath,
}

impl Reach {
    fn new(is_declared: bool, input: KeyPath) -> Self {
        Self {
            is_declared,
            count_in_list: None,
            input,
        }
    }
}

pub(super) fn of_request(
    request: &RequestTemplate,
    restrictions: &Restrictions,
) -> Vec<BodyRestriction> {
    let mut found = Vec::new();
    for name in restrictions.in_body() {
        let is_whole_input = |binding: &Binding| {
            binding.place == Place::Body
                && binding.input().is_some()
                && binding.full_name() == name.keys
        };
        if request.bindings.iter().any(is_whole_input) {
            continue;
        }
        let reaches = request
            .bindings
            .iter()
            .filter_map(|binding| reach_of(request, binding, &name.keys));
        if let Some(reach) = reaches.max_by_key(|reach| reach.is_declared) {
            found.push(BodyRestriction {
                restriction: name.restriction.clone(),
                keys: name.keys.clone(),
                is_required: reach.is_declared,
                count_in_list: reach.count_in_list,
                input: reach.input,
            });
        }
    }
    found
}

fn reach_of(request: &RequestTemplate, binding: &Binding, keys: &KeyPath) -> Option<Reach> {
    let own = match binding.place {
        Place::Body => binding.full_name(),
        Place::WholeBody => KeyPath::default(),
        _ => return None,
    };
    if own.len() > keys.len() {
        return own
            .starts_with(keys)
            .then(|| Reach::new(true, keys.clone()));
    }
    let rest = keys.strip_prefix(&*own)?;
    match binding.input() {
        Some(input) => reach_in_input(request, input, rest),
        None => reach_in_template(request, &binding.as_template()?, rest, keys),
    }
}

fn reach_in_input(request: &RequestTemplate, input: &Input, mut rest: &[String]) -> Option<Reach> {
    let mut path = input.path.clone();
    let mut rule = &input.rule;
    while let (Some(fields), [key, below @ ..]) = (&rule.fields, rest) {
        rest = below;
        if rule.kind == Kind::Array && key.parse::<usize>().is_ok() {
            continue;
        }
        let field = fields.iter().find(|field| field.wire_name == *key)?;
        path = path.child(&field.name);
        rule = &field.rule;
    }
    if rest.is_empty() {
        return Some(Reach::new(true, path));
    }
    let is_compound = |kind: Kind| kind.covers(Kind::Object) || kind.covers(Kind::Array);
    let schema = request.declared_schema();
    let kind = schema.and_then(|schema| schema.kind_at(&path));
    if !is_compound(rule.kind) || kind.is_some_and(|kind| !is_compound(kind)) {
        return None;
    }
    let path: KeyPath = path.iter().chain(rest).cloned().collect();
    let is_declared = schema.is_some_and(|schema| schema.describes(&path));
    Some(Reach::new(is_declared, path))
}

/// `rest` leads on from the template, and `keys` from the top of the body.
fn reach_in_template(
    request: &RequestTemplate,
    template: &Template,
    rest: &[String],
    keys: &KeyPath,
) -> Option<Reach> {
    let at = |is_declared| {
        let input = template
            .input_names()
            .first()
            .map(|name| KeyPath::key(*name));
        Some(Reach::new(
            is_declared,
            input.unwrap_or_else(|| keys.clone()),
        ))
    };
    let Some((key, below)) = rest.split_first() else {
        return at(true);
    };
    match template {
        Template::When { then, .. } => reach_in_template(request, then, rest, keys),
        Template::Object(members) => {
            let (_, member) = members.iter().find(|(name, _)| name == key)?;
            reach_in_template(request, member, below, keys)
        }
        Template::Fixed(Value::Object(members)) => reach_in_template(
            request,
            &Template::Fixed(members.get(key)?.clone()),
            below,
            keys,
        ),
        Template::Fixed(Value::Array(items)) => {
            let items: Vec<Template> = items.iter().cloned().map(Template::Fixed).collect();
            reach_in_list(request, &items, rest, keys)
        }
        Template::Fixed(_) => None,
        Template::List(items) => reach_in_list(request, items, rest, keys),
        Template::Hole(hole) => match &hole.value {
            Hole::Input(name) | Hole::Each(name) => {
                reach_in_input(request, request.input_named(name)?, rest)
            }
            Hole::Claim(_) | Hole::Lookup(_) => at(false),
            _ => None,
        },
    }
}

fn reach_in_list(
    request: &RequestTemplate,
    items: &[Template],
    rest: &[String],
    keys: &KeyPath,
) -> Option<Reach> {
    let reach_in = |item, rest| reach_in_template(request, item, rest, keys);
    let (first, below) = rest.split_first()?;
    if let Ok(index) = first.parse::<usize>() {
        // Where items can be left out or spread, any of them may come to stand there.
        let own = items.get(index).and_then(|item| reach_in(item, below));
        let others = || items.iter().filter(|item| !item.is_always_one_value());
        return own.or_else(|| {
            others().next()?;
            items.iter().find_map(|item| reach_in(item, below))
        });
    }
    let reaches: Vec<Option<Reach>> = items.iter().map(|item| reach_in(item, rest)).collect();
    let is_in_every_item = reaches.iter().all(|reach| {
        let reach = reach.as_ref();
        reach.is_some_and(|reach| reach.is_declared && reach.count_in_list.is_none())
    });
    let declared = reaches.iter().flatten().filter(|reach| reach.is_declared);
    let count = declared.map(|reach| reach.count_in_list.unwrap_or(1)).sum();
    let reaches = reaches.into_iter().flatten();
    Some(Reach {
        count_in_list: (!is_in_every_item && count > 0).then_some(count),
        ..reaches.rev().max_by_key(|reach| reach.is_declared)?
    })
}

impl BodyRestriction {
    /// For the top-level members of a body. A value among `hidden` is taken to match.
    pub fn breach_in<'v>(
        &self,
        members: impl IntoIterator<Item = (&'v str, &'v Value)>,
        hidden: &[&Value],
    ) -> Option<Breach<'v>> {
        let mut search = Search::new(self, hidden);
        search.among(members, 0).or_else(|| search.shortfall())
    }

    /// For the value that the first `depth` keys lead to.
    pub fn breach_at<'v>(
        &self,
        value: &'v Value,
        depth: usize,
        hidden: &[&Value],
    ) -> Option<Breach<'v>> {
        let mut search = Search::new(self, hidden);
        search.below(value, depth).or_else(|| search.shortfall())
    }

    /// It never quotes a value, which may be a secret or come from a look-up.
    pub fn explain(&self, breach: &Breach<'_>) -> String {
        let wording = self.restriction.wording();
        match breach {
            Breach::Missing => format!("required, but missing; it must match {wording}"),
            Breach::NoMatch(_) => format!("not allowed: it must match {wording}"),
            Breach::Blocked(_) => format!("must stand inside an object, and match {wording}"),
            Breach::LookAlike { key, of } => format!(
                "the key {} could be read as {1}; write {1}, or remove it",
                quoted(key),
                quoted(of)
            ),
        }
    }
}

/// For the first breach of one rule.
struct Search<'r> {
    rule: &'r BodyRestriction,
    hidden: &'r [&'r Value],
    /// For each of the rule's keys.
    look_alikes: Vec<NameSet<()>>,
    values_found: usize,
}

impl<'r> Search<'r> {
    fn new(rule: &'r BodyRestriction, hidden: &'r [&'r Value]) -> Self {
        let each = rule.keys.iter().map(|key| NameSet::of([key.as_str()]));
        Self {
            rule,
            hidden,
            look_alikes: each.collect(),
            values_found: 0,
        }
    }

    fn among<'v>(
        &mut self,
        members: impl IntoIterator<Item = (&'v str, &'v Value)>,
        depth: usize,
    ) -> Option<Breach<'v>> {
        let wanted = &self.rule.keys[depth];
        let mut found = None;
        for (key, member) in members {
            if key == wanted {
                found = Some(member);
            } else if self.look_alikes[depth].resembles(key) {
                let of = wanted.clone();
                return Some(Breach::LookAlike { key, of });
            }
        }
        match found {
            Some(member) => self.below(member, depth + 1),
            None => self.absence(),
        }
    }

    fn below<'v>(&mut self, value: &'v Value, depth: usize) -> Option<Breach<'v>> {
        let Some(key) = self.rule.keys.get(depth).filter(|_| !self.is_hidden(value)) else {
            self.values_found += 1;
            return self.mismatch_in(value);
        };
        match (value, key.parse::<usize>()) {
            (Value::Null, _) => self.absence(),
            // PHP reads such an object as a list.
            (Value::Object(members), Err(_))
                if members.keys().all(|key| key.parse::<usize>().is_ok())
                    && !members.is_empty() =>
            {
                members.values().find_map(|item| self.below(item, depth))
            }
            (Value::Object(members), _) => {
                let members = members.iter().map(|(key, member)| (key.as_str(), member));
                self.among(members, depth)
            }
            (Value::Array(items), Ok(index)) => match items.get(index) {
                Some(item) => self.below(item, depth + 1),
                None => self.absence(),
            },
            (Value::Array(items), Err(_)) if items.is_empty() => self.absence(),
            (Value::Array(items), Err(_)) => items.iter().find_map(|item| self.below(item, depth)),
            _ => Some(Breach::Blocked(value)),
        }
    }

    fn mismatch_in<'v>(&self, value: &'v Value) -> Option<Breach<'v>> {
        let is_allowed = |item: &Value| {
            self.is_hidden(item)
                || (Kind::Scalar.admits(item) && self.rule.restriction.allows(&json::plain(item)))
        };
        // An empty list names no allowed value.
        let items = match json::each(value) {
            [] => std::slice::from_ref(value),
            items => items,
        };
        let stray = items.iter().find(|item| !is_allowed(item));
        stray.map(Breach::NoMatch)
    }

    fn is_hidden(&self, value: &Value) -> bool {
        self.hidden.iter().any(|one| std::ptr::eq(*one, value))
    }

    fn absence(&self) -> Option<Breach<'static>> {
        (self.rule.is_required && self.rule.count_in_list.is_none()).then_some(Breach::Missing)
    }

    fn shortfall(&self) -> Option<Breach<'static>> {
        (self.values_found < self.rule.count_in_list?).then_some(Breach::Missing)
    }
}
