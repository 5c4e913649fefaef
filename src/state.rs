//! What a simulation gives back.

use glam::DVec3;

use crate::scene::{Body, Scene};

/// Every particle's position and velocity at the end of one frame, in world coordinates and the scene's numbering.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub(crate) frame: u64,
    pub(crate) time: f64,
    pub(crate) positions: Vec<DVec3>,
    pub(crate) velocities: Vec<DVec3>,
    /// The piece of track under each particle, as far as the last cart.
    pieces: Vec<Option<u32>>,
}

/// One particle's share of a [`State`], as backends take and give it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub position: DVec3,
    pub velocity: DVec3,
    /// The piece of track that a cart is on. A position cannot tell where the track crosses itself.
    pub piece: Option<u32>,
}

impl From<Body> for Sample {
    fn from(Body { position, velocity, piece, .. }: Body) -> Self {
        Self { position, velocity, piece }
    }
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

    /// One particle's position as typed quantities; `None` if there is no such particle.
    #[cfg(feature = "uom")]
    pub fn typed_position(&self, particle: usize) -> Option<[uom::si::f64::Length; 3]> {
        Some(self.positions.get(particle)?.to_array().map(uom::si::f64::Length::new::<uom::si::length::meter>))
    }

    /// One particle's velocity as typed quantities; `None` if there is no such particle.
    #[cfg(feature = "uom")]
    pub fn typed_velocity(&self, particle: usize) -> Option<[uom::si::f64::Velocity; 3]> {
        let typed = uom::si::f64::Velocity::new::<uom::si::velocity::meter_per_second>;
        Some(self.velocities.get(particle)?.to_array().map(typed))
    }

    pub(crate) fn empty(frame: u64, time: f64, capacity: usize) -> Self {
        Self {
            frame,
            time,
            positions: Vec::with_capacity(capacity),
            velocities: Vec::with_capacity(capacity),
            pieces: Vec::new(),
        }
    }

    /// Frame 0 of a settled scene.
    pub(crate) fn at_start(scene: &Scene) -> Self {
        let mut state = Self::empty(0, 0.0, scene.particle_count());
        scene.bodies().for_each(|body| state.push(body.into()));
        state
    }

    pub(crate) fn push(&mut self, sample: Sample) {
        if sample.piece.is_some() {
            self.pieces.resize(self.positions.len(), None);
            self.pieces.push(sample.piece);
        }
        self.positions.push(sample.position);
        self.velocities.push(sample.velocity);
    }

    pub(crate) fn samples(&self) -> impl Iterator<Item = Sample> {
        let pieces = self.pieces.iter().copied().chain(std::iter::repeat(None));
        let all = self.positions.iter().zip(&self.velocities).zip(pieces);
        all.map(|((&position, &velocity), piece)| Sample { position, velocity, piece })
    }
}
