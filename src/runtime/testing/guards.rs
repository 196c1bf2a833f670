//! The guards of a definition, and a tool without one of them.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;

use super::checks::{self, Check};
use crate::base::diagnostic::{Span, listed, quoted};
use crate::formats::test_case::{Expected, Test};
use crate::plan::{Binding, Condition, Fill, Hole, Place, Restriction, Template, Tool};

/// One that is written once is one guard, however many tools it covers.
pub struct Guard<'a> {
    pub part: Part<'a>,
    pub tools: Vec<&'a Tool>,
}

pub enum Part<'a> {
    /// Also a template, for what is fixed in it.
    Pin(&'a Binding),
    Check(Check),
    NotEmpty(&'a str),
    Exclusive(&'a [String]),
    Restriction(&'a Arc<Restriction>),
    Condition(&'a Arc<Condition>),
    Scope(&'a str),
    /// By its name.
    Lookup(&'a str),
    Confirm,
    JsonPath,
    Returns,
    Omit,
}

/// Equal for the parts of several tools that come from one line of the definition.
#[derive(PartialEq, Eq, Hash)]
enum Origin {
    Shared(*const ()),
    Written(Span, String),
    /// Of one tool alone. It counts the guards before it.
    Own(usize),
}

pub fn of<'a>(tools: impl Iterator<Item = &'a Tool>, own_schemas: bool) -> Vec<Guard<'a>> {
    let mut guards: IndexMap<Origin, Guard<'a>> = IndexMap::new();
    for tool in tools {
        for part in parts_of(tool, own_schemas) {
            let origin = match &part {
                Part::Restriction(shared) => Origin::Shared(Arc::as_ptr(shared).cast()),
                Part::Condition(shared) => Origin::Shared(Arc::as_ptr(shared).cast()),
                Part::Pin(pin) if pin.span != Span::default() => {
                    Origin::Written(pin.span, pin.to_string())
                }
                _ => Origin::Own(guards.len()),
            };
            let tools = Vec::new();
            let guard = guards.entry(origin).or_insert(Guard { part, tools });
            if guard
                .tools
                .last()
                .is_none_or(|last| last.name() != tool.name())
            {
                guard.tools.push(tool);
            }
        }
    }
    guards.into_values().collect()
}

fn parts_of(tool: &Tool, own_schema: bool) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    for binding in tool.requests().flat_map(|request| &request.bindings) {
        // A fixed value is held to its restriction when the file loads, and no call can break it.
        if !matches!(binding.fill, Fill::Pin(_)) {
            parts.extend(binding.restrictions.iter().map(Part::Restriction));
        }
    }
    let varies =
        |binding: &Binding| binding.place.is_body() && !matches!(binding.fill, Fill::Pin(_));
    if tool.bindings.iter().any(varies) {
        let inside = tool.body_restrictions.iter();
        parts.extend(inside.map(|rule| Part::Restriction(&rule.restriction)));
    }
    parts.extend(
        tool.bindings
            .iter()
            .filter(|binding| is_pin(binding))
            .map(Part::Pin),
    );
    parts.extend(checks::of(tool, own_schema).into_iter().map(Part::Check));
    let controls = &tool.controls;
    parts.extend(
        controls
            .not_empty
            .iter()
            .map(|name| Part::NotEmpty(&name.value)),
    );
    parts.extend(
        controls
            .exclusive
            .iter()
            .map(|group| Part::Exclusive(&group.value)),
    );
    parts.extend(controls.conditions.iter().map(Part::Condition));
    parts.extend(controls.scopes.iter().map(|scope| Part::Scope(scope)));
    for lookup in &tool.lookups {
        parts.push(Part::Lookup(&lookup.name.value));
    }
    let shaping = &controls.shaping;
    parts.extend(controls.confirm.is_some().then_some(Part::Confirm));
    parts.extend(shaping.json_path.is_some().then_some(Part::JsonPath));
    parts.extend(shaping.returns.is_some().then_some(Part::Returns));
    parts.extend(shaping.omit.is_some().then_some(Part::Omit));
    parts
}

fn is_pin(binding: &Binding) -> bool {
    // It chooses the form of the reply, and is often the description's word.
    if binding.place == Place::Header && binding.name.eq_ignore_ascii_case("accept") {
        return false;
    }
    match &binding.fill {
        Fill::Input(_) | Fill::Credential(_) => false,
        Fill::Template(Template::Hole(hole)) => {
            !matches!(hole.value, Hole::Input(_) | Hole::Base64(_))
        }
        Fill::Pin(_) | Fill::SourcedPin(_) | Fill::Template(_) => true,
    }
}

impl Part<'_> {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Pin(_) => "pin",
            Self::Check(_) | Self::NotEmpty(_) | Self::Exclusive(_) => "check",
            Self::Restriction(_) => "restriction",
            Self::Condition(_) => "condition",
            Self::Scope(_) => "scope",
            Self::Lookup(_) => "lookup",
            Self::Confirm => "confirm",
            Self::JsonPath | Self::Returns | Self::Omit => "filter",
        }
    }

    /// Any other test could fail without the guard only because the rest of the tool depends on it.
    pub fn can_be_shown_by(&self, test: &Test) -> bool {
        let expected = test.case.as_ref().map(|case| &case.expected);
        let is_refusal = matches!(expected, Some(Expected::Refused { .. }));
        match self {
            Self::Check(_)
            | Self::NotEmpty(_)
            | Self::Exclusive(_)
            | Self::Restriction(_)
            | Self::Condition(_) => is_refusal,
            Self::Scope(_) => is_refusal || !test.absent.is_empty(),
            Self::Pin(_) | Self::Lookup(_) => {
                is_refusal || matches!(expected, Some(Expected::Allowed { sends: Some(_), .. }))
            }
            Self::Confirm => matches!(expected, Some(Expected::Allowed { asks: Some(_), .. })),
            Self::JsonPath | Self::Returns | Self::Omit => {
                matches!(
                    expected,
                    Some(Expected::Allowed {
                        shaped: Some(_),
                        ..
                    })
                )
            }
        }
    }

    pub fn remove_from(&self, tool: &Tool) -> Tool {
        match self {
            Self::Pin(pin) => tool.changed(&|draft| {
                draft.bindings.retain(|binding| !is_same_pin(binding, pin));
            }),
            Self::Check(check) => tool.changed(&|draft| check.remove_from(draft)),
            Self::NotEmpty(name) => tool.changed(&|draft| {
                draft
                    .controls
                    .not_empty
                    .retain(|other| other.value != *name);
            }),
            Self::Exclusive(group) => tool.changed(&|draft| {
                draft
                    .controls
                    .exclusive
                    .retain(|other| other.value != *group);
            }),
            Self::Restriction(restriction) => tool.with_restriction_replaced(restriction, None),
            Self::Condition(condition) => tool.changed(&|draft| {
                draft
                    .controls
                    .conditions
                    .retain(|other| !Arc::ptr_eq(other, condition));
            }),
            Self::Scope(scope) => tool.changed(&|draft| {
                draft.controls.scopes.retain(|other| other != scope);
            }),
            Self::Lookup(name) => without_lookup(tool, name),
            Self::Confirm => tool.changed(&|draft| draft.controls.confirm = None),
            Self::JsonPath => tool.changed(&|draft| draft.controls.shaping.json_path = None),
            Self::Returns => tool.changed(&|draft| draft.controls.shaping.returns = None),
            Self::Omit => tool.changed(&|draft| draft.controls.shaping.omit = None),
        }
    }
}

/// The conditions that read it go too, or they would refuse every call.
fn without_lookup(tool: &Tool, name: &str) -> Tool {
    let mut weakened = tool.changed(&|draft| {
        let conditions = &mut draft.controls.conditions;
        conditions.retain(|condition| condition.paths_in(name).next().is_none());
    });
    weakened.lookups.retain(|lookup| lookup.name.value != name);
    weakened
}

fn is_same_pin(binding: &Binding, pin: &Binding) -> bool {
    is_pin(binding) && binding.place == pin.place && binding.full_name() == pin.full_name()
}

/// Never with a pin's value, which may be a secret.
impl fmt::Display for Part<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pin(binding) if binding.place == Place::WholeBody => {
                f.write_str("pin on the body")
            }
            Self::Pin(binding) => write!(f, "pin on the {binding}"),
            Self::Check(check) => write!(f, "{} on {}", check.keyword, quoted(&check.input_name())),
            Self::NotEmpty(name) => write!(f, "reject-empty-argument on {}", quoted(name)),
            Self::Exclusive(group) => write!(f, "exclusive {}", listed(*group)),
            Self::Restriction(restriction) => {
                write!(
                    f,
                    "restrict {} to {}",
                    quoted(&restriction.name),
                    restriction.wording()
                )
            }
            Self::Condition(condition) => write!(f, "require {:?}", condition.message),
            Self::Scope(scope) => write!(f, "scope {}", quoted(scope)),
            Self::Lookup(name) => write!(f, "lookup {}", quoted(name)),
            Self::Confirm => f.write_str("confirm"),
            Self::JsonPath => f.write_str("json-path"),
            Self::Returns => f.write_str("returns"),
            Self::Omit => f.write_str("omit"),
        }
    }
}
