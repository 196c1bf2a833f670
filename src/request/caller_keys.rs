//! Keys that the caller chooses must not stand in for a name that the definition controls.

use super::problem::{Place, Refusal};
use crate::diagnostic::quoted;
use crate::plan::{Binding, Location, Tool, wire_name};

/// The names that the keys of one binding must keep clear of.
pub struct Taken<'t> {
    owner: &'t Binding,
    names: Vec<Vec<String>>,
}

impl<'t> Taken<'t> {
    pub fn beside(tool: &'t Tool, owner: &'t Binding) -> Self {
        let shares_location = |other: &&Binding| {
            other.location == owner.location || (other.location.is_body() && owner.location.is_body())
        };
        let others = tool.bindings.iter().filter(shares_location).filter(|other| !std::ptr::eq(*other, owner));
        let mut names: Vec<&str> = others.map(|other| other.name.as_str()).collect();
        if owner.location == Location::Query {
            names.extend(tool.restrictions.iter().map(|restriction| restriction.name.as_str()));
        }
        // Several web frameworks take the method from this key.
        names.push("_method");
        Self { owner, names: names.into_iter().map(wire_name::parts).collect() }
    }

    pub fn check(&self, key: &str, refusal: &mut Refusal) {
        let parts = wire_name::parts(key);
        if self.names.iter().any(|name| wire_name::overlap(name, &parts)) {
            refusal
                .add(&Place::of(self.owner), format!("the key {} is not the caller's to set; remove it", quoted(key)));
        }
    }
}
