//! The implicit solver on a device. Newton's method runs to its end within one dispatch, and so does a whole substep
//! of small components.

mod placement;
mod shader;

use std::mem::offset_of;

use glam::Vec4;

use super::packed::Model;
use super::packed::layout::{Iterate, NodeConstants, NodeState, Pair, PairForce};
use super::setup::{Ordering, WarmStart};
use super::stage::Stage;
use crate::error::{Error, Result};
use crate::gpu::buffers::{Access, Bindings, Buffers};
use crate::gpu::commands::{Commands, Dispatch, Span, in_rows};
use crate::gpu::composer::Shader;
use crate::gpu::download::rows;
use crate::gpu::{Gpu, pacing};
use crate::model::animation::Animation;
use crate::model::controls::Edit;
use crate::model::precision::NONE;
use crate::physics::packed::edits;
use crate::scene::Scene;
use crate::solver::device::{MOST_SUBSTEPS, TILE};
use crate::solver::interface::{Column, Exposed, OnDevice, Order, Positions, Solver};
use crate::solver::schedule::Schedule;
use crate::state::State;
use placement::{Placement, bucket_count};

/// The turns of a node's loops in a stage, besides those over colliders and attractors; more if it looks for pairs.
const TURNS_OF_A_NODE: usize = 64;

pub struct Implicit {
    model: Model,
    placement: Placement,
    buffers: Buffers,
    positions: wgpu::Buffer,
    states: wgpu::Buffer,
    constants: wgpu::Buffer,
    bindings: Bindings,
    shader: Shader,
    /// Some stages, and the dispatches of one substep of them.
    prepared: (Vec<Stage>, Vec<Dispatch>),
}

impl Implicit {
    pub fn new(gpu: &Gpu, scene: &Scene, schedule: &Schedule) -> Result<Self> {
        // Refused before the host spends its memory on the model.
        gpu.check_binding("particles' states", (size_of::<NodeState>() * scene.particle_count()) as u64)?;
        let mut model = Model::new(scene, schedule.h, Ordering::Parallel);
        let placement = Placement::new(&model, &gpu.device().limits())?;
        if gpu.is_software() && placement.iterations == 0 {
            let cause = "a software adapter cuts long loops short, and the scene has too many joined particles";
            return Err(Error::TooLarge(format!("{cause}; use a hardware GPU or `--backend cpu`")));
        }
        let (tables, nodes) = (placement.tables(&model), model.nodes.count);
        let shader = shader::shader(&model, &placement, &tables);
        let mut buffers = Buffers::for_solver(gpu, tables, 1 + bucket_count(&model))?;
        let positions = buffers.add::<Vec4>("particles' positions", scene.particle_count())?;
        let states = buffers.add::<NodeState>("particles' states", nodes)?;
        let constants = buffers.add::<NodeConstants>("particles' constants", nodes)?;
        let mut spans = vec![
            (Span::whole(&positions), Access::Write),
            (Span::whole(&states), Access::Write),
            (Span::whole(&constants), Access::Read),
        ];
        if placement.iterate_slots.is_none() {
            spans.push((Span::whole(&buffers.add::<Iterate>("particles' steps", nodes)?), Access::Write));
        }
        // The host needs the nodes' constants no more.
        gpu.write(&constants, 0, &std::mem::take(&mut model.constants));
        let (bindings, prepared) = (gpu.bind(&spans), Default::default());
        let mut solver = Self { model, placement, buffers, positions, states, constants, bindings, shader, prepared };
        solver.prepare(schedule.program.implicit())?;
        Ok(solver)
    }

    /// The most turns of an invocation's loops in one dispatch of a stage, in which it takes so many nodes.
    fn turns(&self, stage: Stage, nodes: usize) -> usize {
        let more = match stage {
            Stage::Solve(most) => return most.min(self.placement.iterations()) as usize * self.placement.turns,
            Stage::Predict => self.model.surroundings.attractors.len(),
            Stage::Colliders => self.model.surroundings.solid_turns(),
            Stage::BroadPhase | Stage::ContactSolve { .. } => 4 * self.model.self_collision.pairs,
            Stage::Steer | Stage::Prepare | Stage::Finish => 0,
        };
        nodes * (TURNS_OF_A_NODE + more)
    }

    /// Each one's share allows for all the iterations that Newton's method may take.
    fn prepare(&mut self, all: &[Stage]) -> Result<()> {
        let (size, nodes, mut dispatches) =
            (self.placement.workgroup_size as usize, self.model.nodes.count, Vec::new());
        let largest = self.model.components.iter().map(|component| component.node_count as usize).max().unwrap_or(0);
        for stages in all.chunk_by(|_, _| self.placement.fused) {
            let (entry, takes_components) = shader::entry(stages);
            let each_node = self.buffers.prepare(&self.shader, entry, &[&self.bindings], in_rows(nodes, TILE))?;
            let share = |invocations: usize, nodes_each: usize| {
                pacing::share(
                    pacing::PLAIN_WORK,
                    invocations,
                    stages.iter().map(|&it| self.turns(it, nodes_each)).sum(),
                )
            };
            if !takes_components {
                dispatches.push(Dispatch { share: share(nodes, 1), ..each_node });
                continue;
            }
            let repeats =
                if let [Stage::Solve(most)] = *stages { most.div_ceil(self.placement.iterations()) } else { 1 };
            for (wave, ends) in (0..).zip(self.placement.waves.windows(2)) {
                let (cursors, workgroups) = ([0, wave], [ends[1] - ends[0], 1, 1]);
                let share = share(workgroups[0] as usize * size, largest.div_ceil(size));
                dispatches.extend((0..repeats).map(|_| Dispatch { cursors, workgroups, share, ..each_node.clone() }));
            }
        }
        self.prepared = (all.into(), dispatches);
        Ok(())
    }

    /// Both segments of a pair keep a copy of it.
    fn write_pairs(&self, warm_starts: &[WarmStart]) {
        let (nodes, capacity) = (self.model.nodes.count, self.model.self_collision.pairs);
        let (mut pair_forces, mut pairs) = (vec![PairForce::default(); nodes], vec![Pair::default(); nodes * capacity]);
        for &WarmStart { node, key, force } in warm_starts {
            for (node, other) in [(node, key), (key as usize, node as u32)] {
                // The next search reports a segment that has too many.
                let count = (pair_forces[node].pair_count as usize).min(capacity - 1);
                pairs[node * capacity + count] = Pair { other, force: force.as_vec3(), ..Pair::default() };
                pair_forces[node].pair_count = count as u32 + 1;
            }
        }
        self.buffers.write_scratch("pair_forces", &pair_forces);
        self.buffers.write_scratch("pairs", &pairs);
    }
}

impl Solver for Implicit {
    fn retune(&mut self, scene: &Scene) -> Result<()> {
        self.model.retune(scene);
        self.buffers.gpu.write(&self.constants, 0, &std::mem::take(&mut self.model.constants));
        self.buffers.rewrite("attractors", &self.model.surroundings.attractors)?;
        self.buffers.rewrite("components", &self.placement.components(&self.model))?;
        self.buffers.rewrite("materials", &self.model.materials)
    }

    fn set_keyframes(&mut self, scene: &Scene) {
        self.model.surroundings.animation = Animation::new(scene);
    }

    fn fast_path(&self) -> Option<&'static str> {
        self.placement.fused.then_some("fused substeps")
    }

    fn memory(&self) -> usize {
        self.buffers.memory() + self.model.memory()
    }
}

impl OnDevice for Implicit {
    fn load(&mut self, scene: &Scene, state: &State) -> Result<()> {
        let ((states, contacts, pairs), mut commands) = (self.model.pack_state(scene, state), Commands::default());
        self.buffers.clear(state.peaks, &mut commands);
        self.buffers.gpu.submit_all(&commands);
        self.buffers.write_scratch("contacts", &contacts);
        if !pairs.is_empty() {
            self.write_pairs(&pairs);
        }
        let drawn = |own: &NodeState| own.position.extend(if own.piece == NONE { -1.0 } else { own.piece as f32 });
        self.buffers
            .gpu
            .upload(&self.positions, self.model.nodes.of_particle.iter().map(|&node| drawn(&states[node as usize])))?;
        self.buffers.gpu.upload(&self.states, states.into_iter())
    }

    fn advance(&mut self, order: &Order, commands: &mut Commands) -> Result<()> {
        if order.program.implicit() != self.prepared.0 {
            self.prepare(order.program.implicit())?;
        }
        self.buffers.write("forces", &self.model.forces(order.forces), commands)?;
        for stride in order.stride.pieces(MOST_SUBSTEPS) {
            self.buffers.begin(
                &stride,
                self.model.surroundings.origin,
                &self.model.surroundings.animation,
                commands,
            )?;
            (0..stride.substeps)
                .for_each(|done| self.prepared.1.iter().for_each(|it| self.buffers.run(it, done, commands)));
        }
        Ok(())
    }

    fn edit(&mut self, all: &[Edit], commands: &mut Commands) -> Result<()> {
        let Model { surroundings, nodes, .. } = &self.model;
        self.buffers.write(
            "edits",
            &edits(all, surroundings.origin, |particle| nodes.of_particle[particle] as usize),
            commands,
        )?;
        self.buffers.run(
            &self.buffers.prepare(&self.shader, "run_edit", &[&self.bindings], in_rows(nodes.count, TILE))?,
            0,
            commands,
        );
        Ok(())
    }

    fn spans(&self, _: &State) -> Vec<Span> {
        let scratch = ["contacts", "pair_forces", "pairs"].map(|name| self.buffers.span(name));
        [Span::whole(&self.states), self.buffers.peaks()].into_iter().chain(scratch).collect()
    }

    fn unpack(&self, spans: &[&[u8]], state: &mut State) {
        let (mut pairs, size) = (Vec::new(), self.model.self_collision.pairs * size_of::<Pair>());
        for (node, own) in rows::<PairForce>(spans[3]).enumerate() {
            let later = rows::<Pair>(&spans[4][node * size..][..size])
                .take(own.pair_count as usize)
                .filter(|it| it.other as usize > node);
            pairs.extend(later.map(|pair| WarmStart { node, key: pair.other, force: pair.force.into() }));
        }
        self.model.unpack_state(&Vec::from_iter(rows(spans[0])), &Vec::from_iter(rows(spans[2])), pairs, state);
        state.peaks = bytemuck::pod_read_unaligned(spans[1]);
    }

    fn exposed(&self) -> Exposed<'_> {
        let [velocities, tensions, parted] =
            [offset_of!(NodeState, velocity), offset_of!(NodeState, tension), offset_of!(NodeState, parted)]
                .map(|offset| Column::of::<NodeState>(&self.states, offset));
        Exposed {
            buffers: &self.buffers,
            positions: Positions { buffer: &self.positions, origin: self.model.surroundings.origin, has_pieces: true },
            velocities,
            nodes: Some((&self.model.nodes, tensions)),
            parted: Some(parted),
        }
    }
}
