//! What the `wrap` nodes of a guardfile and its bases say of all the grants.

use super::family::Family;
use super::reader::Reader;
use super::upstream::Upstream;
use super::{auth, mcp, pin, restrict};
use crate::formats::settings::{self, Block};
use crate::plan::{Binding, Hole, Place, Restrictions, Shared, Tls};

pub struct Wrap {
    /// One for each file.
    pub names: Vec<String>,
    pub upstream: Upstream,
    pub tls: Tls,
    pub shared: Shared,
}

impl Wrap {
    /// What is missing has been reported, and gets a stand-in, so that the grants are checked too.
    pub fn read(nodes: &mut [Reader<'_>], family: &Family) -> Option<Self> {
        let names = nodes.iter_mut().map(read_name).collect();
        let upstream = Upstream::read(nodes, family)?;
        let mut all_credentials = Vec::new();
        let mut all_tls = Vec::new();
        for node in nodes.iter_mut() {
            let credentials = auth::read(node).unwrap_or_default();
            all_credentials.extend(node.if_written("auth", credentials));
            let tls = settings::read_tls(node);
            all_tls.extend(node.if_written("tls", tls));
        }
        let mut shared = read_guards(nodes)?;
        let wrap = nodes.last()?;
        let report = wrap.report();
        match family.choose("`auth`", all_credentials, |a, b| are_same(a, b), report) {
            Some(credentials) => drop(shared.bindings.splice(..0, credentials.value)),
            None if upstream.is_command() => {}
            None => wrap.error(
                "has no `auth`",
                "add `auth bearer { value env \"TOKEN\" }`, or `auth none` \
                 if the API needs no credential",
            ),
        }
        let mut tls = family.choose("`tls`", all_tls, PartialEq::eq, report);
        if upstream.is_command() {
            for binding in shared.bindings.drain(..) {
                mcp::report_unsent(binding.span, &binding.to_string(), report);
            }
            if let Some(tls) = tls.take() {
                mcp::report_unsent(tls.span, "`tls`", report);
            }
        }
        Some(Self {
            names,
            upstream,
            tls: tls.map(|tls| tls.value).unwrap_or_default(),
            shared,
        })
    }
}

/// Those of all the files, since an heir can only add to them.
fn read_guards(nodes: &mut [Reader<'_>]) -> Option<Shared> {
    let mut shared = Shared::default();
    let mut restrictions = Vec::new();
    for node in nodes.iter_mut() {
        read_inherits(node);
        restrictions.extend(restrict::read(node));
        let mut pins: Vec<Binding> = node
            .blocks("header")
            .into_iter()
            .filter_map(read_header)
            .collect();
        pins.extend(pin::read(node));
        pins.retain(|pin| !shared.bindings.iter().any(|known| is_same(known, pin)));
        shared.bindings.extend(pins);
        shared.conditions.extend(settings::read_conditions(node));
        shared.redactions.extend(settings::read_redactions(node));
    }
    shared.restrictions = Restrictions::new(restrictions, nodes.last()?.report());
    Some(shared)
}

/// The files have been loaded. This reports what else the nodes hold.
fn read_inherits(wrap: &mut Reader<'_>) {
    for mut node in wrap.blocks("inherit") {
        if node.words().is_empty() {
            node.error("names no file", "write `inherit \"base.kdl\"`");
        }
    }
}

fn are_same(a: &[Binding], b: &[Binding]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
}

fn is_same(a: &Binding, b: &Binding) -> bool {
    let has_same_value = match (a.value.as_hole(), b.value.as_hole()) {
        (Some(Hole::Source(a)), Some(Hole::Source(b))) => a == b,
        (Some(Hole::Credential(a)), Some(Hole::Credential(b))) => a == b,
        _ => a.value.as_fixed().is_some() && a.value.as_fixed() == b.value.as_fixed(),
    };
    a.has_place_of(b) && has_same_value
}

fn read_name(wrap: &mut Reader<'_>) -> String {
    let Some(name) = wrap.words().pop() else {
        wrap.error("does not name the server", "write `wrap NAME { … }`");
        return String::new();
    };
    name.value
}

fn read_header(mut node: Reader<'_>) -> Option<Binding> {
    let name = node.subject("name");
    let sources = node.text_or_value();
    let secret = node.flag("secret");
    let value = settings::read_pin(&mut node, sources?, secret);
    name.map(|name| Binding::new(Place::Header, name.value, value, name.span))
}
