//! Measures on the device what colours show, and whether anything has parted. Only a few counts come back.

use wgpu::BufferBindingType::{Storage, Uniform};
use wgpu::BufferUsages as Usage;

use crate::error::Result;
use crate::gpu::Gpu;
use crate::gpu::commands::in_rows;
use crate::model::precision::NONE;
use crate::scene::{Constraint, Gauge, Integrator, Role};
use crate::simulation::Simulation;
use crate::solver::interface::{Column, Exposed};
use crate::state::State;

const WORKGROUP: u32 = 256;
const COUNTERS: usize = 1024;
/// The colours are fitted to this share of the particles, so that a few pins do not take all of them.
const FITTED: f64 = 0.98;

/// A link as one of its particles sees it. Its value is in `word` if it has one, and else is `factor` times its change
/// in length.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Tie {
    other: u32,
    word: u32,
    rest_length: f32,
    factor: f32,
}

/// Where a gauge finds each particle's value.
pub struct Wiring {
    sites: wgpu::Buffer,
    ties: wgpu::Buffer,
    pub readings: wgpu::Buffer,
}

/// A state in the words that `Wiring::new` expects where there is no device: velocities, and then each constraint's
/// tension.
pub fn words(simulation: &Simulation, state: &State) -> Vec<f32> {
    let mut words: Vec<f32> = state.velocities.iter().flat_map(|velocity| velocity.as_vec3().to_array()).collect();
    let mut tensions = Vec::from_iter(state.memory.tensions.iter().map(|tension| tension.unwrap_or(0.0)));
    for group in
        simulation.plan.groups.iter().filter(|it| it.schedule.integrator.is_explicit() && !it.scene.rods.is_empty())
    {
        group.numbering.links.place(
            &simulation.probe(group, state).tensions(),
            &mut tensions,
            simulation.scene().first_thread(),
        );
    }
    words.extend(tensions.into_iter().map(|tension| tension as f32));
    words
}

impl Wiring {
    /// `is_whole` takes a number among all constraints and threads.
    pub fn new(
        gpu: &Gpu,
        gauge: Gauge,
        (simulation, device): (&Simulation, Option<&Exposed>),
        is_whole: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let (scene, particles) = (simulation.scene(), simulation.scene().point_count());
        let mut sites = vec![[0, NONE]; particles + 1];
        let mut ties: Vec<(usize, Tie)> = Vec::new();
        if gauge == Gauge::Speed {
            let nodes = device.and_then(|it| it.nodes);
            for (particle, site) in sites[..particles].iter_mut().enumerate() {
                let row = nodes.map_or(particle, |(nodes, _)| nodes.of_particle(particle));
                site[1] = device.map_or(3 * particle as u32, |it| it.velocities.word(row));
            }
        } else {
            let (law, windings) = (law(gauge, simulation, device), scene.windings(simulation.time()));
            let threads = scene.cloths.iter().flat_map(|cloth| cloth.links().map(|(thread, _)| Some(thread)));
            let all = scene.all_constraints().zip(std::iter::repeat_n(None, scene.first_thread()).chain(threads));
            for (number, (mut constraint, thread)) in all.enumerate().filter(|&(number, _)| is_whole(number)) {
                // The side of a woven triangle is stretched only past what shear could do to it.
                if let Some(side) = thread.filter(|it| it.role == Role::Side) {
                    (constraint.law.rest_length, constraint.law.pull_only) = (side.longest, true);
                }
                let winding = constraint.rope.map_or(1.0, |rope| windings[rope]);
                (constraint.law.rest_length, constraint.law.stiffness) =
                    (constraint.law.rest_length * winding, constraint.law.stiffness / winding);
                let ((word, factor), [a, b]) = (law(number, &constraint), constraint.ends);
                let rest_length = constraint.law.rest_length as f32 * if constraint.law.pull_only { -1.0 } else { 1.0 };
                let tie = |other: usize| Tie { other: other as u32, word, rest_length, factor: factor as f32 };
                ties.extend([(a, tie(b)), (b, tie(a))]);
            }
            ties.sort_by_key(|&(own, _)| own);
            ties.iter().for_each(|&(own, _)| sites[own + 1][0] += 1);
            (0..particles).for_each(|particle| sites[particle + 1][0] += sites[particle][0]);
        }
        let ties: Vec<Tie> = ties.into_iter().map(|(_, tie)| tie).collect();
        let table = |bytes: &[u8]| {
            gpu.check_binding("colours' tables", bytes.len() as u64)?;
            gpu.filled("colours' tables", bytes, Usage::STORAGE)
        };
        Ok(Self {
            sites: table(bytemuck::cast_slice(&sites))?,
            ties: table(bytemuck::cast_slice(&ties))?,
            readings: gpu.buffer("colours", 4 * particles.next_multiple_of(4) as u64, Usage::STORAGE)?,
        })
    }
}

/// Gives a constraint's word and factor.
fn law(gauge: Gauge, simulation: &Simulation, device: Option<&Exposed>) -> impl Fn(usize, &Constraint) -> (u32, f64) {
    let (scene, plan) = (simulation.scene(), &simulation.engine.plan);
    let (methods, first_tension) =
        (plan.by_particle(|it| (it.solves_links(), it.xpbd_substeps())), 3 * scene.point_count());
    let needed = if plan.uses(Integrator::Xpbd) { usize::MAX } else { 0 };
    let inverse_masses = Vec::from_iter(scene.point_masses().take(needed).map(|point| point.inverse_mass()));
    let first_thread = scene.first_thread();
    move |number, constraint| {
        let (is_solved, substeps) = methods[constraint.ends[0]];
        match (gauge, substeps[usize::from(number >= first_thread)], device.and_then(|it| it.nodes)) {
            (Gauge::Stretch, ..) => (NONE, 100.0 / constraint.law.rest_length.max(1e-9)),
            (_, _, Some((nodes, tensions))) => (tensions.word(nodes.of_constraint(number)), 0.0),
            // `xpbd` keeps no tensions.
            (_, Some(h), _) => (NONE, constraint.apparent_stiffness(&inverse_masses, h)),
            _ if constraint.rigid || is_solved => ((first_tension + number) as u32, 0.0),
            _ => (NONE, constraint.law.stiffness),
        }
    }
}

pub struct Gauges {
    layout: wgpu::BindGroupLayout,
    /// `gauge` and `count_parted`.
    kernels: [wgpu::ComputePipeline; 2],
    counts: wgpu::Buffer,
    copy: wgpu::Buffer,
    extent: wgpu::Buffer,
    /// For the bindings that a kernel does not use: one that is read, and one that is written.
    spares: [wgpu::Buffer; 2],
}

impl Gauges {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let (read, write, size) = (Storage { read_only: true }, Storage { read_only: false }, 4 * COUNTERS as u64);
        let kinds = [read, read, read, read, write, write, Uniform].map(|kind| (kind, false));
        let layout = gpu.buffer_layout(wgpu::ShaderStages::COMPUTE, &kinds);
        let (module, own) =
            (gpu.shader(include_str!("../../shaders/render/gauge.wgsl")), gpu.pipeline_layout(&[&layout]));
        Ok(Self {
            kernels: ["gauge", "count_parted"].map(|entry| gpu.guarded(|_| gpu.compute_pipeline(&module, &own, entry))),
            counts: gpu.buffer("colours' counts", size, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST)?,
            copy: gpu.buffer("colours' counts", size, Usage::MAP_READ | Usage::COPY_DST)?,
            extent: gpu.filled("colours' extent", &[0; 16], Usage::UNIFORM)?,
            spares: [gpu.filled("spare", &[], Usage::STORAGE)?, gpu.filled("spare", &[], Usage::STORAGE)?],
            layout,
        })
    }

    /// Takes the readings, and returns a value that nearly all of them are below.
    pub async fn read(
        &self,
        gpu: &Gpu,
        wiring: &Wiring,
        [positions, words]: [&wgpu::Buffer; 2],
        particles: usize,
    ) -> Result<f64> {
        let buffers = [positions, words, &wiring.sites, &wiring.ties, &wiring.readings];
        let counts = self.run(gpu, 0, buffers, [particles as u32, 0, 0, 0]).await?;
        let mut left = FITTED * counts.iter().map(|&count| f64::from(count)).sum::<f64>();
        let reached = counts.iter().position(|&count| {
            left -= f64::from(count);
            left <= 0.0
        });
        let edge = f32::from_bits((reached.unwrap_or(0) as u32 + 1) << 21);
        Ok(if edge.is_finite() { edge.into() } else { 0.0 })
    }

    pub async fn count_parted(&self, gpu: &Gpu, Column { buffer, first, stride, count }: Column<'_>) -> Result<usize> {
        let [read, written] = &self.spares;
        Ok(self.run(gpu, 1, [read, buffer, read, read, written], [count, first, stride, 0]).await?[0] as usize)
    }

    async fn run(&self, gpu: &Gpu, kernel: usize, buffers: [&wgpu::Buffer; 5], extent: [u32; 4]) -> Result<Vec<u32>> {
        buffers.iter().try_for_each(|buffer| gpu.check_binding("particles to colour", buffer.size()))?;
        let bindings =
            buffers.into_iter().chain([&self.counts, &self.extent]).map(wgpu::Buffer::as_entire_buffer_binding);
        let (bind_group, [x, y, z]) =
            (gpu.bind_buffers(&self.layout, bindings), in_rows(extent[0] as usize, WORKGROUP));
        gpu.write(&self.extent, 0, &extent);
        gpu.submit(|encoder| {
            encoder.clear_buffer(&self.counts, 0, None);
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&self.kernels[kernel]);
            pass.set_bind_group(0, &bind_group, &[]);
            pass.dispatch_workgroups(x, y, z);
            drop(pass);
            encoder.copy_buffer_to_buffer(&self.counts, 0, &self.copy, 0, self.copy.size());
        });
        gpu.fetch(&self.copy, bytemuck::pod_collect_to_vec).await
    }
}
