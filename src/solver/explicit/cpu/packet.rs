//! How the CPU stores particles: the shaders' structs, with a lane for each particle.

use fearless_simd::prelude::*;
use glam::Vec3;

use crate::physics::layout::Edit;
use crate::simd::lanes::{Mask, Reals, Vector, Vectors};
use crate::solver::explicit::packed::layout::{Motion, Rest};

/// The state and constants of some consecutive particles. Spare lanes are fixed particles.
#[derive(Clone, Copy, Default)]
pub struct Packet {
    pub position: Vectors,
    pub displacement: Vectors,
    pub velocity: Vectors,
    pub kick: Vectors,
    pub inverse_mass: Reals,
    pub radius: Reals,
    pub rest_length: Reals,
    pub stiffness: Reals,
    pub damping: Reals,
}

/// What one stage of a substep leaves for the next.
#[derive(Clone, Copy, Default)]
pub struct Work {
    pub acceleration: Vectors,
    pub step: Vectors,
    /// One bit for each lane.
    pub stopped: u64,
}

/// What a Runge–Kutta method remembers while it makes its trials.
#[derive(Clone, Copy, Default)]
pub struct Trial {
    pub displacement: Vectors,
    pub kick: Vectors,
    pub summed_kick: Vectors,
}

impl Packet {
    #[inline(always)]
    pub fn moving<S: Simd>(&self, simd: S) -> Mask<S> {
        self.inverse_mass.load(simd).simd_gt(0.0)
    }

    #[inline(always)]
    pub fn full_velocity<S: Simd>(&self, simd: S) -> Vector<S> {
        self.velocity.load(simd) + self.kick.load(simd)
    }

    /// The corners of a box around its moving particles, each with some reach.
    pub fn bounds(&self, reaches: &Reals) -> [Vec3; 2] {
        let moving = (0..reaches.0.len()).filter(|&lane| self.inverse_mass.0[lane] > 0.0);
        moving.fold([Vec3::INFINITY, Vec3::NEG_INFINITY], |[low, high], lane| {
            let place = self.position.get(lane) + self.displacement.get(lane);
            [low.min(place - reaches.0[lane]), high.max(place + reaches.0[lane])]
        })
    }

    pub fn set_rest(&mut self, lane: usize, rest: Rest) {
        self.inverse_mass.0[lane] = rest.inverse_mass;
        self.radius.0[lane] = rest.radius;
        self.rest_length.0[lane] = rest.rest_length;
        self.stiffness.0[lane] = rest.stiffness;
        self.damping.0[lane] = rest.damping;
    }

    pub fn set_state(&mut self, lane: usize, (position, motion): (Vec3, Motion)) {
        self.position.set(lane, position);
        self.displacement.set(lane, motion.displacement);
        self.velocity.set(lane, motion.velocity);
        self.kick.set(lane, motion.kick);
    }

    pub fn edit(&mut self, lane: usize, edit: &Edit) {
        let (position, Motion { displacement, velocity, kick, .. }) = self.state(lane);
        let [position, displacement, velocity] = edit.applied([position, displacement, velocity + kick]);
        self.set_state(lane, (position, Motion { displacement, velocity, ..Motion::default() }));
    }

    pub fn state(&self, lane: usize) -> (Vec3, Motion) {
        let (displacement, velocity) = (self.displacement.get(lane), self.velocity.get(lane));
        (self.position.get(lane), Motion { displacement, velocity, kick: self.kick.get(lane), ..Motion::default() })
    }
}
