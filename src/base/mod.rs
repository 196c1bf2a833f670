//! What any program needs: JSON, diagnostics, limits and files. Nothing here knows a plan.

pub mod characters;
pub mod diagnostic;
pub mod feature;
pub mod help;
pub mod host;
pub mod json;
pub mod json_schema;
pub mod limits;
pub mod random;
pub mod reason;
pub mod text_file;
pub mod url_encoding;
pub mod words;
pub mod writers;
