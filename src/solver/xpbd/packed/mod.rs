//! A set-up packed in f32 for the two fast backends.

mod grids;
pub mod layout;
mod primitives;

use glam::{DVec3, Vec3, Vec4};

use super::setup;
use super::setup::{KinematicVertices, Setup};
use crate::model::animation::Animation;
use crate::model::colouring::Batch;
use crate::model::precision::{NONE, or_none, parts_of, summed};
use crate::scene::{self, Scene};
use crate::solver::surroundings::Surroundings;
use crate::state::{HandedImpulse, Sample, State};
pub use grids::Grids;
use layout::*;
pub use primitives::Primitives;

/// What the host needs in order to move a state in and out, and to start a substep.
pub struct ParticleTable {
    pub surroundings: Surroundings,
    /// Each particle's inverse mass, radius and kinematic target.
    constants: Vec<(f32, f32, u32)>,
    kinematic_vertices: KinematicVertices,
    /// How many of the threads are the scene's constraints, and how many can part.
    pub constraints: usize,
    pub partable: usize,
    pub carts: usize,
}

pub struct Model {
    pub table: ParticleTable,
    pub grids: Grids,
    /// These three are empty if there are grids.
    pub threads: Vec<Batch<Stretch>>,
    pub bending_elements: Vec<Batch<BendingElement>>,
    pub faces: Vec<Batch<Face>>,
    pub rods: Vec<Batch<Rod>>,
    /// Empty, or two for each particle.
    pub tethers: Vec<[Tether; 2]>,

    pub collision: Primitives,
}

impl Model {
    pub fn new(scene: &Scene, h: f64) -> Self {
        let (setup, surroundings) = (Setup::new(scene, h), Surroundings::new(scene));
        let tether = |particle: usize, tether: Option<setup::Tether>| match tether {
            Some(setup::Tether { pin, reach }) if pin != particle => Tether { pin: pin as u32, reach: reach as f32 },
            _ => Tether { pin: NONE, reach: 0.0 },
        };
        let tethers =
            setup.tethers().iter().enumerate().map(|(particle, two)| two.map(|it| tether(particle, it))).collect();
        let face = |scene::Triangle { corners, apex_share }| Face {
            particles: corners.map(|corner| corner as u32),
            apex_share: apex_share as f32,
        };
        let constants_of = |particle: &setup::Particle| {
            (particle.inverse_mass as f32, particle.radius as f32, or_none(particle.kinematic))
        };
        let (grids, has_carts) = (Grids::new(scene, h), !setup::Ropes::are_needed(scene));
        let (bending_elements, threads, faces) = if grids.is_some() {
            Default::default()
        } else {
            let threads = setup.threads(|thread| pack_stretch(&thread, &setup.particles, h));
            (setup.bending_elements(|element| pack_bending(&element, h)), threads, setup.faces(face))
        };
        Self {
            grids: grids.unwrap_or_default(),
            tethers,
            bending_elements,
            threads,
            faces,
            rods: setup.rods(|scene::Link { ends: [a, b], law }| Rod {
                a: a as u32,
                b: b as u32,
                length: law.rest_length as f32,
                ..Rod::default()
            }),
            collision: setup
                .collision
                .as_ref()
                .map(|collision| Primitives::new(collision, surroundings.origin))
                .unwrap_or_default(),
            table: ParticleTable {
                surroundings,
                constants: setup.particles.iter().map(constants_of).collect(),
                constraints: scene.first_thread(),
                partable: setup.partable(),
                carts: scene.particles.iter().filter(|it| it.track.is_some() && has_carts).count(),
                kinematic_vertices: setup.kinematic_vertices,
            },
        }
    }

    /// On the indexed path.
    pub fn has_soft_threads(&self) -> bool {
        self.threads.iter().flat_map(|batch| &batch.rows).any(|thread| thread.kind & SOFT != 0)
    }

    pub fn memory(&self) -> usize {
        let batches = Batch::bytes(&self.threads) + Batch::bytes(&self.bending_elements) + Batch::bytes(&self.faces);
        batches
            + Batch::bytes(&self.rods)
            + size_of_val(&self.tethers[..])
            + self.grids.memory()
            + self.collision.memory()
            + self.table.memory()
    }
}

fn pack_stretch(
    &setup::Stretch { constraint, number, soft, strength, gauge_length, most_strain, .. }: &setup::Stretch,
    particles: &[setup::Particle],
    h: f64,
) -> Stretch {
    let (law, inverse_effective_mass) =
        (constraint.law, particles[constraint.ends[0]].inverse_mass + particles[constraint.ends[1]].inverse_mass);
    let flags = if soft { SOFT } else { 0 }
        | if law.pull_only { PULL_ONLY } else { 0 }
        | if constraint.rigid { RIGID } else { 0 };
    Stretch {
        first: constraint.ends[0] as u32,
        second: constraint.ends[1] as u32,
        rest_length: law.rest_length as f32,
        kind: flags,
        stiffness: (law.stiffness * h * h) as f32,
        damping: (law.damping * h * h) as f32,
        // Shaders may assume that nothing is infinite.
        softness: if constraint.rigid {
            0.0
        } else {
            (1.0 / (law.stiffness * h * h) - 0.5 * inverse_effective_mass).clamp(0.0, 1e30) as f32
        },
        strength: (strength * h * h).min(1e30) as f32,
        number: number as u32,
        gauge_length: gauge_length as f32,
        most_strain: most_strain as f32,
        ..Stretch::default()
    }
}

fn pack_bending(element: &scene::BendingElement, h: f64) -> BendingElement {
    BendingElement {
        particles: element.particles.map(|particle| particle as u32),
        weights: DVec3::from_slice(&element.weights[1..]).as_vec3(),
        curl: element.curl as f32,
        bending: (element.bending * h * h) as f32,
        shear: (element.shear * h * h) as f32,
        skew: element.skew as f32,
        lag: element.lag as f32,
    }
}

impl From<CachedImpulse> for HandedImpulse {
    fn from(CachedImpulse { impulse, primitives, inverse_effective_mass, .. }: CachedImpulse) -> Self {
        Self {
            primitives: primitives.map(|it| it as usize),
            friction: impulse.friction.into(),
            push: impulse.push.into(),
            inverse_effective_mass: inverse_effective_mass.into(),
        }
    }
}

impl Cart {
    pub fn all(table: &ParticleTable, state: &State) -> Vec<Self> {
        state
            .carts()
            .take(table.carts)
            .map(|(particle, piece)| Self { particle: particle as u32, piece, ..Self::default() })
            .collect()
    }

    pub fn store(carts: &[Self], state: &mut State) {
        state.set_carts(carts.iter().map(|cart| (cart.particle as usize, cart.piece)));
    }
}

impl ParticleTable {
    pub fn with_vertices(&self) -> usize {
        self.constants.len()
    }

    pub fn moves(&self, particle: usize) -> bool {
        self.constants[particle].0 > 0.0
    }

    pub fn radius(&self, particle: usize) -> f32 {
        self.constants[particle].1
    }

    pub fn kinematic(&self, particle: usize) -> u32 {
        self.constants[particle].2
    }

    pub fn particles(&self) -> usize {
        self.constants.len() - self.kinematic_vertices.0.len()
    }

    /// Each particle of a state, after its position. That has the inverse mass as its fourth number.
    pub fn pack<'a>(&'a self, state: &'a State) -> impl Iterator<Item = (Vec4, Particle)> {
        self.pack_from(0, state.samples().chain(self.kinematic_vertices.at(state.time, &self.surroundings.animation)))
    }

    /// The kinematic vertices at a time in s, if any of them moves.
    pub fn moving_kinematic_vertices(
        &self,
        animation: &Animation,
        time: f64,
    ) -> impl Iterator<Item = (Vec4, Particle)> {
        self.pack_from(self.particles(), self.kinematic_vertices.moving(time, animation))
    }

    fn pack_from(&self, first: usize, samples: impl Iterator<Item = Sample>) -> impl Iterator<Item = (Vec4, Particle)> {
        samples.zip(&self.constants[first..]).map(|(sample, &(inverse_mass, radius, kinematic))| {
            let [position, remainder, ..] = parts_of(sample, self.surroundings.origin);
            (
                position.extend(inverse_mass),
                Particle { remainder, radius, velocity: sample.velocity.as_vec3(), kinematic },
            )
        })
    }

    pub fn unpack(&self, [position, remainder, velocity]: [Vec3; 3]) -> Sample {
        summed([position, remainder, velocity, Vec3::ZERO], self.surroundings.origin, None)
    }

    pub fn memory(&self) -> usize {
        size_of_val(&self.constants[..]) + size_of_val(&self.kinematic_vertices.0[..])
    }
}
