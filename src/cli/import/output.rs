//! Writes what was imported.

use std::path::Path;

use crate::base::text_file::{self, FileMode};
use crate::cli::Exit;

pub fn check_free(path: &Path, force: bool) -> Result<(), Exit> {
    if path.symlink_metadata().is_ok() && !force {
        return Err(Exit::usage(format!(
            "{} exists already; to replace it, add --force",
            path.display()
        )));
    }
    Ok(())
}

pub fn save(path: &Path, text: &str, force: bool) -> Result<(), Exit> {
    text_file::write(path, text.as_bytes(), FileMode::Usual, force)
        .map_err(|error| Exit::usage(format!("cannot write {}: {error}", path.display())))
}

pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
