//! The fields of a reply that hold a credential, for which an import writes an `omit`.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ptr;

use serde_json::Value;

use crate::base::{json, json_schema, words};
use crate::formats::openapi::{INNER_SCHEMAS, members_of};

/// Without case or separators. `key` and `secret_name` are no credentials, so only whole names count.
const NAMES: &[&str] = &[
    "accesstoken",
    "apikey",
    "apisecret",
    "apitoken",
    "authorizationheader",
    "authtoken",
    "clientsecret",
    "connectionstring",
    "idtoken",
    "passphrase",
    "password",
    "privatekey",
    "refreshtoken",
    "secret",
    "secretaccesskey",
    "secretkey",
    "sessiontoken",
    "webhooksecret",
];
/// A field with one of these in its name leads to another page, whatever its format.
const PAGING_WORDS: &[&str] = &[
    "continuation",
    "continue",
    "cursor",
    "cursors",
    "marker",
    "next",
    "page",
    "pagination",
    "paging",
    "prev",
    "previous",
    "skip",
    "sync",
];

type Follow<'d> = Box<dyn Fn(&'d Value) -> Option<&'d Value> + 'd>;

pub struct CredentialFields<'d> {
    follow: Follow<'d>,
    /// Most operations reach the same schemas, and each is read once.
    outlines: HashMap<*const Value, Outline<'d>>,
}

/// The key that a value stands under.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ParentKey<'d> {
    /// The same as that of the schema that is outlined.
    Outer,
    Key(&'d str),
    /// The top of the reply, or a key that the description does not name.
    Unknown,
}

/// What one schema says, short of its references.
#[derive(Default)]
struct Outline<'d> {
    candidates: Vec<(ParentKey<'d>, &'d str)>,
    references: Vec<(ParentKey<'d>, &'d Value)>,
}

impl<'d> CredentialFields<'d> {
    /// `follow` gives the schema that a reference leads to, and any other schema as it is.
    pub fn new(follow: impl Fn(&'d Value) -> Option<&'d Value> + 'd) -> Self {
        Self {
            follow: Box::new(follow),
            outlines: HashMap::new(),
        }
    }

    /// As paths for `omit`. `query_names` are the operation's parameters, one of which takes a page's token.
    pub fn of(&mut self, schemas: &[&'d Value], query_names: &[&str]) -> Vec<String> {
        let mut paths = BTreeSet::new();
        let mut pending =
            Vec::from_iter(schemas.iter().map(|schema| (ParentKey::Unknown, *schema)));
        let mut seen_under = HashSet::new();
        let mut seen = HashSet::new();
        while let Some((outer, schema)) = pending.pop() {
            let address = ptr::from_ref(schema);
            if !seen_under.insert((outer, address)) {
                continue;
            }
            let is_new = seen.insert(address);
            let outline =
                (self.outlines.entry(address)).or_insert_with(|| Outline::of(schema, &self.follow));
            for (parent, name) in &outline.candidates {
                paths.extend(path_of(parent.or(outer), name, query_names));
            }
            for (parent, target) in &outline.references {
                if is_new || *parent == ParentKey::Outer {
                    pending.push((parent.or(outer), target));
                }
            }
        }
        paths.into_iter().collect()
    }
}

impl ParentKey<'_> {
    fn or(self, outer: Self) -> Self {
        if self == Self::Outer { outer } else { self }
    }
}

impl<'d> Outline<'d> {
    fn of(schema: &'d Value, follow: &Follow<'d>) -> Self {
        let mut outline = Self::default();
        let mut pending = vec![(ParentKey::Outer, schema)];
        while let Some((parent, schema)) = pending.pop() {
            if json_schema::reference(schema).is_some() {
                let target = follow(schema).map(|target| (parent, target));
                outline.references.extend(target);
            }
            for keyword in INNER_SCHEMAS {
                let inner = schema.get(keyword).map(json::each).unwrap_or_default();
                pending.extend(inner.iter().map(|inner| (parent, inner)));
            }
            let unnamed = members_of(&schema["patternProperties"]).map(|(_, inner)| inner);
            for inner in unnamed.chain(schema.get("additionalProperties")) {
                pending.push((ParentKey::Unknown, inner));
            }
            for (name, property) in members_of(&schema["properties"]) {
                if may_hold_credential(name, property, follow) {
                    outline.candidates.push((parent, name));
                }
                pending.push((ParentKey::Key(name), property));
            }
        }
        outline
    }
}

fn may_hold_credential<'d>(name: &str, property: &'d Value, follow: &Follow<'d>) -> bool {
    // The forms in which descriptions write a string that is shared, optional or one of a list.
    let mut forms = vec![property];
    forms.extend(follow(property));
    for keyword in ["allOf", "anyOf", "oneOf", "items"] {
        let inner = forms.iter().filter_map(|form| form.get(keyword));
        let inner: Vec<_> = inner.flat_map(json::each).filter_map(follow).collect();
        forms.extend(inner);
    }
    if forms.iter().any(|form| form["format"] == "password") {
        return true;
    }
    let plain_name = words::split(name).concat();
    if plain_name != "token" && !NAMES.contains(&plain_name.as_str()) {
        return false;
    }
    // `"secret": true` is a flag, and the fields of an object are judged one by one.
    let types = || {
        forms
            .iter()
            .filter_map(|form| form.get("type"))
            .flat_map(json::each)
    };
    let has_fields = forms.iter().any(|form| form.get("properties").is_some());
    types().any(|name| name == "string") || (types().next().is_none() && !has_fields)
}

/// `None` for a page's token.
fn path_of(parent: ParentKey<'_>, name: &str, query_names: &[&str]) -> Option<String> {
    let escaped = |key: &str| key.replace('.', r"\.");
    let plain_name = words::split(name).concat();
    if NAMES.contains(&plain_name.as_str()) {
        return Some(escaped(name));
    }
    let is_about_pages = |key: &str| {
        let words = words::split(key);
        words
            .iter()
            .any(|word| PAGING_WORDS.contains(&word.as_str()))
    };
    // Such as `sync_password`.
    let ends_as_credential = NAMES.iter().any(|end| plain_name.ends_with(end));
    match parent {
        _ if is_about_pages(name) && !ends_as_credential => None,
        ParentKey::Key(key) if plain_name == "token" && is_about_pages(key) => None,
        // Elsewhere in the reply, a name such as `value` may stand for something else.
        ParentKey::Key(key) if is_plain(key) => Some(format!("{}.{}", escaped(key), escaped(name))),
        ParentKey::Unknown if plain_name == "token" && query_names.contains(&name) => None,
        _ => Some(escaped(name)),
    }
}

fn is_plain(key: &str) -> bool {
    !key.is_empty()
        && key
            .chars()
            .all(|it| it.is_alphanumeric() || "_-.@".contains(it))
}
