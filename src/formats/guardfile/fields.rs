//! `field`, `array` and `object`: inputs with a type and checks.

use super::reader::Reader;
use crate::base::diagnostic::{Report, Span, quoted};
use crate::base::json_schema::Kind;
use crate::formats::settings::{self, Block};
use crate::plan::{Field, Place, Rule, Style};

/// Where a node's inputs go.
#[derive(Clone, Copy)]
pub struct Target {
    pub place: Place,
    /// An API description has their names and types, so the grant need not.
    pub is_described: bool,
}

impl Target {
    pub fn new(grant: &Reader<'_>, place: Place) -> Self {
        Self {
            place,
            is_described: grant.has("op"),
        }
    }
}

pub struct DeclaredField {
    pub field: Field,
    pub style: Style,
    pub span: Span,
}

pub fn read_all(parent: &mut Reader<'_>, target: Target) -> Vec<DeclaredField> {
    let keys: &[&str] = match target.place {
        Place::Body => &["field", "array", "object"],
        _ => &["field", "array"],
    };
    parent
        .children(keys)
        .into_iter()
        .filter_map(|node| read(node, target))
        .collect()
}

pub fn check_not_empty(name: &str, node: &Reader<'_>) {
    if name.is_empty() {
        node.error("has an input with an empty name", "name it");
    }
}

fn read(mut node: Reader<'_>, target: Target) -> Option<DeclaredField> {
    let name = node.subject("name");
    let rule = read_rule(&mut node, target);
    let required = node.flag("required");
    let upstream = node.string("upstream");
    if target.place == Place::Path && required == Some(false) {
        node.error(
            "makes a path placeholder optional",
            "remove `required`; a placeholder is always required",
        );
    }
    let style = settings::read_style(&mut node, target.place);

    let name = name?;
    check_not_empty(&name.value, &node);
    let field = Field {
        wire_name: upstream.unwrap_or(name.value.clone()),
        name: name.value,
        required: required.unwrap_or_default(),
        rule,
    };
    Some(DeclaredField {
        field,
        style,
        span: name.span,
    })
}

fn read_rule(node: &mut Reader<'_>, target: Target) -> Rule {
    let is_in_body = target.place == Place::Body;
    let mut rule = Rule {
        description: node.string("describe"),
        ..Rule::default()
    };
    match node.name().value.as_str() {
        "field" => rule.kind = settings::read_kind(node, "type", Kind::SCALARS).unwrap_or_default(),
        "array" => {
            let allowed = if is_in_body {
                Kind::NAMED
            } else {
                Kind::SCALARS
            };
            rule.kind = Kind::Array;
            rule.items = settings::read_kind(node, "items", allowed).unwrap_or_default();
        }
        _ => rule.kind = Kind::Object,
    }
    if rule.kind != Kind::Object {
        settings::read_constraints(node, "enum", &mut rule);
    }
    if is_in_body && matches!(rule.kind, Kind::Array | Kind::Object) {
        read_contents(node, target, &mut rule);
    }
    rule.is_distinct = node.flag("distinct").unwrap_or_default();
    if is_in_body {
        settings::read_part_type(node, &mut rule);
    }
    rule
}

/// What an object, or each item of an array, may hold.
pub fn read_contents(node: &mut Reader<'_>, target: Target, rule: &mut Rule) {
    let is_raw = node.flag("raw").unwrap_or_default();
    let fields = read_all(node, target);
    check_nested(&fields, target.place, node.report());
    let element = rule.element();
    if fields.is_empty() {
        if is_raw {
            allow_any_contents(node, rule);
        } else if matches!(element, Kind::Object | Kind::Array) && !target.is_described {
            node.error(
                "declares no fields",
                "declare them, or pass its contents unchecked with `raw=#true`",
            );
        }
    } else if is_raw {
        node.error(
            "is `raw` and also declares fields",
            "keep one: `raw` passes the contents unchecked",
        );
    } else if matches!(element, Kind::Object | Kind::Scalar) {
        rule.items = Kind::Object;
        rule.fields = Some(fields.into_iter().map(|declared| declared.field).collect());
    } else {
        node.error(
            "has fields, but its items are not objects",
            "remove `items`, or the fields",
        );
    }
}

fn allow_any_contents(node: &Reader<'_>, rule: &mut Rule) {
    if rule.element() == Kind::Scalar {
        rule.items = Kind::Any;
    } else if Kind::SCALARS.contains(&rule.element()) {
        node.report().warn(
            node.span(),
            "`raw` does nothing on a list whose items have a type",
            "remove `raw`, or `items`",
        );
    }
}

fn check_nested(fields: &[DeclaredField], place: Place, report: &Report) {
    for (index, later) in fields.iter().enumerate() {
        let name = quoted(&later.field.name);
        if later.style != Style::default_in(place) {
            report.warn(
                later.span,
                format!("`style` does nothing on the nested field {name}"),
                "remove `style` and `explode`, or put them on the outermost field",
            );
        }
        let same = fields[..index].iter().find(|earlier| {
            earlier.field.name == later.field.name
                || earlier.field.wire_name == later.field.wire_name
        });
        if let Some(earlier) = same {
            let message = format!("the field {name} is declared twice");
            report.clash(earlier.span, later.span, message, "keep one");
        }
    }
}
