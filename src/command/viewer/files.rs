//! The files behind the window: watching the scene and any kernel, and saving the scene.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use tautline::{Kernel, SceneFile, StagedFile};

use crate::command::args;
use crate::frontend::failure::Outcome;
use crate::frontend::viewer::source::Source;

pub const WATCHING: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct Files {
    path: PathBuf,
    kernel_path: Option<PathBuf>,
    flags: Vec<(String, String)>,
    /// When they were last read, and when they were last looked at.
    stamps: [Stamps; 2],
    looked: Instant,
}

/// The time and the length of the scene's file, and of the kernel's.
type Stamps = [Option<(SystemTime, u64)>; 2];

fn stamps(path: &Path, kernel: Option<&Path>) -> Stamps {
    [stamp(path), kernel.and_then(stamp)]
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let file = path.metadata().ok().filter(|file| file.is_file())?;
    Some((file.modified().ok()?, file.len()))
}

impl Files {
    /// `path` is a built-in scene's name, or a file.
    pub fn new(path: &Path, flags: Vec<(String, String)>, kernel_path: Option<PathBuf>) -> Self {
        let stamps = [stamps(path, kernel_path.as_deref()); 2];
        Self { kernel_path, path: path.into(), flags, stamps, looked: Instant::now() }
    }

    /// Another scene, with the same kernel.
    pub fn of_scene(&self, path: &Path) -> Self {
        Self::new(path, Vec::new(), self.kernel_path.clone())
    }

    pub fn read(&self) -> Outcome<Source> {
        let mut file = args::open(&self.path)?;
        self.flags.iter().for_each(|(key, value)| _ = file.set(key, value));
        Ok(Source { file, kernel: self.kernel_path.as_ref().map(Kernel::open).transpose()? })
    }

    /// The files afresh, if one has been saved. An editor may take a moment over that, so it must have stopped
    /// changing.
    pub fn saved_again(&mut self) -> Option<Outcome<Source>> {
        if self.looked.elapsed() < WATCHING {
            return None;
        }
        let ([read, last], now) = (self.stamps, stamps(&self.path, self.kernel_path.as_deref()));
        let none_is_gone = now.iter().zip(read).all(|(now, read)| now.is_some() || read.is_none());
        let settled = none_is_gone && now == last && now != read;
        (self.stamps, self.looked) = ([if settled { now } else { read }, now], Instant::now());
        settled.then(|| self.read())
    }

    /// Writes a new file in the working folder, and returns its path.
    pub fn save(&self, file: &SceneFile) -> Outcome<PathBuf> {
        let (text, stem) = (file.flattened()?, self.path.file_stem().unwrap_or_default().to_string_lossy());
        let name = PathBuf::from(format!("{stem}.toml"));
        let path = StagedFile::names_like(&name).skip(1).find(|path| !path.exists()).unwrap_or_default();
        let mut staged = StagedFile::create(&path)?;
        staged.fill(|out| out.write_all(text.as_bytes()))?;
        staged.commit()?;
        Ok(std::path::absolute(&path).unwrap_or(path))
    }
}
