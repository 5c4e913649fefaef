//! Coulomb's law over all the corrections of one contact in a substep. The twin of `shaders/xpbd/impulse.wgsl`.

use glam::Vec3A;

use crate::physics::cpu::friction;
use crate::simd::width::one;
use crate::solver::xpbd::packed::layout::Impulse;

impl Impulse {
    /// The most friction there may be once it has pushed by `depth` more.
    #[inline(always)]
    pub(super) fn limit(&self, coefficient: f32, depth: f32) -> f32 {
        coefficient * (self.push + depth)
    }

    /// Pushes by `depth` more, and stops what it can of a relative motion. Returns the change in that motion.
    #[inline(always)]
    pub(super) fn accumulate(&mut self, normal: Vec3A, depth: f32, motion: Vec3A, limit: f32) -> Vec3A {
        let before = tangential(self.friction.into(), normal);
        let wanted = before - tangential(motion, normal);
        let friction = Vec3A::from(friction::coulomb(one(wanted), limit));
        *self = Self { friction: friction.into(), push: self.push + depth };
        normal * depth + (friction - before)
    }
}

#[inline(always)]
pub fn tangential(vector: Vec3A, normal: Vec3A) -> Vec3A {
    friction::tangential(one(vector), one(normal)).into()
}
