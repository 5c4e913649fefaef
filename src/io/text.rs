//! Reads a text file as people save it.

use std::io::Read;
use std::path::Path;

use crate::error::{Error, Invalid, Result};

/// In bytes: room for some two million listed points.
const LARGEST_FILE: u64 = 100_000_000;

/// Reads UTF-8, or UTF-16 with a byte-order mark.
pub fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
    if read.map_err(|error| Error::file(path, error))? as u64 > LARGEST_FILE {
        let cause = format!("is larger than {} MB, the limit for a scene file or a mesh", LARGEST_FILE / 1_000_000);
        return Err(Invalid::new("", cause).at(path.display().to_string()).into());
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
