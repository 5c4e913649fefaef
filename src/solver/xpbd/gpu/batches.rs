//! The indexed path's elements on a device, in a buffer for each colour.

use bytemuck::Pod;

use super::shader::Over;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::gpu::buffers::{Access, Bindings};
use crate::gpu::commands::Span;
use crate::gpu::tables::VECTOR;
use crate::model::colouring::Batch;
use crate::model::supports::Supports;
use crate::solver::xpbd::packed::Model;

#[derive(Default)]
pub struct Batches {
    /// What each dispatch is over, its batch if it has one, and its invocations.
    all: Vec<(Over, Option<Bindings>, usize)>,
    pub bytes: usize,
}

impl Batches {
    /// Each batch leaves the model as it reaches the device. Also returns all their supports.
    pub fn take(gpu: &Gpu, model: &mut Model) -> Result<(Self, Vec<Supports>)> {
        let counts = [
            (Over::Particles, model.table.with_vertices()),
            (Over::Tethered, model.tethers.len()),
            (Over::Queries, model.collision.queries()),
            (Over::Carts, model.table.carts),
        ];
        let (mut batches, mut supports) = (Self::default(), Vec::new());
        batches.all.extend(counts.into_iter().filter(|it| it.1 > 0).map(|(over, count)| (over, None, count)));
        let mut levels = [&mut model.collision.moving, &mut model.collision.still]
            .map(|levels| Vec::from_iter(levels.drain(..).map(|rows| Batch { rows, supports: Vec::new() })));
        batches.add(gpu, Over::Faces, &mut model.faces, &mut supports)?;
        batches.add(gpu, Over::BendingElements, &mut model.bending_elements, &mut supports)?;
        batches.add(gpu, Over::Threads, &mut model.threads, &mut supports)?;
        batches.add(gpu, Over::Rods, &mut model.rods, &mut supports)?;
        batches.add(gpu, Over::MovingNodes, &mut levels[0], &mut supports)?;
        batches.add(gpu, Over::StillNodes, &mut levels[1], &mut supports)?;
        Ok((batches, supports))
    }

    /// A batch that no binding can hold becomes several.
    fn add<T: Pod>(
        &mut self,
        gpu: &Gpu,
        over: Over,
        batches: &mut Vec<Batch<T>>,
        supports: &mut Vec<Supports>,
    ) -> Result<()> {
        let most = (gpu.largest_binding() as usize - 2 * VECTOR) / size_of::<T>();
        for batch in batches.drain(..) {
            for (first, rows) in (supports.len()..).step_by(most).zip(batch.rows.chunks(most)) {
                let buffer =
                    gpu.storage("cloths' elements", (VECTOR + size_of_val(rows).next_multiple_of(VECTOR)) as u64)?;
                gpu.write(&buffer, 0, &[rows.len() as u32, first as u32]);
                gpu.write(&buffer, VECTOR as u64, rows);
                self.all.push((over, Some(gpu.bind(&[(Span::whole(&buffer), Access::Read)])), rows.len()));
                self.bytes += buffer.size() as usize;
            }
            supports.extend(batch.supports);
            // Until it is sent, a write holds a copy on the host.
            gpu.poll()?;
        }
        Ok(())
    }

    pub fn of(&self, over: Over) -> impl Iterator<Item = (Option<&Bindings>, usize)> {
        self.all.iter().filter(move |it| it.0 == over).map(|(_, bindings, count)| (bindings.as_ref(), *count))
    }
}
