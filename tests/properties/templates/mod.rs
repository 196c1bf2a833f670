//! Templates, conditions and look-ups.
//!
//! A [`Template`] describes one tool, whose holes draw on the same few inputs. It declares those
//! that it reads.

mod diff;
mod generate;
mod model;
mod quoting;
mod requests;
mod write;

use std::collections::BTreeSet;

use serde_json::Value;

/// Cargo sets this for a test, which may not set a variable itself.
const VARIABLE: &str = "CARGO_MANIFEST_DIR";
const MODES: [&str; 2] = ["open", "shut"];

#[derive(Clone, Debug)]
struct Template {
    /// The last segment of the path.
    path: Node,
    query: Vec<(&'static str, Node)>,
    headers: Vec<(&'static str, Node)>,
    body: Node,
    /// The least and the most characters in `word`.
    lengths: [usize; 2],
    /// Whether `day` has the format `date`.
    checks_day: bool,
    conditions: Vec<Condition>,
    /// Whether the look-up, if anything reads it, may find nothing.
    is_lookup_optional: bool,
}

#[derive(Clone, Debug)]
enum Node {
    Fixed(Value),
    Input(Input),
    Each(Input),
    Base64(Input),
    Env,
    /// The `sha` in the look-up's reply.
    Lookup,
    Text(Vec<Piece>),
    When(Input, Box<Node>),
    List(Vec<Node>),
    Object(Vec<(&'static str, Node)>),
}

#[derive(Clone, Debug)]
enum Piece {
    Fixed(&'static str),
    Hole(Input, Quoting),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Quoting {
    Double,
    Single,
    Bare,
    Raw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Input {
    Word,
    Count,
    Note,
    Day,
    Mode,
    Flag,
    Tags,
    Extra,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Condition {
    CountAtMost(i64),
    /// An error, and so a refusal, if there are no tags.
    FewTags,
    NoNote,
    /// The look-up's `owner` is `agent`.
    Owned,
}

impl Input {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn is_required(self) -> bool {
        matches!(self, Self::Word | Self::Count)
    }
}

impl Node {
    fn is_pin(&self) -> bool {
        matches!(self, Self::Fixed(_) | Self::Env)
    }

    /// This node and all beneath it.
    fn all(&self) -> Vec<&Node> {
        let mut nodes = vec![self];
        match self {
            Self::When(_, node) => nodes.extend(node.all()),
            Self::List(items) => nodes.extend(items.iter().flat_map(Node::all)),
            Self::Object(members) => nodes.extend(members.iter().flat_map(|(_, node)| node.all())),
            _ => {}
        }
        nodes
    }
}

impl Template {
    fn nodes(&self) -> impl Iterator<Item = &Node> {
        let parameters = self.query.iter().chain(&self.headers).map(|(_, node)| node);
        parameters
            .chain([&self.path, &self.body])
            .flat_map(Node::all)
    }

    fn has_lookup(&self) -> bool {
        self.conditions.contains(&Condition::Owned)
            || self.nodes().any(|node| matches!(node, Node::Lookup))
    }

    /// The parameters that the caller has a part in, which the look-up says that it goes without.
    fn left_out_of_lookup(&self) -> Vec<&'static str> {
        let parameters = self.query.iter().chain(&self.headers);
        parameters
            .filter(|(_, node)| !node.is_pin())
            .map(|(name, _)| *name)
            .collect()
    }

    fn inputs(&self) -> BTreeSet<Input> {
        let mut inputs = BTreeSet::new();
        for node in self.nodes() {
            match node {
                Node::Input(input)
                | Node::Each(input)
                | Node::Base64(input)
                | Node::When(input, _) => {
                    inputs.insert(*input);
                }
                Node::Text(pieces) => {
                    inputs.extend(pieces.iter().filter_map(|piece| match piece {
                        Piece::Hole(input, _) => Some(*input),
                        Piece::Fixed(_) => None,
                    }))
                }
                _ => {}
            }
        }
        inputs.extend(
            self.conditions
                .iter()
                .filter_map(|condition| match condition {
                    Condition::CountAtMost(_) => Some(Input::Count),
                    Condition::FewTags => Some(Input::Tags),
                    Condition::NoNote => Some(Input::Note),
                    Condition::Owned => None,
                }),
        );
        if self.has_lookup() {
            inputs.insert(Input::Word);
        }
        inputs
    }
}

/// An input, and the status and body with which the upstream answers.
#[derive(Clone, Debug)]
struct Call {
    input: Value,
    status: u16,
    reply: Value,
}
