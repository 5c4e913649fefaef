//! The implicit solver's turn in a substep. The twin of `shaders/xpbd/rope_kernels.wgsl`.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::grids::Grids;
use super::particles::Particles;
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
    pub fn solve(&mut self, cloth: &mut Particles, grids: &mut Grids, order: &Order) {
        let Self { ropes, solver } = self;
        for (own, whole, _) in ropes.shared().filter(|&(.., is_tie)| is_tie) {
            let ((state, iterate), slot) = (solver.node(own), cloth.slots[whole]);
            grids.copy(cloth, slot);
            let (start, step) = (cloth.starts[slot as usize], cloth.steps[slot as usize]);
            (state.position, state.remainder) = (start.position.truncate(), start.remainder.truncate());
            (state.velocity, iterate.aim) = (start.velocity.truncate(), (step - start.remainder).truncate());
        }
        solver.advance(&Order { program: &ropes.halves[0], forces: &ropes.forces(order.forces), ..*order });
        for (own, whole, is_tie) in ropes.shared() {
            let ((state, iterate), h, slot) = (solver.node(own), order.stride.h as f32, cloth.slots[whole]);
            let start = &mut cloth.starts[slot as usize];
            let inverse_mass =
                if is_tie || iterate.inertia == 0.0 { start.position.w } else { 1.0 / (iterate.inertia * h * h) };
            (start.position, start.remainder) =
                (state.position.extend(inverse_mass), state.remainder.extend(start.remainder.w));
            cloth.steps[slot as usize] = (state.remainder + iterate.step).extend(inverse_mass);
            grids.take_steps(cloth, is_tie.then_some(slot).into_iter());
        }
    }

    /// After the cloth has taken its step. Returns the first fault.
    pub fn finish(
        &mut self,
        cloth: &mut Particles,
        grids: &Grids,
        parted: &[AtomicU32],
        order: &Order,
    ) -> Option<(usize, Cause)> {
        let Self { ropes, solver } = self;
        for (own, whole, _) in ropes.shared().take(ropes.first_body).filter(|_| ropes.coupling.is_touched) {
            grids.copy(cloth, cloth.slots[whole]);
            let ((state, iterate), after) = (solver.node(own), cloth.starts[cloth.slots[whole] as usize]);
            iterate.step =
                (after.position.truncate() - state.position) + (after.remainder.truncate() - state.remainder);
        }
        solver.advance(&Order::new(&ropes.halves[1], order.stride));
        parted.iter().zip(solver.parting_words()).for_each(|(parted, word)| parted.store(word, Relaxed));
        ropes.fault(solver.divergence()).map(|it| (it.particle, it.cause))
    }
}
