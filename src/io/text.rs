//! Reads a text file as people save it.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use crate::error::{Error, Invalid, Result};
use crate::solver::explicit::gpu::own_kernel::Kernel;

/// In bytes: room for some two million listed points.
pub const LARGEST_FILE: u64 = 100_000_000;

/// Reads UTF-8, or UTF-16 with a byte-order mark.
pub fn read(path: &Path) -> Result<String> {
    Ok(decode(&bytes(path, LARGEST_FILE, "a scene file")?).into_owned())
}

pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Reads a file of at most `limit` bytes, which is the limit for its `kind`.
pub fn bytes(path: &Path, limit: u64, kind: &str) -> Result<Vec<u8>> {
    /// A pipe or a device does not say how long it is, so it is read only this far.
    const LONGEST_STREAM: u64 = 50_000_000;
    let fail = |error| Error::file(path, error);
    let file = std::fs::File::open(path).map_err(fail)?;
    let (about, mut bytes) = (file.metadata().map_err(fail)?, Vec::new());
    let (limit, kind) = if about.is_file() { (limit, kind) } else { (limit.min(LONGEST_STREAM), "a pipe or a device") };
    if about.len() > limit || file.take(limit + 1).read_to_end(&mut bytes).map_err(fail)? as u64 > limit {
        let cause = format!("is larger than {} MB, the limit for {kind}", limit / 1_000_000);
        return Err(Invalid::new("", cause).at(path.display().to_string()).into());
    }
    Ok(bytes)
}

/// A file's first bytes.
pub fn start(path: &Path, count: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(count).read_to_end(&mut bytes))
        .map_err(|error| Error::file(path, error))?;
    Ok(bytes)
}

impl Kernel {
    /// Reads and compiles a WGSL file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_text(path.as_ref().display().to_string(), &read(path.as_ref())?)
    }
}
