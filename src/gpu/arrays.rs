//! Lays many arrays end to end in one buffer, with the WGSL struct that finds them there; and moves rows in and out.

use bytemuck::Pod;
use wgpu::BufferUsages as Usage;

use super::Gpu;
use crate::error::{Error, Result};

/// The most substeps in one submission, each of which has its own kinematic targets.
pub const MOST_SUBSTEPS: u32 = 64;
/// The most bytes that are read from the device at a time.
pub const TRANSFER: u64 = 1 << 23;

#[derive(Default)]
pub struct Arrays {
    fields: String,
    last: Option<String>,
    size: u64,
    /// Empty if it is only scratch.
    pub bytes: Vec<u8>,
}

impl Arrays {
    /// Makes room for an array, and returns its offset. WGSL has no empty arrays and GLSL ignores `@align`, so each
    /// has a whole number of fours, which keeps the next one aligned.
    pub fn reserve<T>(&mut self, name: &str, kind: &str, count: usize) -> u64 {
        let (offset, count) = (self.size, count.max(1).next_multiple_of(4));
        self.fields += &format!("    {name}: array<{kind}, {count}>,\n");
        self.size += (count * size_of::<T>()) as u64;
        offset
    }

    /// Ends it with an array whose length the WGSL does not state, and returns its offset.
    pub fn reserve_last(&mut self, name: &str, kind: &str) -> u64 {
        self.last = Some(format!("{name}: array<{kind}>"));
        self.size
    }

    /// In bytes, with room for the array that `declared` adds.
    pub fn size(&self) -> u64 {
        self.size + 16
    }

    /// It ends in an array of no fixed length, so that in GLSL its fields are a block's own. Mesa would else take the
    /// square of their lengths to link it.
    pub fn declared(&self, name: &str) -> String {
        format!("struct {name} {{\n{}    {},\n}}\n", self.fields, self.last.as_deref().unwrap_or("end: array<u32>"))
    }

    pub fn add<T: Pod>(&mut self, name: &str, kind: &str, rows: &[T]) {
        self.reserve::<T>(name, kind, rows.len());
        self.bytes.extend(bytemuck::cast_slice(rows));
        self.bytes.resize(self.size as usize, 0);
    }

    /// For the bounds of loops that must not be unrolled. Given `params.zero` there, Mesa 22's software driver may
    /// compile the shader again at every dispatch, and frees none of them.
    pub fn add_zero(&mut self) {
        self.add("zero", "u32", &[0u32]);
    }
}

impl Gpu {
    /// In bytes. WGSL counts a struct's bytes in 32 bits, and some compilers in 31.
    pub(crate) fn largest_binding(&self) -> u64 {
        self.device().limits().max_storage_buffer_binding_size.min(i32::MAX as u64)
    }

    pub(crate) fn check_binding(&self, label: &str, size: u64) -> Result<()> {
        if size <= self.largest_binding() {
            return Ok(());
        }
        let (needed, most) = (size.div_ceil(1_000_000), self.largest_binding() / 1_000_000);
        Err(Error::TooLarge(format!("the {label} need {needed} MB, and a binding holds {most} MB")))
    }

    /// Creates a buffer that is bound whole, or says what would not fit.
    pub(crate) fn storage(&self, label: &str, size: u64, more: Usage) -> Result<wgpu::Buffer> {
        self.check_binding(label, size)?;
        self.buffer(label, size, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST | more)
    }

    pub(crate) fn write<T: Pod>(&self, buffer: &wgpu::Buffer, offset: u64, rows: &[T]) {
        if !rows.is_empty() {
            self.guarded(|_| self.queue().write_buffer(buffer, offset, bytemuck::cast_slice(rows)));
        }
    }

    /// Reads rows from a byte offset on, through a buffer that the host can map.
    pub(crate) async fn download<T: Pod>(
        &self,
        transfer: &wgpu::Buffer,
        buffer: &wgpu::Buffer,
        mut offset: u64,
        count: usize,
    ) -> Result<Vec<T>> {
        let mut rows = vec![T::zeroed(); count];
        for bytes in bytemuck::cast_slice_mut::<T, u8>(&mut rows).chunks_mut(transfer.size() as usize) {
            self.submit(|encoder| encoder.copy_buffer_to_buffer(buffer, offset, transfer, 0, bytes.len() as u64));
            self.fetch(transfer, |copied| bytes.copy_from_slice(&copied[..bytes.len()])).await?;
            offset += bytes.len() as u64;
        }
        Ok(rows)
    }
}
