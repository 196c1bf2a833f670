//! Each place of a tool's request with its source, and what deserves a second look.

use serde::Serialize;
use serde_json::Value;

use super::offer::Offer;
use super::shape::Shape;
use super::summary;
use crate::plan::{BaseUrl, Binding, Credential, Location, Plan, Source, Tool, show_path};

#[derive(Serialize)]
pub struct Explanation {
    pub name: String,
    pub tools: Vec<Explained>,
    /// The tools that send nothing, with what they do instead.
    pub others: Vec<Other>,
}

#[derive(Serialize)]
pub struct Explained {
    pub name: String,
    pub method: String,
    pub url: String,
    pub content_type: Option<String>,
    pub places: Vec<Place>,
    pub controls: serde_json::Map<String, Value>,
    pub flags: Vec<Flag>,
}

#[derive(Serialize)]
pub struct Place {
    pub location: &'static str,
    pub name: String,
    pub source: &'static str,
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Value>,
}

#[derive(Serialize)]
pub struct Flag {
    kind: &'static str,
    pub message: String,
}

#[derive(Serialize)]
pub struct Other {
    pub name: String,
    pub detail: String,
}

pub fn explain(plan: &Plan, only: Option<&str>) -> Explanation {
    let withheld = plan
        .extras
        .withheld
        .iter()
        .map(|tool| Other { name: tool.name.value.clone(), detail: format!("withheld: {}", tool.reason) });
    let info = plan
        .extras
        .server_info
        .iter()
        .map(|name| Other { name: name.value.clone(), detail: "lists the server's tools".into() });
    let is_wanted = |name: &str| only.is_none_or(|only| only == name);
    Explanation {
        name: plan.name.clone(),
        tools: plan.tools.iter().filter(|tool| is_wanted(tool.name())).map(|tool| explain_tool(plan, tool)).collect(),
        others: withheld.chain(info).filter(|other| is_wanted(&other.name)).collect(),
    }
}

fn explain_tool(plan: &Plan, tool: &Tool) -> Explained {
    let mut bindings: Vec<&Binding> = tool.bindings.iter().collect();
    bindings.sort_by_key(|binding| binding.location);
    let place = |binding: &Binding| Place {
        location: binding.location.word(),
        name: binding.name.clone(),
        source: summary::source(binding),
        detail: summary::detail(tool, binding),
        input: binding.input().map(|input| input.path.clone()),
        value: if let Source::Pin(value) = &binding.source { Some(value.clone()) } else { None },
    };
    let certificate = plan.tls.identity.as_ref().map(|(certificate, _)| format!("from {certificate}"));
    let controls = summary::controls(tool)
        .into_iter()
        .chain([("rate-limit", summary::rate_limits(plan, tool)), ("client-cert", certificate)]);
    Explained {
        name: tool.name().into(),
        method: tool.method.to_string(),
        url: format!("{}{}", tool.base_url, tool.path.value),
        content_type: tool.body.as_ref().map(|body| body.media_type.clone()),
        places: bindings.into_iter().map(place).collect(),
        controls: controls.filter_map(|(name, value)| Some((name.into(), value?.into()))).collect(),
        flags: flags(tool),
    }
}

fn flags(tool: &Tool) -> Vec<Flag> {
    let mut flags = Vec::new();
    let mut flag = |kind, message: String| flags.push(Flag { kind, message });
    let scopes = |binding: &Binding| match binding.source {
        Source::Input(_) => binding.restriction.is_some(),
        // A fixed header is mostly a version or a user agent.
        Source::Pin(_) => binding.location != Location::Header,
        Source::Lookup(_) => true,
        Source::Credential(_) => false,
    };
    if !tool.is_read_only() && !tool.bindings.iter().any(scopes) {
        flag(
            "unscoped_write",
            "This write is scoped by no restrict and no pin: it reaches whatever the credential can.".into(),
        );
    }
    for offer in tool.bindings.iter().filter_map(|binding| Offer::of(tool, binding)) {
        let (shape, place) = (offer.shape(), summary::place(offer.binding));
        let is_whole = offer.binding.location == Location::WholeBody;
        if offer.binding.location.is_body() && is_unchecked(&shape, is_whole) {
            flag(
                "unchecked_body",
                format!(
                    "The {} is passed through unchecked: the caller chooses its keys.",
                    if is_whole { "body".into() } else { format!("value of {place}") }
                ),
            );
        }
        let mut unbounded = Vec::new();
        find_unbounded(&shape, show_path(&offer.input.path), 3, &mut unbounded);
        for name in unbounded.iter().filter(|_| offer.binding.restriction.is_none()) {
            flag("unbounded_number", format!("The number {name} has no maximum."));
        }
    }
    let base = if let BaseUrl::Fixed(url) = &*tool.base_url { url::Url::parse(url).ok() } else { None };
    let token_urls = tool.bindings.iter().filter_map(|binding| match &binding.source {
        Source::Credential(credential) => {
            if let Credential::OAuth(oauth) = &**credential {
                Some(&oauth.token_url)
            } else {
                None
            }
        }
        _ => None,
    });
    for url in base.iter().filter(|_| tool.bindings.iter().any(Binding::is_secret)).chain(token_urls) {
        if let ("http", Some(host)) = (url.scheme(), url.host_str().filter(|host| !crate::web::is_loopback(host))) {
            flag("plain_http_credential", format!("A credential is sent over plain HTTP to {host}."));
        }
    }
    flags
}

fn is_unchecked(shape: &Shape<'_>, is_whole: bool) -> bool {
    let has_forms = shape.values_of("anyOf").chain(shape.values_of("oneOf")).next().is_some();
    let is_open = |shape: &Shape<'_>| {
        shape.may_be("object")
            && shape.choices().is_none()
            && !shape.member(None).types().is_empty()
            && (is_whole || shape.keys().is_empty())
    };
    !has_forms && shape.choices().is_none() && (is_open(shape) || (shape.may_be("array") && is_open(&shape.items())))
}

fn find_unbounded(shape: &Shape<'_>, name: String, depth: usize, found: &mut Vec<String>) {
    let types: Vec<_> = shape.types().into_iter().filter(|kind| *kind != "null").collect();
    match types[..] {
        _ if shape.choices().is_some() || shape.bound("maximum").or(shape.bound("exclusiveMaximum")).is_some() => {}
        ["integer"] | ["integer", "number"] => found.push(name),
        ["array"] if depth > 0 => find_unbounded(&shape.items(), format!("{name}[]"), depth - 1, found),
        ["object"] if depth > 0 => {
            for key in shape.keys() {
                find_unbounded(
                    &shape.member(Some(key)),
                    format!("{name}.{key}").trim_start_matches('.').into(),
                    depth - 1,
                    found,
                );
            }
        }
        _ => {}
    }
}
