//! Any scene, from lists of its elements. Each vector lies in one register, and threads take ranges of particles.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::{Vec3A, Vec4};

use super::narrow_phase::Pairs;
use super::ropes::Coupled;
use super::share::Threads;
use super::{Substep, colliders, forces, track};
use crate::model::divergence::Cause;
use crate::physics::layout::{Edit, KinematicTarget, Params};
use crate::solver::xpbd::packed::Model;
use crate::solver::xpbd::packed::layout::{Cart, ColliderImpulse, Particle, RIGID, Stretch};
use crate::solver::xpbd::stage::Stage;
use crate::state::{HandedImpulse, Peaks, State};

use crate::model::supports::{Supports, whole};

pub struct Indexed {
    /// With the inverse mass as the fourth number.
    pub(super) positions: Vec<Vec4>,
    pub(super) particles: Vec<Particle>,
    pub(super) steps: Vec<Vec3A>,
    /// Empty unless solids get several turns in a substep.
    collider_impulses: Vec<ColliderImpulse>,
    pub(super) parted: Vec<AtomicU32>,
    carts: Vec<Cart>,
    pairs: Pairs,
}

/// What stays the same through the stages of one substep, until the last.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub model: &'a Model,
    pub params: &'a Params,
    pub kinematics: &'a [KinematicTarget],
    pub positions: &'a [Vec4],
    pub particles: &'a [Particle],
    pub parted: &'a [AtomicU32],
    pub threads: Threads,
}

impl Job<'_> {
    #[inline(always)]
    pub fn position(&self, particle: u32) -> Vec3A {
        Vec3A::from_vec4(self.positions[particle as usize])
    }

    #[inline(always)]
    pub fn inverse_mass(&self, particle: u32) -> f32 {
        self.positions[particle as usize].w
    }

    #[inline(always)]
    pub fn remainder(&self, particle: u32) -> Vec3A {
        self.particles[particle as usize].remainder.into()
    }

    #[inline(always)]
    pub fn velocity(&self, particle: u32) -> Vec3A {
        self.particles[particle as usize].velocity.into()
    }

    /// The way from one particle to another at the start of the substep.
    #[inline(always)]
    pub fn apart(&self, from: u32, to: u32) -> Vec3A {
        (self.position(to) - self.position(from)) + (self.remainder(to) - self.remainder(from))
    }

    #[inline(always)]
    pub fn kinematic(&self, kinematic: u32) -> KinematicTarget {
        KinematicTarget::of(self.kinematics, kinematic)
    }

    #[inline(always)]
    pub fn is_whole(&self, supports: &[Supports], index: usize) -> bool {
        supports.get(index).is_none_or(|supports| whole(supports, |thread| self.parted[thread].load(Relaxed) != 0))
    }
}

impl Indexed {
    pub fn new(model: &Model, state: &State, parted: Vec<u32>) -> Self {
        let (positions, particles) = model.table.pack(state).unzip();
        Self {
            positions,
            particles,
            steps: vec![Vec3A::ZERO; model.table.with_vertices()],
            collider_impulses: vec![ColliderImpulse::default(); model.collision.starts.len()],
            parted: parted.into_iter().map(AtomicU32::new).collect(),
            carts: Cart::all(&model.table, state),
            pairs: Pairs::new(model),
        }
    }

    pub fn edit(&mut self, edits: &[Edit]) {
        for edit in edits {
            let (place, own) =
                (&mut self.positions[edit.particle as usize], &mut self.particles[edit.particle as usize]);
            let [position, remainder, velocity] = edit.applied([place.truncate(), own.remainder, own.velocity]);
            (*place, own.remainder, own.velocity) = (position.extend(place.w), remainder, velocity);
        }
    }

    /// Nothing but the state may carry over from an earlier frame, or a saved run would go on differently.
    pub fn begin_frame(&mut self, model: &Model, time: f64) {
        for (particle, kinematic_vertex) in (model.table.particles()..)
            .zip(model.table.moving_kinematic_vertices(&model.table.surroundings.animation, time))
        {
            (self.positions[particle], self.particles[particle]) = kinematic_vertex;
        }
        self.pairs.broad_phase.is_stale = true;
        self.pairs.contacts.forget();
    }

    /// Returns the first particle that is at fault.
    pub fn substep(
        &mut self,
        model: &Model,
        stages: &[Stage],
        Substep { params, kinematics, forces: applied, order }: Substep,
        ropes: &mut Option<Coupled>,
        threads: Threads,
    ) -> Option<(usize, Cause)> {
        self.collider_impulses.fill(ColliderImpulse::default());
        for stage in stages {
            let Self { positions, particles, steps, collider_impulses, parted, carts, pairs, .. } = self;
            let job = Job { model, params, kinematics, positions, particles, parted, threads };
            match stage {
                Stage::Predict => {
                    threads.each(steps, |particle, step| *step = forces::predict(job, particle));
                    for (force, at) in applied.iter().map(|force| (force, force.particle as usize)) {
                        let motion = [positions[at].truncate(), particles[at].remainder, particles[at].velocity];
                        steps[at] += Vec3A::from(forces::applied(force, params, motion, positions[at].w));
                    }
                }
                Stage::Aerodynamics => threads.by_colour(&model.faces, steps, |face, supports, index, steps| {
                    if job.is_whole(supports, index) {
                        forces::aerodynamics(job, face, steps);
                    }
                }),
                Stage::Bending => {
                    threads.by_colour(&model.bending_elements, steps, |element, supports, index, steps| {
                        if job.is_whole(supports, index) {
                            forces::bend(job, element, steps);
                        }
                    })
                }
                Stage::Stretch => {
                    threads.by_colour(&model.threads, steps, |thread, _, _, steps| forces::stretch(job, thread, steps))
                }
                Stage::Tether if model.tethers.is_empty() => {}
                Stage::Tether => threads.each(steps, |particle, step| forces::tether(job, particle, step)),
                Stage::Ropes => ropes.iter_mut().for_each(|ropes| ropes.solve(self, order)),
                Stage::Colliders if collider_impulses.is_empty() => threads.each(steps, |particle, step| {
                    colliders::collide(job, particle, step, Some(&mut ColliderImpulse::default()))
                }),
                Stage::Colliders => {
                    threads.both(steps, collider_impulses, |first, steps, collider_impulses| {
                        for ((particle, step), collider_impulse) in (first as u32..).zip(steps).zip(collider_impulses) {
                            colliders::collide(job, particle, step, Some(collider_impulse));
                        }
                    });
                }
                Stage::NarrowPhase => {
                    if let Err(particle) = pairs.narrow_phase(job, steps) {
                        return Some((particle, Cause::Overflow));
                    }
                }
                Stage::ContactSolve(round) => pairs.contacts.contact_solve(job, steps, *round),
                Stage::StrainLimit => {
                    model.rods.iter().flat_map(|batch| &batch.rows).for_each(|rod| forces::limit(job, rod, steps))
                }
                Stage::Depenetrate => {
                    threads.each(steps, |particle, step| colliders::collide(job, particle, step, None))
                }
                Stage::Guide => {
                    carts.iter().for_each(|cart| track::guide(job, cart, &mut steps[cart.particle as usize]))
                }
                Stage::CcdClamp => pairs.ccd_clamp(job, steps),
                Stage::Finish => return self.finish(model, params, threads).map(|it| (it, Cause::Speed)),
            }
        }
        None
    }

    /// Returns the first particle that is too fast.
    fn finish(&mut self, model: &Model, params: &Params, threads: Threads) -> Option<usize> {
        let (steps, held) = (&self.steps, std::mem::take(&mut self.pairs.held));
        let limit = params.speed_limit * params.speed_limit;
        let faults = threads.both(&mut self.positions, &mut self.particles, |first, positions, particles| {
            let mut fault = None;
            for ((index, position), particle) in (first..).zip(positions).zip(particles) {
                let (before, remainder) = (Vec3A::from_vec4(*position), Vec3A::from(particle.remainder));
                let motion = steps[index] - remainder;
                let lost = held.get(index).map_or(Vec3A::ZERO, |&held| held * motion);
                let step = steps[index] - lost;
                let (after, velocity) = (before + step, (motion - lost) / params.h);
                *position = after.extend(position.w);
                (particle.remainder, particle.velocity) = (((before - after) + step).into(), velocity.into());
                if position.w > 0.0 && !(0.0..=limit).contains(&velocity.length_squared()) {
                    fault = fault.or(Some(index));
                }
            }
            fault
        });
        for Cart { particle, piece, .. } in &mut self.carts {
            let (position, particle) =
                (&mut self.positions[*particle as usize], &mut self.particles[*particle as usize]);
            track::roll(&model.table.surroundings.pieces, params, piece, position, particle);
        }
        faults.into_iter().flatten().next()
    }

    /// Records the strains after a substep, and returns the first particle of one that is too large.
    pub fn inspect(
        &self,
        model: &Model,
        Substep { params, kinematics, .. }: Substep,
        peaks: &mut Peaks,
    ) -> Option<(usize, Cause)> {
        let Self { positions, particles, parted, .. } = self;
        let job = Job { model, params, kinematics, positions, particles, parted, threads: Threads(1) };
        let is_whole = |thread: &&Stretch| parted.get(thread.number as usize).is_none_or(|it| it.load(Relaxed) == 0);
        let fault = |thread: &Stretch| {
            let span = job.apart(thread.first, thread.second).length();
            let strain = (span - thread.rest_length).abs() / thread.gauge_length;
            let (is_rigid, is_thread) = (thread.kind & RIGID != 0, thread.number as usize >= model.table.constraints);
            let peak = peaks.of(is_rigid, is_thread)?;
            *peak = peak.max(strain);
            (is_rigid && strain > thread.most_strain).then_some((thread.first as usize, Cause::stretched(is_thread)))
        };
        model.threads.iter().flat_map(|batch| &batch.rows).filter(is_whole).filter_map(fault).min()
    }

    pub fn read(&self, model: &Model, state: &mut State) {
        for (position, particle) in self.positions.iter().zip(&self.particles).take(model.table.particles()) {
            state.push(model.table.unpack([position.truncate(), particle.remainder, particle.velocity]));
        }
        Cart::store(&self.carts, state);
        state
            .handed
            .iter_mut()
            .for_each(|all| all.extend(self.pairs.contacts.cached_impulses().map(HandedImpulse::from)));
        state.set_parted(self.parted.iter().map(|parted| parted.load(Relaxed)));
    }

    pub fn memory(&self) -> usize {
        let state = size_of_val(&self.positions[..]) + size_of_val(&self.particles[..]) + size_of_val(&self.steps[..]);
        state + size_of_val(&self.collider_impulses[..]) + size_of_val(&self.parted[..]) + self.pairs.memory()
    }
}
