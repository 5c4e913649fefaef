//! The implicit solver on the CPU. Newton's method takes sixteen alike components at once, and any other by itself.

mod chain;
mod colliders;
mod contact;
mod finish;
mod matrix;
mod newton;
mod node;
mod pairs;
mod predict;

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use glam::Vec3;

use super::packed::layout::*;
use super::packed::{Model, Sparsity};
use super::setup::Ordering;
use super::stage::Stage;
use crate::error::Result;
use crate::model::animation::Animation;
use crate::model::controls::Edit;
use crate::model::divergence::Cause;
use crate::model::divergence::Divergence;
use crate::model::precision::NONE;
use crate::physics::layout::Params;
use crate::physics::layout::{Force, KinematicTarget};
use crate::physics::packed::edits;
use crate::scene::Scene;
use crate::simd::lanes::{LANES, Real};
use crate::simd::threads::first_fault;
use crate::simd::threads::level;
use crate::solver::interface::{OnHost, Order, Solver};
use crate::solver::schedule::Schedule;
use crate::solver::surroundings::Surroundings;
use crate::state::{Peaks, State};
use chain::Bundle;
use matrix::Plan;
use newton::Newton;
use pairs::Pairs;

/// With fewer alike components than this, each is solved faster by itself.
const FEWEST_ABREAST: usize = 4;
/// Node-substeps in a frame for each thread. With fewer, waking it takes longer than the work.
const WORK_FOR_A_THREAD: usize = 2000;
/// The most substeps whose kinematic targets are worked out at once.
const MOST_KEYFRAMED: u32 = 256;

pub struct Implicit {
    model: Model,
    /// For each pattern.
    plans: Vec<Plan>,
    /// Components that are solved together.
    groups: Vec<Range<usize>>,
    /// Where the state is: one for each group if all are plain ropes, or else the arrays.
    bundles: Vec<Box<dyn Bundle>>,
    arrays: Arrays,
    pairs: Pairs,
    /// Until the state was placed.
    peaks: Peaks,
    level: Level,
    threads: usize,
    divergence: Option<Divergence>,
}

#[derive(Default)]
struct Arrays {
    states: Vec<NodeState>,
    iterates: Vec<Iterate>,
    contacts: Vec<Contact>,
    bend_terms: Vec<BendTerm>,
    /// Empty unless ropes collide.
    pair_forces: Vec<PairForce>,
    progress: Vec<Progress>,
    /// For each component, the square of the most that a rigid constraint has been of its length since a state was
    /// loaded.
    longest: Vec<f32>,
}

/// One component's share of the arrays.
struct Part<'a> {
    component: &'a Component,
    sparsity: &'a Sparsity,
    plan: &'a Plan,
    constants: &'a [NodeConstants],
    bends: &'a [Bend],
    states: &'a mut [NodeState],
    iterates: &'a mut [Iterate],
    contacts: &'a mut [Contact],
    bend_terms: &'a mut [BendTerm],
    pair_forces: &'a [PairForce],
    progress: &'a mut Progress,
    longest: &'a mut f32,
}

/// What all components share in one substep.
#[derive(Clone, Copy)]
struct Job<'a> {
    model: &'a Model,
    params: &'a Params,
    kinematics: &'a [KinematicTarget],
    forces: &'a [Force],
}

impl Implicit {
    pub fn new(scene: &Scene, &Schedule { substeps, h, .. }: &Schedule, threads: usize) -> Self {
        let model = Model::new(scene, h, Ordering::Serial);
        let (nodes, mut groups) = (model.constants.len(), Vec::new());
        for alike in model.pattern_of.chunk_by(|a, b| a == b).flat_map(|alike| alike.chunks(LANES)) {
            let first = groups.last().map_or(0, |last: &Range<usize>| last.end);
            let size = if alike.len() < FEWEST_ABREAST { 1 } else { alike.len() };
            groups.extend((first..first + alike.len()).step_by(size).map(|start| start..start + size));
        }
        let arrays = Arrays {
            bend_terms: vec![BendTerm::default(); model.bends.len()],
            pair_forces: vec![PairForce::default(); if scene.ropes_collide() { nodes } else { 0 }],
            progress: vec![Progress::default(); model.components.len()],
            longest: vec![0.0; model.components.len()],
            ..Arrays::default()
        };
        // Ropes that collide wait for each other many times in a substep.
        let work = nodes.saturating_mul(if scene.ropes_collide() { 1 } else { substeps as usize });
        Self {
            plans: model.patterns.iter().map(|(pattern, sparsity)| Plan::new(pattern, sparsity)).collect(),
            threads: threads.min(groups.len()).min(work / WORK_FOR_A_THREAD).max(1),
            bundles: Vec::new(),
            level: level(),
            pairs: Pairs::default(),
            peaks: Peaks::default(),
            divergence: None,
            model,
            groups,
            arrays,
        }
    }

    /// Returns the first fault, at a place in the order of the components.
    fn step_groups(
        &mut self,
        stages: &[Stage],
        params: &Params,
        (kinematics, forces): (&[KinematicTarget], &[Force]),
    ) -> Option<(usize, Cause)> {
        let (job, level, substeps) =
            (Job { model: &self.model, params, kinematics, forces }, self.level, params.substeps);
        if !self.bundles.is_empty() {
            return first_fault(&mut self.bundles, self.threads > 1, &|bundle| bundle.step(job.model, params, forces));
        }
        let mut parts = self.arrays.parts(&self.model, &self.plans);
        let mut rest = &mut parts[..];
        let mut groups: Vec<_> = self.groups.iter().filter_map(|group| rest.split_off_mut(..group.len())).collect();
        first_fault(&mut groups, self.threads > 1, &|group| step_at_its_width(level, group, job, stages, substeps))
    }

    fn place(&mut self, states: Vec<NodeState>) {
        self.bundles = chain::bundles(&self.model, &self.groups, &states, self.level).unwrap_or_default();
        self.arrays.states = if self.bundles.is_empty() { states } else { Vec::new() };
        self.arrays.iterates = vec![Iterate::default(); self.arrays.states.len()];
    }

    fn peaks(&self) -> Peaks {
        let longest = self.bundles.iter().map(|bundle| bundle.longest()).chain(self.arrays.longest.iter().copied());
        Peaks { links: self.peaks.links.max(longest.fold(0.0, f32::max).sqrt() - 1.0), ..self.peaks }
    }

    fn states(&self) -> Cow<'_, [NodeState]> {
        if self.bundles.is_empty() {
            return Cow::from(&self.arrays.states);
        }
        let mut states = vec![NodeState { piece: NONE, ..NodeState::default() }; self.model.nodes.count];
        self.bundles.iter().for_each(|bundle| bundle.read(&self.model, &mut states));
        states.into()
    }
}

impl Solver for Implicit {
    fn retune(&mut self, scene: &Scene) -> Result<()> {
        self.model.retune(scene);
        self.peaks = self.peaks();
        self.place(self.states().into_owned());
        Ok(())
    }

    fn set_keyframes(&mut self, scene: &Scene) {
        self.model.surroundings.animation = Animation::new(scene);
    }

    fn fast_path(&self) -> Option<&'static str> {
        (!self.bundles.is_empty()).then_some("plain ropes")
    }

    fn memory(&self) -> usize {
        let Arrays { states, iterates, contacts, bend_terms, pair_forces, .. } = &self.arrays;
        let bundles: usize = self.bundles.iter().map(|bundle| bundle.memory()).sum();
        let nodes = bundles + size_of_val(&states[..]) + size_of_val(&iterates[..]) + size_of_val(&pair_forces[..]);
        nodes + size_of_val(&contacts[..]) + size_of_val(&bend_terms[..]) + self.pairs.memory() + self.model.memory()
    }
}

impl OnHost for Implicit {
    fn load(&mut self, scene: &Scene, state: &State) {
        let (states, contacts, pairs) = self.model.pack_state(scene, state);
        self.place(states);
        self.arrays.pair_forces.fill(PairForce::default());
        self.arrays.longest.fill(0.0);
        (self.arrays.contacts, self.pairs) = (contacts, Pairs::remembered(&pairs));
        (self.peaks, self.divergence) = (state.peaks, None);
    }

    fn advance(&mut self, Order { program, stride, forces }: &Order) {
        let (stages, forces) = (program.implicit(), &self.model.forces(forces));
        let joins_components = |stage: &Stage| matches!(stage, Stage::BroadPhase | Stage::ContactSolve { .. });
        // Where nothing but keyframes follows the clock, each group takes many substeps at a go while it is in the
        // cache.
        let has_gusts = self.model.has_air && stride.wind.is_some_and(|wind| wind.gusts > 0.0);
        let one_by_one = has_gusts || !forces.is_empty() || stages.iter().any(joins_components);
        for stride in stride.pieces(if one_by_one { 1 } else { MOST_KEYFRAMED }) {
            let Surroundings { origin, animation, .. } = &self.model.surroundings;
            let (params, kinematics) = (&Params::new(&stride, *origin), &animation.packed(&stride));
            for pass in stages.chunk_by(|a, b| !joins_components(a) && !joins_components(b)) {
                let job = Job { model: &self.model, params, kinematics, forces };
                match *pass {
                    [Stage::BroadPhase] => self.pairs.broad_phase(job, &self.arrays),
                    [Stage::ContactSolve { first }] => self.pairs.contact_solve(job, &mut self.arrays, first),
                    _ => {
                        if let Some((place, cause)) = self.step_groups(pass, params, (kinematics, forces)) {
                            let particle = self.model.nodes.particle_in(place);
                            self.divergence.get_or_insert(Divergence { frame: stride.frame, particle, cause });
                        }
                    }
                }
            }
        }
    }

    fn read(&self, state: &mut State) {
        self.model.unpack_state(&self.states(), &self.arrays.contacts, self.pairs.warm_starts(), state);
        state.peaks = self.peaks();
    }

    fn edit(&mut self, _: &Scene, all: &[Edit], _: &State) {
        let Model { surroundings, nodes, constants, components, .. } = &self.model;
        let all = edits(all, surroundings.origin, |particle| nodes.of_particle[particle] as usize);
        let component_of = |node: u32| constants[node as usize].component as usize;
        for own in all.chunk_by(|a, b| component_of(a.particle) == component_of(b.particle)) {
            let index = component_of(own[0].particle);
            if let Some(bundle) = self.bundles.get_mut(self.groups.partition_point(|group| group.end <= index)) {
                bundle.edit(&self.model, index, own);
                continue;
            }
            let (states, Component { first_node, node_count, .. }) = (&mut self.arrays.states, components[index]);
            states[first_node as usize..][..node_count as usize].iter_mut().for_each(|state| state.scheme = STARTING);
            for edit in own {
                let it = &mut states[edit.particle as usize];
                [it.position, it.remainder, it.velocity] = edit.applied([it.position, it.remainder, it.velocity]);
            }
        }
    }

    fn divergence(&self) -> Option<Divergence> {
        self.divergence
    }

    fn threads(&self) -> usize {
        self.threads
    }
}

impl Arrays {
    fn parts<'a>(&'a mut self, model: &'a Model, plans: &'a [Plan]) -> Vec<Part<'a>> {
        fn take<'a, T>(rest: &mut &'a mut [T], count: usize) -> &'a mut [T] {
            rest.split_off_mut(..count).unwrap_or_default()
        }
        let (mut states, mut iterates) = (&mut self.states[..], &mut self.iterates[..]);
        let (mut contacts, mut bend_terms, pair_forces) =
            (&mut self.contacts[..], &mut self.bend_terms[..], &self.pair_forces);
        let part = |((component, &pattern), (progress, longest)): ((&'a Component, &usize), _)| {
            let nodes = component.first_node as usize..(component.first_node + component.node_count) as usize;
            let bends = &model.bends[component.first_bend as usize..][..model.patterns[pattern].0.bends.len()];
            Part {
                component,
                sparsity: &model.patterns[pattern].1,
                plan: &plans[pattern],
                states: take(&mut states, nodes.len()),
                iterates: take(&mut iterates, nodes.len()),
                contacts: take(&mut contacts, nodes.len() * model.slots),
                bend_terms: take(&mut bend_terms, bends.len()),
                pair_forces: pair_forces.get(nodes.clone()).unwrap_or_default(),
                constants: &model.constants[nodes],
                bends,
                progress,
                longest,
            }
        };
        model
            .components
            .iter()
            .zip(&model.pattern_of)
            .zip(self.progress.iter_mut().zip(&mut self.longest))
            .map(part)
            .collect()
    }
}

#[inline(never)]
fn step_at_its_width(
    level: Level,
    group: &mut [Part],
    job: Job,
    stages: &[Stage],
    substeps: u32,
) -> Option<(usize, Cause)> {
    match group.len() {
        1 => step_group(Newton::new(0.0), group, job, stages, substeps),
        _ => dispatch!(level, simd => step_group(Newton::new(Real::splat(simd, 0.0)), group, job, stages, substeps)),
    }
}

/// Returns the first fault.
#[inline(always)]
fn step_group<W: crate::simd::width::Wide>(
    mut newton: Newton<W>,
    group: &mut [Part],
    job: Job,
    stages: &[Stage],
    substeps: u32,
) -> Option<(usize, Cause)> {
    let (mut fault, kinematic_count) = (None, job.kinematics.len() / substeps as usize);
    for done in 0..substeps as usize {
        let job = Job { kinematics: &job.kinematics[done * kinematic_count..], ..job };
        for &stage in stages {
            match stage {
                Stage::Steer => group.iter_mut().for_each(|part| part.steer(job)),
                Stage::Predict => group.iter_mut().for_each(|part| part.predict(job)),
                Stage::Prepare => group.iter_mut().for_each(|part| part.prepare(job)),
                Stage::Colliders => group.iter_mut().for_each(|part| part.colliders(job)),
                Stage::Solve(most) => newton.solve(group, job, most),
                Stage::Finish => fault = fault.or(group.iter_mut().filter_map(|part| part.finish(job)).min()),
                Stage::BroadPhase | Stage::ContactSolve { .. } => {
                    unreachable!("a stage that joins components is a pass by itself")
                }
            }
        }
    }
    fault
}

/// See the reference's.
struct Predictor {
    last_step: Vec3,
    carried: f32,
    coast: Vec3,
    guess: Vec3,
    beta: f32,
    gamma: f32,
}

impl Predictor {
    #[inline(always)]
    fn of(node_state: &NodeState, params: &Params) -> Self {
        let (h, last_step, steady) = (params.h, node_state.last_step, params.h * node_state.velocity);
        match node_state.scheme {
            STARTING => Self { last_step: steady, carried: 0.5, coast: steady, guess: steady, beta: 0.5, gamma: 0.5 },
            SECOND_ORDER => Self {
                last_step,
                carried: 1.0 / 3.0,
                // As a small change to the steady step, so that rounded thirds do not scale the velocity.
                coast: steady + ((last_step - steady) * (1.0 / 3.0) + node_state.kick * (2.0 / 9.0 * h)),
                guess: steady + node_state.kick * (0.5 * h),
                beta: 4.0 / 9.0,
                gamma: 2.0 / 3.0,
            },
            _ => {
                let guess = last_step + params.gravity * (h * h);
                Self { last_step, carried: 0.0, coast: last_step, guess, beta: 1.0, gamma: 1.0 }
            }
        }
    }

    #[inline(always)]
    fn still(&self) -> Vec3 {
        self.carried * self.last_step
    }

    /// A particle's aim and inertia once a program's force is added to them.
    fn forced(&self, force: &Force, state: &NodeState, params: &Params, (aim, inertia): (Vec3, f32)) -> (Vec3, f32) {
        let steps = [state.position, state.remainder, self.still(), self.guess];
        let (slack, stiffness) = force.as_spring(steps, 1.0 / (self.gamma * params.h), params.elapsed + params.h);
        (aim + (force.steady + (slack - aim) * stiffness) / (inertia + stiffness), inertia + stiffness)
    }
}

/// The way from one particle to another at the start of the substep.
#[inline(always)]
fn apart(from: &NodeState, to: &NodeState) -> Vec3 {
    (to.position - from.position) + (to.remainder - from.remainder)
}
