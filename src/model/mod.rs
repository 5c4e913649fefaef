//! A scene packed in f32 for the two fast backends.

mod colliders;
pub mod layout;

use glam::{DVec3, Vec3};

use crate::scene::{Body, Scene};
use crate::state::Sample;
use layout::{Motion, Node, Rest};

pub struct Model {
    /// Positions are held relative to this point of the world.
    pub origin: DVec3,
    pub colliders: Vec<Node>,
    /// Whether any spring has damping. Without it the kernels leave velocities out of the forces.
    pub damped: bool,
}

impl Model {
    pub fn new(scene: &Scene) -> Self {
        let origin = origin(scene);
        Self { origin, colliders: colliders::tree(&scene.colliders, origin), damped: scene.is_damped() }
    }

    /// The constants of every particle, in order.
    pub fn rest(scene: &Scene) -> impl Iterator<Item = Rest> {
        scene.bodies().map(|body: Body| {
            let segment = body.segment.unwrap_or_default();
            Rest {
                inverse_mass: body.inverse_mass() as f32,
                radius: body.radius as f32,
                rest_length: segment.rest_length as f32,
                stiffness: segment.stiffness as f32,
                damping: segment.damping as f32,
            }
        })
    }

    pub fn memory(&self) -> usize {
        size_of_val(&self.colliders[..])
    }

    pub fn pack(&self, sample: Sample) -> (Vec3, Motion) {
        let (position, displacement) = split(sample.position - self.origin);
        let (velocity, kick) = split(sample.velocity);
        (position, Motion { displacement, velocity, kick, ..Motion::default() })
    }

    pub fn unpack(&self, position: Vec3, motion: Motion) -> Sample {
        Sample {
            position: self.origin + position.as_dvec3() + motion.displacement.as_dvec3(),
            velocity: motion.velocity.as_dvec3() + motion.kick.as_dvec3(),
        }
    }
}

/// The middle of the scene, to the nearest metre so that round coordinates stay round.
pub fn origin(scene: &Scene) -> DVec3 {
    let [low, high] = scene.starting_bounds();
    low.midpoint(high).round()
}

/// The nearest f32 vector, and what that leaves out.
fn split(exact: DVec3) -> (Vec3, Vec3) {
    let rounded = exact.as_vec3();
    (rounded, (exact - rounded.as_dvec3()).as_vec3())
}
