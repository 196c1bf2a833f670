//! Ranks tools by plain words, with BM25.

use bm25::{Document, Language, SearchEngine, SearchEngineBuilder};

use crate::plan::Tool;

/// What is known of one tool.
pub struct Page<'a> {
    pub name: &'a str,
    pub description: String,
    /// `None` for one that makes no request.
    pub tool: Option<&'a Tool>,
}

pub struct Index(SearchEngine<usize>);

impl Index {
    pub fn new<'a>(pages: impl Iterator<Item = Page<'a>>) -> Self {
        let documents = pages.enumerate().map(|(position, page)| {
            let path = page.tool.map(Tool::visible_path).unwrap_or_default();
            Document::new(position, words(&format!("{} {path} {}", page.name, page.description)))
        });
        Self(SearchEngineBuilder::with_documents(Language::English, documents.collect::<Vec<_>>()).build())
    }

    /// The positions of the pages that match, best first.
    pub fn rank(&self, query: &str) -> Vec<usize> {
        let mut found = self.0.search(&words(query), None);
        found.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.document.id.cmp(&b.document.id)));
        found.into_iter().map(|found| found.document.id).collect()
    }
}

/// `listOpen_issues` as `list Open issues`.
fn words(text: &str) -> String {
    let mut words = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_uppercase() && words.ends_with(char::is_lowercase) {
            words.push(' ');
        }
        words.push(if character.is_alphanumeric() { character } else { ' ' });
    }
    words
}
