//! Positions frame after frame, behind a header that is filled in at the end: NumPy's format, and PC2.

use super::still::Shape;
use super::{Export, StagedFile};
use crate::error::Result;
use crate::simulation::Simulation;
use crate::state::State;

#[derive(Default)]
struct Array {
    is_cache: bool,
    frames: u64,
    particles: usize,
    /// The numbers of the first two frames.
    first: [u64; 2],
}

pub fn npy(file: &mut StagedFile) -> Result<Box<dyn Export>> {
    Array::default().start(file)
}

pub fn pc2(file: &mut StagedFile) -> Result<Box<dyn Export>> {
    Array { is_cache: true, ..Array::default() }.start(file)
}

impl Array {
    fn start(self, file: &mut StagedFile) -> Result<Box<dyn Export>> {
        file.fill(|out| out.write_all(&self.header()))?;
        Ok(Box::new(self))
    }

    /// Always as long, whatever the counts. The npy crates need the whole shape of a three-dimensional array beforehand.
    fn header(&self) -> Vec<u8> {
        let Self { frames, particles, first: [first, second], .. } = *self;
        if self.is_cache {
            let [start, rate] = [first, second.saturating_sub(first).max(1)].map(|it| (it as f32).to_le_bytes());
            let [version, points, samples] = [1, particles as u32, frames as u32].map(u32::to_le_bytes);
            return [b"POINTCACHE2\0", [version, points, start, rate, samples].as_flattened()].concat();
        }
        let text = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({frames}, {particles}, 3), }}");
        [b"\x93NUMPY\x01\x00", &118_u16.to_le_bytes()[..], format!("{text:117}\n").as_bytes()].concat()
    }
}

impl Export for Array {
    fn write(&mut self, file: &mut StagedFile, simulation: &Simulation, state: &State) -> Result<()> {
        self.first.iter_mut().skip(self.frames as usize).for_each(|frame| *frame = state.frame);
        // A point cache moves an OBJ, which has the bodies' vertices too.
        let of_bodies =
            if self.is_cache { Shape::default().with_bodies(simulation.scene(), state).positions } else { Vec::new() };
        (self.frames, self.particles) = (self.frames + 1, state.positions().len() + of_bodies.len());
        file.fill(|out| {
            state.positions().iter().chain(&of_bodies).try_for_each(|position| match self.is_cache {
                true => out.write_all(position.as_vec3().to_array().map(f32::to_le_bytes).as_flattened()),
                false => out.write_all(position.to_array().map(f64::to_le_bytes).as_flattened()),
            })
        })
    }

    fn needs_every_frame(&self) -> bool {
        self.is_cache
    }

    fn shows_tears(&self) -> bool {
        !self.is_cache
    }

    fn close(&mut self, file: &mut StagedFile) -> Result<()> {
        file.rewrite_start(&self.header())
    }
}
