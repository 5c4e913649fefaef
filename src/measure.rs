//! Sums over a whole state, by which long runs are judged.

use glam::DVec3;

use crate::error::{Invalid, Result};
use crate::scene::{Hooke, Scene, check};
use crate::state::State;

/// Energy, momentum and contact in one state. Fixed particles carry no energy.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Measures {
    /// Kinetic energy, in J.
    pub kinetic: f64,
    /// The potential of gravity and of attractors, in J. They are zero at the world's origin and far away.
    pub gravitational: f64,
    /// The energy stored in springs, in J.
    pub elastic: f64,
    /// Momentum, in kg·m/s.
    pub momentum: DVec3,
    /// The largest change in a spring's length, over its rest length.
    pub stretch: f64,
    /// The largest error in a rod's length, over that length.
    pub rod_error: f64,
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
            for attractor in &scene.attractors {
                sums.gravitational -=
                    body.mass * attractor.strength / attractor.distance(now.position).max(check::SMALLEST);
            }
            sums.momentum += body.mass * now.velocity;
            for sphere in &scene.colliders {
                let depth = sphere.radius + body.radius - now.position.distance(sphere.center);
                sums.penetration = sums.penetration.max(depth);
            }
        }
        for link in scene.links() {
            let [a, b] = link.ends.map(|end| state.positions[end]);
            let elongation = a.distance(b) - link.law.rest_length;
            sums.elastic += link.law.energy(elongation);
            sums.stretch = sums.stretch.max(elongation.abs() / link.law.rest_length);
        }
        for bar in scene.bars() {
            let [a, b] = bar.ends.map(|end| state.positions[end]);
            sums.rod_error = sums.rod_error.max((a.distance(b) / bar.length - 1.0).abs());
        }
        Ok(sums)
    }
}

impl Hooke {
    pub(crate) fn energy(&self, elongation: f64) -> f64 {
        if self.pull_only && elongation < 0.0 { 0.0 } else { 0.5 * self.stiffness * elongation * elongation }
    }

    /// The pull between two particles of a state.
    pub(crate) fn tension(&self, state: &State, [a, b]: [usize; 2]) -> f64 {
        let span = state.positions[b] - state.positions[a];
        let lengthening = (state.velocities[b] - state.velocities[a]).dot(span.normalize_or_zero());
        let tension = self.stiffness * (span.length() - self.rest_length) + self.damping * lengthening;
        let slack = self.pull_only && (span.length() <= self.rest_length || tension < 0.0);
        if slack { 0.0 } else { tension }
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
