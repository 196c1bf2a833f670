//! A body pin is sent as it is written, so one that looks like a value source does not load.

use serde_json::Value;

use super::context::Context;
use super::source::source_kind;
use crate::base::diagnostic::{Span, Spanned, quoted};
use crate::plan::{Quoting, Template, Text, TextPiece, Variable};

/// `help_for` says how the format at hand reads a kind of source into a body.
pub fn check_body_pin(
    context: &Context<'_>,
    key: &Spanned<String>,
    template: &Template,
    help_for: fn(&str) -> String,
) {
    let lint = Lint {
        context,
        span: key.span,
        help_for,
    };
    lint.template(&key.value, template);
}

/// Other languages have `${name}` too, but not with a claim or with one of tenon's forms.
pub fn check_fixed_text(context: &Context<'_>, span: Span, text: &str) {
    let is_hole = |piece: &TextPiece| match piece {
        TextPiece::Fixed(_) => false,
        TextPiece::Value(variable, quoting) => {
            matches!(variable, Variable::Claim(_))
                || !matches!(quoting, Quoting::Bare | Quoting::Raw)
        }
    };
    let has_hole =
        text.contains("${") && Text::parse(text).is_ok_and(|text| text.pieces.iter().any(is_hole));
    if has_hole && !context.literals.borrow().contains(text) {
        let message =
            "this text has a `${…}`, but is no `text` hole, so it is sent as it is written";
        let help = "make it a `text` hole in a `template`, as in `(text)\"…\"`; or a `literal` hole, if that is meant";
        context.report.error(span, message, help);
    }
}

struct Lint<'a> {
    context: &'a Context<'a>,
    span: Span,
    help_for: fn(&str) -> String,
}

impl Lint<'_> {
    fn template(&self, key: &str, template: &Template) {
        match template {
            Template::Fixed(value) => self.value(key, value),
            Template::Object(members) => {
                for (key, member) in members {
                    self.template(key, member);
                }
            }
            Template::List(items) => {
                for item in items {
                    self.template(key, item);
                }
            }
            Template::When { then, .. } => self.template(key, then),
            Template::Hole(_) => {}
        }
    }

    fn value(&self, key: &str, value: &Value) {
        if let Some(kind) = source_named_by(self.context, value) {
            let message = format!(
                "the pinned key {} is sent as it is written: {} is no value source here",
                quoted(key),
                quoted(kind)
            );
            return self
                .context
                .report
                .error(self.span, message, (self.help_for)(kind));
        }
        match value {
            Value::String(text) => check_fixed_text(self.context, self.span, text),
            Value::Array(items) => {
                for item in items {
                    self.value(key, item);
                }
            }
            Value::Object(members) => {
                for (key, member) in members {
                    self.value(key, member);
                }
            }
            _ => {}
        }
    }
}

/// `tenant claim "org"` is the list `["claim", "org"]`, and `{"claim": "org"}` an object.
fn source_named_by<'v>(context: &Context<'_>, value: &'v Value) -> Option<&'v str> {
    let (kind, address) = match value {
        Value::Array(items) => match items.as_slice() {
            [Value::String(kind), Value::String(address)] => (kind, address.as_str()),
            _ => return None,
        },
        Value::Object(members) => {
            let mut named = members.iter().filter(|(key, member)| {
                *key != "from" && !(*key == "secret" && member.is_boolean())
            });
            match (named.next()?, named.next()) {
                ((kind, inner), None) if kind == "value" => return source_named_by(context, inner),
                ((kind, address), None) => (kind, address.as_str()?),
                _ => return None,
            }
        }
        _ => return None,
    };
    // A label such as `env "prod"` is far more common than a variable in lower case.
    let is_label = kind == "env" && address.contains(char::is_lowercase);
    let is_meant = is_label || context.literals.borrow().contains(address);
    (context.is_source(&source_kind(kind)) && !is_meant).then_some(kind)
}
