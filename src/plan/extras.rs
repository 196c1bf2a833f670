//! What a definition offers besides calls to the upstream.

use std::fmt::Write;

use crate::base::diagnostic::{Span, Spanned};

#[derive(Debug, Default)]
pub struct Extras {
    pub description: Option<String>,
    pub instructions: Option<String>,
    pub resources: Vec<Resource>,
    pub prompts: Vec<Prompt>,
    pub withheld: Vec<Withheld>,
    /// The name of the tool that lists the others.
    pub server_info: Option<Spanned<String>>,
}

#[derive(Debug)]
pub struct Resource {
    pub span: Span,
    pub name: String,
    pub uri: String,
    pub media_type: String,
    pub priority: Option<f32>,
    /// `user`, `assistant`, or both.
    pub audience: Vec<String>,
    pub description: Option<String>,
    pub text: String,
}

#[derive(Debug)]
pub struct Prompt {
    pub span: Span,
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    pub arguments: Vec<PromptArgument>,
    pub text: String,
}

#[derive(Debug, PartialEq)]
pub struct PromptArgument {
    pub name: String,
    pub description: Option<String>,
    pub required: bool,
}

/// A tool that is listed so that a model learns why it cannot have it.
#[derive(Debug)]
pub struct Withheld {
    pub name: Spanned<String>,
    pub reason: String,
    pub alternative: Option<Spanned<String>>,
}

/// Wherever the two stand in their files.
impl PartialEq for Resource {
    fn eq(&self, other: &Self) -> bool {
        let Self {
            span: _,
            name,
            uri,
            media_type,
            priority,
            audience,
            description,
            text,
        } = self;
        *name == other.name
            && *uri == other.uri
            && *media_type == other.media_type
            && *priority == other.priority
            && *audience == other.audience
            && *description == other.description
            && *text == other.text
    }
}

/// Wherever the two stand in their files.
impl PartialEq for Prompt {
    fn eq(&self, other: &Self) -> bool {
        let Self {
            span: _,
            name,
            title,
            description,
            arguments,
            text,
        } = self;
        *name == other.name
            && *title == other.title
            && *description == other.description
            && *arguments == other.arguments
            && *text == other.text
    }
}

impl Withheld {
    pub fn explanation(&self) -> String {
        let mut text = format!(
            "This tool is withheld, and refuses every call.\nReason: {}",
            self.reason
        );
        if let Some(alternative) = &self.alternative {
            let _ = write!(text, "\nAlternative: {}", alternative.value);
        }
        text
    }
}

impl Prompt {
    /// Replaces each `{name}` that `value_of` knows. In one pass, so that a value stays text.
    pub fn fill<'a>(&self, mut value_of: impl FnMut(&str) -> Option<&'a str>) -> String {
        let mut pieces = self.text.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let known = piece
                .split_once('}')
                .and_then(|(name, rest)| Some([value_of(name)?, rest]));
            filled.extend(known.unwrap_or(["{", piece]));
        }
        filled
    }
}
