//! Streams the frames of a run to files.

use std::io::{self, Write};
use std::path::Path;

use glam::DVec3;

use super::{StagedFile, obj};
use crate::error::Result;
use crate::measure::same_size;
use crate::simulation::{PinForce, Simulation, Tension};
use crate::state::State;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Csv,
    Npy,
    Obj,
    Links,
    Pins,
}

/// Writes frames to any number of files as they come. No file replaces an earlier one until all are complete.
#[derive(Debug, Default)]
pub struct Trajectory {
    files: Vec<(Format, StagedFile)>,
    frames: u64,
    particles: usize,
    /// The last frame, if a file is to hold it alone.
    last: Still,
}

#[derive(Debug, Default)]
struct Still {
    positions: Vec<DVec3>,
    triangles: Vec<[usize; 3]>,
    segments: Vec<[usize; 2]>,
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
    /// | `.obj` | the last frame written: each particle as a vertex, cloth as triangles, and ropes as lines |
    pub fn particles(self, path: impl AsRef<Path>) -> Result<Self> {
        self.with_file(path.as_ref(), &[("csv", Format::Csv), ("npy", Format::Npy), ("obj", Format::Obj)])
    }

    /// Adds a `.csv` file of `frame,t,a,b,tension` for each spring, rod and whole rope segment, in N.
    pub fn links(self, path: impl AsRef<Path>) -> Result<Self> {
        self.with_file(path.as_ref(), &[("csv", Format::Links)])
    }

    /// Adds a `.csv` file of `frame,t,particle,fx,fy,fz` for the force on each fixed particle, in N.
    pub fn pins(self, path: impl AsRef<Path>) -> Result<Self> {
        self.with_file(path.as_ref(), &[("csv", Format::Pins)])
    }

    fn with_file(mut self, path: &Path, formats: &[(&str, Format)]) -> Result<Self> {
        let format = StagedFile::format(path, formats)?;
        let mut file = StagedFile::create(path)?;
        self.files.iter().try_for_each(|(_, earlier)| file.check_apart_from(earlier))?;
        file.fill(|out| match format {
            Format::Csv => writeln!(out, "frame,t,particle,x,y,z,vx,vy,vz"),
            Format::Links => writeln!(out, "frame,t,a,b,tension"),
            Format::Pins => writeln!(out, "frame,t,particle,fx,fy,fz"),
            Format::Npy => out.write_all(&npy_header(0, 0)),
            Format::Obj => Ok(()),
        })?;
        self.files.push((format, file));
        Ok(self)
    }

    /// Appends a state of a simulation to every file.
    pub fn write(&mut self, simulation: &Simulation, state: &State) -> Result<()> {
        same_size(simulation.scene(), state)?;
        let wants = |wanted: Format| self.files.iter().any(|(format, _)| *format == wanted);
        let tensions = if wants(Format::Links) { simulation.tensions(state)? } else { Vec::new() };
        let pins = if wants(Format::Pins) { simulation.pin_forces(state)? } else { Vec::new() };
        self.set_last(simulation, state)?;
        (self.frames, self.particles) = (self.frames + 1, state.positions.len());
        let moment = format!("{},{:?}", state.frame, state.time);
        self.files.iter_mut().try_for_each(|(format, file)| {
            file.fill(|out| match format {
                Format::Csv => write_csv(out, &moment, state),
                Format::Npy => write_npy(out, state),
                Format::Obj => Ok(()),
                Format::Pins => pins.iter().try_for_each(|PinForce { particle, force }| {
                    writeln!(out, "{moment},{particle},{:?},{:?},{:?}", force.x, force.y, force.z)
                }),
                Format::Links => tensions.iter().try_for_each(|Tension { particles: [a, b], newtons }| {
                    writeln!(out, "{moment},{a},{b},{newtons:?}")
                }),
            })
        })
    }

    /// Gives a state to the `.obj` files alone, for a run whose last frame is not among those that are written.
    pub fn set_last(&mut self, simulation: &Simulation, state: &State) -> Result<()> {
        if self.files.iter().any(|(format, _)| *format == Format::Obj) {
            let lines = simulation.scene().lines().enumerate();
            let segments = lines.filter(|(number, line)| line.rope.is_some() && state.is_intact(*number));
            let (triangles, segments) = (simulation.triangles(state)?, segments.map(|(_, line)| line.ends).collect());
            self.last = Still { positions: state.positions.clone(), triangles, segments };
        }
        Ok(())
    }

    /// Puts every file in its place.
    pub fn finish(mut self) -> Result<()> {
        for (format, file) in &mut self.files {
            if *format == Format::Npy {
                file.rewrite_start(&npy_header(self.frames, self.particles))?;
            }
            if *format == Format::Obj {
                file.fill(|out| obj::write(out, &self.last.positions, &self.last.triangles, &self.last.segments))?;
            }
            file.sync()?;
        }
        self.files.into_iter().try_for_each(|(_, file)| file.commit())
    }
}

fn write_csv(out: &mut dyn Write, moment: &str, state: &State) -> io::Result<()> {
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

/// Always 128 bytes, so that the count of frames can be filled in when the run has ended. The npy crates need the
/// whole shape of a three-dimensional array beforehand.
fn npy_header(frames: u64, particles: usize) -> Vec<u8> {
    let text = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({frames}, {particles}, 3), }}");
    [b"\x93NUMPY\x01\x00", &118_u16.to_le_bytes()[..], format!("{text:117}\n").as_bytes()].concat()
}
