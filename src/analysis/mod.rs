//! What theory says about a scene, and when its motion has died out.

mod exact;
mod explanation;
mod oscillator;
mod pendulum;
mod rest;
mod stability;

pub use exact::Exact;
pub use explanation::{Explanation, Term};
pub use oscillator::Oscillator;
pub use rest::RestWatch;
pub use stability::Stability;

use crate::scene::{PointMass, Scene};

/// The only moving particle and its number, in a scene with nothing but gravity, drag, drives and links to act on it.
fn lone_particle(scene: &Scene) -> Option<(usize, PointMass)> {
    if !scene.ropes.is_empty()
        || !scene.colliders.is_empty()
        || !scene.attractors.is_empty()
        || scene.first_step_rule().is_some()
        || scene.paths().next().is_some()
    {
        return None;
    }
    let mut moving = scene.point_masses().enumerate().filter(|(_, point)| !point.fixed);
    moving.next().filter(|_| moving.next().is_none())
}

/// Where the other end of a link lies, if one end is `particle`.
fn far_end(scene: &Scene, [a, b]: [usize; 2], particle: usize) -> Option<glam::DVec3> {
    let other = if a == particle { Some(b) } else { (b == particle).then_some(a) };
    Some(scene.particles[other?].position)
}
