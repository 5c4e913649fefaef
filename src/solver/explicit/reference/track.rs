//! A cart on a polyline; `physics::reference::tracks` has the law.

use glam::DVec3;

use super::{Point, forces};
use crate::model::stride::Stride;
use crate::scene::{GENTLE_TURN, MOST_CORNERS, Piece};

/// What a point's track, if it has one, leaves of a velocity.
pub fn guided(point: &Point, velocity: DVec3, pieces: &[Piece]) -> DVec3 {
    point.piece.map_or(velocity, |piece| pieces[piece as usize].guided(velocity))
}

pub fn turn(cart: &mut Point, pieces: &[Piece], time: f64) {
    cart.velocity += time * cart.piece.map_or(DVec3::ZERO, |piece| pieces[piece as usize].centrifugal(cart.velocity));
}

/// Bends a cart's step round any corners, and turns its velocity with it.
pub fn roll(cart: &mut Point, pieces: &[Piece], stride: &Stride) {
    let Some(mut number) = cart.piece else { return };
    let mut piece = &pieces[number as usize];
    let ahead = usize::from(cart.step.dot(piece.tangent()) > 0.0);
    let heading = |piece: &Piece| piece.heading(ahead == 1);
    let (distance, speed, first_heading) = (cart.step.length(), cart.velocity.length(), heading(piece));
    let acceleration = forces::acceleration(cart, stride);

    let (mut reached, mut left, mut corners, mut kept) = (cart.position, distance, 0, 1.0);
    loop {
        let to_go = (piece.corners[ahead] - reached).dot(heading(piece)).max(0.0);
        if left <= to_go || corners == MOST_CORNERS {
            left = left.min(to_go);
            break;
        }
        (reached, left, corners) = (piece.corners[ahead], left - to_go, corners + 1);
        let Some(next) = piece.onward(pieces, ahead == 1, speed, acceleration, stride.h) else {
            (cart.step, cart.velocity, cart.piece, cart.stopped) =
                (reached - cart.position, DVec3::ZERO, Some(number), true);
            return;
        };
        (number, piece, kept) = (next, &pieces[next as usize], kept * piece.kept[ahead]);
    }
    if corners > 0 {
        cart.step = reached + left * heading(piece) - cart.position;
        // The two half kicks do the work of half the distance on each slope. Make up the difference.
        let missing_work = acceleration.dot(cart.step - distance * (first_heading + heading(piece)) / 2.0);
        cart.velocity = heading(piece) * kept * (speed * speed + 2.0 * missing_work).max(0.0).sqrt();
        cart.piece = Some(number);
    }
}

/// Turns a cart as the smooth curve that its track stands for would in a short time, by giving it a piece of its
/// own. A piece counts as curved if both its corners turn gently the same way.
pub fn follow_curve(cart: &mut Point, pieces: &mut Vec<Piece>, time: f64) {
    let Some(piece) = cart.piece.map(|number| pieces[number as usize]) else { return };
    let [Some(before), Some(after)] = piece.neighbours.map(|number| number.map(|number| pieces[number as usize]))
    else {
        return;
    };
    let bend = |from: &Piece, to: &Piece| {
        let turn = to.tangent() - from.tangent();
        if turn.length() < GENTLE_TURN { 2.0 * turn / (from.length() + to.length()) } else { DVec3::ZERO }
    };
    let (behind, ahead) = (bend(&before, &piece), bend(&piece, &after));
    if behind.dot(ahead) > 0.0 {
        let speed = cart.velocity.dot(piece.tangent());
        let tangent = (piece.tangent() + behind.midpoint(ahead) * speed * time).normalize();
        (cart.velocity, cart.piece) = (tangent * speed, Some(pieces.len() as u32));
        pieces.push(Piece { corners: [DVec3::ZERO, tangent], ..piece });
    }
}
