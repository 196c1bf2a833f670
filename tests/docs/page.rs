//! A Markdown page, split into prose and fenced blocks.

use std::path::PathBuf;

use regex::Regex;

use crate::{entries, read, root};

pub struct Page {
    pub path: PathBuf,
    pub text: String,
}

pub struct Block<'a> {
    /// What follows the opening fence, such as `kdl invalid`.
    pub label: &'a str,
    pub text: &'a str,
    /// The name to save it under, if the sentence before it ends like "in `shop.kdl`:".
    pub file: Option<&'a str>,
    /// All of the page above it.
    pub before: &'a str,
}

fn fenced() -> Regex {
    Regex::new(r"(?ms)(?:`([\w.-]+\.\w+)`:\n\n)?^```([^\n]*)\n(.*?)^```$").unwrap()
}

impl Page {
    pub fn all() -> Vec<Self> {
        ["README.md", "CONTRIBUTING.md"]
            .into_iter()
            .map(|name| root().join(name))
            .chain(Self::in_docs())
            .map(Self::at)
            .collect()
    }

    pub fn in_docs() -> impl Iterator<Item = PathBuf> {
        entries("docs")
            .into_iter()
            .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
    }

    pub fn at(path: PathBuf) -> Self {
        Self {
            text: read(&path),
            path,
        }
    }

    pub fn blocks(&self) -> Vec<Block<'_>> {
        let blocks = fenced()
            .captures_iter(&self.text)
            .collect::<Vec<_>>()
            .into_iter();
        blocks
            .map(|found| Block {
                file: found.get(1).map(|name| name.as_str()),
                before: &self.text[..found.get(0).unwrap().start()],
                label: found.get(2).unwrap().as_str(),
                text: found.get(3).unwrap().as_str(),
            })
            .collect()
    }

    pub fn prose(&self) -> String {
        fenced().replace_all(&self.text, "").into()
    }
}

impl Block<'_> {
    /// The extension of the definition that this block is, if it is one.
    pub fn definition_format(&self) -> Option<&str> {
        let language = self.label.split(' ').next()?;
        ((language == "kdl" && !["kdl test", "kdl excerpt"].contains(&self.label))
            || (language == "json" && self.text.contains("\"operations\"")))
        .then_some(language)
    }
}
