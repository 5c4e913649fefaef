//! The twin of `shaders/explicit/track.wgsl`.

use fearless_simd::prelude::*;
use glam::Vec3;

use super::integrate::acceleration;
use super::packet::{Packet, Work};
use crate::physics::cpu::tracks::{centrifugal, track_reaction};
use crate::physics::layout::Params;
use crate::physics::layout::Piece;
use crate::scene::MOST_CORNERS;
use crate::simd::lanes::{LANES, Reals, Vectors};

/// The pieces of track under a packet's carts.
#[derive(Clone, Copy, Default)]
pub struct Rail {
    pub pieces: [Option<u32>; LANES],
    /// Zero in a lane that is no cart.
    pub tangent: Vectors,
    pub friction: Reals,
    pub curvature: Vectors,
}

impl Rail {
    pub fn put(&mut self, lane: usize, number: Option<u32>, pieces: &[Piece]) {
        let piece = number.map(|number| pieces[number as usize]).unwrap_or_default();
        (self.pieces[lane], self.friction.0[lane]) = (number, piece.friction);
        self.tangent.set(lane, piece.tangent);
        self.curvature.set(lane, piece.curvature);
    }
}

#[inline(always)]
pub fn guide<S: Simd>(simd: S, me: &mut Packet, rail: &Rail) {
    let tangent = rail.tangent.load(simd);
    let (reaction, sticks) = track_reaction(me.full_velocity(simd), tangent, rail.friction.load(simd));
    let moving = !(tangent.is_nonzero() & sticks);
    me.kick.store((me.kick.load(simd) - reaction.only(tangent.is_nonzero())).only(moving));
    me.velocity.store(me.velocity.load(simd).only(moving));
}

#[inline(always)]
pub fn turn<S: Simd>(simd: S, me: &mut Packet, rail: &Rail, params: &Params) {
    let outward = centrifugal(me.full_velocity(simd), rail.tangent.load(simd), rail.curvature.load(simd));
    me.kick.store(me.kick.load(simd) + outward * (0.5 * params.h));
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
    /// If the step reaches a corner: the bent step, and the velocity after it unless the cart stops.
    fn round_corners(&self, number: &mut u32, pieces: &[Piece], h: f32) -> Option<(Vec3, Option<Vec3>)> {
        let forward = self.step.dot(pieces[*number as usize].tangent) > 0.0;
        let mut leg = pieces[*number as usize].leg(forward);
        let (first_heading, distance) = (leg.heading, self.step.length());
        let (mut reached, mut left, mut corners, mut kept) = (Vec3::ZERO, distance, 0, 1.0);
        loop {
            let corner = leg.way_to_corner(self.position, self.displacement);
            let to_go = (corner - reached).dot(leg.heading).max(0.0);
            if left <= to_go || corners == MOST_CORNERS {
                left = left.min(to_go);
                break;
            }
            (reached, left, corners) = (corner, left - to_go, corners + 1);
            let Some(onward) = leg.onward(pieces, forward, self.speed, self.pull, h) else {
                return Some((reached, None));
            };
            (*number, leg, kept) = (leg.next, onward, kept * leg.kept);
        }
        (corners > 0).then(|| {
            let step = reached + leg.heading * left;
            // The two half kicks do the work of half the distance on each slope. Make up the difference.
            let missing_work = self.pull.dot(step - (first_heading + leg.heading) * (distance / 2.0));
            (step, Some(leg.heading * kept * (self.speed * self.speed + 2.0 * missing_work).max(0.0).sqrt()))
        })
    }
}
