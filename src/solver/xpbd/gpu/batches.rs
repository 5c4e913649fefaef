//! What each dispatch of the indexed path goes over. Threads and rods have a buffer for each colour.

use bytemuck::Pod;

use crate::error::Result;
use crate::gpu::Gpu;
use crate::gpu::buffers::{Access, Bindings};
use crate::gpu::commands::Span;
use crate::gpu::tables::VECTOR;
use crate::solver::device::TILE;
use crate::solver::xpbd::packed::Model;

/// The invocations among which a small scene's searches and lists are shared out, on a software adapter and on hardware.
/// Each item waits for memory several times over, so an invocation should have few.
const INVOCATIONS: [usize; 2] = [1 << 10, 1 << 15];
const MOST_WORKGROUPS_FOR_A_TILE: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Over {
    Particles,
    Carts,
    Rings,
    /// Each colour, a dispatch for each.
    Threads,
    Triangles,
    Rods,
    /// Particles or tiles, whichever are more.
    Tiles,
    /// Some workgroups for each tile.
    Searches,
    /// The pairs or the contacts, which a fixed number of invocations take in turn.
    Lists,
    OneWorkgroup,
}

#[derive(Default)]
pub struct Batches {
    /// What each dispatch is over, its batch if it has one, and its invocations.
    all: Vec<(Over, Option<Bindings>, usize)>,
    pub bytes: usize,
    pub workgroups_for_a_tile: u32,
}

impl Batches {
    /// Each batch of threads leaves the model as it reaches the device.
    pub fn take(gpu: &Gpu, model: &mut Model) -> Result<Self> {
        let (particles, tiles, mut batches) =
            (model.table.with_vertices(), model.collision.tiles.len(), Self::default());
        let (wanted, searchers) = (INVOCATIONS[usize::from(!gpu.is_software())], tiles * TILE as usize);
        batches.workgroups_for_a_tile = (wanted / searchers.max(1)).clamp(1, MOST_WORKGROUPS_FOR_A_TILE) as u32;
        let counts = [
            (Over::Particles, particles),
            (Over::Carts, model.table.carts),
            (Over::Rings, model.elements.rings.len()),
            (Over::Tiles, tiles.max(particles)),
            (Over::Searches, searchers * batches.workgroups_for_a_tile as usize),
            (Over::Lists, if tiles > 0 { model.collision.facets.len().max(wanted) } else { 0 }),
            (Over::OneWorkgroup, 1),
        ];
        batches.all.extend(counts.into_iter().filter(|it| it.1 > 0).map(|(over, count)| (over, None, count)));
        for colour in &model.elements.triangle_colours {
            batches.add::<u8>(gpu, Over::Triangles, [colour.len(), colour.start], &[])?;
        }
        model.elements.threads.drain(..).try_for_each(|colour| batches.add_colour(gpu, Over::Threads, &colour))?;
        model.rods.iter().try_for_each(|colour| batches.add_colour(gpu, Over::Rods, colour))?;
        Ok(batches)
    }

    /// One that no binding can hold becomes several.
    fn add_colour<T: Pod>(&mut self, gpu: &Gpu, over: Over, colour: &[T]) -> Result<()> {
        let most = (gpu.largest_binding() as usize - 2 * VECTOR) / size_of::<T>();
        colour.chunks(most).try_for_each(|rows| self.add(gpu, over, [rows.len(), 0], rows))?;
        // Until it is sent, a write holds a copy on the host.
        gpu.poll()
    }

    fn add<T: Pod>(&mut self, gpu: &Gpu, over: Over, [count, first]: [usize; 2], rows: &[T]) -> Result<()> {
        let buffer = gpu.storage("cloths' elements", (VECTOR + size_of_val(rows).next_multiple_of(VECTOR)) as u64)?;
        gpu.write(&buffer, 0, &[count as u32, first as u32]);
        gpu.write(&buffer, VECTOR as u64, rows);
        self.all.push((over, Some(gpu.bind(&[(Span::whole(&buffer), Access::Read)])), count));
        self.bytes += buffer.size() as usize;
        Ok(())
    }

    pub fn of(&self, over: Over) -> impl Iterator<Item = (Option<&Bindings>, usize)> {
        self.all.iter().filter(move |it| it.0 == over).map(|(_, bindings, count)| (bindings.as_ref(), *count))
    }
}
