//! The implicit solver's turn in a substep; see `setup/ropes.rs`.

use super::{Substep, Xpbd};
use crate::model::stride::Stride;
use crate::solver::interface::{OnHost, Order};
use crate::solver::reactions::Reactions;

impl Xpbd {
    pub(super) fn solve_ropes(&mut self, &Substep { stride, forces, .. }: &Substep) {
        let Some((ropes, solver)) = &mut self.ropes else { return };
        for (own, whole, _) in ropes.shared().filter(|&(.., is_tie)| is_tie) {
            let (tie, point) = (solver.particle(own), &self.points[whole]);
            (tie.position, tie.velocity, tie.aim) = (point.position, point.velocity, point.step);
        }
        // The still air of a named fabric is not for ropes.
        let stride = &Stride { wind: self.scene.wind, ..*stride };
        solver.advance(&Order { program: &ropes.halves[0], stride: *stride, forces: &ropes.forces(forces) });
        for (own, whole, is_tie) in ropes.shared() {
            let (solved, point) = (solver.particle(own), &mut self.points[whole]);
            if !is_tie && point.moves() {
                // Under BDF2 a force moves it less far in a substep than it moves cloth.
                point.particle.inverse_mass = (solved.inertia * stride.h * stride.h).recip();
            }
            (point.position, point.step) = (solved.position, solved.step);
        }
    }

    /// It takes the steps as contacts have left them.
    pub(super) fn finish_ropes(&mut self, stride: &Stride) {
        let Some((ropes, solver)) = &mut self.ropes else { return };
        for (own, whole, _) in ropes.shared().take(ropes.first_body).filter(|_| ropes.coupling.is_touched) {
            solver.particle(own).step = self.points[whole].step;
        }
        solver.advance(&Order::new(&ropes.halves[1], *stride));
        self.parted.extend(solver.parted());
        self.divergence = self.divergence.or(ropes.fault(solver.divergence()));
    }

    /// Adds what the implicit solver has found since the last call, and asks it to go on.
    pub fn collect_reactions(&mut self, all: &mut Reactions) {
        let Some((ropes, solver)) = &mut self.ropes else { return };
        let own = solver.reactions.replace(Reactions::default()).unwrap_or_default();
        all.add(own, 1.0, |particle| ropes.coupling.particles[particle], |collider| collider);
    }

    /// See `Implicit::trial`.
    pub fn set_trial(&mut self, trial: Option<usize>) {
        self.ropes.iter_mut().for_each(|(_, solver)| solver.trial = trial);
    }
}
