//! A valid scene spelled out as numbered particles and links, lazily, so that millions need no storage.

use std::ops::Range;

use glam::DVec3;

use super::{Handle, Mass, Rope, Scene, Stiffness};
use crate::error::Result;

/// One numbered particle.
#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub position: DVec3,
    pub velocity: DVec3,
    pub mass: f64,
    pub radius: f64,
    pub fixed: bool,
    /// The rope segment that joins it to the next particle.
    pub segment: Option<Hooke>,
}

impl Body {
    pub fn inverse_mass(&self) -> f64 {
        if self.fixed { 0.0 } else { 1.0 / self.mass }
    }
}

/// The constants of a spring.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hooke {
    pub rest_length: f64,
    pub stiffness: f64,
    pub damping: f64,
}

/// A spring between two numbered particles.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub ends: [usize; 2],
    pub law: Hooke,
}

impl Scene {
    /// The numbers of a rope's particles, those of all its copies in turn.
    pub fn particles_of(&self, rope: Handle<Rope>) -> Result<Range<usize>> {
        let count = rope.get(self)?.particle_count();
        let before = self.ropes[..rope.index].iter().map(Rope::particle_count);
        let first = before.fold(self.particles.len(), usize::saturating_add);
        Ok(first..first.saturating_add(count))
    }

    /// Every particle, in order.
    pub(crate) fn bodies(&self) -> impl Iterator<Item = Body> {
        let loose = self.particles.iter().map(|particle| Body {
            position: particle.position,
            velocity: particle.velocity,
            mass: particle.mass,
            radius: particle.radius,
            fixed: particle.fixed,
            segment: None,
        });
        loose.chain(self.ropes.iter().flat_map(Rope::bodies))
    }

    /// Every spring.
    pub(crate) fn links(&self) -> impl Iterator<Item = Link> {
        self.bodies().enumerate().filter_map(|(i, body)| body.segment.map(|law| Link { ends: [i, i + 1], law }))
    }

    /// The numbers of the particles in each loose particle and each copy of a rope, in order.
    pub(crate) fn strands(&self) -> impl Iterator<Item = Range<usize>> {
        let ropes = self.ropes.iter().flat_map(|rope| std::iter::repeat_n(rope.particles, rope.repeat.count));
        std::iter::repeat_n(1, self.particles.len()).chain(ropes).scan(0, |first, count| {
            *first += count;
            Some(*first - count..*first)
        })
    }

    /// The distance across the particles and colliders at the start, in m; 1 for a single point.
    pub(crate) fn size(&self) -> f64 {
        let [mut low, mut high] = self.starting_bounds();
        for sphere in &self.colliders {
            (low, high) = (low.min(sphere.center - sphere.radius), high.max(sphere.center + sphere.radius));
        }
        if low == high { 1.0 } else { low.distance(high) }
    }

    /// The corners of the box around the particles at the start.
    pub(crate) fn starting_bounds(&self) -> [DVec3; 2] {
        let grow = |[low, high]: [DVec3; 2], body: Body| [low.min(body.position), high.max(body.position)];
        self.thinned(2).bodies().fold([DVec3::INFINITY, DVec3::NEG_INFINITY], grow)
    }
}

impl Rope {
    fn bodies(&self) -> impl Iterator<Item = Body> {
        let mut pinned = vec![false; self.particles];
        for index in self.pins.iter().filter_map(|&pin| self.resolve("pin", pin).ok()) {
            pinned[index] = true;
        }
        (0..self.particle_count()).map(move |n| {
            let (copy, index) = (n / self.particles, n % self.particles);
            Body {
                position: self.point(index) + self.repeat.shift(copy),
                velocity: DVec3::ZERO,
                mass: self.mass_at(index),
                radius: self.radius,
                fixed: pinned[index],
                segment: (index + 1 < self.particles).then(|| self.segment(index)),
            }
        })
    }

    fn mass_at(&self, index: usize) -> f64 {
        let (first, last) = (index == 0, index + 1 == self.particles);
        let own = match self.mass {
            Some(Mass::PerParticle(mass)) => mass,
            Some(Mass::PerMetre(density)) => {
                let before = if first { 0.0 } else { self.segment_length(index - 1) };
                let after = if last { 0.0 } else { self.segment_length(index) };
                density * (before + after) / 2.0
            }
            None => 0.0,
        };
        own + if first { self.start_mass } else { 0.0 } + if last { self.end_mass } else { 0.0 }
    }

    fn segment(&self, index: usize) -> Hooke {
        let rest_length = self.segment_length(index);
        let stiffness = match self.stiffness {
            Some(Stiffness::PerSegment(stiffness)) => stiffness,
            Some(Stiffness::Axial(stiffness)) => stiffness / rest_length,
            None => 0.0,
        };
        Hooke { rest_length, stiffness, damping: self.damping }
    }
}
