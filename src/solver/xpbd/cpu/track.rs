//! Carts on their tracks. The twin of `shaders/xpbd/track.wgsl`.

use glam::{Vec3, Vec3A, Vec4};

use super::Job;
use crate::scene::MOST_CORNERS;
use crate::solver::explicit::packed::layout::{NONE, Params, Piece};
use crate::solver::xpbd::packed::layout::{Cart, Particle};

pub fn guide(job: Job, cart: &Cart, step: &mut Vec3A) {
    let (piece, motion) = (&job.model.pieces[cart.piece as usize], *step - job.remainder(cart.particle));
    let (tangent, along) = (Vec3A::from(piece.tangent), motion.dot(piece.tangent.into()));
    let mut square = motion - tangent * along;
    // An f32 tangent is not quite of unit length. Projecting only once would scale the speed in every substep.
    square -= tangent * square.dot(tangent);
    let impulse = piece.friction * square.length();
    *step = job.remainder(cart.particle)
        + if along.abs() <= impulse { Vec3A::ZERO } else { motion - square - tangent * impulse.copysign(along) };
}

pub fn roll(pieces: &[Piece], params: &Params, number: &mut u32, position: &mut Vec4, particle: &mut Particle) {
    let (speed, ahead) = (particle.velocity.length(), particle.velocity.dot(pieces[*number as usize].tangent) > 0.0);
    let heading = |piece: &Piece| if ahead { piece.tangent } else { -piece.tangent };
    for _ in 0..MOST_CORNERS {
        let piece = &pieces[*number as usize];
        let (corner, remainder, next) = if ahead {
            (piece.end, piece.end_remainder, piece.next)
        } else {
            (piece.start, piece.start_remainder, piece.previous)
        };
        let beyond = ((position.truncate() - corner) + (particle.remainder - remainder)).dot(heading(piece));
        if beyond <= 0.0 {
            return;
        }
        let passable = next != NONE && {
            let [before, after] = [piece, &pieces[next as usize]].map(|it| params.gravity.dot(heading(it)));
            !(before >= 0.0 && after < 0.0 && speed <= params.h * (before - after))
        };
        let onward = if passable { heading(&pieces[next as usize]) } else { Vec3::ZERO };
        (*position, particle.remainder, particle.velocity) =
            (corner.extend(position.w), remainder + beyond * onward, speed * onward);
        *number = if passable { next } else { *number };
    }
}
