//! Times each dispatch with the device's own timestamps. Each then has a pass to itself, so a timed frame is slower.

use std::time::Duration;

use super::Gpu;
use super::commands::Span;
use super::download::rows;
use crate::error::Result;

/// The dispatches that one set of queries has room for.
const IN_A_SET: usize = wgpu::QUERY_SET_MAX_QUERIES as usize / 2;

#[derive(Default)]
pub struct Stopwatch {
    sets: Vec<wgpu::QuerySet>,
    entries: Vec<&'static str>,
}

impl Stopwatch {
    /// `None` unless the device has timestamps.
    pub fn new(gpu: &Gpu) -> Option<Self> {
        gpu.device().features().contains(wgpu::Features::TIMESTAMP_QUERY).then(Self::default)
    }

    /// For the pass of one more dispatch.
    pub fn lap(&mut self, gpu: &Gpu, entry: &'static str) -> wgpu::ComputePassTimestampWrites<'_> {
        let (set, first) = (self.entries.len() / IN_A_SET, 2 * (self.entries.len() % IN_A_SET) as u32);
        if first == 0 {
            let (ty, count) = (wgpu::QueryType::Timestamp, wgpu::QUERY_SET_MAX_QUERIES);
            self.sets.push(gpu.device().create_query_set(&wgpu::QuerySetDescriptor { label: None, ty, count }));
        }
        self.entries.push(entry);
        wgpu::ComputePassTimestampWrites {
            query_set: &self.sets[set],
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        }
    }

    /// Each dispatch's entry point and time, in order.
    pub async fn read(self, gpu: &Gpu) -> Result<Vec<(&'static str, Duration)>> {
        let (usage, lap) = (wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC, size_of::<[u64; 2]>());
        let ticks = gpu.buffer("timestamps", (self.entries.len().max(1) * lap) as u64, usage)?;
        gpu.submit(|encoder| {
            for (index, (set, entries)) in self.sets.iter().zip(self.entries.chunks(IN_A_SET)).enumerate() {
                encoder.resolve_query_set(set, 0..2 * entries.len() as u32, &ticks, (index * IN_A_SET * lap) as u64);
            }
        });
        let tick = 1e-9 * f64::from(gpu.queue().get_timestamp_period());
        let time = |[start, end]: [u64; 2]| Duration::from_secs_f64(tick * end.saturating_sub(start) as f64);
        gpu.download(&[Span::whole(&ticks)], |spans| self.entries.into_iter().zip(rows(spans[0]).map(time)).collect())
            .await
    }
}
