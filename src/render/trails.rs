//! The places where some particles have lately been, copied on the device.

use glam::Vec4;

use crate::error::Result;
use crate::gpu::Gpu;

pub const MOST_TRAILS: usize = 48;
/// One for each frame.
pub const TRAIL_POINTS: u32 = 180;
const POINT: u64 = size_of::<Vec4>() as u64;

pub struct Trails {
    pub points: wgpu::Buffer,
    pub newest: u32,
    pub recorded: u32,
    frame: u64,
}

impl Trails {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
        let points = gpu.buffer("trails", MOST_TRAILS as u64 * u64::from(TRAIL_POINTS) * POINT, usage)?;
        Ok(Self { points, newest: 0, recorded: 0, frame: 0 })
    }

    /// An earlier frame than the last starts them afresh.
    pub fn record(&mut self, gpu: &Gpu, frame: u64, positions: &wgpu::Buffer, particles: &[u32]) {
        self.recorded = if frame < self.frame { 0 } else { self.recorded };
        if self.recorded == 0 || frame > self.frame {
            (self.newest, self.recorded) = ((self.newest + 1) % TRAIL_POINTS, TRAIL_POINTS.min(self.recorded + 1));
        }
        self.frame = frame;
        gpu.submit(|encoder| {
            for (trail, &particle) in (0..).zip(particles) {
                let place = u64::from(trail * TRAIL_POINTS + self.newest) * POINT;
                encoder.copy_buffer_to_buffer(positions, u64::from(particle) * POINT, &self.points, place, POINT);
            }
        });
    }
}
