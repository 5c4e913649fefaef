//! A file for each frame.

use std::fmt;
use std::io::{self, Write};
use std::path::PathBuf;

use super::StagedFile;
use super::staged_file::{Closed, first_failure};
use crate::error::Result;

/// Files that are numbered from 0, of which none replaces an earlier one until all are complete.
#[doc(hidden)]
pub struct NumberedFiles {
    path_of: Box<dyn Fn(usize) -> PathBuf + Send + Sync>,
    staged: Vec<Closed>,
}

impl NumberedFiles {
    /// Fails here if the first cannot be written, or one from an earlier run cannot be replaced.
    pub fn create(path_of: impl Fn(usize) -> PathBuf + Send + Sync + 'static) -> Result<Self> {
        let mut earlier = std::iter::once(path_of(0)).chain((1..).map(&path_of).take_while(|path| path.exists()));
        earlier.try_for_each(|path| StagedFile::create(path).map(drop))?;
        Ok(Self { path_of: Box::new(path_of), staged: Vec::new() })
    }

    /// Writes the next, and returns its path.
    pub fn add(&mut self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<PathBuf> {
        let path = (self.path_of)(self.staged.len());
        let mut file = StagedFile::create(&path)?;
        file.fill(content)?;
        self.staged.push(file.close()?);
        Ok(path)
    }

    /// A sentence about the files with which an earlier, longer run goes on past these, if there are any.
    pub fn leftovers(&self) -> Option<String> {
        let first = self.staged.len();
        let last = (first..).take_while(|&number| (self.path_of)(number).exists()).last()?;
        let [from, to] = [first, last].map(|number| (self.path_of)(number).display().to_string());
        let which = if first == last { format!("{from} is") } else { format!("{from} to {to} are") };
        Some(format!("{which} left from an earlier, longer run, and no part of this one"))
    }

    /// Puts them all in their places.
    pub fn commit(&mut self) -> Result<()> {
        first_failure(self.staged.drain(..).map(Closed::commit))
    }

    /// Drops those that are not in their places.
    pub(super) fn discard(&mut self) {
        self.staged.clear();
    }
}

impl fmt::Debug for NumberedFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NumberedFiles").field("staged", &self.staged.len()).finish_non_exhaustive()
    }
}
