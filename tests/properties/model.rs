//! What an input must lead to. This follows the documented rules, and shares no code with the product.

use base64::Engine;
use serde_json::{Map, Value};
use tenon::ErrorKind;

use crate::definition::{
    AUTH_HEADER, AUTH_QUERY, Auth, Body, Constraint, DOCUMENT, Definition, Encoding, Format,
};
use crate::definition::{Input, Location, Rule, Shape, Slot, Source, USERNAME};
use crate::wire::{Content, Pairs, Wire, add};

#[derive(Debug)]
pub struct Accepted {
    /// Without the credential.
    request: Wire,
    /// Top-level input that was dropped.
    pub ignored: Vec<String>,
}

/// One reason to refuse a call, and the name that the refusal must mention.
#[derive(Debug)]
pub struct Fault {
    pub kind: ErrorKind,
    pub name: String,
}

pub fn judge(
    definition: &Definition,
    format: Format,
    origin: &str,
    input: &Value,
) -> Result<Accepted, Vec<Fault>> {
    let mut judge = Judge {
        definition,
        faults: Vec::new(),
    };
    let input = with_whole_numbers(input);
    let mut ignored = unknown_keys(&input, &definition.input_names());
    let has_no_fields = definition.body == Body::Projection
        || definition.inputs_in(Location::Body).next().is_none();
    if definition.body == Body::FullInput {
        ignored.clear();
    } else if format == Format::Guardfile && !(definition.has_body() && has_no_fields) {
        ignored.iter().for_each(|name| judge.refuse(name));
    }
    let request = judge.request(origin, &input);
    if judge.faults.is_empty() {
        Ok(Accepted { request, ignored })
    } else {
        Err(judge.faults)
    }
}

impl Accepted {
    /// What the upstream receives.
    pub fn sent(&self, definition: &Definition) -> Wire {
        self.with_credential(definition.auth, &credential(definition))
    }

    /// What a dry run shows.
    pub fn shown(&self, definition: &Definition) -> Wire {
        self.with_credential(definition.auth, "***")
    }

    fn with_credential(&self, auth: Auth, credential: &str) -> Wire {
        let mut request = self.request.clone();
        match auth {
            Auth::None => {}
            Auth::Bearer | Auth::Login | Auth::Exchange => {
                request.add_header("Authorization", &format!("Bearer {credential}"))
            }
            Auth::Basic => request.add_header("Authorization", &format!("Basic {credential}")),
            Auth::Header => request.add_header(AUTH_HEADER, credential),
            Auth::Query => add(&mut request.query, AUTH_QUERY, credential),
            Auth::AwsKey | Auth::AwsSession => {
                panic!("the model does not sign; tests/real checks signatures")
            }
        }
        request
    }
}

/// The secret in the form that is sent.
pub fn credential(Definition { auth, secret, .. }: &Definition) -> String {
    match auth {
        Auth::Basic => {
            base64::engine::general_purpose::STANDARD.encode(format!("{USERNAME}:{secret}"))
        }
        _ => secret.clone(),
    }
}

struct Judge<'a> {
    definition: &'a Definition,
    faults: Vec<Fault>,
}

impl Judge<'_> {
    fn refuse(&mut self, name: &str) {
        self.faults.push(Fault {
            kind: ErrorKind::Input,
            name: name.into(),
        });
    }

    fn request(&mut self, origin: &str, input: &Value) -> Wire {
        let definition = self.definition;
        let path = definition.path(|slot| {
            self.fill(slot, input)
                .map(|value| segment(&text(&value)))
                .unwrap_or_default()
        });
        let url = format!("{origin}{}{path}", definition.prefix.trim_end_matches('/'));
        let mut request = Wire {
            method: definition.method.into(),
            url,
            ..Wire::default()
        };
        let mut fields = Map::new();
        for slot in definition
            .slots
            .iter()
            .filter(|slot| slot.location != Location::Path)
        {
            let Some(value) = self.fill(slot, input) else {
                continue;
            };
            match slot.location {
                Location::Query => spread(&mut request.query, &slot.name, &value),
                Location::Header => request.add_header(&slot.name, &text(&value)),
                Location::Cookie => add(&mut request.cookies, &slot.name, &text(&value)),
                _ => drop(fields.insert(slot.name.clone(), value)),
            }
        }
        request.body = match (definition.body, definition.encoding) {
            _ if !definition.has_body() => Content::None,
            (Body::FullInput, _) => Content::Json(self.whole_body(input, fields)),
            (Body::FromField, _) => Content::Json(self.whole_body(&input[DOCUMENT], fields)),
            (_, Encoding::Json) => Content::Json(fields.into()),
            (_, encoding) => {
                let mut pairs = Pairs::new();
                fields
                    .iter()
                    .for_each(|(name, value)| spread(&mut pairs, name, value));
                Content::Fields(encoding, pairs)
            }
        };
        request
    }

    fn whole_body(&mut self, value: &Value, mut pins: Map<String, Value>) -> Value {
        let Value::Object(members) = value else {
            if value.is_null() || !pins.is_empty() {
                self.refuse(DOCUMENT);
            }
            return value.clone();
        };
        for key in members
            .keys()
            .filter(|key| self.is_taken_in_body(key))
            .collect::<Vec<_>>()
        {
            self.refuse(key);
        }
        pins.extend(members.clone());
        pins.into()
    }

    /// The value of a slot, if it has one.
    fn fill(&mut self, slot: &Slot, parent: &Value) -> Option<Value> {
        let input = match &slot.source {
            Source::Pin(value) => return Some(value.clone()),
            Source::Input(input) => input,
        };
        let mut value = parent;
        for key in &input.path {
            if !value.is_object() && !value.is_null() {
                self.refuse(&input.path[0]);
            }
            value = &value[key];
        }
        if !input.globs.is_empty() && !is_allowed(&input.globs, value) {
            self.faults.push(Fault {
                kind: ErrorKind::Policy,
                name: input.path[0].clone(),
            });
        }
        let checked = if value.is_null() {
            None
        } else {
            self.check(slot, input, value)
        };
        // A query or a form has no way to write an empty list or object, so one that is required would go missing.
        let is_in_pairs = slot.location == Location::Query
            || (slot.location == Location::Body && self.definition.encoding != Encoding::Json);
        let checked = checked.filter(|value| !(input.required && is_in_pairs && vanishes(value)));
        if checked.is_none() && (input.required || !value.is_null()) {
            self.refuse(&input.path[0]);
        }
        checked
    }

    fn check(&mut self, slot: &Slot, input: &Input, value: &Value) -> Option<Value> {
        let fits = match (&input.shape, value) {
            (Shape::One(rule), _) => {
                obeys(rule, value) && can_stand_in(slot.location, &text(value))
            }
            (Shape::List { items: rule, most }, Value::Array(items)) => {
                items.len() <= most.unwrap_or(usize::MAX)
                    && items.iter().all(|item| obeys(rule, item))
            }
            (Shape::Open, Value::Object(members)) if slot.location == Location::Query => {
                let taken = self.query_names_beside(slot);
                let is_free = |key, item: &Value| is_scalar(item) && !stands_for(key, &taken);
                members.iter().all(|(key, member)| {
                    member.is_null() || each(member).iter().all(|item| is_free(key, item))
                })
            }
            (Shape::Open, Value::Object(_)) => true,
            (Shape::Closed(fields), Value::Object(_)) => {
                let names = Vec::from_iter(
                    fields
                        .iter()
                        .filter_map(Slot::input)
                        .map(|input| input.path[0].as_str()),
                );
                unknown_keys(value, &names)
                    .iter()
                    .for_each(|name| self.refuse(name));
                return Some(
                    fields
                        .iter()
                        .filter_map(|field| Some((&field.name, self.fill(field, value)?)))
                        .collect(),
                );
            }
            _ => false,
        };
        fits.then(|| value.clone())
    }

    fn query_names_beside(&self, own: &Slot) -> Vec<&str> {
        let others = self
            .definition
            .slots
            .iter()
            .filter(|slot| !std::ptr::eq(*slot, own));
        let others =
            others.filter(|slot| slot.location == Location::Query || is_guarded_across(slot));
        others
            .map(|slot| slot.name.as_str())
            .chain(self.credential_name())
            .collect()
    }

    fn credential_name(&self) -> Option<&'static str> {
        (self.definition.auth == Auth::Query).then_some(AUTH_QUERY)
    }

    /// The key that is itself the checked input may stay, under exactly that name.
    fn is_taken_in_body(&self, key: &str) -> bool {
        let is_whole_input = self.definition.body == Body::FullInput;
        let mut names = Vec::from_iter(self.credential_name());
        for slot in &self.definition.slots {
            let own_key = slot
                .input()
                .filter(|input| is_whole_input && input.path.len() == 1)
                .map(|input| &input.path[0]);
            if own_key.is_some_and(|own| own == key) {
                continue;
            }
            if is_guarded_across(slot) {
                names.push(&slot.name);
            }
            if slot.input().is_some_and(has_checks) && !self.definition.input_names().contains(&key)
            {
                names.extend(own_key.map(String::as_str));
            }
        }
        stands_for(key, &names)
    }
}

/// Whether its name is guarded in both the query and the body.
fn is_guarded_across(slot: &Slot) -> bool {
    let is_parameter = matches!(slot.location, Location::Query | Location::Body);
    match slot.input() {
        Some(input) => !input.globs.is_empty() || (is_parameter && has_checks(input)),
        None => is_parameter,
    }
}

fn has_checks(input: &Input) -> bool {
    let is_constrained = |rule: &Rule| !matches!(rule.constraint, Constraint::None);
    !input.globs.is_empty()
        || match &input.shape {
            Shape::One(rule) => is_constrained(rule),
            Shape::List { items, most } => most.is_some() || is_constrained(items),
            Shape::Open | Shape::Closed(_) => false,
        }
}

fn unknown_keys(object: &Value, known: &[&str]) -> Vec<String> {
    let given = object
        .as_object()
        .unwrap()
        .iter()
        .filter(|(_, value)| !value.is_null());
    given
        .map(|(key, _)| key.clone())
        .filter(|key| !known.contains(&key.as_str()))
        .collect()
}

/// Whether an upstream might take the caller's key for one of `names`, or for the method.
fn stands_for(key: &str, names: &[&str]) -> bool {
    let parts =
        |name: &str| Vec::from_iter(name.to_lowercase().split(['[', ']', '.']).map(String::from));
    let as_php = |name: &str| {
        name.split('[')
            .next()
            .unwrap()
            .to_lowercase()
            .replace(['.', ' '], "_")
    };
    let is_nested = |name: &str| {
        parts(key)
            .iter()
            .zip(parts(name))
            .all(|(own, other)| *own == other)
    };
    names
        .iter()
        .chain(&["_method"])
        .any(|name| as_php(name) == as_php(key) || is_nested(name))
}

fn obeys(rule: &Rule, value: &Value) -> bool {
    let has_type = match rule.kind {
        Some("string") => value.is_string(),
        Some("integer") => value.is_i64() || value.is_u64(),
        Some("number") => value.is_number(),
        Some(_) => value.is_boolean(),
        None => is_scalar(value),
    };
    has_type
        && match &rule.constraint {
            Constraint::None => true,
            Constraint::StartsWith(prefix) => {
                value.as_str().is_some_and(|text| text.starts_with(prefix))
            }
            &Constraint::Between(low, high) => match value.as_i64() {
                Some(whole) => (low..=high).contains(&whole),
                None => value
                    .as_f64()
                    .is_some_and(|number| (low as f64..=high as f64).contains(&number)),
            },
            Constraint::OneOf(choices) => choices.contains(value),
        }
}

fn is_allowed(globs: &[&str], value: &Value) -> bool {
    let matches = |glob: &str, text: &str| match glob.strip_suffix('*') {
        Some(prefix) => text
            .strip_prefix(prefix)
            .is_some_and(|rest| !rest.contains('/')),
        None => glob == text,
    };
    let passes =
        |item: &Value| is_scalar(item) && globs.iter().any(|glob| matches(glob, &text(item)));
    !each(value).is_empty() && each(value).iter().all(passes)
}

fn can_stand_in(location: Location, text: &str) -> bool {
    let is_printable = !text.chars().any(char::is_control);
    let climbs = text
        .split(['/', '\\'])
        .any(|part| part == "." || part == "..");
    match location {
        Location::Path => is_printable && !text.is_empty() && !climbs,
        Location::Header => is_printable,
        _ => true,
    }
}

fn segment(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
    text.bytes()
        .map(|byte| {
            if is_plain(byte) {
                char::from(byte).into()
            } else {
                format!("%{byte:02X}")
            }
        })
        .collect()
}

/// A list repeats its name, and an object brings its own names.
fn spread(pairs: &mut Pairs, name: &str, value: &Value) {
    match value {
        Value::Null => {}
        Value::Object(members) => members
            .iter()
            .for_each(|(key, member)| spread(pairs, key, member)),
        _ => each(value)
            .iter()
            .for_each(|item| add(pairs, name, &text(item))),
    }
}

fn vanishes(value: &Value) -> bool {
    let mut pairs = Pairs::new();
    spread(&mut pairs, "", value);
    pairs.is_empty()
}

/// `10.0` is `10`, as far as a double is exact.
pub fn with_whole_numbers(value: &Value) -> Value {
    match (value, value.as_f64()) {
        (Value::Array(items), _) => items.iter().map(with_whole_numbers).collect(),
        (Value::Object(members), _) => members
            .iter()
            .map(|(key, member)| (key, with_whole_numbers(member)))
            .collect(),
        (_, Some(number)) if number.fract() == 0.0 && number.abs() < 2f64.powi(53) => {
            (number as i64).into()
        }
        _ => value.clone(),
    }
}

fn is_scalar(value: &Value) -> bool {
    value.is_string() || value.is_number() || value.is_boolean()
}

pub fn each(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
}

pub fn text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}
