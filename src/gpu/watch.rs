//! Sends work, and reads each solver's status words in the background, so that stepping never waits for them.

use std::collections::VecDeque;

use futures_channel::oneshot::{self, Receiver};

use super::Gpu;
use super::commands::{Command, Commands};
use super::device::failed;
use super::stopwatch::Stopwatch;
use super::waiting::Mapping;
use crate::error::Result;

/// How far the host may run ahead of the device, in submissions. Without a bound the queue would eat memory.
const MOST_IN_FLIGHT: usize = 8;

/// The first words of a solver's counters.
pub type Status = [u32; 4];

pub struct Watch {
    gpu: Gpu,
    counters: Vec<wgpu::Buffer>,
    in_flight: VecDeque<Receiver<()>>,
    /// A copy of the statuses that is on its way; or else one that is free for the next.
    pending: Option<(wgpu::Buffer, Mapping)>,
    spare: Option<wgpu::Buffer>,
    /// While there is one, it times all that is sent.
    pub stopwatch: Option<Stopwatch>,
}

impl Watch {
    pub fn new(gpu: &Gpu, counters: Vec<wgpu::Buffer>) -> Self {
        Self { gpu: gpu.clone(), counters, in_flight: VecDeque::new(), pending: None, spare: None, stopwatch: None }
    }

    /// Submits some work, or records it in a caller's encoder. A request for the statuses follows, unless one is on its
    /// way.
    pub fn send(&mut self, commands: &Commands, encoder: Option<&mut wgpu::CommandEncoder>) -> Result<()> {
        let gpu = self.gpu.clone();
        gpu.check()?;
        gpu.compile_wanted(&|_, _| ())?;
        let copy =
            self.pending.is_none().then(|| self.spare.take().map_or_else(|| self.create_copy(), Ok)).transpose()?;
        if let Some(encoder) = encoder {
            gpu.guarded(|_| self.record(commands.all(), copy, encoder));
            return Ok(());
        }
        let mut submissions = Vec::from_iter(commands.submissions());
        let last = submissions.pop().unwrap_or_default();
        for commands in submissions {
            gpu.submit(|encoder| gpu.encode(commands, encoder, self.stopwatch.as_mut()));
            self.in_flight.push_back(gpu.when_done());
        }
        gpu.submit(|encoder| self.record(last, copy, encoder));
        self.in_flight.retain_mut(|done| done.try_recv() == Ok(None));
        self.in_flight.push_back(gpu.when_done());
        Ok(())
    }

    fn create_copy(&self) -> Result<wgpu::Buffer> {
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        self.gpu.buffer("status words", (self.counters.len() * size_of::<Status>()) as u64, usage)
    }

    fn record(&mut self, commands: &[Command], copy: Option<wgpu::Buffer>, encoder: &mut wgpu::CommandEncoder) {
        self.gpu.encode(commands, encoder, self.stopwatch.as_mut());
        if let Some(copy) = copy {
            let (size, (sender, receiver)) = (size_of::<Status>() as u64, oneshot::channel());
            (0..)
                .zip(&self.counters)
                .for_each(|(row, own)| encoder.copy_buffer_to_buffer(own, 0, &copy, row * size, size));
            encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., |result| _ = sender.send(result));
            self.pending = Some((copy, receiver));
        }
    }

    /// Waits while the device is too far behind.
    pub async fn keep_pace(&mut self) -> Result<()> {
        while self.in_flight.len() > MOST_IN_FLIGHT {
            self.gpu.wait(&mut self.in_flight[0]).await?;
            self.in_flight.pop_front();
        }
        Ok(())
    }

    /// Drops what is on its way, because the solvers have gone back to another state.
    pub fn forget(&mut self) {
        self.pending = None;
    }

    /// Each solver's status, if a request has been answered; else none.
    pub fn hear(&mut self) -> Result<Vec<Status>> {
        match self.pending.as_mut().map(|(_, mapping)| mapping.try_recv()) {
            Some(Ok(Some(mapped))) => self.receive(mapped),
            Some(Ok(None)) | None => Ok(Vec::new()),
            // Its encoder was never submitted.
            Some(Err(_)) => {
                self.forget();
                Ok(Vec::new())
            }
        }
    }

    /// Waits for all that has been submitted, and for the statuses that it left.
    pub async fn catch_up(&mut self) -> Result<Vec<Status>> {
        self.hear()?;
        self.forget();
        self.send(&Commands::default(), None)?;
        let Some((_, mapping)) = &mut self.pending else { return Ok(Vec::new()) };
        let mapped = self.gpu.wait(mapping).await?;
        self.receive(mapped)
    }

    fn receive(&mut self, mapped: Result<(), wgpu::BufferAsyncError>) -> Result<Vec<Status>> {
        let Some((copy, _)) = self.pending.take() else { return Ok(Vec::new()) };
        self.gpu.check()?;
        mapped.map_err(failed)?;
        self.gpu.read_mapped(self.spare.insert(copy), bytemuck::pod_collect_to_vec)
    }
}
