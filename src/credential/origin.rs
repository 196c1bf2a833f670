//! Reads a value from where it is kept. Nothing is remembered, so a rotated value is used at once.

use std::io::ErrorKind::NotFound;
use std::path::Path;
use std::process::Stdio;

use secrecy::ExposeSecret;

use super::setup_error;
use crate::limits::MIB;
use crate::outcome::CallError;
use crate::plan::{Origin, ValueSource};
use crate::text_file;

/// An origin that is unset or empty gives way to the next. One that is broken does not.
pub async fn read(source: &ValueSource) -> Result<String, CallError> {
    for origin in &source.0 {
        let value =
            read_one(origin).await.map_err(|cause| setup_error(format_args!("Cannot read {origin}: {cause}")))?;
        if !value.is_empty() {
            return Ok(value);
        }
    }
    Err(setup_error(format_args!("A value is missing or empty: {source}")))
}

async fn read_one(origin: &Origin) -> Result<String, String> {
    let text = match origin {
        Origin::Literal(text) => return Ok(text.expose_secret().into()),
        Origin::Env(name) => {
            std::env::var_os(name).unwrap_or_default().into_string().map_err(|_| "it is not UTF-8 text")?
        }
        Origin::File(path) => match text_file::read(path, MIB) {
            Err(error) if error.kind() == NotFound => String::new(),
            other => other.map_err(|error| error.to_string())?,
        },
        Origin::Provider { command, address, folder, .. } => Box::pin(run(command, address, folder)).await?,
    };
    Ok(text.trim().into())
}

async fn run(command: &[String], address: &str, folder: &Path) -> Result<String, String> {
    let (program, arguments) = command.split_first().ok_or("it has no program")?;
    let is_path = program.contains(std::path::is_separator);
    let program = if is_path {
        std::path::absolute(folder.join(program)).map_err(|error| error.to_string())?
    } else {
        program.into()
    };
    // Its stderr could quote the secret, and its stdin would be the MCP stream.
    let output = tokio::process::Command::new(&program)
        .args(arguments)
        .arg(address)
        .current_dir(folder)
        .stdin(Stdio::null())
        .kill_on_drop(true)
        .output()
        .await
        .map_err(|error| format!("{} did not start: {error}", program.display()))?;
    if !output.status.success() {
        return Err(format!("{} failed ({})", program.display(), output.status));
    }
    text_file::decode(&output.stdout).map_err(|error| error.to_string())
}
