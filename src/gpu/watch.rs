//! Reads the device's status word in the background, so that stepping never waits for it.

use std::collections::VecDeque;

use futures_channel::oneshot::Receiver;

use super::Gpu;
use super::device::failed;
use super::waiting::Mapping;
use crate::error::Result;
use crate::solver::explicit::packed::layout::Status;
use crate::solver::schedule::Divergence;

/// How far the host may run ahead of the device, in submissions. Without a bound the queue would eat memory.
const MOST_IN_FLIGHT: usize = 8;
/// The host hears of a fault within this many submissions: a request that came too early ends, and then the next.
pub const LONGEST_DELAY: usize = 2 * (MOST_IN_FLIGHT + 2);

pub struct Watch {
    in_flight: VecDeque<Receiver<()>>,
    copy: wgpu::Buffer,
    pending: Option<Mapping>,
    pub divergence: Option<Divergence>,
}

impl Watch {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let copy = gpu.buffer("status words", size_of::<Status>() as u64, usage)?;
        Ok(Self { in_flight: VecDeque::with_capacity(MOST_IN_FLIGHT + 1), copy, pending: None, divergence: None })
    }

    /// Submits some work, followed by a request for the status unless one is still on its way.
    pub fn submit(
        &mut self,
        gpu: &Gpu,
        status: &wgpu::Buffer,
        record: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<()> {
        gpu.check()?;
        if let Some(Ok(Some(mapped))) = self.pending.as_mut().map(Mapping::try_recv) {
            self.receive(gpu, mapped)?;
        }
        gpu.submit(|encoder| {
            record(encoder);
            if self.pending.is_none() {
                encoder.copy_buffer_to_buffer(status, 0, &self.copy, 0, self.copy.size());
            }
        });
        self.pending.get_or_insert_with(|| gpu.start_mapping(&self.copy));
        self.in_flight.push_back(gpu.when_done());
        let oldest = (self.in_flight.len() > MOST_IN_FLIGHT).then(|| self.in_flight.pop_front()).flatten();
        oldest.map_or(Ok(()), |done| gpu.wait(done))
    }

    /// Waits for all work, and for the status that it left.
    pub async fn catch_up(&mut self, gpu: &Gpu, status: &wgpu::Buffer) -> Result<()> {
        self.in_flight.clear();
        self.wait(gpu).await?;
        self.submit(gpu, status, |_| ())?;
        self.wait(gpu).await
    }

    async fn wait(&mut self, gpu: &Gpu) -> Result<()> {
        let Some(mapping) = self.pending.take() else { return Ok(()) };
        self.receive(gpu, gpu.wait(mapping)?)
    }

    fn receive(&mut self, gpu: &Gpu, mapped: Result<(), wgpu::BufferAsyncError>) -> Result<()> {
        self.pending = None;
        mapped.map_err(failed)?;
        let status: Status = gpu.read_mapped(&self.copy, bytemuck::pod_read_unaligned)?;
        let divergence = Divergence::unpack(status.frame.into(), status.particle);
        self.divergence = (status.frame != u32::MAX).then_some(divergence);
        Ok(())
    }
}
