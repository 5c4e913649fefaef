//! A state, into and out of the implicit solver's arrays.

use glam::{DVec3, Vec3};

use super::Model;
use super::layout::{Bead, CALMING, FRESH, JOLTED, SMOOTH, Touch};
use crate::model::layout::NONE;
use crate::model::{parts_of, summed};
use crate::state::{Gait, Grip, History, State};

const GAITS: [(Gait, u32); 4] =
    [(Gait::Fresh, FRESH), (Gait::Smooth, SMOOTH), (Gait::Jolted, JOLTED), (Gait::Calming, CALMING)];

impl Touch {
    pub fn empty() -> Self {
        Self { key: NONE, ..Self::default() }
    }
}

impl Model {
    /// The node of each particle, in order.
    pub fn particle_nodes(&self) -> impl Iterator<Item = usize> {
        self.systems.iter().flat_map(|it| it.first_node as usize..(it.first_node + it.particle_count) as usize)
    }

    pub fn pack_state(&self, state: &State) -> (Vec<Bead>, Vec<Touch>) {
        let mut beads = vec![Bead { piece: NONE, ..Bead::default() }; self.node_count()];
        for (particle, (node, sample)) in self.particle_nodes().zip(state.samples()).enumerate() {
            let (history, bead) = (state.memory.histories.get(particle).copied().unwrap_or_default(), &mut beads[node]);
            [bead.position, bead.remainder, _, _] = parts_of(sample, self.origin);
            (bead.velocity, bead.piece) = (sample.velocity.as_vec3(), sample.piece.unwrap_or(NONE));
            (bead.last_step, bead.kick) = (history.last_step.as_vec3(), history.kick.as_vec3());
            bead.gait = GAITS.iter().find(|(gait, _)| *gait == history.gait).map_or(FRESH, |&(_, word)| word);
        }
        for (&node, tension) in self.node_of.iter().zip(&state.memory.tensions) {
            let bead = &mut beads[node as usize];
            (bead.tension, bead.parted) = (tension.unwrap_or(0.0) as f32, tension.is_none().into());
        }
        let mut touches = vec![Touch::empty(); beads.len() * self.slots];
        for grips in state.memory.touches.chunk_by(|a, b| a.node == b.node) {
            let slots = &mut touches[grips[0].node * self.slots..][..self.slots];
            for (slot, grip) in slots.iter_mut().zip(grips) {
                (slot.key, slot.force) = (grip.key, grip.force.as_vec3());
            }
        }
        (beads, touches)
    }

    pub fn unpack_state(&self, beads: &[Bead], touches: &[Touch], state: &mut State) {
        for bead in self.particle_nodes().map(|node| &beads[node]) {
            let piece = Some(bead.piece).filter(|&piece| piece != NONE);
            state.push(summed([bead.position, bead.remainder, bead.velocity, Vec3::ZERO], self.origin, piece));
            let gait = GAITS.iter().find(|&&(_, word)| word == bead.gait).map_or(Gait::Fresh, |&(gait, _)| gait);
            state.memory.histories.push(History { last_step: bead.last_step.into(), kick: bead.kick.into(), gait });
        }
        let tension = |bead: &Bead| (bead.parted == 0).then_some(bead.tension.into());
        state.memory.tensions = self.node_of.iter().map(|&node| tension(&beads[node as usize])).collect();
        let grip =
            |(slot, it): (usize, &Touch)| Grip { node: slot / self.slots, key: it.key, force: DVec3::from(it.force) };
        state.memory.touches =
            touches.iter().enumerate().filter(|(_, it)| it.key != NONE).map(grip).filter(Grip::holds).collect();
    }
}
