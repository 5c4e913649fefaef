//! Work for a device, as a list. Solvers add to one list, which goes into one submission or into a caller's encoder.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::buffers::CURSOR_STRIDE;
use super::pipelines::Pipeline;
use super::stopwatch::Stopwatch;
use super::{Gpu, pacing};

/// The most workgroups in a row, for kernels that count them row by row.
pub const WORKGROUPS_IN_A_ROW: u32 = 1024;
/// However light they are, a submission takes no more commands than this.
const MOST_COMMANDS: f64 = 16_384.0;

/// Some bytes of a buffer.
#[derive(Clone)]
pub struct Span {
    pub buffer: wgpu::Buffer,
    pub offset: u64,
    pub size: u64,
}

impl Span {
    pub fn whole(buffer: &wgpu::Buffer) -> Self {
        Self { buffer: buffer.clone(), offset: 0, size: buffer.size() }
    }

    pub fn rows<T>(buffer: &wgpu::Buffer, rows: Range<usize>) -> Self {
        let [offset, size] = [rows.start, rows.len()].map(|count| (count * size_of::<T>()) as u64);
        Self { buffer: buffer.clone(), offset, size }
    }
}

#[derive(Clone)]
pub struct Dispatch {
    pub pipeline: Arc<Pipeline>,
    /// The bindings that every solver has, if it has them; and its own.
    pub common: Option<wgpu::BindGroup>,
    pub own: [Option<wgpu::BindGroup>; 2],
    /// The shaders' `cursor` and `part`.
    pub cursors: [u32; 2],
    pub workgroups: [u32; 3],
    /// Of a submission; see `pacing`.
    pub share: f64,
}

/// Enough workgroups of a size for some invocations, in rows.
pub fn in_rows(invocations: usize, size: u32) -> [u32; 3] {
    let workgroups = (invocations as u32).div_ceil(size);
    [workgroups.min(WORKGROUPS_IN_A_ROW), workgroups.div_ceil(WORKGROUPS_IN_A_ROW), 1]
}

pub enum Command {
    Write(Span, Vec<u8>),
    Clear(Span),
    Copy(Span, Span),
    Dispatch(Dispatch),
}

#[derive(Default)]
pub struct Commands(Vec<Command>);

impl Commands {
    pub fn write<T: Pod>(&mut self, buffer: &wgpu::Buffer, offset: u64, rows: &[T]) {
        let span = Span { buffer: buffer.clone(), offset, size: size_of_val(rows) as u64 };
        self.0.extend((!rows.is_empty()).then(|| Command::Write(span, bytemuck::cast_slice(rows).to_vec())));
    }

    pub fn clear(&mut self, span: Span) {
        self.0.extend((span.size > 0).then_some(Command::Clear(span)));
    }

    pub fn copy(&mut self, from: Span, to: &wgpu::Buffer, offset: u64) {
        let to = Span { buffer: to.clone(), offset, size: from.size };
        self.0.extend((from.size > 0).then_some(Command::Copy(from, to)));
    }

    pub fn dispatch(&mut self, dispatch: Dispatch) {
        self.0.extend((!dispatch.workgroups.contains(&0)).then_some(Command::Dispatch(dispatch)));
    }

    pub fn all(&self) -> &[Command] {
        &self.0
    }

    /// Cut so that none keeps the device busy for long. Nearly every frame is one.
    pub fn submissions(&self) -> impl Iterator<Item = &[Command]> {
        pacing::submissions(&self.0, |command| match command {
            Command::Dispatch(dispatch) => dispatch.share.max(MOST_COMMANDS.recip()),
            _ => MOST_COMMANDS.recip(),
        })
    }
}

impl Gpu {
    pub(crate) fn submit_all(&self, commands: &Commands) {
        commands.submissions().for_each(|commands| self.submit(|encoder| self.encode(commands, encoder, None)));
    }

    /// Writes become copies from one staging buffer, so that they keep their places among the dispatches.
    pub(crate) fn encode(
        &self,
        commands: &[Command],
        encoder: &mut wgpu::CommandEncoder,
        mut stopwatch: Option<&mut Stopwatch>,
    ) {
        let written =
            commands.iter().filter_map(|it| if let Command::Write(_, bytes) = it { Some(&bytes[..]) } else { None });
        let contents = &Vec::from_iter(written).concat();
        let usage = wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
        let descriptor = wgpu::BufferDescriptor {
            label: Some("writes"),
            size: contents.len() as u64,
            usage,
            mapped_at_creation: false,
        };
        let (staging, mut staged) = ((!contents.is_empty()).then(|| self.device().create_buffer(&descriptor)), 0);
        staging.iter().for_each(|staging| self.queue().write_buffer(staging, 0, contents));
        let is_timed = stopwatch.is_some();
        for run in commands.chunk_by(|a, b| !is_timed && matches!((a, b), (Command::Dispatch(_), Command::Dispatch(_))))
        {
            match (&run[0], &staging) {
                (Command::Write(to, _), Some(staging)) => {
                    encoder.copy_buffer_to_buffer(staging, staged, &to.buffer, to.offset, to.size);
                    staged += to.size;
                }
                (Command::Clear(span), _) => encoder.clear_buffer(&span.buffer, span.offset, Some(span.size)),
                (Command::Copy(from, to), _) => {
                    encoder.copy_buffer_to_buffer(&from.buffer, from.offset, &to.buffer, to.offset, from.size);
                }
                (Command::Dispatch(first), _) => {
                    let timestamp_writes = stopwatch.as_mut().map(|it| it.lap(self, first.pipeline.entry));
                    let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
                    encode_pass(self, run, &mut encoder.begin_compute_pass(&descriptor));
                }
                (Command::Write(..), None) => {}
            }
        }
    }
}

/// It sets only what differs from the dispatch before.
fn encode_pass(gpu: &Gpu, commands: &[Command], pass: &mut wgpu::ComputePass) {
    let mut last: Option<&Dispatch> = None;
    for command in commands {
        let Command::Dispatch(next @ Dispatch { pipeline, common, own, cursors, workgroups: [x, y, z], .. }) = command
        else {
            continue;
        };
        if last.is_none_or(|last| !Arc::ptr_eq(&last.pipeline, pipeline)) {
            match pipeline.get(gpu) {
                Ok(compiled) => pass.set_pipeline(compiled),
                Err(refusal) => return gpu.fail(refusal),
            }
        }
        if common.is_some() && last.is_none_or(|last| (&last.common, last.cursors) != (common, *cursors)) {
            pass.set_bind_group(0, common.as_ref(), &cursors.map(|cursor| cursor * CURSOR_STRIDE));
        }
        for (at, group) in own.iter().enumerate().filter(|(_, group)| group.is_some()) {
            if last.is_none_or(|last| last.own[at] != *group) {
                pass.set_bind_group(at as u32 + u32::from(common.is_some()), group.as_ref(), &[]);
            }
        }
        pass.dispatch_workgroups(*x, *y, *z);
        last = Some(next);
    }
}
