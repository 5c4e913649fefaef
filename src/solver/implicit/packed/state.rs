//! A state, into and out of the implicit solver's arrays.

use glam::Vec3;

use super::Model;
use super::layout::{Contact, NodeState};
use crate::model::controls;
use crate::model::precision::{NONE, parts_of, summed};
use crate::physics::layout::Force;
use crate::physics::packed::forces;
use crate::scene::Scene;
use crate::solver::implicit::setup::WarmStart;
use crate::state::{History, Scheme, State};

impl Contact {
    pub fn empty() -> Self {
        Self { key: NONE, ..Self::default() }
    }
}

impl Model {
    /// Also returns the warm starts of the pairs.
    pub fn pack_state(&self, scene: &Scene, state: &State) -> (Vec<NodeState>, Vec<Contact>, Vec<WarmStart>) {
        let (mut states, histories) =
            (vec![NodeState { piece: NONE, ..NodeState::default() }; self.nodes.count], state.histories(self.h));
        for (particle, (&node, sample)) in self.nodes.of_particle.iter().zip(state.samples()).enumerate() {
            let (history, own) = (histories.get(particle).copied().unwrap_or_default(), &mut states[node as usize]);
            [own.position, own.remainder, _, _] = parts_of(sample, self.surroundings.origin);
            (own.velocity, own.piece) = (sample.velocity.as_vec3(), sample.piece.unwrap_or(NONE));
            (own.last_step, own.kick, own.scheme) =
                (history.last_step.as_vec3(), history.kick.as_vec3(), history.scheme as u32);
        }
        let links = state.tensions(scene).into_iter().zip(state.parting_words(self.nodes.of_constraint.len()));
        for (&node, (tension, parted)) in self.nodes.of_constraint.iter().zip(links) {
            (states[node as usize].tension, states[node as usize].parted) =
                (if parted == 0 { tension as f32 } else { 0.0 }, parted);
        }
        let (mut contacts, [kept, pairs]) =
            (vec![Contact::empty(); states.len() * self.slots], self.nodes.warm_starts(&state.memory.contacts));
        for own in kept.chunk_by(|a, b| a.node == b.node) {
            for (slot, warm_start) in contacts[own[0].node * self.slots..][..self.slots].iter_mut().zip(own) {
                (slot.key, slot.force) = (warm_start.key, warm_start.force.as_vec3());
            }
        }
        (states, contacts, if self.self_collision.pairs > 0 { pairs } else { Vec::new() })
    }

    pub fn unpack_state(&self, states: &[NodeState], contacts: &[Contact], pairs: Vec<WarmStart>, state: &mut State) {
        for own in self.nodes.of_particle.iter().map(|&node| &states[node as usize]) {
            let (parts, piece) =
                ([own.position, own.remainder, own.velocity, Vec3::ZERO], Some(own.piece).filter(|&it| it != NONE));
            state.push(summed(parts, self.surroundings.origin, piece));
            let scheme = Scheme::ALL[own.scheme as usize % Scheme::ALL.len()];
            state.memory.histories.push(History {
                h: self.h,
                last_step: own.last_step.into(),
                kick: own.kick.into(),
                scheme,
            });
        }
        let links = || self.nodes.of_constraint.iter().map(|&node| &states[node as usize]);
        state.memory.tensions.extend(links().map(|it| Some(f64::from(it.tension))));
        state.set_parted(links().map(|it| it.parted));
        let kept =
            |(slot, it): (usize, &Contact)| WarmStart { node: slot / self.slots, key: it.key, force: it.force.into() };
        let kept = contacts.iter().enumerate().filter(|(_, it)| it.key != NONE).map(kept).collect();
        state.memory.contacts = self.nodes.contacts([kept, pairs]);
    }

    /// A program's forces, by their nodes.
    pub fn forces(&self, all: &[controls::Force]) -> Vec<Force> {
        forces(all, self.surroundings.origin, |particle| self.nodes.of_particle[particle] as usize)
    }
}
