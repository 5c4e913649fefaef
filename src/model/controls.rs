//! What a program does to particles between steps. Solvers take these as data, in the order of their particles.

use glam::DVec3;

/// Acts on a particle through one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Force {
    pub particle: usize,
    /// In N.
    pub steady: DVec3,
    pub grab: Grab,
}

/// A damped spring of no length to a moving point. All zeros is none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Grab {
    /// That point at the start of the frame, in m, and its velocity in m/s.
    pub anchor: DVec3,
    pub velocity: DVec3,
    /// In N/m and N·s/m.
    pub stiffness: f64,
    pub damping: f64,
    /// The most that it pulls, in N.
    pub strength: f64,
}

/// A change to a particle's state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edit {
    pub particle: usize,
    pub position: Option<DVec3>,
    /// Its new velocity is this, plus the old one if it `keeps_velocity`.
    pub velocity: DVec3,
    pub keeps_velocity: bool,
}

impl Edit {
    /// It only makes the implicit solver start afresh, as every edit does.
    pub fn none(particle: usize) -> Self {
        Self { particle, position: None, velocity: DVec3::ZERO, keeps_velocity: true }
    }
}
