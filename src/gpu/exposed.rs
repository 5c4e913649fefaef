//! A solver's state on the device, for whatever draws it.

use super::Gpu;

pub struct Exposed<'a> {
    pub gpu: &'a Gpu,
    /// A `vec4f` for each particle, relative to the model's origin; see `Model::pack`.
    pub positions: &'a wgpu::Buffer,
    /// One for each particle, or for each node if there are `nodes`.
    pub velocities: Column<'a>,
    /// The implicit solver's model, and where each of its nodes has its tension.
    pub nodes: Option<(&'a crate::solver::implicit::packed::Model, Column<'a>)>,
    /// Words that are not zero for what has parted.
    pub parted: Option<Column<'a>>,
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
