//! Reads a value from where it is kept. Nothing is remembered, so a rotated value is used at once.

use std::collections::HashMap;
use std::io::{self, ErrorKind::NotFound};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, LazyLock};

use secrecy::ExposeSecret;
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;

use super::errors::{bad_value, setup_error_with_details};
use crate::base::json;
use crate::base::limits::MIB;
use crate::base::reason::Reason;
use crate::base::text_file;
use crate::call::caller::Caller;
use crate::call::outcome::CallError;
use crate::plan::{Claim, Source, Sources};
use crate::runtime::secrets::{Store, StoreError};

const MAX_HEADER_BYTES: usize = 16_384;

#[derive(Debug, thiserror::Error)]
enum ReadError {
    #[error("it is longer than the limit of {MAX_HEADER_BYTES} bytes")]
    HeaderTooLong,
    #[error("it was sent twice")]
    HeaderRepeated,
    #[error("it holds the token for tenon itself, which is never sent upstream")]
    OwnToken,
    #[error("it is not UTF-8 text")]
    NotText,
    #[error("it is {0}, not a string or an integer")]
    ClaimType(&'static str),
    #[error("it has no program")]
    NoProgram,
    #[error("{} did not start: {cause}", program.display())]
    ProgramNotStarted { program: PathBuf, cause: io::Error },
    #[error("{} failed ({status})", program.display())]
    ProgramFailed {
        program: PathBuf,
        status: ExitStatus,
    },
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Thread(#[from] tokio::task::JoinError),
}

/// A source that is unset or empty gives way to the next. One that is broken does not.
pub async fn read_if_set(sources: &Sources, caller: &Caller) -> Result<Option<String>, CallError> {
    for source in &sources.0 {
        let value = read_one(source, caller)
            .await
            .map_err(|cause| unreadable(source, &cause))?;
        if !value.is_empty() {
            return Ok(Some(value));
        }
    }
    Ok(None)
}

fn unreadable(source: &Source, cause: &ReadError) -> CallError {
    match source {
        Source::CallerHeader(_) | Source::Claim(_) => {
            refusal(format_args!("The caller's {source} is not usable: {cause}"))
        }
        _ => setup_error_with_details(
            format_args!("Cannot read {}", source.public_name()),
            format_args!("Cannot read {source}: {cause}"),
        ),
    }
}

pub async fn read(sources: &Sources, caller: &Caller) -> Result<String, CallError> {
    if let Some(value) = read_if_set(sources, caller).await? {
        return Ok(value);
    }
    let missing = |sources: &str| format!("A value is missing or empty: {sources}");
    Err(match sources.0.as_slice() {
        [Source::CallerHeader(name)] => refusal(format_args!(
            "This tool needs the HTTP header `{name}`, and the caller sent none"
        )),
        [Source::Claim(claim)] => refusal(format_args!(
            "This tool needs the claim `{}` of a verified token, and the caller has none",
            claim.address()
        )),
        _ if sources.is_from_caller() => refusal(missing(&sources.public_name()))
            .with_operator_message(format!("{}.", missing(&sources.to_string()))),
        _ => bad_value(sources, missing),
    })
}

fn refusal(problem: impl std::fmt::Display) -> CallError {
    CallError::denied(Reason::Caller, format!("{problem}."))
}

fn read_header(name: &http::HeaderName, caller: &Caller) -> Result<String, ReadError> {
    let mut values = caller.headers.get_all(name).iter();
    let Some(value) = values.next() else {
        return Ok(String::new());
    };
    if values.next().is_some() {
        return Err(ReadError::HeaderRepeated);
    }
    if value.len() > MAX_HEADER_BYTES {
        return Err(ReadError::HeaderTooLong);
    }
    let text = str::from_utf8(value.as_bytes()).map_err(|_| ReadError::NotText)?;
    if let Some(own) = Caller::bearer_token(&caller.headers)
        && text.split(' ').any(|word| word == own)
    {
        return Err(ReadError::OwnToken);
    }
    Ok(text.into())
}

fn read_claim(claim: &Claim, caller: &Caller) -> Result<String, ReadError> {
    match claim.find(&caller.identity.claims) {
        None | Some(serde_json::Value::Null) => Ok(String::new()),
        Some(value) if json::has_inexact(value) => {
            Err(ReadError::ClaimType("a number that would be rounded"))
        }
        Some(value) if value.is_string() || value.is_i64() || value.is_u64() => {
            Ok(json::plain(value).into())
        }
        Some(other) => Err(ReadError::ClaimType(json::kind_of(other))),
    }
}

async fn read_one(source: &Source, caller: &Caller) -> Result<String, ReadError> {
    let text = match source {
        Source::Literal(text, _) => return Ok(text.expose_secret().into()),
        Source::Secret(name) => {
            let mut secrets = spawn_blocking(|| Store::locate()?.read()).await??;
            return Ok(secrets.remove(name).unwrap_or_default());
        }
        Source::Claim(claim) => return read_claim(claim, caller),
        Source::CallerHeader(name) => read_header(name, caller)?,
        Source::Env(name) => std::env::var_os(name)
            .unwrap_or_default()
            .into_string()
            .map_err(|_| ReadError::NotText)?,
        Source::File { path, .. } => Box::pin(read_file(path)).await?,
        Source::Provider {
            command,
            address,
            folder,
            ..
        } => Box::pin(run(command, address, folder)).await?,
    };
    Ok(text.trim().into())
}

/// A read can block for good, as on a pipe that nobody writes to. Then it holds one thread, and the
/// other calls that need the file wait behind it until their deadline.
async fn read_file(path: &Path) -> Result<String, ReadError> {
    static TURNS: LazyLock<Mutex<HashMap<PathBuf, Arc<Mutex<()>>>>> = LazyLock::new(Mutex::default);
    let queue = TURNS.lock().await.entry(path.into()).or_default().clone();
    let turn = queue.lock_owned().await;
    let path = path.to_owned();
    let read = spawn_blocking(move || {
        let _turn = turn;
        text_file::read(&path, MIB)
    });
    match read.await? {
        Err(error) if error.kind() == NotFound => Ok(String::new()),
        other => Ok(other?),
    }
}

async fn run(command: &[String], address: &str, folder: &Path) -> Result<String, ReadError> {
    let (program, arguments) = command.split_first().ok_or(ReadError::NoProgram)?;
    let is_path = program.contains(std::path::is_separator);
    let program = if is_path {
        std::path::absolute(folder.join(program))?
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
        .await;
    let output = match output {
        Ok(output) => output,
        Err(cause) => return Err(ReadError::ProgramNotStarted { program, cause }),
    };
    if !output.status.success() {
        return Err(ReadError::ProgramFailed {
            program,
            status: output.status,
        });
    }
    Ok(text_file::decode(&output.stdout)?)
}
