//! A place in the request, and what fills it.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::{
    AwsSigV4, Credential, Hole, Input, OAuth, Place, Restriction, Restrictions, Rule, Source,
    SourcedPin, Style, Template,
};
use crate::base::diagnostic::{Span, Spanned, quoted};
use crate::base::json::KeyPath;
use crate::base::json_schema::Kind;

#[derive(Clone, Debug)]
pub struct Binding {
    pub place: Place,
    /// The name on the wire.
    pub name: String,
    /// For a leaf below a key of the body: the keys that lead on from `name`.
    pub inner: KeyPath,
    /// A template or a description spells the name so, and a dot in it is no mistake.
    pub has_exact_name: bool,
    pub fill: Fill,
    pub style: Style,
    /// Its whole value must meet all of these.
    pub restrictions: Vec<Arc<Restriction>>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Fill {
    Input(Box<Input>),
    Pin(Value),
    /// A pin that is read from a source when a call needs it.
    SourcedPin(SourcedPin),
    Credential(Arc<Credential>),
    /// It has a hole, or it would be a pin.
    Template(Template),
}

impl Binding {
    pub fn new(place: Place, name: impl Into<String>, fill: Fill, span: Span) -> Self {
        Self {
            place,
            name: name.into(),
            inner: KeyPath::default(),
            has_exact_name: false,
            fill,
            style: Style::default_in(place),
            restrictions: Vec::new(),
            span,
        }
    }

    pub fn from_input(place: Place, name: impl Into<String>, input: Input, span: Span) -> Self {
        Self::new(place, name, Fill::Input(Box::new(input)), span)
    }

    /// Beside inputs for the body's keys: whatever else the caller gives, as further keys.
    pub fn other_keys(span: Span) -> Self {
        let input = Input::new(KeyPath::default(), false, Rule::of(Kind::Any));
        Self::from_input(Place::WholeBody, "", input, span)
    }

    pub fn credential(place: Place, name: Spanned<String>, credential: Credential) -> Self {
        Self::new(
            place,
            name.value,
            Fill::Credential(Arc::new(credential)),
            name.span,
        )
    }

    /// A credential in the `Authorization` header.
    pub fn authorization(credential: Credential, span: Span) -> Self {
        Self::credential(
            Place::Header,
            span.around("Authorization".into()),
            credential,
        )
    }

    pub fn from_template(
        place: Place,
        name: impl Into<String>,
        template: Template,
        span: Span,
    ) -> Self {
        let fill = match template {
            Template::Fixed(value) => Fill::Pin(value),
            template => Fill::Template(template),
        };
        Self::new(place, name, fill, span)
    }

    pub fn template(&self) -> Option<&Template> {
        match &self.fill {
            Fill::Template(template) => Some(template),
            _ => None,
        }
    }

    /// Its template, or its pinned value as one.
    pub fn as_template(&self) -> Option<Template> {
        match &self.fill {
            Fill::Pin(value) => Some(Template::Fixed(value.clone())),
            _ => self.template().cloned(),
        }
    }

    pub fn holes(&self) -> impl Iterator<Item = &Hole> {
        self.template()
            .map(Template::holes)
            .unwrap_or_default()
            .into_iter()
            .map(|hole| &hole.value)
    }

    /// The names of the inputs that have a say in it.
    pub fn input_names(&self) -> Vec<String> {
        match &self.fill {
            Fill::Input(input) => vec![input.path.join(".")],
            Fill::Template(all) => all.input_names().into_iter().map(Into::into).collect(),
            Fill::Pin(_) | Fill::SourcedPin(_) | Fill::Credential(_) => Vec::new(),
        }
    }

    pub fn reads_input(&self, name: &str) -> bool {
        self.input_names().iter().any(|own| own == name)
    }

    /// Its name, and each key that the definition spells inside its value.
    pub fn keys_at_any_depth(&self) -> Vec<&str> {
        let own = [&self.name].into_iter().chain(&self.inner);
        let mut keys: Vec<&str> = own.map(String::as_str).collect();
        let mut rules = Vec::from_iter(self.input().map(|input| &input.rule));
        while let Some(rule) = rules.pop() {
            for field in rule.fields.iter().flatten() {
                keys.push(&field.wire_name);
                rules.push(&field.rule);
            }
        }
        if let Some(template) = self.template() {
            template.walk(&mut |node| {
                if let Template::Object(members) = node {
                    keys.extend(members.iter().map(|(key, _)| key.as_str()));
                }
            });
        }
        keys
    }

    pub fn has_place_of(&self, other: &Self) -> bool {
        self.place == other.place && self.place.is_same_name(&self.name, &other.name)
    }

    /// Each value that it reads from a source and does not use as a credential.
    pub fn sourced_pins(&self) -> Vec<&SourcedPin> {
        match &self.fill {
            Fill::SourcedPin(pin) => vec![pin],
            _ => self.holes().filter_map(Hole::sourced_pin).collect(),
        }
    }

    /// Its name, with the keys below it for a leaf of the body.
    pub fn full_name(&self) -> KeyPath {
        [&self.name]
            .into_iter()
            .chain(&self.inner)
            .cloned()
            .collect()
    }

    /// `set { a { b 1 } }`, for a pinned body key that reads as the path `a.b`.
    pub fn nested_spelling(&self) -> Option<String> {
        let is_word = |key: &str| {
            !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        };
        let is_pin = self.place == Place::Body && self.input().is_none() && !self.is_credential();
        if !is_pin || !self.name.contains('.') || !self.name.split('.').all(is_word) {
            return None;
        }
        // Text could be a credential.
        let value = match &self.fill {
            Fill::Pin(Value::Number(number)) => number.to_string(),
            Fill::Pin(Value::Bool(flag)) => format!("#{flag}"),
            _ => "…".into(),
        };
        let keys = self.name.replace('.', " { ");
        let ends = " }".repeat(self.name.split('.').count());
        Some(quoted(&format!("set {{ {keys} {value}{ends}")))
    }

    /// Those that hold its whole value. In the body, a pin or template is checked as it is sent.
    pub fn restrictions_in<'r>(&self, all: &'r Restrictions) -> &'r [Arc<Restriction>] {
        if all.is_empty() || (self.place.is_body() && self.input().is_none()) {
            return &[];
        }
        all.at(self.place, self.full_name())
    }

    pub fn is_restricted(&self) -> bool {
        !self.restrictions.is_empty()
    }

    /// The first of its restrictions that does not allow this text.
    pub fn restriction_against(&self, text: &str) -> Option<&Restriction> {
        let mut rules = self.restrictions.iter().map(AsRef::as_ref);
        rules.find(|rule| !rule.allows(text))
    }

    /// What follows "must match".
    pub fn restrictions_in_words(&self) -> String {
        let each: Vec<String> = self
            .restrictions
            .iter()
            .map(|rule| rule.wording())
            .collect();
        each.join(", and also ")
    }

    /// Why this text may not be its value.
    pub fn objection_to(&self, text: &str) -> Option<&'static str> {
        if self.style == Style::Segments && text.split('/').any(str::is_empty) {
            return Some("must not be empty, start or end with `/`, or have `//`");
        }
        // An input is percent-encoded. A fixed cookie is sent as it is written.
        if self.place == Place::Cookie && self.input().is_none() && !is_cookie_value(text) {
            return Some(
                "must not have a space, `\"`, `,`, `;`, `\\` or anything but ASCII, which a cookie cannot hold; percent-encode it",
            );
        }
        self.place.objection_to(text)
    }

    /// Whether it has a name among others that an upstream may confuse it with.
    pub fn can_have_twin(&self) -> bool {
        matches!(self.place, Place::Query | Place::Body | Place::Cookie)
    }

    pub fn is_credential(&self) -> bool {
        matches!(self.fill, Fill::Credential(_))
    }

    pub fn oauth(&self) -> Option<&OAuth> {
        let Fill::Credential(credential) = &self.fill else {
            return None;
        };
        match &**credential {
            Credential::OAuth(oauth) => Some(oauth),
            Credential::Token { .. } | Credential::Basic { .. } | Credential::AwsSigV4(_) => None,
        }
    }

    pub fn exchanges_token(&self) -> bool {
        self.oauth().is_some_and(|oauth| oauth.exchanges.is_some())
    }

    /// Whether it is read from, or bought with, something that the caller brings.
    pub fn is_personal(&self) -> bool {
        self.exchanges_token()
            || self
                .sources()
                .any(|source| matches!(source, Source::CallerHeader(_) | Source::Claim(_)))
    }

    pub fn aws_sigv4(&self) -> Option<&AwsSigV4> {
        let Fill::Credential(credential) = &self.fill else {
            return None;
        };
        match &**credential {
            Credential::AwsSigV4(aws) => Some(aws),
            Credential::Token { .. } | Credential::Basic { .. } | Credential::OAuth(_) => None,
        }
    }

    pub fn is_secret(&self) -> bool {
        self.is_credential() || self.sourced_pins().iter().any(|pin| pin.secret)
    }

    /// Every source that its value is read from.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        let lists = match &self.fill {
            Fill::Credential(credential) => credential.sources(),
            _ => self
                .sourced_pins()
                .into_iter()
                .map(|pin| &pin.value)
                .collect(),
        };
        lists.into_iter().flat_map(|sources| &sources.0)
    }

    pub fn input(&self) -> Option<&Input> {
        match &self.fill {
            Fill::Input(input) => Some(input),
            _ => None,
        }
    }
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = match self.place {
            Place::Path => "path placeholder",
            Place::Query => "query parameter",
            Place::Header => "header",
            Place::Cookie => "cookie",
            Place::Body => "body key",
            Place::WholeBody => return f.write_str("the body"),
        };
        write!(f, "{place} {}", quoted(&self.full_name().to_string()))
    }
}

/// As RFC 6265 has it.
fn is_cookie_value(text: &str) -> bool {
    let unquoted = text
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .unwrap_or(text);
    unquoted
        .bytes()
        .all(|byte| byte.is_ascii_graphic() && !b"\",;\\".contains(&byte))
}
