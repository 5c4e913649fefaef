//! The dispatches of a round: several whole substeps if they are fused, and else one, or as much of it as the solve allows.

use super::Implicit;
use super::bodies::Bodies;
use super::placement::turns_of_a_node;
use super::shader::{self, FIRST_HALF, LEVEL_SHIFT, SECOND_HALF, WITH_COLLIDERS, WITH_PAIRS};
use super::tables::slices;
use crate::error::Result;
use crate::gpu::commands::{Dispatch, in_rows};
use crate::gpu::pacing;
use crate::solver::device::TILE;
use crate::solver::implicit::stage::Stage;

/// The iterations that a spread solve has in a round. Most substeps need no more.
const ITERATIONS_IN_A_ROUND: u32 = 4;

impl Implicit {
    /// Each one's share allows for all the iterations that Newton's method may take.
    pub fn dispatches(&self, stages: &[Stage]) -> Result<Vec<Dispatch>> {
        let Self { model, placement, .. } = self;
        let Some(fusion) = placement.fused else {
            return Ok(stages.iter().map(|&stage| self.of_stage(stage)).collect::<Result<Vec<_>>>()?.concat());
        };
        let bits = [
            (Stage::BroadPhase, WITH_COLLIDERS),
            (Stage::Colliders, WITH_COLLIDERS),
            (Stage::ContactSolve { first: true }, WITH_PAIRS),
            (Stage::Predict, FIRST_HALF),
            (Stage::Inspect, SECOND_HALF),
        ];
        let bits = bits.iter().filter(|it| stages.contains(&it.0)).fold(0, |bits, it| bits | it.1);
        let turns = if model.is_coupled { fusion.turns / fusion.substeps / 2 } else { fusion.turns };
        let mut dispatches = match placement.chains {
            Some(_) => vec![self.for_each("step_chains", model.components.len(), turns)?],
            None => self.in_waves("run_substeps", turns)?,
        };
        for dispatch in &mut dispatches {
            dispatch.cursors[0] = bits;
            dispatch.workgroups[0] =
                if model.islands.is_empty() { dispatch.workgroups[0] } else { model.islands.len() as u32 };
        }
        Ok(dispatches)
    }

    pub(super) fn of_an_edit(&self) -> Result<Vec<Dispatch>> {
        match self.placement.chains {
            Some(_) => Ok(vec![self.for_each("edit_chains", self.model.components.len(), 0)?]),
            None => self.in_waves("run_edit", 0),
        }
    }

    fn of_stage(&self, stage: Stage) -> Result<Vec<Dispatch>> {
        let Self { model, placement, .. } = self;
        if let (Some(bodies), Stage::Bodies | Stage::Solve(_) | Stage::Inspect | Stage::Finish) =
            (&placement.bodies, stage)
        {
            return self.with_bodies(bodies, stage);
        }
        let ((entry, takes_components), turns) = (shader::entry(stage), turns_of_a_node(model, stage));
        match stage {
            _ if !takes_components => Ok(vec![self.for_each(entry, model.nodes.count, turns)?]),
            _ if placement.is_spread() => self.spread(stage),
            Stage::Solve(most) => {
                let waves =
                    self.in_waves(entry, most.min(placement.iterations()) as usize * placement.matrices.turns)?;
                let repeats = most.div_ceil(placement.iterations()) as usize;
                Ok(waves.into_iter().flat_map(|wave| std::iter::repeat_n(wave, repeats)).collect())
            }
            _ => self.in_waves(entry, turns * model.largest().div_ceil(placement.workgroup_size as usize)),
        }
    }

    /// See `shaders/bodies/kernels.wgsl`.
    fn with_bodies(&self, bodies: &Bodies, stage: Stage) -> Result<Vec<Dispatch>> {
        let (placement, shader) = (&self.placement, &Bodies::shader(&self.shader));
        let dispatch = |entry, workgroups: u32, size: u32, turns| {
            let own = self.buffers.prepare(shader, entry, &[&self.bindings], [workgroups, 1, 1])?;
            Ok(Dispatch { share: pacing::share(pacing::PLAIN_WORK, (workgroups * size) as usize, turns), ..own })
        };
        let alone = |entry, turns| dispatch(entry, 1, placement.workgroup_size, turns);
        match stage {
            Stage::Bodies => {
                let rows = |count: usize| count.div_ceil(TILE as usize).clamp(1, u16::MAX.into()) as u32;
                bodies
                    .stages()
                    .into_iter()
                    .map(|(entry, count, turns)| dispatch(entry, rows(count), TILE, turns))
                    .collect()
            }
            Stage::Solve(most) => {
                let each = alone("run_solve", most.min(placement.iterations()) as usize * placement.matrices.turns)?;
                Ok(vec![each; most.div_ceil(placement.iterations()) as usize])
            }
            _ => Ok(vec![alone(shader::entry(stage).0, turns_of_a_node(&self.model, stage) + bodies.constraints)?]),
        }
    }

    /// Gives each of so many things an invocation, which loops so often.
    fn for_each(&self, entry: &'static str, count: usize, turns: usize) -> Result<Dispatch> {
        let dispatch = self.buffers.prepare(&self.shader, entry, &[&self.bindings], in_rows(count, TILE))?;
        Ok(Dispatch { share: pacing::share(pacing::PLAIN_WORK, count, turns), ..dispatch })
    }

    /// Gives each component a workgroup.
    fn in_waves(&self, entry: &'static str, turns: usize) -> Result<Vec<Dispatch>> {
        let any = self.buffers.prepare(&self.shader, entry, &[&self.bindings], [1; 3])?;
        Ok(self.waves().map(|(wave, count)| self.in_a_wave(&any, [0, wave], [count, 1], turns)).collect())
    }

    /// Each wave's number, and its components.
    fn waves(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..).zip(self.placement.waves.windows(2).map(|ends| ends[1] - ends[0]))
    }

    fn in_a_wave(&self, any: &Dispatch, cursors: [u32; 2], [x, y]: [u32; 2], turns: usize) -> Dispatch {
        let invocations = x as usize * y as usize * self.placement.workgroup_size as usize;
        let share = pacing::share(pacing::PLAIN_WORK, invocations, turns);
        Dispatch { cursors, workgroups: [x, y, 1], share, ..any.clone() }
    }

    /// Gives each component a row of workgroups; see `shaders/implicit/spread_kernels.wgsl`.
    fn spread(&self, stage: Stage) -> Result<Vec<Dispatch>> {
        let Self { model, placement, .. } = self;
        let (nodes, turns) = (slices(model, placement) as u32, turns_of_a_node(model, stage));
        // Each has its entry point, its level, the workgroups in a row, and their turns.
        let each_node = |entry| (entry, 0, nodes, turns);
        let steps = match stage {
            Stage::Solve(most) => {
                let (levels, mut steps) = (
                    (0..placement.matrices.extents.len() as u32).zip(&placement.matrices.extents),
                    vec![each_node("spread_assemble")],
                );
                for (level, extent) in levels.clone() {
                    let blocks = extent.blocks.div_ceil(placement.workgroup_size);
                    steps.extend((level > 0).then_some(("spread_gather", level, blocks, extent.gathering_turns)));
                    steps.push(("spread_eliminate", level, extent.subtrees, extent.turns));
                }
                steps.extend(levels.rev().map(|(level, it)| ("spread_substitute", level, it.subtrees, it.turns)));
                steps.push(each_node("spread_turns"));
                steps.extend((model.slots > 0 || model.has_wraps()).then(|| each_node("spread_forces")));
                steps.push(each_node("spread_steps"));
                steps.extend(model.has_wraps().then(|| each_node("spread_bends")));
                steps.push(("spread_progress", 0, 1, 0));
                steps.repeat(most.min(ITERATIONS_IN_A_ROUND) as usize)
            }
            Stage::Inspect => vec![each_node("spread_evidence"), ("spread_inspect", 0, 1, turns)],
            _ => vec![each_node("spread_finish"), ("spread_close", 0, 1, 0)],
        };
        let shader = &self.shader.clone().with_root("implicit::spread_kernels").with_subgroups(&self.buffers.gpu);
        // Waves share the scratch, so each finishes with its matrices before the next starts.
        let all = self.waves().flat_map(|wave| steps.iter().map(move |step| (wave, step)));
        let dispatch = |((wave, count), &(entry, level, row, turns)): ((u32, u32), &(_, u32, u32, usize))| {
            let any = self.buffers.prepare(shader, entry, &[&self.bindings], [1; 3])?;
            Ok(self.in_a_wave(&any, [level << LEVEL_SHIFT, wave], [row, count], turns))
        };
        all.map(dispatch).collect()
    }
}
