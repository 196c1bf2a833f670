//! The audit log: one JSON object to a line.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use serde::Serialize;

pub const VERSION: u8 = 1;

pub struct Audit {
    path: PathBuf,
    pub with_bodies: bool,
    /// A full disk or a crash left half a line, which the next must not be joined to.
    is_torn: Mutex<bool>,
}

#[derive(Serialize)]
pub struct Line<'a> {
    pub version: u8,
    pub time: String,
    /// The same on every line of one call.
    pub call: &'a str,
    /// `request` before each request leaves, and `result` when the call ends.
    pub event: &'static str,
    pub caller: &'a str,
    pub tool: &'a str,
    pub definition: Option<&'a str>,
    pub decision: &'static str,
    pub method: Option<&'a str>,
    pub url: Option<&'a str>,
    pub status: Option<u16>,
    pub duration_ms: Option<f64>,
    pub error: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
}

impl Audit {
    pub fn open(path: PathBuf, with_bodies: bool) -> io::Result<Self> {
        let mut audit = Self { path, with_bodies, is_torn: Mutex::new(false) };
        if audit.file()?.metadata()?.len() > 0 {
            let mut last = *b"\n";
            let _ = File::open(&audit.path)
                .and_then(|mut file| file.seek(SeekFrom::End(-1)).and_then(|_| file.read_exact(&mut last)));
            audit.is_torn = Mutex::new(last != *b"\n");
        }
        Ok(audit)
    }

    /// Opened for each line, so that the file can be moved, truncated or removed at any time.
    fn file(&self) -> io::Result<File> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.append(true).create(true).open(&self.path)
    }

    /// In one write and unbuffered, so that the line outlives a kill, and processes can share the file.
    pub fn write(&self, line: &Line<'_>) -> io::Result<()> {
        let mut file = self.file()?;
        // Held throughout, since only a write that went through tells how the file ends.
        let mut is_torn = self.is_torn.lock().unwrap_or_else(PoisonError::into_inner);
        let mut bytes = if *is_torn { b"\n".to_vec() } else { Vec::new() };
        serde_json::to_writer(&mut bytes, line)?;
        bytes.push(b'\n');
        *is_torn = file.write(&bytes)? < bytes.len();
        if *is_torn {
            return Err(io::Error::other("only a part of the line was written"));
        }
        Ok(())
    }
}
