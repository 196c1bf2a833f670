//! Who may call a tool, and what a person or a client is told first.

use super::{Guard, GuardKind, Weakening, list, no_details, untestable};
use crate::base::diagnostic::quoted;

pub static EFFECT: Guard = Guard {
    name: "effect",
    describe: |_, tool| Some(tool.effect().name().into()),
    stays_within: |old, new| new.tool.effect() >= old.tool.effect(),
    details: no_details,
    weakenings: untestable,
};

pub static SCOPE: Guard = Guard {
    name: "scope",
    describe: |_, tool| list(tool.controls.scopes.clone(), ", "),
    stays_within: |old, new| {
        let mut before = old.tool.controls.scopes.iter();
        before.all(|scope| new.tool.controls.scopes.contains(scope))
    },
    details: no_details,
    weakenings: |tool| {
        let each = tool.controls.scopes.iter().map(|scope| {
            let label = format!("scope {}", quoted(scope));
            Weakening::new(GuardKind::Scope, label, move |tool| {
                tool.controls.scopes.retain(|other| other != scope);
            })
        });
        each.collect()
    },
};

pub static CONFIRM: Guard = Guard {
    name: "confirm",
    describe: |_, tool| tool.controls.confirm.clone(),
    stays_within: |old, new| {
        old.tool.controls.confirm.is_none() || new.tool.controls.confirm.is_some()
    },
    details: no_details,
    weakenings: |_| {
        vec![Weakening::new(GuardKind::Confirm, "confirm", |tool| {
            tool.controls.confirm = None
        })]
    },
};
