//! Where a scene's meshes are read from: the disk, or files that a program has supplied.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::text;
use crate::error::{Error, Result};

/// A file or a folder.
#[derive(Clone, Default)]
pub struct Location {
    path: PathBuf,
    /// By name. If there are any, the disk is never read.
    supplied: Option<Arc<BTreeMap<String, Vec<u8>>>>,
}

impl Location {
    pub fn on_disk(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), supplied: None }
    }

    pub fn among(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Self {
        let named = files.into_iter().map(|(path, bytes)| (last_part(&path).into(), bytes));
        Self { path: PathBuf::new(), supplied: Some(Arc::new(named.collect())) }
    }

    pub fn is_on_disk(&self) -> bool {
        self.supplied.is_none()
    }

    pub fn join(&self, name: &str) -> Self {
        Self { path: self.path.join(name), supplied: self.supplied.clone() }
    }

    pub fn folder(&self) -> Self {
        Self { path: self.path.parent().unwrap_or(Path::new("")).into(), supplied: self.supplied.clone() }
    }

    pub fn is_file(&self) -> bool {
        if self.is_on_disk() { self.path.is_file() } else { self.bytes(0, "").is_ok() }
    }

    /// `limit` is the most bytes that are read from the disk for a file of its `kind`.
    pub fn bytes(&self, limit: u64, kind: &str) -> Result<Cow<'_, [u8]>> {
        let Some(supplied) = &self.supplied else { return text::bytes(&self.path, limit, kind).map(Cow::Owned) };
        let missing =
            || std::io::Error::new(std::io::ErrorKind::NotFound, "it is not among the files that came with the scene");
        let found = supplied.get(last_part(&self.path.to_string_lossy()));
        found.map(Cow::from).ok_or_else(|| Error::file(&self.path, missing()))
    }
}

/// A browser gives files without their folders, and a scene may have been written on any system.
fn last_part(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or_default()
}

impl Deref for Location {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.path
    }
}

impl std::fmt::Debug for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path.fmt(f)
    }
}
