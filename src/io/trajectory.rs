//! Streams the frames of a run to files.

use std::io::{self, Write};
use std::path::Path;

use npyz::WriterBuilder;

use super::StagedFile;
use crate::error::{Invalid, Result};
use crate::measure::same_size;
use crate::scene::Scene;
use crate::state::State;

#[derive(Clone, Copy, Debug)]
enum Format {
    Csv,
    Npy,
}

/// Writes frames to any number of files as they come. No file replaces an earlier one until all are complete.
///
/// | ending | content |
/// |---|---|
/// | `.csv` | `frame,t,particle,x,y,z,vx,vy,vz`, with digits enough to read back exactly |
/// | `.npy` | positions as float64, of shape (frames, particles, 3) |
#[derive(Debug)]
pub struct Trajectory {
    files: Vec<(Format, StagedFile)>,
    frames: u64,
    written: u64,
}

impl Trajectory {
    /// A trajectory that will hold exactly `frames` frames, in no file yet.
    pub fn new(frames: u64) -> Self {
        Self { files: Vec::new(), frames, written: 0 }
    }

    /// Adds a file for the particles of `scene`, in the format that its name ends in.
    pub fn particles(mut self, path: impl AsRef<Path>, scene: &Scene) -> Result<Self> {
        let format = StagedFile::format(path.as_ref(), &[("csv", Format::Csv), ("npy", Format::Npy)])?;
        let mut file = StagedFile::create(path)?;
        file.fill(|out| match format {
            Format::Csv => writeln!(out, "frame,t,particle,x,y,z,vx,vy,vz"),
            Format::Npy => {
                let shape = [self.frames, scene.particle_count() as u64, 3];
                let dtype = npyz::DType::new_scalar("<f8".parse().map_err(io::Error::other)?);
                npyz::WriteOptions::new_header_only()
                    .dtype(dtype)
                    .shape(&shape)
                    .writer(out)
                    .write_header_only()
                    .map(drop)
            }
        })?;
        self.files.push((format, file));
        Ok(self)
    }

    /// Appends one frame of `scene` to every file.
    pub fn write(&mut self, scene: &Scene, state: &State) -> Result<()> {
        same_size(scene, state)?;
        self.written += 1;
        self.files.iter_mut().try_for_each(|(format, file)| {
            file.fill(|out| match format {
                Format::Csv => write_csv(out, state),
                Format::Npy => write_npy(out, state),
            })
        })
    }

    /// Puts every file in its place.
    pub fn finish(mut self) -> Result<()> {
        if self.written != self.frames && !self.files.is_empty() {
            let cause = format!("a trajectory of {} frames was given {}", self.frames, self.written);
            return Err(Invalid::new("", cause).into());
        }
        self.files.iter_mut().try_for_each(|(_, file)| file.sync())?;
        self.files.into_iter().try_for_each(|(_, file)| file.commit())
    }
}

fn write_csv(out: &mut dyn Write, state: &State) -> io::Result<()> {
    let moment = format!("{},{:?}", state.frame, state.time);
    state.samples().enumerate().try_for_each(|(particle, sample)| {
        let ([x, y, z], [vx, vy, vz]) = (sample.position.to_array(), sample.velocity.to_array());
        writeln!(out, "{moment},{particle},{x:?},{y:?},{z:?},{vx:?},{vy:?},{vz:?}")
    })
}

fn write_npy(out: &mut dyn Write, state: &State) -> io::Result<()> {
    state
        .positions
        .iter()
        .try_for_each(|position| out.write_all(position.to_array().map(f64::to_le_bytes).as_flattened()))
}
