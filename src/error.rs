//! Everything that can go wrong, with enough said to put it right.

use std::fmt;
use std::path::PathBuf;

/// The result of any call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A scene, a setting or an argument is wrong. Nothing was changed.
    #[error(transparent)]
    Invalid(Box<Invalid>),
    /// The motion grew past anything that the scene's energy allows, or a rod could not hold its length.
    #[error(transparent)]
    BlowUp(BlowUp),
    /// A rope, a rod or a cloth was asked to do what it cannot.
    #[error(transparent)]
    Rope(Box<RopeFault>),
    /// No graphics adapter can run compute shaders.
    #[error(
        "no graphics adapter that runs compute shaders was found\n  hint: install your GPU's Vulkan or Metal driver, or \
         dxcompiler.dll for DirectX 12; on Linux without a GPU, the package mesa-vulkan-drivers gives a software one. \
         If WGPU_BACKEND or WGPU_ADAPTER_NAME is set, only the adapters that match it count"
    )]
    NoAdapter,
    /// The device, or for `cpu` and `reference` the host, cannot hold the scene, its contacts or the picture.
    #[error("too large for this device: {0}")]
    TooLarge(String),
    /// The device was lost or refused some work, or the host would start no threads.
    #[error("the device failed: {0}")]
    Device(String),
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    #[non_exhaustive]
    File {
        /// The file, as the caller named it.
        path: PathBuf,
        /// What the operating system said.
        source: std::io::Error,
    },
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>, source: std::io::Error) -> Self {
        Self::File { path: path.into(), source }
    }
}

/// A wrong value: where it stands, what is wrong with it and what to do instead.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Invalid {
    /// Where the value was written, such as `rope.toml:7:17`, if it came from text.
    pub place: Option<String>,
    /// The key as a scene file spells it, such as `rope.0.particle_mass`. Empty if no one key is at fault.
    pub key: String,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub hint: Option<String>,
}

impl Invalid {
    pub(crate) fn new(key: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { place: None, key: key.into(), cause: cause.into(), hint: None }
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub(crate) fn at(self, place: impl Into<String>) -> Self {
        Self { place: Some(place.into()), ..self }
    }

    /// Puts the key inside a table: `mass` within `particle.2` becomes `particle.2.mass`.
    pub(crate) fn within(self, table: impl fmt::Display) -> Self {
        let key = if self.key.is_empty() { table.to_string() } else { format!("{table}.{}", self.key) };
        Self { key, ..self }
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for part in self.place.iter().chain([&self.key]).filter(|part| !part.is_empty()) {
            write!(f, "{part}: ")?;
        }
        f.write_str(&self.cause)?;
        self.hint.iter().try_for_each(|hint| write!(f, "\n  hint: {hint}"))
    }
}

impl std::error::Error for Invalid {}

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        Self::Invalid(Box::new(invalid))
    }
}

/// The first sign that a run had become unstable.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BlowUp {
    /// The end of the frame in which it happened, in s.
    pub time: f64,
    /// The lowest-numbered particle that ran away in that frame.
    pub particle: usize,
    /// The substeps a frame that were in use.
    pub substeps: u32,
    /// The substeps a frame that the scene's physics asks for. If that is no more than were in use, the cause is
    /// something that the scene's start did not show.
    pub substeps_needed: u32,
}

impl fmt::Display for BlowUp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { time, particle, substeps, substeps_needed } = self;
        write!(f, "the run blew up at t = {time:.4} s: particle {particle} went out of control\n  hint: ")?;
        if substeps < substeps_needed {
            return write!(
                f,
                "substeps = {substeps} is too few for this scene; {substeps_needed} substeps a frame would hold"
            );
        }
        write!(
            f,
            "give attractors a `softening`, keep rods from being pulled straight, or try more than {substeps} substeps"
        )
    }
}

impl std::error::Error for BlowUp {}

/// Why a run could not go on with one of its ropes, rods or cloths.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{rope} failed at t = {time:.4} s, by particle {particle}: {cause}\n  hint: {hint}")]
#[non_exhaustive]
pub struct RopeFault {
    /// The end of the frame in which it happened, in s.
    pub time: f64,
    /// Its table and any name, such as ``rope.1 (`hoist`)``; or a rod's or a cloth's, such as `cloth.0`.
    pub rope: String,
    /// A particle at the place where it happened.
    pub particle: usize,
    /// What happened.
    pub cause: String,
    /// What to do about it.
    pub hint: String,
}

/// A hint for a word that is not among the `known` ones: the nearest if it looks like a slip, else all of them.
pub(crate) fn suggest(word: &str, known: &[&str]) -> String {
    const LIKELY_A_SLIP: f64 = 0.8;
    let likeness = |candidate: &str| strsim::jaro_winkler(&word.to_lowercase(), candidate);
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) > LIKELY_A_SLIP => format!("did you mean `{nearest}`?"),
        Some(_) => format!("choose from `{}`", known.join("`, `")),
        None => "there are none to choose from".into(),
    }
}

/// Finds a choice by its name, in any letter case and with `_` or a space for `-`.
pub(crate) fn choose<T: Copy>(word: &str, choices: &[T], name: fn(T) -> &'static str) -> Result<T, Invalid> {
    let plain = word.trim().to_lowercase().replace(['_', ' '], "-");
    choices.iter().copied().find(|&choice| name(choice) == plain).ok_or_else(|| {
        let names: Vec<_> = choices.iter().copied().map(name).collect();
        Invalid::new("", format!("`{word}` is not one of the choices")).hint(suggest(word, &names))
    })
}
