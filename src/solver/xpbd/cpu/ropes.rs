//! The implicit solver's turn in a substep. The twin of `shaders/xpbd/rope_kernels.wgsl`.

use std::sync::atomic::Ordering::Relaxed;

use glam::{Vec3, Vec3A};

use super::indexed::Indexed;
use crate::model::divergence::Cause;
use crate::solver::implicit::cpu::Implicit;
use crate::solver::interface::{OnHost, Order};
use crate::solver::xpbd::setup::Ropes;

pub struct Coupled {
    pub ropes: Ropes,
    pub solver: Implicit,
}

impl Coupled {
    pub fn new(ropes: Ropes, threads: usize) -> Self {
        Self { solver: Implicit::new(&ropes.scene, &ropes.schedule, threads), ropes }
    }

    /// The order is for one substep.
    pub fn solve(&mut self, cloth: &mut Indexed, order: &Order) {
        let Self { ropes, solver } = self;
        for (own, whole, _) in ropes.shared().filter(|&(.., is_tie)| is_tie) {
            let ((state, iterate), particle) = (solver.node(own), cloth.particles[whole]);
            (state.position, state.remainder) = (cloth.positions[whole].truncate(), particle.remainder);
            (state.velocity, iterate.aim) = (particle.velocity, Vec3::from(cloth.steps[whole]) - particle.remainder);
        }
        solver.advance(&Order { program: &ropes.halves[0], forces: &ropes.forces(order.forces), ..*order });
        for (own, whole, is_tie) in ropes.shared() {
            let ((state, iterate), h) = (solver.node(own), order.stride.h as f32);
            let is_kept = is_tie || iterate.inertia == 0.0;
            let inverse_mass = if is_kept { cloth.positions[whole].w } else { 1.0 / (iterate.inertia * h * h) };
            cloth.positions[whole] = state.position.extend(inverse_mass);
            cloth.particles[whole].remainder = state.remainder;
            cloth.steps[whole] = Vec3A::from(state.remainder + iterate.step);
        }
    }

    /// After the cloth has taken its step. Returns the first fault.
    pub fn finish(&mut self, cloth: &Indexed, order: &Order) -> Option<(usize, Cause)> {
        let Self { ropes, solver } = self;
        for (own, whole, _) in ropes.shared().filter(|_| ropes.coupling.is_touched) {
            let ((state, iterate), after) = (solver.node(own), cloth.positions[whole].truncate());
            iterate.step = (after - state.position) + (cloth.particles[whole].remainder - state.remainder);
        }
        solver.advance(&Order::new(&ropes.halves[1], order.stride));
        cloth.parted.iter().zip(solver.parting_words()).for_each(|(parted, word)| parted.store(word, Relaxed));
        ropes.fault(solver.divergence()).map(|it| (it.particle, it.cause))
    }
}
