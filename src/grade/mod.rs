//! Grades trajectories that other programs wrote.
//!
//! Two right programs drift apart, so a file is never held against a whole run. The reference restarts from each of
//! the file's own states instead, and must arrive at the next one as nearly as the printed digits and f32 allow.
//!
//! ```no_run
//! use tautline::Scene;
//! use tautline::grade::{Grader, Verdict};
//!
//! match Grader::new(&Scene::built_in("assignment")?)?.grade("mine.csv")? {
//!     Verdict::Match { .. } => println!("right"),
//!     Verdict::Differs(difference) => println!("{}: {}", difference.cause, difference.detail),
//!     other => println!("{other:?}"),
//! }
//! # Ok::<(), tautline::Error>(())
//! ```

mod assignment;
mod case;
mod cause;
mod contact;
mod diagnose;
mod fit;
mod follow;
mod guesses;
mod miss;
mod read;
mod refutation;
mod replay;
mod search;
mod slips;
mod start;
mod submission;
mod theory;
mod timeline;
mod variation;

use std::fmt;
use std::path::Path;

use glam::DVec3;

use crate::error::Result;
use crate::scene::Scene;
use assignment::Assignment;
use case::{Case, Finding};
pub use cause::Cause;
use miss::Miss;
use read::{Fault, Recording};

/// Grades any number of files against one scene, from any number of threads.
pub struct Grader {
    assignment: Assignment,
    every: Option<u64>,
}

/// What a file that could be read comes to.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Verdict {
    /// It follows the scene from start to end.
    #[non_exhaustive]
    Match {
        /// What the program chose where the scene left it a choice, and whether a small mistake could have hidden.
        remark: Option<String>,
    },
    /// It does not.
    Differs(Box<Difference>),
}

/// Where a file first leaves its scene, and why.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The kind of mistake.
    pub cause: Cause,
    /// The mistake, in a sentence.
    pub detail: String,
    /// The scene's frame, counted from 0 at the start, and its substeps up to there.
    pub frame: u64,
    /// See `frame`.
    pub step: u64,
    /// In s.
    pub time: f64,
    /// The lowest-numbered particle that differs there, counted from 0.
    pub particle: usize,
    /// `position` (in m) or `velocity` (in m/s).
    pub quantity: &'static str,
    /// What the reference makes of the file's own earlier state.
    pub expected: DVec3,
    /// What the file has.
    pub got: DVec3,
    /// How far apart the two may be along each axis.
    pub allowed: DVec3,
}

/// How far a file is from its scene all along its length. Each point is a time in s, and the miss of the worst or the
/// first differing particle over what is allowed: past 1, it differs.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    /// From the scene, with the program's own choices where it leaves any.
    pub scene: Vec<(f64, f64)>,
    /// From the scene with the file's mistake in it; empty if none was found.
    pub explained: Vec<(f64, f64)>,
}

impl Grader {
    /// The scene must be one for an explicit method. If it names no integrator or no substeps, a file may use any.
    pub fn new(scene: &Scene) -> Result<Self> {
        Ok(Self { assignment: Assignment::new(scene)?, every: None })
    }

    /// Says how many frames apart the states are in files that have no frames or times. Otherwise that follows from
    /// how many they have.
    #[must_use]
    pub fn every(self, frames: impl Into<Option<u64>>) -> Self {
        Self { every: frames.into().map(|frames| frames.max(1)), ..self }
    }

    /// Grades a table of text or a `.npy` file. One that is empty, cut off, ambiguous or too coarse gives an error.
    pub fn grade(&self, path: impl AsRef<Path>) -> Result<Verdict> {
        self.grade_bytes(&path.as_ref().display().to_string(), &read::bytes(path.as_ref())?)
    }

    /// The same for a file's bytes; `name` stands for it in errors.
    pub fn grade_bytes(&self, name: &str, bytes: &[u8]) -> Result<Verdict> {
        let recording = self.read(name, bytes)?;
        Ok(Case::new(&self.assignment, &recording).find(self.every).map_err(|fault| fault.in_file(name))?.verdict)
    }

    /// Grades a file, and follows it to its end.
    pub fn trace(&self, path: impl AsRef<Path>) -> Result<(Verdict, Trace)> {
        self.trace_bytes(&path.as_ref().display().to_string(), &read::bytes(path.as_ref())?)
    }

    /// The same for a file's bytes.
    pub fn trace_bytes(&self, name: &str, bytes: &[u8]) -> Result<(Verdict, Trace)> {
        let recording = self.read(name, bytes)?;
        let case = Case::new(&self.assignment, &recording);
        let Finding { verdict, timeline, stride, own, theory } =
            case.find(self.every).map_err(|fault| fault.in_file(name))?;
        let submission = case.on(&timeline);
        let point = |miss: Miss| (submission.steps[miss.moment] * self.assignment.schedule.h, miss.ratio());
        let curve = |theory| submission.misses(theory, true, stride).map(point).collect();
        Ok((verdict, Trace { scene: curve(own), explained: theory.map(curve).unwrap_or_default() }))
    }

    fn read(&self, name: &str, bytes: &[u8]) -> Result<Recording> {
        let mut recording =
            Recording::new(bytes, self.assignment.start.positions.len()).map_err(|fault| fault.in_file(name))?;
        if let Some((0, fault)) = recording.broken {
            return Err(fault.in_file(name));
        }
        if recording.flat && !self.assignment.is_flat() {
            return Err(Fault::new("has no z, and this scene needs three dimensions").in_file(name));
        } else if recording.flat {
            let z = self.assignment.start.positions[0].z;
            recording.positions.moments.iter_mut().flatten().for_each(|position| position.z = z);
        }
        Ok(recording)
    }
}

impl fmt::Debug for Grader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grader").field("every", &self.every).finish_non_exhaustive()
    }
}
