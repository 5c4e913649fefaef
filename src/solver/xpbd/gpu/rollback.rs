//! Lets a frame that ran out of room for contacts be stepped again. The host hears of that some frames late, so the
//! device keeps the state from before the first fault, and the host keeps its orders since.

use std::collections::VecDeque;

use wgpu::BufferBindingType::Storage;

use super::buffers::Buffers;
use super::shader::TILES_IN_A_ROW;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::gpu::device::pipelines;
use crate::gpu::watch::LONGEST_DELAY;
use crate::model::animation::Animation;
use crate::solver::schedule::Stride;
use crate::solver::xpbd::stage::Stage;

const SOURCE: &str = include_str!("../../../../shaders/xpbd/rollback.wgsl");
/// The bytes that one of its workgroups copies.
const WORKGROUP_BYTES: u64 = 256 * 16;

pub struct Order {
    pub stages: Vec<Stage>,
    pub stride: Stride,
    pub animation: Animation,
}

pub struct Rollback {
    pipeline: wgpu::ComputePipeline,
    /// For each part of `Buffers::state`.
    copies: Vec<(wgpu::Buffer, wgpu::BindGroup)>,
    pub orders: VecDeque<Order>,
}

impl Rollback {
    pub fn new(gpu: &Gpu, buffers: &Buffers) -> Result<Self> {
        let copy = |(own, bytes): (&wgpu::Buffer, u64)| {
            let kept = gpu.storage("particles' earlier states", bytes, wgpu::BufferUsages::empty())?;
            let bind_group = bind(gpu, [&buffers.counters, own, &kept]);
            Ok((kept, bind_group))
        };
        Ok(Self {
            pipeline: pipelines(gpu, &[&layout(gpu)], SOURCE.into(), &["keep".into()]).remove(0),
            copies: buffers.state().into_iter().map(copy).collect::<Result<_>>()?,
            orders: VecDeque::new(),
        })
    }

    pub fn remember(&mut self, order: Order) {
        self.orders.push_back(order);
        self.orders.drain(..self.orders.len().saturating_sub(LONGEST_DELAY + 1));
    }

    /// Comes first in a frame.
    pub fn keep(&self, pass: &mut wgpu::ComputePass) {
        pass.set_pipeline(&self.pipeline);
        for (kept, bind_group) in &self.copies {
            let workgroups = kept.size().div_ceil(WORKGROUP_BYTES) as u32;
            pass.set_bind_group(0, bind_group, &[]);
            pass.dispatch_workgroups(workgroups.min(TILES_IN_A_ROW), workgroups.div_ceil(TILES_IN_A_ROW), 1);
        }
    }

    /// Puts the kept state into buffers that may be new, and returns the orders from a frame on.
    pub fn restore(&mut self, gpu: &Gpu, buffers: &Buffers, frame: u64) -> Vec<Order> {
        for ((kept, bind_group), (own, bytes)) in self.copies.iter_mut().zip(buffers.state()) {
            gpu.submit(|encoder| encoder.copy_buffer_to_buffer(kept, 0, own, 0, bytes));
            *bind_group = bind(gpu, [&buffers.counters, own, kept]);
        }
        self.orders.drain(..).filter(|order| order.stride.frame >= frame).collect()
    }

    pub fn memory(&self) -> usize {
        self.copies.iter().map(|(kept, _)| kept.size() as usize).sum()
    }
}

fn layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
    gpu.buffer_layout(wgpu::ShaderStages::COMPUTE, &[true, true, false].map(|read_only| (Storage { read_only }, false)))
}

fn bind(gpu: &Gpu, buffers: [&wgpu::Buffer; 3]) -> wgpu::BindGroup {
    gpu.bind_buffers(&layout(gpu), buffers.map(wgpu::Buffer::as_entire_buffer_binding))
}
