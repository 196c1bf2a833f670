//! Runs a server as a child process.

use std::io;
use std::path::{self, Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use tokio::process::{ChildStdin, ChildStdout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::process_group::ProcessGroup;
use super::stderr::Stderr;
use super::{ChildCommand, McpError};
use crate::base::diagnostic::quoted;

/// On Windows, a program cannot even open a socket without the last two.
const INHERITED: &[&str] = if cfg!(windows) {
    &["PATH", "HOME", "PATHEXT", "SYSTEMROOT"]
} else {
    &["PATH", "HOME"]
};
/// How long a child has to end by itself, once its stdin is closed.
const GRACE: Duration = Duration::from_secs(1);

/// The child and its own children are killed after `ending`. `tasks` is empty once they are.
pub fn start(
    command: &ChildCommand,
    stderr: Arc<Stderr>,
    ending: CancellationToken,
    tasks: &TaskTracker,
) -> Result<(ChildStdout, ChildStdin), McpError> {
    let program = command.words.first().cloned().unwrap_or_default();
    let failed = |error: io::Error| {
        let folder = command.folder.display();
        McpError::CannotStart(format!(
            "cannot run {} in {folder}: {error}",
            quoted(&program)
        ))
    };
    let mut group = spawn(&program, command).map_err(failed)?;
    let leader = &mut group.leader;
    let pipes = (
        leader.stdin().take(),
        leader.stdout().take(),
        leader.stderr().take(),
    );
    let (Some(input), Some(output), Some(log)) = pipes else {
        return Err(failed(io::ErrorKind::BrokenPipe.into()));
    };
    let name = program.clone();
    let reader = tokio::spawn(async move { stderr.log_lines(&name, log).await });
    tasks.spawn(async move {
        match ending.run_until_cancelled(group.wait_for_leader()).await {
            Some(Ok(status)) => tracing::warn!(server = program, %status, "an MCP server ended"),
            Some(Err(_)) => {}
            None => drop(tokio::time::timeout(GRACE, group.wait_for_leader()).await),
        }
        // This also closes the pipes that a grandchild held open, which fails the calls in flight.
        let _ = group.leader.start_kill();
        let _ = tokio::time::timeout(GRACE, async {
            (group.wait_for_leader().await, reader.await)
        })
        .await;
    });
    Ok((output, input))
}

fn spawn(program: &str, command: &ChildCommand) -> io::Result<ProcessGroup> {
    let folder = path::absolute(Path::new(".").join(&command.folder))?;
    // Systems differ on whether a relative program starts at the old folder or the new.
    let program = if program.contains(path::is_separator) {
        folder.join(program)
    } else {
        PathBuf::from(program)
    };
    let inherited = INHERITED
        .iter()
        .filter_map(|name| Some((name, std::env::var_os(name)?)));
    let mut process = tokio::process::Command::new(program);
    process
        .args(command.words.iter().skip(1))
        .current_dir(folder)
        .env_clear()
        .envs(inherited)
        .envs(command.env.iter().cloned())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    ProcessGroup::spawn(process)
}
