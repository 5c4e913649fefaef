//! The twin of `shaders/explicit/track.wgsl`.

use fearless_simd::prelude::*;
use glam::Vec3;

use super::integrate::acceleration;
use super::packet::{Packet, Work};
use crate::scene::MOST_CORNERS;
use crate::simd::lanes::{LANES, Real, Reals, Vector, Vectors};
use crate::solver::explicit::packed::layout::{NONE, Params, Piece};

/// The pieces of track under a packet's carts.
#[derive(Clone, Copy, Default)]
pub struct Rail {
    pub pieces: [Option<u32>; LANES],
    /// Zero in a lane that is no cart.
    pub tangent: Vectors,
    pub friction: Reals,
}

impl Rail {
    pub fn put(&mut self, lane: usize, number: Option<u32>, pieces: &[Piece]) {
        let piece = number.map(|number| pieces[number as usize]).unwrap_or_default();
        (self.pieces[lane], self.friction.0[lane]) = (number, piece.friction);
        self.tangent.set(lane, piece.tangent);
    }
}

/// The part of a velocity that is square to the track is the normal impulse over the mass. Friction takes up to μ
/// times that from the rest.
#[inline(always)]
pub fn guide<S: Simd>(simd: S, me: &mut Packet, rail: &Rail) {
    let (velocity, tangent) = (me.full_velocity(simd), rail.tangent.load(simd));
    let along = velocity.dot(tangent);
    let square = velocity - tangent * along;
    // An f32 tangent is not quite of unit length. Projecting only once would scale the speed in every substep.
    let square = square - tangent * square.dot(tangent);
    let friction_limit = rail.friction.load(simd) * square.dot(square).sqrt();
    let cart = tangent.is_nonzero();
    let moving = !(cart & along.abs().simd_le(friction_limit));
    me.kick.store((me.kick.load(simd) - (square + tangent * friction_limit.copysign(along)).only(cart)).only(moving));
    me.velocity.store(me.velocity.load(simd).only(moving));
}

/// What `guide` would leave of a velocity.
#[inline(always)]
pub fn guided<S: Simd>(velocity: Vector<S>, tangent: Vector<S>, friction: Real<S>) -> Vector<S> {
    let along = velocity.dot(tangent);
    let square = velocity - tangent * along;
    let friction_limit = friction * square.dot(square).sqrt();
    tangent * (along - along.max(-friction_limit).min(friction_limit))
}

/// Carts reach their corners at different times, so this goes lane by lane.
#[inline(always)]
pub fn roll<S: Simd>(simd: S, me: &mut Packet, work: &mut Work, rail: &mut Rail, pieces: &[Piece], params: &Params) {
    let mut pulls = Vectors::default();
    pulls.store(acceleration(simd, me, work, params));
    for lane in 0..LANES {
        let Some(mut number) = rail.pieces[lane] else { continue };
        let cart = Cart {
            position: me.position.get(lane),
            displacement: me.displacement.get(lane),
            step: work.step.get(lane),
            speed: (me.velocity.get(lane) + me.kick.get(lane)).length(),
            pull: pulls.get(lane),
        };
        if let Some((step, velocity)) = cart.round_corners(&mut number, pieces, params.h) {
            work.step.set(lane, step);
            work.stopped |= u64::from(velocity.is_none()) << lane;
            me.velocity.set(lane, velocity.unwrap_or_default());
            me.kick.set(lane, Vec3::ZERO);
            rail.put(lane, Some(number), pieces);
        }
    }
}

struct Cart {
    position: Vec3,
    displacement: Vec3,
    step: Vec3,
    speed: f32,
    pull: Vec3,
}

impl Cart {
    /// The way from the cart to the corner that a piece leads to.
    fn to_corner(&self, under: &Piece, forward: bool) -> Vec3 {
        let (corner, remainder) =
            if forward { (under.end, under.end_remainder) } else { (under.start, under.start_remainder) };
        (corner - self.position) + (remainder - self.displacement)
    }

    /// If the step reaches a corner: the bent step, and the velocity after it unless the cart stops.
    fn round_corners(&self, number: &mut u32, pieces: &[Piece], h: f32) -> Option<(Vec3, Option<Vec3>)> {
        let mut under = &pieces[*number as usize];
        let forward = self.step.dot(under.tangent) > 0.0;
        let heading = |piece: &Piece| if forward { piece.tangent } else { -piece.tangent };
        let (first_heading, distance) = (heading(under), self.step.length());

        let (mut reached, mut left, mut corners) = (Vec3::ZERO, distance, 0);
        loop {
            let to_go = (self.to_corner(under, forward) - reached).dot(heading(under)).max(0.0);
            if left <= to_go || corners == MOST_CORNERS {
                left = left.min(to_go);
                break;
            }
            (reached, left, corners) = (self.to_corner(under, forward), left - to_go, corners + 1);
            // It stops at an end, and at the bottom of a valley that it is too slow to leave for even one substep.
            let next = if forward { under.next } else { under.previous };
            if next == NONE {
                return Some((reached, None));
            }
            let (before, after) = (self.pull.dot(heading(under)), self.pull.dot(heading(&pieces[next as usize])));
            if before >= 0.0 && after < 0.0 && self.speed <= h * (before - after) {
                return Some((reached, None));
            }
            (*number, under) = (next, &pieces[next as usize]);
        }
        (corners > 0).then(|| {
            let step = reached + heading(under) * left;
            // The two half kicks do the work of half the distance on each slope. Make up the difference.
            let missing_work = self.pull.dot(step - (first_heading + heading(under)) * (distance / 2.0));
            (step, Some(heading(under) * (self.speed * self.speed + 2.0 * missing_work).max(0.0).sqrt()))
        })
    }
}
