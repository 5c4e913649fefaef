//! A chain of particles joined by springs.

use std::ops::Range;

use glam::DVec3;

use super::check::{self, Checked, MAX_PARTICLES};
use super::repeat::Repeat;
use super::{Point, Scene};
use crate::error::Invalid;

/// A chain of particles joined by Hooke springs, whose rest lengths are the starting distances.
///
/// It needs a mass ([`particle_mass`](Self::particle_mass) or [`linear_density`](Self::linear_density)) and a
/// stiffness ([`spring_stiffness`](Self::spring_stiffness) or [`axial_stiffness`](Self::axial_stiffness)).
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Rope {
    pub(crate) name: Option<String>,
    shape: Shape,
    /// The particles in one copy, tied ends included.
    pub(crate) particles: usize,
    pub(crate) mass: Option<Mass>,
    pub(crate) start_mass: f64,
    pub(crate) end_mass: f64,
    pub(crate) stiffness: Option<Stiffness>,
    pub(crate) damping: f64,
    pub(crate) radius: f64,
    pub(crate) pins: Vec<i64>,
    /// What its start and its end are tied to.
    pub(crate) ties: [Option<Point>; 2],
    pub(crate) repeat: Repeat,
}

#[derive(Clone, Debug, PartialEq)]
enum Shape {
    Straight { from: DVec3, to: DVec3 },
    Points(Vec<DVec3>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mass {
    PerParticle(f64),
    PerMetre(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stiffness {
    PerSegment(f64),
    Axial(f64),
}

impl Rope {
    /// A straight rope between two points, in m, of 21 evenly spaced particles.
    pub fn between(from: impl Into<DVec3>, to: impl Into<DVec3>) -> Self {
        Self::shaped(Shape::Straight { from: from.into(), to: to.into() }, 21)
    }

    /// A rope with one particle at each point, in m.
    pub fn through(points: impl IntoIterator<Item = impl Into<DVec3>>) -> Self {
        let points: Vec<DVec3> = points.into_iter().map(Into::into).collect();
        let particles = points.len();
        Self::shaped(Shape::Points(points), particles)
    }

    fn shaped(shape: Shape, particles: usize) -> Self {
        Self {
            name: None,
            shape,
            particles,
            mass: None,
            start_mass: 0.0,
            end_mass: 0.0,
            stiffness: None,
            damping: 0.0,
            radius: 0.005,
            pins: Vec::new(),
            ties: [None; 2],
            repeat: Repeat::ONCE,
        }
    }

    /// The number of particles in a straight rope, both ends included.
    pub fn particles(self, particles: usize) -> Self {
        Self { particles, ..self }
    }

    /// The mass of each particle, in kg.
    pub fn particle_mass(self, mass: f64) -> Self {
        Self { mass: Some(Mass::PerParticle(mass)), ..self }
    }

    /// The mass of a metre, in kg/m. Half of each segment goes to either end.
    pub fn linear_density(self, density: f64) -> Self {
        Self { mass: Some(Mass::PerMetre(density)), ..self }
    }

    /// A load on the first particle, in kg.
    pub fn start_mass(self, start_mass: f64) -> Self {
        Self { start_mass, ..self }
    }

    /// A load on the last particle, in kg.
    pub fn end_mass(self, end_mass: f64) -> Self {
        Self { end_mass, ..self }
    }

    /// The stiffness of each segment, in N/m.
    pub fn spring_stiffness(self, stiffness: f64) -> Self {
        Self { stiffness: Some(Stiffness::PerSegment(stiffness)), ..self }
    }

    /// The stiffness of the material, EA, in N. The rope then stretches alike at any number of particles.
    pub fn axial_stiffness(self, stiffness: f64) -> Self {
        Self { stiffness: Some(Stiffness::Axial(stiffness)), ..self }
    }

    /// The damping along each segment, in N·s/m. The default is 0.
    pub fn damping(self, damping: f64) -> Self {
        Self { damping, ..self }
    }

    /// How far each particle's centre stays from a collider, in m. The default is 0.005.
    pub fn radius(self, radius: f64) -> Self {
        Self { radius, ..self }
    }

    /// Holds one particle where it starts. A negative index counts from the end: −1 is the last.
    pub fn pin(mut self, index: i64) -> Self {
        self.pins.push(index);
        self
    }

    /// Holds both ends where they start.
    pub fn pin_ends(self) -> Self {
        self.pin(0).pin(-1)
    }

    /// A name by which [`Scene::find`] finds its particles.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Ties its start to a particle, or to one of an earlier rope. The two become one: the rope starts there, the
    /// particle gains the end's mass, and the end has no number of its own.
    pub fn tie_start(mut self, to: impl Into<Point>) -> Self {
        self.ties[0] = Some(to.into());
        self
    }

    /// Ties its end, as [`tie_start`](Self::tie_start) ties its start.
    pub fn tie_end(mut self, to: impl Into<Point>) -> Self {
        self.ties[1] = Some(to.into());
        self
    }

    /// Makes `count` such ropes in all, each `offset` from the last, in m.
    pub fn repeat(self, count: usize, offset: impl Into<DVec3>) -> Self {
        Self { repeat: Repeat { count, offset: offset.into(), turn: 0.0 }, ..self }
    }

    /// Its own particles in all copies.
    pub(crate) fn particle_count(&self) -> usize {
        self.own().len().saturating_mul(self.repeat.count)
    }

    /// The particles that are not tied ends.
    pub(crate) fn own(&self) -> Range<usize> {
        let [start, end] = self.ties.map(|tie| usize::from(tie.is_some()));
        start..self.particles.saturating_sub(end)
    }

    pub(crate) fn is_tied(&self) -> bool {
        self.ties != [None; 2]
    }

    pub(crate) fn tie_at(&self, index: usize) -> Option<Point> {
        self.ties[0].filter(|_| index == 0).or(self.ties[1].filter(|_| index + 1 == self.particles))
    }

    pub(super) fn move_ends(&mut self, [start, end]: [Option<DVec3>; 2]) {
        let ends = match &mut self.shape {
            Shape::Straight { from, to } => [from, to],
            Shape::Points(points) => match &mut points[..] {
                [first, .., last] => [first, last],
                _ => return,
            },
        };
        ends.into_iter().zip([start, end]).for_each(|(end, place)| *end = place.unwrap_or(*end));
    }

    /// Where a particle of the first copy starts.
    pub(crate) fn point(&self, index: usize) -> DVec3 {
        match &self.shape {
            Shape::Straight { to, .. } if index + 1 == self.particles => *to,
            Shape::Straight { from, to } => *from + (*to - *from) * index as f64 / (self.particles - 1) as f64,
            Shape::Points(points) => points[index],
        }
    }

    /// The rest length of the segment that starts at a particle.
    pub(crate) fn segment_length(&self, index: usize) -> f64 {
        match &self.shape {
            Shape::Straight { from, to } => from.distance(*to) / (self.particles - 1) as f64,
            Shape::Points(points) => points[index].distance(points[index + 1]),
        }
    }

    /// An index that may count from the end, as one that counts from the start.
    pub(crate) fn resolve(&self, key: &str, index: i64) -> Result<usize, Invalid> {
        let count = self.particles as i64;
        if (-count..count).contains(&index) {
            return Ok(index.rem_euclid(count) as usize);
        }
        Err(Invalid::new(key, format!("{index} is not one of the rope's {count} particles"))
            .hint(format!("count from 0 to {}, or back from the end with -1 to -{count}", count - 1)))
    }

    pub(super) fn validate(&self) -> Checked {
        self.validate_shape()?;
        match self.mass {
            Some(Mass::PerParticle(mass)) => check::positive("particle_mass", mass, "kg")?,
            Some(Mass::PerMetre(density)) => check::positive("linear_density", density, "kg/m")?,
            None => {
                let hint = "give `particle_mass` in kg or `linear_density` in kg/m";
                return Err(Invalid::new("", "the rope has no mass").hint(hint));
            }
        }
        match self.stiffness {
            Some(Stiffness::PerSegment(stiffness)) => check::not_negative("spring_stiffness", stiffness, "N/m")?,
            Some(Stiffness::Axial(stiffness)) => check::not_negative("axial_stiffness", stiffness, "N")?,
            None => {
                let hint = "give `spring_stiffness` in N/m or `axial_stiffness` in N";
                return Err(Invalid::new("", "ropes that do not stretch are not supported").hint(hint));
            }
        }
        check::not_negative("start_mass", self.start_mass, "kg")?;
        check::not_negative("end_mass", self.end_mass, "kg")?;
        check::not_negative("damping", self.damping, "N·s/m")?;
        check::not_negative("radius", self.radius, "m")?;
        self.pins.iter().try_for_each(|&pin| self.resolve("pin", pin).map(drop))?;
        self.repeat.validate(self.particles)
    }

    /// `earlier` is the number of ropes before this one.
    pub(super) fn validate_ties(&self, scene: &Scene, earlier: usize) -> Checked {
        for (tie, key) in self.ties.iter().zip(["tie_start", "tie_end"]) {
            let Some(tie) = *tie else { continue };
            scene.check_point(key, tie, earlier)?;
            if self.repeat.count > 1 {
                return Err(Invalid::new(key, "a repeated rope cannot be tied").hint("remove the tie or `repeat`"));
            }
        }
        if self.pins.iter().any(|&pin| self.resolve("pin", pin).is_ok_and(|index| self.tie_at(index).is_some())) {
            return Err(Invalid::new("pin", "a tied end cannot be pinned").hint("fix the particle that it is tied to"));
        }
        Ok(())
    }

    /// Comes after tied ends have been moved.
    pub(super) fn validate_lengths(&self) -> Checked {
        let apart = |key: &str, segment: usize| {
            if self.segment_length(segment) >= check::SMALLEST {
                return Ok(());
            }
            let cause = format!("particles {segment} and {} start at the same place", segment + 1);
            Err(Invalid::new(key, cause).hint("each segment needs a length, so move them apart"))
        };
        match &self.shape {
            Shape::Straight { .. } => apart("to", 0),
            Shape::Points(points) => (0..points.len() - 1).try_for_each(|segment| apart("points", segment)),
        }
    }

    fn validate_shape(&self) -> Checked {
        match &self.shape {
            Shape::Straight { from, to } => {
                check::vector("from", *from, "m")?;
                check::vector("to", *to, "m")?;
                check::count("particles", self.particles, 2..=MAX_PARTICLES)
            }
            Shape::Points(points) if points.len() != self.particles => {
                let cause = format!("is {}, but there are {} points", self.particles, points.len());
                Err(Invalid::new("particles", cause).hint("each point is one particle, so leave `particles` out"))
            }
            Shape::Points(points) => {
                check::count("points", points.len(), 2..=MAX_PARTICLES)?;
                check::each("points", points, |&point| check::vector("", point, "m"))
            }
        }
    }
}
