//! How fast memory can be copied, which bounds any kernel that does little else.

use rayon::prelude::*;
use web_time::Instant;

use super::{WarmUp, quartiles};
use crate::error::Result;
use crate::gpu::Gpu;

/// Larger than any cache. A page may be on a phone, which has less to spare.
const BYTES: usize = if cfg!(target_family = "wasm") { 1 << 26 } else { 1 << 28 };
const SAMPLES: usize = 5;
/// In one submission, so that the wait for the device is a small part of it.
const COPIES: usize = 4;

/// The bytes a second that all of the CPU's threads read and write in a plain copy.
pub fn host_bandwidth() -> f64 {
    const SHARE: usize = 1 << 20;
    let (from, mut to) = (vec![1_u8; BYTES], vec![2_u8; BYTES]);
    let copy = |_| {
        let clock = Instant::now();
        to.par_chunks_mut(SHARE).zip(from.par_chunks(SHARE)).for_each(|(to, from)| to.copy_from_slice(from));
        std::hint::black_box(&to);
        clock.elapsed()
    };
    2.0 * BYTES as f64 / quartiles((0..SAMPLES).map(copy).collect())[1].as_secs_f64()
}

/// The bytes a second that a device reads and writes in a plain copy from one of its buffers to another.
pub fn device_bandwidth(gpu: &Gpu) -> Result<f64> {
    pollster::block_on(device_bandwidth_async(gpu))
}

/// [`device_bandwidth`], for callers that have an executor of their own.
pub async fn device_bandwidth_async(gpu: &Gpu) -> Result<f64> {
    let (size, usage) = (
        gpu.device().limits().max_buffer_size.min(BYTES as u64),
        wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST,
    );
    let buffers = [gpu.buffer("copies", size, usage)?, gpu.buffer("copies", size, usage)?];
    let mut samples = Vec::new();
    WarmUp::new(Some(gpu.clone())).await?;
    for _ in 0..SAMPLES {
        let clock = Instant::now();
        gpu.submit(|encoder| {
            (0..COPIES)
                .for_each(|turn| encoder.copy_buffer_to_buffer(&buffers[turn % 2], 0, &buffers[1 - turn % 2], 0, size));
        });
        gpu.finish().await?;
        samples.push(clock.elapsed());
    }
    Ok(2.0 * (COPIES as u64 * size) as f64 / quartiles(samples)[1].as_secs_f64())
}
