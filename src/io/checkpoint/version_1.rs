//! Version 1 of a saved state. These structs are the format: any change to them needs a new version.

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use super::changes::Changes;
use crate::error::Invalid;
use crate::scene::Scene;
use crate::simulation::{Pace, misfit};
use crate::state::{History, Memory, Sample, Scheme, State, WarmStart};

/// Of any number. Its square still fits in an f32.
const LARGEST: f64 = 1e18;
const SCHEMES: [Scheme; 4] = [Scheme::Starting, Scheme::Bdf2, Scheme::Euler, Scheme::EulerAgain];

type Vector = [f64; 3];

#[derive(Clone, Serialize, Deserialize)]
pub struct Saved {
    /// In s.
    pub time: f64,
    /// The scene's particles; its springs, rods and rope segments; and its threads.
    counts: [u64; 3],
    /// Each one's position and velocity, and a cart's piece of track.
    particles: Vec<(Vector, Vector, Option<u32>)>,
    /// Empty, or for each particle the large and the small f32 part of its position and of its velocity.
    parts: Vec<[[f32; 3]; 4]>,
    /// The implicit solver's last substep in s; and empty, or each particle's last step, last kick and scheme.
    h: f64,
    histories: Vec<(Vector, Vector, u8)>,
    /// Empty, or for each line its tension unless it has parted.
    tensions: Vec<Option<f64>>,
    torn: Vec<u64>,
    /// Contacts with colliders, and between segments: a node, what it touches, and the force.
    grips: [Vec<(u64, u32, Vector)>; 2],
    changes: Option<Changes>,
}

fn counts(scene: &Scene) -> [u64; 3] {
    [scene.particle_count(), scene.first_thread(), scene.threads().count()]
        .map(|count| count as u64)
}

impl Saved {
    pub fn new(scene: &Scene, state: &State, pace: Option<Pace>) -> Self {
        let Memory { h, histories, tensions, torn, contacts, pairs } = &state.memory;
        let scheme = |scheme: Scheme| SCHEMES.iter().position(|&it| it == scheme).unwrap_or_default() as u8;
        Self {
            time: state.time,
            counts: counts(scene),
            particles: state.samples().map(|it| (it.position.into(), it.velocity.into(), it.piece)).collect(),
            parts: state.parts.iter().flatten().map(|parts| parts.map(Vec3::into)).collect(),
            h: *h,
            histories: histories.iter().map(|it| (it.last_step.into(), it.kick.into(), scheme(it.scheme))).collect(),
            tensions: tensions.clone(),
            torn: torn.iter().map(|&thread| thread as u64).collect(),
            grips: [contacts, pairs]
                .map(|grips| grips.iter().map(|it| (it.node as u64, it.key, it.force.into())).collect()),
            changes: pace.map(|pace| Changes::new(scene, pace)),
        }
    }

    /// Whether its parts agree with each other, and every number is finite.
    pub fn is_sound(&self) -> bool {
        let [particles, lines, threads] = self.counts;
        let lengths = [(self.parts.len(), particles), (self.histories.len(), particles), (self.tensions.len(), lines)];
        let vectors = self.particles.iter().map(|it| [it.0, it.1]).chain(self.histories.iter().map(|it| [it.0, it.1]));
        let forces = self.grips.iter().flatten().flat_map(|it| it.2).chain(self.tensions.iter().flatten().copied());
        let parts = self.parts.as_flattened().as_flattened().iter().map(|&part| f64::from(part));
        self.particles.len() as u64 == particles
            && lengths.into_iter().all(|(length, whole)| length == 0 || length as u64 == whole)
            && vectors.flatten().flatten().chain(parts).chain([self.h]).all(|number| number.abs() <= LARGEST)
            && forces.into_iter().all(|force| force.abs() <= LARGEST * LARGEST)
            && (0.0..=crate::scene::check::LARGEST).contains(&self.time)
            && self.histories.iter().all(|it| usize::from(it.2) < SCHEMES.len())
            && self.torn.is_sorted_by(|a, b| a < b)
            && self.torn.last().is_none_or(|&last| last < threads)
            && self.grips.iter().all(|grips| grips.is_sorted_by_key(|grip| grip.0))
    }

    /// What calls had made of a scene, if any were made. It refuses a scene that is built otherwise.
    pub fn changed(&self, scene: &Scene) -> Result<Option<(Scene, Pace)>, Invalid> {
        let names = ["particles", "springs, rods and rope segments", "threads of cloth"];
        let mut all = self.counts.into_iter().zip(counts(scene)).zip(names);
        if let Some(((own, its), name)) = all.find(|((own, its), _)| own != its) {
            return Err(misfit(format!("has {own} {name}, and the scene has {its}")));
        }
        self.changes.as_ref().map(|changes| changes.applied_to(scene)).transpose()
    }

    /// Its frame is left for the scene to say.
    pub fn state(&self) -> State {
        let mut state = State::empty(0, self.time, self.particles.len());
        self.particles
            .iter()
            .for_each(|&(position, velocity, piece)| state.push(Sample::new(position.into(), velocity.into(), piece)));
        state.parts = Some(self.parts.iter().map(|parts| parts.map(Vec3::from)).collect());
        let history = |&(last_step, kick, scheme): &(Vector, Vector, u8)| History {
            last_step: last_step.into(),
            kick: kick.into(),
            scheme: SCHEMES[usize::from(scheme)],
        };
        let grip = |&(node, key, force): &(u64, u32, Vector)| WarmStart {
            node: node as usize,
            key,
            force: DVec3::from(force),
        };
        let [contacts, pairs] = self.grips.each_ref().map(|grips| grips.iter().map(grip).collect());
        state.memory = Memory {
            h: self.h,
            histories: self.histories.iter().map(history).collect(),
            tensions: self.tensions.clone(),
            torn: self.torn.iter().map(|&thread| thread as usize).collect(),
            contacts,
            pairs,
        };
        state
    }
}
