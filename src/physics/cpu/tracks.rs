//! A cart on a polyline.

use glam::Vec3;

use super::friction::tangential;
use crate::model::precision::NONE;
use crate::physics::layout::Piece;
use crate::simd::width::{Triple, Wide};

/// What a track takes from a motion, and whether the cart sticks, in which case it takes all.
#[inline(always)]
pub fn track_reaction<W: Wide>(motion: Triple<W>, tangent: Triple<W>, friction: W) -> (Triple<W>, W::Mask) {
    // An f32 tangent is not quite of unit length. Projecting only once would scale the speed in every substep.
    let (along, square) = (motion.dot(tangent), tangential(tangential(motion, tangent), tangent));
    let limit = friction * square.dot(square).root();
    (square + tangent * limit.or(along.is_positive(), -limit), !along.at_least(-along).exceeds(limit))
}

/// What that leaves.
#[inline(always)]
pub fn guided<W: Wide>(motion: Triple<W>, tangent: Triple<W>, friction: W) -> Triple<W> {
    let (along, square) = (motion.dot(tangent), tangential(motion, tangent));
    let limit = friction * square.dot(square).root();
    tangent * (along - along.at_least(-limit).at_most(limit))
}

/// The acceleration with which a turning cart presses on a rough track.
#[inline(always)]
pub fn centrifugal<W: Wide>(velocity: Triple<W>, tangent: Triple<W>, curvature: Triple<W>) -> Triple<W> {
    curvature * -(velocity.dot(tangent) * velocity.dot(tangent))
}

/// A piece of track, for a cart that goes one way along it.
#[derive(Clone, Copy)]
pub struct Leg {
    pub heading: Vec3,
    /// The corner that it leads to, and what that leaves out.
    pub corner: Vec3,
    pub corner_remainder: Vec3,
    /// The piece after that, or `NONE`; and the share of a speed that gets there.
    pub next: u32,
    pub kept: f32,
}

impl Piece {
    pub fn leg(&self, forward: bool) -> Leg {
        match forward {
            true => Leg {
                heading: self.tangent,
                corner: self.end,
                corner_remainder: self.end_remainder,
                next: self.next,
                kept: self.kept_forward,
            },
            false => Leg {
                heading: -self.tangent,
                corner: self.start,
                corner_remainder: self.start_remainder,
                next: self.previous,
                kept: self.kept_backward,
            },
        }
    }
}

impl Leg {
    /// The way to its corner from `position + remainder`.
    pub fn way_to_corner(&self, position: Vec3, remainder: Vec3) -> Vec3 {
        (self.corner - position) + (self.corner_remainder - remainder)
    }

    /// The next one, unless a cart with this speed and acceleration stops at the corner.
    pub fn onward(&self, pieces: &[Piece], forward: bool, speed: f32, pull: Vec3, h: f32) -> Option<Self> {
        let next = (self.next != NONE).then(|| pieces[self.next as usize].leg(forward))?;
        let (before, after) = (pull.dot(self.heading), pull.dot(next.heading));
        (!(before >= 0.0 && after < 0.0 && speed <= h * (before - after))).then_some(next)
    }
}
