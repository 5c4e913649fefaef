//! Copies of a part, and scenes resized by changing how many there are.

use glam::{DMat3, DVec3};

use super::check::{self, Checked, MAX_PARTICLES};
use super::point::Place;
use super::{Rope, Scene};
use crate::error::{Invalid, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Repeat {
    pub count: usize,
    pub offset: DVec3,
    /// In radians; ropes have none.
    pub turn: f64,
}

impl Repeat {
    pub const ONCE: Self = Self { count: 1, offset: DVec3::ZERO, turn: 0.0 };

    pub fn shift(self, copy: usize) -> DVec3 {
        self.offset * copy as f64
    }

    /// Another number of copies across the same space.
    fn with_count(self, count: usize) -> Self {
        let spacing = (self.count - 1) as f64 / (count.max(2) - 1) as f64;
        Self { count, offset: self.offset * spacing, turn: self.turn * spacing }
    }

    /// More or fewer copies. If there was only one, the new ones lie side by side across `band`.
    fn grown(self, growth: f64, band: DVec3) -> Self {
        let spread = if self.count > 1 { self } else { Self { count: 2, offset: band, turn: 0.0 } };
        spread.with_count(((self.count as f64 * growth).round() as usize).max(1))
    }

    pub(super) fn validate(self, particles_in_a_copy: usize) -> Checked {
        check::count("repeat.count", self.count, 1..=MAX_PARTICLES)?;
        check::total_particles("repeat.count", self.count.saturating_mul(particles_in_a_copy))?;
        check::finite("repeat.turn", self.turn, "an angle")?;
        check::vector("repeat.offset", self.offset, "m")?;
        check::vector("repeat.offset", self.shift(self.count - 1), "m")
    }
}

impl Scene {
    /// Makes `count` copies in all of every [`Particle`](crate::Particle), with the springs and rods between them.
    ///
    /// Each is `offset` from the last, in m, and turned `turn` radians further about the z direction through its
    /// first particle. Copies do not act on each other.
    pub fn set_repeat(&mut self, count: usize, offset: impl Into<DVec3>, turn: f64) -> &mut Self {
        self.copies = Repeat { count, offset: offset.into(), turn };
        self
    }

    /// This scene with as near to `particles` particles as whole copies allow.
    ///
    /// The copies fill the space that the scene's own did. What had none gets them side by side. Particles are
    /// repeated only if the scene has no ropes or cloth, or repeats them already. A cloth's grid is made finer or
    /// coarser instead; and so is a net, if the scene's parts are tied together or collide.
    pub fn resized(&self, particles: usize) -> Result<Self> {
        /// The width of a band of new copies, as a share of the size of one.
        const BAND: f64 = 0.1;
        let size = self.settled()?.size();
        check::count("particles", particles, 1..=MAX_PARTICLES)?;
        let has_lone_net = self.ropes.iter().any(|rope| rope.is_net() && rope.repeat.count == 1);
        if self.can_be_refined() && (self.reason_not_to_repeat().is_some() || has_lone_net && self.self_collision) {
            let scene = self.refined(particles as f64 / self.particle_count() as f64);
            scene.validate_parts()?;
            return Ok(scene);
        }
        let meshed = self.cloths.iter().any(|cloth| !cloth.is_grid()).then_some("a cloth is a mesh");
        if let Some(reason) = self.reason_not_to_repeat().or(meshed) {
            return Err(Invalid::new("particles", format!("this scene cannot be resized, because {reason}")).into());
        }
        let kept =
            if self.copies.count == 1 && self.particle_count() > self.loose_count() { self.loose_count() } else { 0 };
        let growth = particles.saturating_sub(kept) as f64 / (self.particle_count() - kept) as f64;
        let mut scene = self.clone();
        if kept == 0 && !self.particles.is_empty() {
            scene.copies = self.copies.grown(growth, DVec3::Z * BAND * size);
        }
        for rope in &mut scene.ropes {
            let span = rope.point(rope.particles - 1) - rope.point(0);
            rope.repeat = rope.repeat.grown(growth, span.cross(DVec3::Y).normalize_or(DVec3::Z) * BAND * span.length());
        }
        scene.cloths.iter_mut().for_each(|cloth| *cloth = cloth.refined(growth));
        scene.validate_parts()?;
        Ok(scene)
    }

    /// This scene with at most `copies` of anything. Copies do not act on each other, so a few stand for all.
    pub(crate) fn thinned(&self, copies: usize) -> Self {
        let mut scene = Self { hand: None, ..self.clone() };
        for repeat in scene.ropes.iter_mut().map(|rope| &mut rope.repeat).chain([&mut scene.copies]) {
            if repeat.count > copies {
                *repeat = repeat.with_count(copies);
            }
        }
        scene
    }

    /// The rotation, and the shift after it, that place a copy of the loose particles.
    pub(crate) fn placement(&self, copy: usize) -> (DMat3, DVec3) {
        let turn = DMat3::from_rotation_z(self.copies.turn * copy as f64);
        let pivot = self.particles.first().map_or(DVec3::ZERO, |first| first.position);
        (turn, pivot - turn * pivot + self.copies.shift(copy))
    }

    pub(super) fn validate_copies(&self) -> Checked {
        self.copies.validate(self.particles.len())?;
        let links = self.copies.count.saturating_mul(self.springs.len() + self.rods.len());
        if links > MAX_PARTICLES {
            let cause = format!("makes {links} springs and rods, and the limit is {MAX_PARTICLES}");
            return Err(Invalid::new("repeat.count", cause).hint("use fewer copies"));
        }
        let no_particles = self.particles.is_empty().then_some("it has no [[particle]]; a rope has its own `repeat`");
        match self.reason_not_to_repeat().or(no_particles) {
            Some(reason) if self.copies.count > 1 => {
                Err(Invalid::new("repeat", format!("this scene cannot be repeated, because {reason}"))
                    .hint("remove [repeat]"))
            }
            _ => Ok(()),
        }
    }

    fn reason_not_to_repeat(&self) -> Option<&'static str> {
        let ends = self.springs.iter().map(|spring| spring.ends).chain(self.rods.iter().map(|rod| rod.ends));
        if ends.clone().flatten().any(|end| matches!(end.0, Place::OnCloth { .. })) {
            return Some("a cloth is joined to something");
        }
        if self.ropes.iter().any(Rope::is_tied) || ends.flatten().any(|end| matches!(end.0, Place::OnRope { .. })) {
            return Some("a rope is joined to something");
        }
        self.particles
            .iter()
            .any(|particle| particle.track.is_some())
            .then_some("copies of a cart would be off its track")
    }
}
