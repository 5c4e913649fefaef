//! A state, into and out of the implicit solver's arrays.

use glam::{DVec3, Vec3};

use super::Model;
use super::layout::{BDF2, Contact, EULER, EULER_AGAIN, NodeState, STARTING};
use crate::model::precision::{parts_of, summed};
use crate::solver::explicit::packed::layout::NONE;
use crate::state::{History, Scheme, State, WarmStart};

const SCHEMES: [(Scheme, u32); 4] =
    [(Scheme::Starting, STARTING), (Scheme::Bdf2, BDF2), (Scheme::Euler, EULER), (Scheme::EulerAgain, EULER_AGAIN)];

impl Contact {
    pub fn empty() -> Self {
        Self { key: NONE, ..Self::default() }
    }
}

impl Model {
    /// The node of each particle, in order.
    pub fn particle_nodes(&self) -> impl Iterator<Item = usize> {
        self.components.iter().flat_map(|it| it.first_node as usize..(it.first_node + it.particle_count) as usize)
    }

    pub fn pack_state(&self, state: &State) -> (Vec<NodeState>, Vec<Contact>) {
        let mut states = vec![NodeState { piece: NONE, ..NodeState::default() }; self.node_count()];
        for (particle, (node, sample)) in self.particle_nodes().zip(state.samples()).enumerate() {
            let (history, node_state) =
                (state.memory.histories.get(particle).copied().unwrap_or_default(), &mut states[node]);
            [node_state.position, node_state.remainder, _, _] = parts_of(sample, self.origin);
            (node_state.velocity, node_state.piece) = (sample.velocity.as_vec3(), sample.piece.unwrap_or(NONE));
            (node_state.last_step, node_state.kick) = (history.last_step.as_vec3(), history.kick.as_vec3());
            node_state.scheme =
                SCHEMES.iter().find(|(scheme, _)| *scheme == history.scheme).map_or(STARTING, |&(_, word)| word);
        }
        for (&node, tension) in self.node_of.iter().zip(&state.memory.tensions) {
            let node_state = &mut states[node as usize];
            (node_state.tension, node_state.parted) = (tension.unwrap_or(0.0) as f32, tension.is_none().into());
        }
        let mut contacts = vec![Contact::empty(); states.len() * self.slots];
        for warm_starts in state.memory.contacts.chunk_by(|a, b| a.node == b.node) {
            let slots = &mut contacts[warm_starts[0].node * self.slots..][..self.slots];
            for (slot, warm_start) in slots.iter_mut().zip(warm_starts) {
                (slot.key, slot.force) = (warm_start.key, warm_start.force.as_vec3());
            }
        }
        (states, contacts)
    }

    pub fn unpack_state(&self, states: &[NodeState], contacts: &[Contact], state: &mut State) {
        for node_state in self.particle_nodes().map(|node| &states[node]) {
            let piece = Some(node_state.piece).filter(|&piece| piece != NONE);
            state.push(summed(
                [node_state.position, node_state.remainder, node_state.velocity, Vec3::ZERO],
                self.origin,
                piece,
            ));
            let scheme = SCHEMES
                .iter()
                .find(|&&(_, word)| word == node_state.scheme)
                .map_or(Scheme::Starting, |&(scheme, _)| scheme);
            state.memory.histories.push(History {
                last_step: node_state.last_step.into(),
                kick: node_state.kick.into(),
                scheme,
            });
        }
        let tension = |node_state: &NodeState| (node_state.parted == 0).then_some(node_state.tension.into());
        state.memory.tensions = self.node_of.iter().map(|&node| tension(&states[node as usize])).collect();
        let warm_start = |(slot, it): (usize, &Contact)| WarmStart {
            node: slot / self.slots,
            key: it.key,
            force: DVec3::from(it.force),
        };
        state.memory.contacts = contacts
            .iter()
            .enumerate()
            .filter(|(_, it)| it.key != NONE)
            .map(warm_start)
            .filter(WarmStart::holds)
            .collect();
    }
}
