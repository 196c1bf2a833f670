//! Reading what people saved, up to a limit.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::limits::show_size;

pub fn read(path: &Path, limit: usize) -> io::Result<String> {
    decode(bytes(path, limit)?)
}

pub fn bytes(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    bytes_from(file, length, limit)
}

pub fn bytes_from(reader: impl Read, expected_length: u64, limit: usize) -> io::Result<Vec<u8>> {
    if expected_length > limit as u64 {
        return Err(too_large(limit));
    }
    let mut bytes = Vec::with_capacity(expected_length as usize + 1);
    reader.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

pub fn decode(bytes: impl AsRef<[u8]>) -> io::Result<String> {
    match encoding_rs::UTF_8.decode(bytes.as_ref()) {
        (text, _, false) => Ok(Cow::into_owned(text)),
        (_, _, true) => Err(io::Error::new(io::ErrorKind::InvalidData, "it is not UTF-8 text; save it as UTF-8")),
    }
}

pub fn too_large(limit: usize) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than the limit of {}", show_size(limit)))
}
