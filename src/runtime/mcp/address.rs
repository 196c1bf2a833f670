//! How to reach a server, with every value read.

use std::path::PathBuf;

use http::HeaderMap;

#[derive(Clone)]
pub enum McpAddress {
    Command(ChildCommand),
    Http {
        url: String,
        headers: HeaderMap,
        client: reqwest::Client,
    },
}

#[derive(Clone, PartialEq)]
pub struct ChildCommand {
    /// The program, and then its arguments.
    pub words: Vec<String>,
    pub env: Vec<(String, String)>,
    pub folder: PathBuf,
}
