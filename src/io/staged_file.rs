//! Output that appears whole or not at all.

use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, PathPersistError, TempPath};

use super::replacing;
use crate::error::{Error, Invalid, Result};

/// A file that is written beside its target and renamed by [`commit`](Self::commit). If it is dropped instead, an
/// earlier file of that name stays whole.
#[derive(Debug)]
pub struct StagedFile {
    path: PathBuf,
    /// The path with any symbolic link followed, so that the link survives.
    target: PathBuf,
    writer: BufWriter<NamedTempFile>,
}

/// One that is whole and waits for its place, without keeping one of the process's few open files.
pub(crate) struct Closed {
    path: PathBuf,
    target: PathBuf,
    staged: TempPath,
}

impl Closed {
    /// If its place cannot be had after all, it takes the next free name, and the error says so.
    pub fn commit(self) -> Result<()> {
        let Err(PathPersistError { error, path: mut staged }) = self.staged.persist(&self.target) else {
            return Ok(());
        };
        let spare = StagedFile::names_like(&self.target).skip(1).find(|name| name.symlink_metadata().is_err());
        let kept = match spare.filter(|spare| std::fs::rename(&staged, spare).is_ok()) {
            Some(spare) => spare,
            None if staged.exists() => staged.to_path_buf(),
            None => return Err(Error::file(&self.path, error)),
        };
        staged.disable_cleanup(true);
        Err(Error::file(
            &self.path,
            io::Error::new(error.kind(), format!("{error}; the result is kept as {}", kept.display())),
        ))
    }
}

impl StagedFile {
    /// Starts a file. A path that cannot be written fails here, before any work is spent on its content. So does that
    /// of a file which is read-only, open in another program on Windows, or of another kind than its name says.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::in_format(path.as_ref(), &path.as_ref().extension().unwrap_or_default().to_string_lossy().to_lowercase())
    }

    /// The same for the format with some ending, whatever the name's is.
    #[doc(hidden)]
    pub fn in_format(path: &Path, ending: &str) -> Result<Self> {
        let fail = |error| Error::file(path, error);
        let target = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(fail)?;
        replacing::check(path, &target, ending)?;
        let earlier = target.metadata().ok();
        let folder = target.parent().filter(|folder| folder.is_dir());
        let folder =
            folder.ok_or_else(|| fail(io::Error::new(io::ErrorKind::NotFound, "its folder does not exist")))?;
        // `File::create_new` gives the usual permissions, where a temporary file's own would be private.
        let file = tempfile::Builder::new()
            .prefix(".tautline-")
            .suffix(".part")
            .make_in(folder, |path| std::fs::File::create_new(path));
        let file = file.map_err(fail)?;
        earlier.map_or(Ok(()), |earlier| file.as_file().set_permissions(earlier.permissions())).map_err(fail)?;
        Ok(Self { path: path.into(), target, writer: BufWriter::with_capacity(1 << 16, file) })
    }

    /// The path, as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn folder(&self) -> &Path {
        self.target.parent().unwrap_or(&self.target)
    }

    /// Puts the file in its place. If that fails, it is kept under the next free name, which the error gives.
    pub fn commit(self) -> Result<()> {
        self.close()?.commit()
    }

    pub(crate) fn close(mut self) -> Result<Closed> {
        self.sync()?;
        let file = self.writer.into_inner().map_err(|error| Error::file(&self.path, error.into_error()))?;
        Ok(Closed { path: self.path, target: self.target, staged: file.into_temp_path() })
    }

    /// Writes with `content`, and names the file in any error.
    pub fn fill(&mut self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        content(&mut self.writer).map_err(|error| Error::file(&self.path, error))
    }

    /// Writes over the first bytes. Nothing more may be appended afterwards.
    pub(crate) fn rewrite_start(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer.rewind().and_then(|()| self.writer.write_all(bytes)).map_err(|error| Error::file(&self.path, error))
    }

    pub(crate) fn check_apart_from(&self, other: &Self) -> Result<()> {
        if self.target != other.target {
            return Ok(());
        }
        Err(Invalid::new("", "is named for two outputs")
            .at(self.path.display().to_string())
            .hint("give each its own file")
            .into())
    }

    /// Makes sure that all of it is on the disk.
    pub(crate) fn sync(&mut self) -> Result<()> {
        let synced = self.writer.flush().and_then(|()| self.writer.get_ref().as_file().sync_all());
        synced.map_err(|error| Error::file(&self.path, error))
    }

    /// A path, and then the same with `-1`, `-2` and so on before its ending.
    #[doc(hidden)]
    pub fn names_like(path: &Path) -> impl Iterator<Item = PathBuf> {
        let numbered = move |number: u32| {
            let mut name = path.file_stem().unwrap_or_default().to_os_string();
            name.push(format!("-{number}"));
            path.extension().into_iter().for_each(|ending| name.extend([".".as_ref(), ending]));
            path.with_file_name(name)
        };
        std::iter::once(path.into()).chain((1..u32::MAX).map(numbered))
    }

    /// Finds a file's format by the ending of its name, in any letter case, among pairs of an ending and a format.
    #[doc(hidden)]
    pub fn format<T: Copy>(path: &Path, formats: &[(&str, T)]) -> Result<T> {
        let ending = path.extension().unwrap_or_default();
        let found = formats.iter().find(|(name, _)| ending.eq_ignore_ascii_case(name));
        found.map(|&(_, format)| format).ok_or_else(|| {
            let endings: Vec<_> = formats.iter().map(|(name, _)| format!(".{name}")).collect();
            let invalid = Invalid::new("", "the name does not end in a format that can be written");
            invalid.at(path.display().to_string()).hint(format!("end it in {}", endings.join(" or "))).into()
        })
    }
}

/// Goes through all of some results, so that one file's failure costs no other; and gives the first failure.
pub(crate) fn first_failure(results: impl Iterator<Item = Result<()>>) -> Result<()> {
    Vec::from_iter(results.filter_map(Result::err)).into_iter().next().map_or(Ok(()), Err)
}
