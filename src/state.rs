//! What a simulation gives back.

use glam::DVec3;

/// Every particle's position and velocity at the end of one frame, in world coordinates and the scene's numbering.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub(crate) frame: u64,
    pub(crate) time: f64,
    pub(crate) positions: Vec<DVec3>,
    pub(crate) velocities: Vec<DVec3>,
}

/// One particle's share of a [`State`], as backends take and give it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub position: DVec3,
    pub velocity: DVec3,
}

impl State {
    /// The number of frames stepped since the start.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// The time since the start, in s.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// Positions, in m.
    pub fn positions(&self) -> &[DVec3] {
        &self.positions
    }

    /// Velocities, in m/s.
    pub fn velocities(&self) -> &[DVec3] {
        &self.velocities
    }

    pub(crate) fn empty(frame: u64, time: f64, capacity: usize) -> Self {
        Self { frame, time, positions: Vec::with_capacity(capacity), velocities: Vec::with_capacity(capacity) }
    }

    pub(crate) fn push(&mut self, sample: Sample) {
        self.positions.push(sample.position);
        self.velocities.push(sample.velocity);
    }

    pub(crate) fn samples(&self) -> impl Iterator<Item = Sample> {
        self.positions.iter().zip(&self.velocities).map(|(&position, &velocity)| Sample { position, velocity })
    }
}
