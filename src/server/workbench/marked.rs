//! Text in stretches that each say where they come from.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::plan::{Binding, Credential, Hole, Source, SourcedPin, Sources, Template};

#[derive(Serialize)]
pub struct Stretch {
    pub text: String,
    /// `fixed`, `caller`, `pinned`, `credential`, or `mixed` for pins with the caller's values among them.
    source: &'static str,
    /// For a secret: the shell variable that could stand for its mask.
    #[serde(skip)]
    pub variable: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Marked(pub Vec<Stretch>);

impl Marked {
    pub fn push(&mut self, text: &str, binding: Option<&Binding>) {
        let secret = binding.filter(|binding| binding.is_secret());
        let source = binding.map_or("fixed", source_of);
        self.push_from(text, source, secret.and_then(variable_for));
    }

    /// For a key of the body under which several bindings merge.
    pub fn push_merged(&mut self, text: &str, bindings: &[&Binding]) {
        let sources = BTreeSet::from_iter(bindings.iter().copied().map(source_of));
        let only = sources.first().filter(|_| sources.len() == 1);
        self.push_from(text, only.copied().unwrap_or("mixed"), None);
    }

    fn push_from(&mut self, text: &str, source: &'static str, variable: Option<String>) {
        match self.0.last_mut() {
            Some(last) if last.source == source && last.variable == variable => last.text += text,
            _ => self.0.push(Stretch {
                text: text.into(),
                source,
                variable,
            }),
        }
    }
}

fn source_of(binding: &Binding) -> &'static str {
    let mut has_other_values = false;
    binding.value.walk(&mut |part| {
        has_other_values |= match part {
            Template::Fixed(_) => true,
            Template::Hole(hole) => !matches!(
                hole.value,
                Hole::OwnInput(_) | Hole::Input(_) | Hole::Each(_) | Hole::Base64(_)
            ),
            Template::Object(_) | Template::List(_) | Template::When { .. } => false,
        };
    });
    if binding.is_credential() {
        "credential"
    } else if !has_other_values {
        "caller"
    } else if binding.input_names().is_empty() {
        "pinned"
    } else {
        "mixed"
    }
}

#[derive(Serialize)]
pub struct Header {
    pub name: String,
    pub value: Marked,
}

/// The variable that the definition reads, else one that is named after its place.
pub fn variable(source: Option<&Sources>, place: &str) -> String {
    let name = match source.and_then(|source| source.0.first()) {
        Some(Source::Env(name)) => name.clone(),
        _ => place.to_uppercase(),
    };
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| c.is_ascii_digit()) {
        format!("_{name}")
    } else {
        name
    }
}

/// `None` for a secret that is only a part of its value.
pub fn variable_for(binding: &Binding) -> Option<String> {
    let of_pin = |pin: &SourcedPin| {
        let whole = Some(&pin.value).filter(|_| pin.from_query.is_none());
        variable(whole, &format!("pinned_{}", binding.name()))
    };
    match binding.value.as_hole()? {
        Hole::Source(pin) => Some(of_pin(pin)),
        Hole::Credential(credential) => Some(match &**credential {
            Credential::Token { value, .. }
                if binding.name().eq_ignore_ascii_case("authorization") =>
            {
                variable(Some(value), "token")
            }
            Credential::Token { value, .. } => variable(Some(value), binding.name()),
            _ => "ACCESS_TOKEN".into(),
        }),
        _ => None,
    }
}
