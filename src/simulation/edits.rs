//! Changes to a state between steps, which keep the implicit solver's history in line.

use std::ops::Range;

use crate::state::{Scheme, State};

impl State {
    pub(super) fn scale_velocities(&mut self, particles: Range<usize>, factor: f64) {
        self.velocities[particles.clone()].iter_mut().for_each(|velocity| *velocity *= factor);
        for history in self.memory.histories.get_mut(particles).unwrap_or_default() {
            (history.last_step, history.kick) = (history.last_step * factor, history.kick * factor);
        }
    }

    /// Tells the implicit solver that one of some joined particles has had its velocity changed.
    pub(super) fn jolt(&mut self, joined: Range<usize>, particle: usize) {
        if let Some(history) = self.memory.histories.get_mut(particle) {
            history.last_step = self.velocities[particle] * self.memory.h;
            self.memory.histories[joined].iter_mut().for_each(|history| history.scheme = Scheme::Euler);
        }
    }

    /// Takes some particles from a later state. What has parted in that stays whole.
    pub(super) fn take_from(&mut self, other: &Self, particles: Range<usize>) {
        self.positions[particles.clone()].copy_from_slice(&other.positions[particles.clone()]);
        self.velocities[particles.clone()].copy_from_slice(&other.velocities[particles.clone()]);
        let piece_of = |((particle, own), (_, its))| (particle, if particles.contains(&particle) { its } else { own });
        let carts: Vec<_> = self.carts().zip(other.carts()).map(piece_of).collect();
        self.set_carts(carts.into_iter());
        if let Some(histories) = other.memory.histories.get(particles.clone()) {
            self.memory.histories.resize(self.positions.len(), Default::default());
            self.memory.histories[particles].copy_from_slice(histories);
            self.memory.h = other.memory.h;
        }
    }
}
