//! Streams the frames of a run to files.

mod arrays;
mod paraview;
mod still;
mod tables;
mod usd;

use std::fmt;
use std::path::Path;

use super::StagedFile;
use super::staged_file::first_failure;
use crate::error::Result;
use crate::measure::same_size;
use crate::simulation::Simulation;
use crate::state::State;

/// One format.
trait Export: Send + Sync {
    fn write(&mut self, file: &mut StagedFile, simulation: &Simulation, state: &State) -> Result<()>;

    /// Whether it holds the last state alone.
    fn is_still(&self) -> bool {
        false
    }

    fn shows_tears(&self) -> bool {
        true
    }

    /// Whether what reads it takes each of its samples for a frame.
    fn needs_every_frame(&self) -> bool {
        false
    }

    /// Whether it wants to see the state before each that it writes.
    fn looks_back(&self) -> bool {
        false
    }

    fn look_at(&mut self, _simulation: &Simulation, _state: &State) {}

    /// A sentence about what an earlier run has left among its files.
    fn leftovers(&self) -> Option<String> {
        None
    }

    /// Writes what has waited for the end.
    fn close(&mut self, _file: &mut StagedFile) -> Result<()> {
        Ok(())
    }

    /// Puts in place what goes with its file, just before that.
    fn commit_companions(&mut self) -> Result<()> {
        Ok(())
    }
}

type Start = fn(&mut StagedFile) -> Result<Box<dyn Export>>;

/// Writes frames to any number of files as they come. No file replaces an earlier one until all are complete.
#[derive(Default)]
pub struct Trajectory {
    exports: Vec<(Box<dyn Export>, StagedFile)>,
    /// The time of the first state in which something had parted, in s.
    first_tear: Option<f64>,
}

impl Trajectory {
    /// A trajectory with no files yet. Add them all before the first frame.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file for the particles, in the format that its name ends in.
    ///
    /// | ending | content |
    /// |---|---|
    /// | `.csv` | `frame,t,particle,x,y,z,vx,vy,vz`, with digits enough to read back exactly |
    /// | `.npy` | positions as float64, of shape (frames, particles, 3) |
    /// | `.obj` | the last frame written: each particle as a vertex, cloth as triangles, the rest as lines, and then each body as a mesh |
    /// | `.pc2` | a point cache for that OBJ |
    /// | `.vtp` | the last frame written, with velocities and tensions, for ParaView |
    /// | `.pvd` | a list of such files, one for each frame, in a folder beside it |
    /// | `.usda` | time-sampled meshes, curves and points |
    pub fn particles(self, path: impl AsRef<Path>) -> Result<Self> {
        let formats: [(&str, Start); 7] = [
            ("csv", tables::particles),
            ("npy", arrays::npy),
            ("obj", still::obj),
            ("pc2", arrays::pc2),
            ("vtp", still::vtp),
            ("pvd", paraview::collection),
            ("usda", usd::stage),
        ];
        self.with_file(path.as_ref(), &formats)
    }

    /// Adds a `.csv` file of `frame,t,a,b,tension,peak` for each spring, rod and whole rope segment: the mean and the most
    /// in each frame, in N. See [`Simulation::loads`].
    pub fn links(self, path: impl AsRef<Path>) -> Result<Self> {
        self.with_file(path.as_ref(), &[("csv", tables::links)])
    }

    /// Adds a `.csv` file of `frame,t,particle,fx,fy,fz` for each frame's mean force on each fixed particle, in N.
    pub fn pins(self, path: impl AsRef<Path>) -> Result<Self> {
        self.with_file(path.as_ref(), &[("csv", tables::pins)])
    }

    /// Adds a `.csv` file of `frame,t,body,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz` for each body; see
    /// [`BodyReading`](crate::BodyReading).
    pub fn bodies(self, path: impl AsRef<Path>) -> Result<Self> {
        self.with_file(path.as_ref(), &[("csv", tables::bodies)])
    }

    /// Adds a `.csv` file of `frame,t,collider,fx,fy,fz,tx,ty,tz` for each frame's mean force on each collider in N, and the
    /// torque about its centre in N·m. See [`Simulation::collider_loads`].
    pub fn colliders(self, path: impl AsRef<Path>) -> Result<Self> {
        self.with_file(path.as_ref(), &[("csv", tables::colliders)])
    }

    fn with_file(mut self, path: &Path, formats: &[(&str, Start)]) -> Result<Self> {
        let (start, mut file) = (StagedFile::format(path, formats)?, StagedFile::create(path)?);
        self.exports.iter().try_for_each(|(_, earlier)| file.check_apart_from(earlier))?;
        self.exports.push((start(&mut file)?, file));
        Ok(self)
    }

    /// Whether any file takes more than the last state.
    pub fn holds_frames(&self) -> bool {
        self.exports.iter().any(|(export, _)| !export.is_still())
    }

    /// Whether any file would play too fast if frames were left out of it, as a `.pc2` does in Blender.
    pub fn needs_every_frame(&self) -> bool {
        self.exports.iter().any(|(export, _)| export.needs_every_frame())
    }

    /// Whether any file has forces over a frame. Those need the state before each that is written.
    pub fn needs_the_frame_before(&self) -> bool {
        self.exports.iter().any(|(export, _)| export.looks_back())
    }

    /// Takes a state between those that are written, for the files that need it.
    pub fn write_between(&mut self, simulation: &Simulation, state: &State) -> Result<()> {
        self.exports.iter_mut().for_each(|(export, _)| export.look_at(simulation, state));
        self.give(simulation, state, |export| export.needs_every_frame())
    }

    /// Appends a state of a simulation to every file.
    pub fn write(&mut self, simulation: &Simulation, state: &State) -> Result<()> {
        self.give(simulation, state, |_| true)
    }

    /// Gives a state to the files that hold one alone, for a run whose last frame is not among those that are written.
    pub fn set_last(&mut self, simulation: &Simulation, state: &State) -> Result<()> {
        self.give(simulation, state, |export| export.is_still())
    }

    fn give(&mut self, simulation: &Simulation, state: &State, takes: fn(&dyn Export) -> bool) -> Result<()> {
        same_size(simulation.scene(), state)?;
        self.first_tear = self.first_tear.or((!state.memory.parted.is_empty()).then_some(state.time));
        self.exports
            .iter_mut()
            .filter(|(export, _)| takes(&**export))
            .try_for_each(|(export, file)| export.write(file, simulation, state))
    }

    /// A sentence for each file that cannot hold all that has happened so far, or has an earlier run's frames beside it.
    pub fn warnings(&self) -> Vec<String> {
        let say = |file: &StagedFile, time: f64| {
            format!(
                "{} cannot hold a tear, and something had parted by t = {time:.3} s: the mesh that it moves has the same \
                 faces and lines in every frame. A .usda or a .pvd file can",
                file.path().display()
            )
        };
        let tears = self.exports.iter().filter(|(export, _)| !export.shows_tears());
        let tears = tears.filter_map(|(_, file)| Some(say(file, self.first_tear?)));
        tears.chain(self.exports.iter().filter_map(|(export, _)| export.leftovers())).collect()
    }

    /// Puts every file in its place.
    pub fn finish(mut self) -> Result<()> {
        self.exports.iter_mut().try_for_each(|(export, file)| export.close(file).and_then(|()| file.sync()))?;
        first_failure(
            self.exports.into_iter().flat_map(|(mut export, file)| [export.commit_companions(), file.commit()]),
        )
    }
}

impl fmt::Debug for Trajectory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trajectory").field("files", &self.exports.len()).finish_non_exhaustive()
    }
}
