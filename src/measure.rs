//! Sums over a whole state, by which long runs are judged.

use glam::DVec3;

use crate::error::{Invalid, Result};
use crate::scene::Scene;
use crate::state::State;

/// Energy, momentum and contact in one state. Fixed particles carry no energy.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Measures {
    /// Kinetic energy, in J.
    pub kinetic: f64,
    /// The potential of gravity, in J: zero at the world's origin.
    pub gravitational: f64,
    /// The energy stored in springs, in J.
    pub elastic: f64,
    /// Momentum, in kg·m/s.
    pub momentum: DVec3,
    /// The largest change in a spring's length, over its rest length.
    pub stretch: f64,
    /// How far the deepest moving particle is inside a collider, in m.
    pub penetration: f64,
}

impl Measures {
    /// The total energy, in J.
    pub fn energy(&self) -> f64 {
        self.kinetic + self.gravitational + self.elastic
    }

    pub(crate) fn of(scene: &Scene, state: &State) -> Result<Self> {
        same_size(scene, state)?;
        let mut sums = Self::default();
        for (body, now) in scene.bodies().zip(state.samples()).filter(|(body, _)| !body.fixed) {
            sums.kinetic += 0.5 * body.mass * now.velocity.length_squared();
            sums.gravitational -= body.mass * scene.gravity.dot(now.position);
            sums.momentum += body.mass * now.velocity;
            for sphere in &scene.colliders {
                let depth = sphere.radius + body.radius - now.position.distance(sphere.center);
                sums.penetration = sums.penetration.max(depth);
            }
        }
        for link in scene.links() {
            let [a, b] = link.ends.map(|end| state.positions[end]);
            let elongation = a.distance(b) - link.law.rest_length;
            sums.elastic += 0.5 * link.law.stiffness * elongation * elongation;
            sums.stretch = sums.stretch.max(elongation.abs() / link.law.rest_length);
        }
        Ok(sums)
    }
}

pub(crate) fn same_size(scene: &Scene, state: &State) -> Result<()> {
    let (given, needed) = (state.positions.len(), scene.particle_count());
    if given == needed {
        return Ok(());
    }
    let cause = format!("the state has {given} particles, and the scene has {needed}");
    Err(Invalid::new("", cause).hint("use a state that was read from this simulation").into())
}
