//! The implicit solver's turn in a substep, on a device.

use crate::error::Result;
use crate::gpu::buffers::{Access, Buffers};
use crate::gpu::commands::{Commands, Dispatch, Span, in_rows};
use crate::gpu::composer::Shader;
use crate::gpu::layout::Shared;
use crate::model::precision::NONE;
use crate::solver::device::TILE;
use crate::solver::implicit::gpu::Implicit;
use crate::solver::implicit::packed::layout::{Iterate, NodeState};
use crate::solver::xpbd::packed::layout::{Particle, RopeNode};
use crate::solver::xpbd::setup::Ropes;

pub struct Coupled {
    pub ropes: Ropes,
    pub solver: Implicit,
    nodes: wgpu::Buffer,
    rows: Vec<RopeNode>,
    halves: [Vec<Dispatch>; 2],
    /// The entry points of `shaders/xpbd/rope_kernels.wgsl`, in order. One that has nothing to do has no workgroups.
    exchanges: Vec<Dispatch>,
}

impl Coupled {
    /// It must be bound, and told its substep, before it is used.
    pub fn new(ropes: Ropes, buffers: &mut Buffers) -> Result<Self> {
        let mut solver = Implicit::new(&buffers.gpu, &ropes.scene, &ropes.schedule)?;
        solver.report_to(buffers)?;
        let own = solver.nodes().0;
        let mut rows =
            vec![RopeNode { particle: NONE, link: NONE, h: ropes.schedule.h as f32, ..RopeNode::default() }; own.count];
        for (particle, whole, is_tie) in ropes.shared() {
            let row = &mut rows[own.of_particle[particle] as usize];
            (row.particle, row.is_tie) = (whole as u32, is_tie.into());
            row.is_body = u32::from(particle >= ropes.first_body);
        }
        (0..).zip(&own.of_constraint).for_each(|(link, &node)| rows[node as usize].link = link);
        let nodes = buffers.add::<RopeNode>("ropes' particles", rows.len())?;
        // If no contact moves the ropes, they need not wait for the cloth.
        let halves = match ropes.halves.each_ref().map(|half| half.implicit()) {
            [first, second] if ropes.coupling.is_touched => [solver.dispatches(first)?, solver.dispatches(second)?],
            _ => [solver.dispatches(ropes.schedule.program.implicit())?, Vec::new()],
        };
        Ok(Self { ropes, solver, nodes, rows, halves, exchanges: Vec::new() })
    }

    /// Its substeps are so long from now on, in s.
    pub fn set_substep(&mut self, h: f64, commands: &mut Commands) {
        self.solver.set_substep(h);
        self.rows.iter_mut().for_each(|row| row.h = h as f32);
        commands.write(&self.nodes, 0, &self.rows);
    }

    /// To the cloth's positions, particles and steps, and to its present scratch.
    pub fn bind(&mut self, buffers: &Buffers, own: &[wgpu::Buffer; 3]) -> Result<()> {
        let (Buffers { gpu, scratch, .. }, (nodes, spans)) = (buffers, self.solver.nodes());
        let written = own.iter().chain([scratch]).map(Span::whole).chain(spans).map(|span| (span, Access::Write));
        let bindings = gpu.bind(&Vec::from_iter([(Span::whole(&self.nodes), Access::Read)].into_iter().chain(written)));
        let types = [Iterate::wgsl_type, NodeState::wgsl_type, Particle::wgsl_type, RopeNode::wgsl_type];
        let shader = Shader::new("xpbd::rope_kernels").types(types.map(|of| of()).into());
        let shader = shader.constants([("NONE", NONE), ("TILE", TILE)]);
        let kernels = gpu.kernels(&shader.constants([("CAN_PART", self.ropes.scene.can_part())]))?;
        let dispatch = |(entry, is_needed): (&'static str, bool)| Dispatch {
            pipeline: kernels.pipeline(gpu, entry, &[&bindings]),
            common: None,
            own: [Some(bindings.group.clone()), None],
            cursors: [0; 2],
            workgroups: in_rows(if is_needed { nodes.count } else { 0 }, TILE),
            share: 0.0,
        };
        let (has_ties, is_touched) = (!self.ropes.coupling.ties.is_empty(), self.ropes.coupling.is_touched);
        self.exchanges =
            [("hand_over_ties", has_ties), ("take_steps", true), ("hand_back_steps", is_touched)].map(dispatch).into();
        Ok(())
    }

    pub fn solve(&self, commands: &mut Commands) {
        commands.dispatch(self.exchanges[0].clone());
        self.solver.run(&self.halves[0], commands);
        self.reveal(commands);
    }

    /// After the cloth has taken its step.
    pub fn finish(&self, commands: &mut Commands) {
        commands.dispatch(self.exchanges[2].clone());
        self.solver.run(&self.halves[1], commands);
    }

    /// Copies its particles into the cloth's buffers.
    pub fn reveal(&self, commands: &mut Commands) {
        commands.dispatch(self.exchanges[1].clone());
    }
}
