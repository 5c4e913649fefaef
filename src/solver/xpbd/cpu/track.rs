//! Carts on their tracks. The twin of `shaders/xpbd/track.wgsl`.

use glam::{Vec3, Vec3A, Vec4};

use super::Job;
use crate::physics::cpu::tracks::{centrifugal, track_reaction};
use crate::physics::layout::Params;
use crate::physics::layout::Piece;
use crate::scene::MOST_CORNERS;
use crate::simd::width::one;
use crate::solver::xpbd::packed::layout::{Cart, Particle};

pub fn guide(job: Job, cart: &Cart, step: &mut Vec3A) {
    let (piece, remainder) = (&job.model.table.surroundings.pieces[cart.piece as usize], job.remainder(cart.particle));
    let along = one(*step - remainder);
    *step += Vec3A::from(centrifugal(along, one(piece.tangent), one(piece.curvature)));
    let (reaction, sticks) = track_reaction(one(*step - remainder), one(piece.tangent), piece.friction);
    *step = remainder + if sticks { Vec3A::ZERO } else { (*step - remainder) - Vec3A::from(reaction) };
}

pub fn roll(pieces: &[Piece], params: &Params, number: &mut u32, position: &mut Vec4, particle: &mut Particle) {
    let (mut speed, ahead) =
        (particle.velocity.length(), particle.velocity.dot(pieces[*number as usize].tangent) > 0.0);
    for _ in 0..MOST_CORNERS {
        let leg = pieces[*number as usize].leg(ahead);
        let beyond = -leg.way_to_corner(position.truncate(), particle.remainder).dot(leg.heading);
        if beyond <= 0.0 {
            return;
        }
        let onward = leg.onward(pieces, ahead, speed, params.gravity, params.h);
        let heading = onward.map_or(Vec3::ZERO, |it| it.heading);
        (*position, particle.remainder) = (leg.corner.extend(position.w), leg.corner_remainder + beyond * heading);
        speed *= leg.kept;
        (particle.velocity, *number) = (speed * heading, onward.map_or(*number, |_| leg.next));
    }
}
