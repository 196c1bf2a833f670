//! `pin`: fixed query parameters, path placeholders and headers.

use super::reader::Reader;
use crate::plan::{Binding, Location};
use crate::settings::{self, Block};

pub fn read(grant: &mut Reader<'_>) -> Vec<Binding> {
    let mut pins = Vec::new();
    for mut node in grant.blocks("pin") {
        if !node.has_children() {
            node.error("has nothing to pin", "add `query \"name\" literal \"value\"`");
        }
        for location in [Location::Path, Location::Query, Location::Header, Location::Cookie] {
            pins.extend(node.blocks(location.word()).into_iter().filter_map(|child| read_one(child, location)));
        }
    }
    pins
}

fn read_one(mut node: Reader<'_>, location: Location) -> Option<Binding> {
    let (name, secret) = (node.subject("name"), node.flag("secret"));
    let (Some(name), Some(value)) = (name, node.as_source()) else {
        node.abandon();
        return None;
    };
    Some(Binding::new(location, name.value, settings::read_pin(&mut node, value.value, secret), name.span))
}
