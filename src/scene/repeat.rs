//! Copies of a part, and scenes resized by changing how many there are.

use glam::DVec3;

use super::Scene;
use super::check::{self, Checked, MAX_PARTICLES};
use crate::error::{Invalid, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Repeat {
    pub count: usize,
    pub offset: DVec3,
}

impl Repeat {
    pub const ONCE: Self = Self { count: 1, offset: DVec3::ZERO };

    pub fn shift(self, copy: usize) -> DVec3 {
        self.offset * copy as f64
    }

    /// Another number of copies across the same space.
    fn with_count(self, count: usize) -> Self {
        Self { count, offset: self.shift(self.count - 1) / (count.max(2) - 1) as f64 }
    }

    pub(super) fn validate(self, particles_in_a_copy: usize) -> Checked {
        check::count("repeat.count", self.count, 1..=MAX_PARTICLES)?;
        check::total_particles("repeat.count", self.count.saturating_mul(particles_in_a_copy))?;
        check::vector("repeat.offset", self.offset, "m")?;
        check::vector("repeat.offset", self.shift(self.count - 1), "m")
    }
}

impl Scene {
    /// This scene with as near to `particles` particles as whole copies of its ropes allow.
    ///
    /// The copies fill the space that the scene's own did. A rope that had none gets them side by side.
    pub fn resized(&self, particles: usize) -> Result<Self> {
        /// The width of a band of new copies, as a share of the distance between the rope's ends.
        const BAND: f64 = 0.1;
        self.validate()?;
        check::count("particles", particles, 1..=MAX_PARTICLES)?;
        let repeatable = self.particle_count() - self.particles.len();
        if repeatable == 0 {
            return Err(Invalid::new("particles", "this scene has nothing that can be repeated").into());
        }
        let growth = particles.saturating_sub(self.particles.len()) as f64 / repeatable as f64;
        let mut scene = self.clone();
        for rope in &mut scene.ropes {
            let count = ((rope.repeat.count as f64 * growth).round() as usize).max(1);
            if rope.repeat.count == 1 {
                let span = rope.point(rope.particles - 1) - rope.point(0);
                let aside = span.cross(DVec3::Y).normalize_or(DVec3::Z);
                rope.repeat = Repeat { count: 2, offset: aside * BAND * span.length() };
            }
            rope.repeat = rope.repeat.with_count(count);
        }
        scene.validate()?;
        Ok(scene)
    }

    /// This scene with at most `copies` of anything. Copies do not act on each other, so a few stand for all.
    pub(crate) fn thinned(&self, copies: usize) -> Self {
        let mut scene = self.clone();
        for rope in scene.ropes.iter_mut().filter(|rope| rope.repeat.count > copies) {
            rope.repeat = rope.repeat.with_count(copies);
        }
        scene
    }
}
