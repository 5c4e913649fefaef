//! A cart on a polyline.

use glam::DVec3;

use super::{Point, forces};
use crate::scene::{MOST_CORNERS, Piece};
use crate::solver::schedule::Stride;

/// What the track leaves of a velocity. The part square to it is the normal impulse over the mass, and friction
/// takes up to μ times that from the rest.
pub fn guided(point: &Point, velocity: DVec3, pieces: &[Piece]) -> DVec3 {
    let Some(piece) = point.piece.map(|piece| &pieces[piece as usize]) else { return velocity };
    let along = velocity.dot(piece.tangent());
    let friction_limit = piece.friction * (velocity - along * piece.tangent()).length();
    piece.tangent() * along.signum() * (along.abs() - friction_limit).max(0.0)
}

/// Bends a cart's step round any corners, and turns its velocity with it.
pub fn roll(cart: &mut Point, pieces: &[Piece], stride: &Stride) {
    let Some(mut number) = cart.piece else { return };
    let mut piece = &pieces[number as usize];
    let ahead = usize::from(cart.step.dot(piece.tangent()) > 0.0);
    let heading = |piece: &Piece| if ahead == 1 { piece.tangent() } else { -piece.tangent() };
    let (distance, speed, first_heading) = (cart.step.length(), cart.velocity.length(), heading(piece));
    let acceleration = forces::acceleration(cart, stride);

    let (mut reached, mut left, mut corners) = (cart.position, distance, 0);
    loop {
        let to_go = (piece.corners[ahead] - reached).dot(heading(piece)).max(0.0);
        if left <= to_go || corners == MOST_CORNERS {
            left = left.min(to_go);
            break;
        }
        (reached, left, corners) = (piece.corners[ahead], left - to_go, corners + 1);
        // It stops at an end, and at the bottom of a valley that it is too slow to leave for even one substep.
        let passable = |&next: &u32| {
            let (before, after) = (acceleration.dot(heading(piece)), acceleration.dot(heading(&pieces[next as usize])));
            !(before >= 0.0 && after < 0.0 && speed <= stride.h * (before - after))
        };
        let Some(next) = piece.neighbours[ahead].filter(passable) else {
            (cart.step, cart.velocity, cart.piece, cart.stopped) =
                (reached - cart.position, DVec3::ZERO, Some(number), true);
            return;
        };
        (number, piece) = (next, &pieces[next as usize]);
    }
    if corners > 0 {
        cart.step = reached + left * heading(piece) - cart.position;
        // The two half kicks do the work of half the distance on each slope. Make up the difference.
        let missing_work = acceleration.dot(cart.step - distance * (first_heading + heading(piece)) / 2.0);
        cart.velocity = heading(piece) * (speed * speed + 2.0 * missing_work).max(0.0).sqrt();
        cart.piece = Some(number);
    }
}

/// Turns a cart as the smooth curve that its track stands for would in a short time, by giving it a piece of its
/// own. A piece counts as curved if both its corners turn gently the same way.
pub fn follow_curve(cart: &mut Point, pieces: &mut Vec<Piece>, time: f64) {
    /// In radians; about 20°.
    const GENTLE: f64 = 0.35;
    let Some(piece) = cart.piece.map(|number| pieces[number as usize]) else { return };
    let [Some(before), Some(after)] = piece.neighbours.map(|number| number.map(|number| pieces[number as usize]))
    else {
        return;
    };
    let bend = |from: &Piece, to: &Piece| {
        let turn = to.tangent() - from.tangent();
        if turn.length() < GENTLE { 2.0 * turn / (from.length() + to.length()) } else { DVec3::ZERO }
    };
    let (behind, ahead) = (bend(&before, &piece), bend(&piece, &after));
    if behind.dot(ahead) > 0.0 {
        let speed = cart.velocity.dot(piece.tangent());
        let tangent = (piece.tangent() + behind.midpoint(ahead) * speed * time).normalize();
        (cart.velocity, cart.piece) = (tangent * speed, Some(pieces.len() as u32));
        pieces.push(Piece { corners: [DVec3::ZERO, tangent], ..piece });
    }
}
