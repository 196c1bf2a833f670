//! The description that `spec` names.

use std::fmt::Display;
use std::path::PathBuf;

use crate::base::diagnostic::{Spanned, quoted};
use crate::base::limits::JSON_FILE_BYTES;
use crate::formats::guardfile::reader::Reader;
use crate::formats::openapi::{Document, Snapshot};
use crate::formats::settings::{Block, Context};

#[derive(Clone)]
pub struct SpecFile {
    written: Spanned<String>,
    path: PathBuf,
    root: Option<PathBuf>,
}

impl SpecFile {
    pub fn read(wrap: &mut Reader<'_>) -> Option<Self> {
        let root = wrap.text("spec-root");
        if root.is_some() && !wrap.has("spec") {
            wrap.error(
                "has a `spec-root`, but no `spec`",
                "add `spec \"FILE\"`, or remove `spec-root`",
            );
        }
        let written = wrap.text("spec")?;
        let folder = wrap.context().folder;
        Some(Self {
            path: folder.join(&written.value),
            root: root.map(|root| folder.join(root.value)),
            written,
        })
    }

    pub fn open(&self, context: &Context<'_>) -> Option<Document> {
        let limit = context.max_file.unwrap_or(JSON_FILE_BYTES);
        let help = "give the path of an OpenAPI file, starting at the guardfile's folder";
        Document::open(&self.path, self.root.as_deref(), limit)
            .map_err(|cause| self.report(&cause, help, context))
            .ok()
    }

    pub fn open_snapshot(&self, context: &Context<'_>) -> Option<Snapshot> {
        if self.root.is_some() {
            let message = "`spec-root` means nothing to the snapshot of an MCP server";
            context
                .report
                .error(self.written.span, message, "remove `spec-root`");
        }
        let help = "give the path of the snapshot that `tenon import` wrote, starting at the guardfile's folder";
        Snapshot::open(&self.path, context.max_file.unwrap_or(JSON_FILE_BYTES))
            .map_err(|cause| self.report(&cause, help, context))
            .ok()
    }

    fn report(&self, cause: &impl Display, help: &str, context: &Context<'_>) {
        let message = format!(
            "cannot read the `spec` {}: {cause}",
            quoted(&self.written.value)
        );
        context.report.error(self.written.span, message, help);
    }
}

/// Two files in different folders may name one description.
impl PartialEq for SpecFile {
    fn eq(&self, other: &Self) -> bool {
        self.path.canonicalize().ok() == other.path.canonicalize().ok()
    }
}
