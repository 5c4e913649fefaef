//! The files behind the window: watching the scene and any kernel, changing the scene's keys, and saving it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use tautline::{Appearance, Kernel, SceneFile, StagedFile};

use crate::args;
use crate::failure::Outcome;

pub const WATCHING: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct Source {
    /// With the flags' and the panel's changes.
    pub file: SceneFile,
    pub kernel: Option<Kernel>,
    path: PathBuf,
    pub kernel_path: Option<PathBuf>,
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

impl Source {
    /// `path` is a built-in scene's name, or a file.
    pub fn open(path: &Path, flags: Vec<(String, String)>, kernel_path: Option<PathBuf>) -> Outcome<Self> {
        let (stamps, mut file) = ([stamps(path, kernel_path.as_deref()); 2], args::open(path)?);
        let kernel = kernel_path.as_ref().map(Kernel::open).transpose()?;
        flags.iter().for_each(|(key, value)| _ = file.set(key, value));
        Ok(Self { file, kernel, kernel_path, path: path.into(), flags, stamps, looked: Instant::now() })
    }

    /// The files afresh, if one has been saved. An editor may take a moment over that, so it must have stopped
    /// changing.
    pub fn saved_again(&mut self) -> Option<Outcome<Self>> {
        if self.looked.elapsed() < WATCHING {
            return None;
        }
        let ([read, last], now) = (self.stamps, stamps(&self.path, self.kernel_path.as_deref()));
        let none_is_gone = now.iter().zip(read).all(|(now, read)| now.is_some() || read.is_none());
        let settled = none_is_gone && now == last && now != read;
        (self.stamps, self.looked) = ([if settled { now } else { read }, now], Instant::now());
        settled.then(|| Self::open(&self.path, self.flags.clone(), self.kernel_path.clone()))
    }

    pub fn with(&self, key: &str, value: &str) -> Self {
        let mut source = self.clone();
        source.file.set(key, value);
        source
    }

    /// Writes a new file in the working folder, and returns its path.
    pub fn save(&self, view: Appearance) -> Outcome<PathBuf> {
        let (mut file, degrees) = (self.file.clone(), |angle: Option<f64>| angle.unwrap_or_default().to_degrees());
        let keys = [
            ("yaw", format!("{:.1}", degrees(view.yaw))),
            ("pitch", format!("{:.1}", degrees(view.pitch))),
            ("zoom", format!("{:?}", view.zoom)),
            ("pan", format!("{:?}", view.pan.to_array())),
            ("colour_by", view.colour_by.map_or("none", |gauge| gauge.name()).into()),
            ("wireframe", view.wireframe.to_string()),
            ("trails", view.trails.to_string()),
            ("ground", view.ground.to_string()),
            ("shadows", view.shadows.to_string()),
        ];
        file.set("view", "{}");
        let range = view.range.map(|range| ("range", format!("{range:?}")));
        keys.into_iter().chain(range).for_each(|(key, value)| _ = file.set(format!("view.{key}"), value));
        let (text, stem) = (file.flattened()?, self.path.file_stem().unwrap_or_default().to_string_lossy());
        let name = PathBuf::from(format!("{stem}.toml"));
        let path = StagedFile::names_like(&name).skip(1).find(|path| !path.exists()).unwrap_or_default();
        let mut staged = StagedFile::create(&path)?;
        staged.fill(|out| out.write_all(text.as_bytes()))?;
        staged.commit()?;
        Ok(std::path::absolute(&path).unwrap_or(path))
    }
}
