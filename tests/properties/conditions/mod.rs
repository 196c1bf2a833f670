//! A generated condition loads, and lets a call through, just when the model says so.

mod generate;
mod model;
mod write;

use serde_json::Value;
use tenon::{ErrorKind, Toolbox};

use crate::definition::TOOL;
use crate::upstream::Upstream;
use crate::{Tally, block_on, for_all};

#[derive(Clone, Debug)]
enum Condition {
    Compare(Term, Comparison, Term),
    /// The list has literals of one type, and is not empty.
    Among(Term, Vec<Value>),
    InTags(Term),
    /// `'key' in input.extra`
    HasKey,
    /// The whole text is of this class: `d` or `w`.
    Matches(Term, char),
    Not(Box<Condition>),
    And(Box<Condition>, Box<Condition>),
    Or(Box<Condition>, Box<Condition>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
}

#[derive(Clone, Debug, PartialEq)]
enum Term {
    Literal(Value),
    /// A placeholder with no type.
    Id,
    /// The inputs of type integer, number, string and boolean.
    Count,
    Ratio,
    Word,
    Flag,
    /// `input.extra.key`, in an object whose keys the caller chooses.
    Key,
    /// A member of the look-up's reply.
    Found,
    /// The right side is a literal other than zero.
    Arithmetic(Box<Term>, char, Value),
}

#[derive(Clone, Debug)]
struct Call {
    input: Value,
    found: Value,
}

impl Condition {
    fn reads(&self, wanted: &Term) -> bool {
        match self {
            Self::Compare(a, _, b) => a.reads(wanted) || b.reads(wanted),
            Self::Among(term, _) | Self::InTags(term) | Self::Matches(term, _) => {
                term.reads(wanted)
            }
            Self::HasKey => *wanted == Term::Key,
            Self::Not(inner) => inner.reads(wanted),
            Self::And(a, b) | Self::Or(a, b) => a.reads(wanted) || b.reads(wanted),
        }
    }
}

impl Term {
    fn reads(&self, wanted: &Term) -> bool {
        match self {
            Self::Arithmetic(inner, ..) => inner.reads(wanted),
            _ => self == wanted,
        }
    }
}

#[test]
fn a_call_goes_on_only_if_the_model_finds_its_condition_true() {
    let upstream = Upstream::start();
    let tally = Tally::default();
    let unloaded = std::cell::Cell::new(0);
    for_all(192, generate::calls(), |(condition, calls)| {
        for file in write::files(&condition, &upstream.origin) {
            let loaded = Toolbox::from_text(file.name, &file.text);
            assert_eq!(
                loaded.is_ok(),
                model::loads(&condition),
                "{}\n{loaded:?}",
                file.text
            );
            let Ok(toolbox) = loaded else {
                unloaded.update(|count| count + 1);
                continue;
            };
            for call in &calls {
                upstream.answer_with(
                    200,
                    "Content-Type: application/json",
                    &call.found.to_string(),
                );
                let outcome = block_on(toolbox.call(TOOL, &call.input.to_string()));
                let is_sent = upstream.take().iter().any(|sent| sent.method == "POST");
                let context = format!("{}\n{call:?}\n{outcome:?}", file.text);
                assert_eq!(is_sent, model::allows(&condition, call), "{context}");
                match outcome {
                    Ok(_) => assert!(is_sent, "{context}"),
                    Err(error) => assert!(
                        matches!(error.kind(), ErrorKind::Policy | ErrorKind::Input),
                        "{context}"
                    ),
                }
                tally.add(is_sent);
            }
        }
    });
    tally.assert_balanced();
    assert!(unloaded.get() > 10, "only {unloaded:?} did not load");
}
