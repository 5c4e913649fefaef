//! What a simulation asks of the solver of a group of islands. All numbers are those of the group's own scene.

use glam::DVec3;

use super::program::Program;
use crate::error::Result;
use crate::gpu::buffers::Buffers;
use crate::gpu::commands::{Commands, Span};
use crate::model::controls::{Edit, Force};
use crate::model::divergence::Divergence;
use crate::model::stride::Stride;
use crate::scene::Scene;
use crate::state::State;

/// Some substeps to take.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub program: &'a Program,
    pub stride: Stride,
    /// In the order of their particles.
    pub forces: &'a [Force],
}

impl<'a> Order<'a> {
    pub fn new(program: &'a Program, stride: Stride) -> Self {
        Self { program, stride, forces: &[] }
    }
}

pub trait Solver: Send + Sync {
    /// Takes up the constants of a scene that is built alike; see `Group::is_built_like`.
    fn retune(&mut self, scene: &Scene) -> Result<()>;

    /// Takes up other keyframes, of things that already had some.
    fn set_keyframes(&mut self, _scene: &Scene) {}

    fn fast_path(&self) -> Option<&'static str> {
        None
    }

    /// In bytes, on the device and the host together.
    fn memory(&self) -> usize;
}

pub trait OnHost: Solver {
    fn load(&mut self, scene: &Scene, state: &State);

    /// If it uses several threads, the caller is inside their pool.
    fn advance(&mut self, order: &Order);

    /// Fills an empty state.
    fn read(&self, state: &mut State);

    /// `now` is an empty state with the present frame and time. A reference goes by way of its whole state.
    fn edit(&mut self, scene: &Scene, edits: &[Edit], now: &State) {
        let mut state = now.clone().exact();
        self.read(&mut state);
        state.edit(scene, edits);
        self.load(scene, &state);
    }

    fn divergence(&self) -> Option<Divergence>;

    fn threads(&self) -> usize {
        1
    }
}

/// None of these waits for the device. It reports a fault in the first words of its counters.
pub trait OnDevice: Solver {
    /// This alone submits its own work.
    fn load(&mut self, scene: &Scene, state: &State) -> Result<()>;

    fn advance(&mut self, order: &Order, commands: &mut Commands) -> Result<()>;

    fn edit(&mut self, edits: &[Edit], commands: &mut Commands) -> Result<()>;

    /// The device has stopped for want of something, in a `frame` that it may name. Provides that, steps on from there
    /// again, and returns whether it could.
    fn recover(&mut self, _frame: u32, _wanted: u32, _commands: &mut Commands) -> Result<bool> {
        Ok(false)
    }

    /// What `unpack` needs in order to fill a state.
    fn spans(&self, state: &State) -> Vec<Span>;

    fn unpack(&self, spans: &[&[u8]], state: &mut State);

    fn exposed(&self) -> Exposed<'_>;
}

/// A solver's state on the device, for whatever draws it.
pub struct Exposed<'a> {
    pub buffers: &'a Buffers,
    pub positions: Positions<'a>,
    /// A row for each particle, in their order unless there are `nodes`.
    pub velocities: Column<'a>,
    /// Where the implicit solver keeps each particle and constraint, and their tensions.
    pub nodes: Option<(&'a dyn Rows, Column<'a>)>,
    /// Words that are not zero for what has parted.
    pub parted: Option<Column<'a>>,
}

pub trait Rows {
    fn of_particle(&self, particle: usize) -> usize;
    fn of_constraint(&self, constraint: usize) -> usize;
}

/// A `vec4f` for each particle, in m from `origin`. If it `has_pieces`, the fourth number is a cart's piece of track.
#[derive(Clone, Copy)]
pub struct Positions<'a> {
    pub buffer: &'a wgpu::Buffer,
    pub origin: DVec3,
    pub has_pieces: bool,
}

/// One field of an array of structs, counted in words.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub buffer: &'a wgpu::Buffer,
    pub first: u32,
    pub stride: u32,
    pub count: u32,
}

impl<'a> Column<'a> {
    /// The field at `offset` bytes of every `T` in a buffer.
    pub fn of<T>(buffer: &'a wgpu::Buffer, offset: usize) -> Self {
        let count = (buffer.size() / size_of::<T>() as u64) as u32;
        Self { buffer, first: offset as u32 / 4, stride: size_of::<T>() as u32 / 4, count }
    }

    pub fn word(&self, row: usize) -> u32 {
        self.first + self.stride * row as u32
    }
}
