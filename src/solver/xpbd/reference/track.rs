//! Carts on their tracks.

use glam::DVec3;

use super::Xpbd;
use crate::scene::{MOST_CORNERS, Piece};
use crate::solver::schedule::Stride;

impl Xpbd {
    /// The part of a step that is square to the track is taken away, and friction takes up to μ times that from the rest.
    pub(super) fn guide(&mut self) {
        for &(particle, piece) in &self.carts {
            let (step, piece) = (&mut self.points[particle].step, &self.pieces[piece as usize]);
            let along = step.dot(piece.tangent());
            let impulse = piece.friction * (*step - along * piece.tangent()).length();
            *step = piece.tangent() * along.signum() * (along.abs() - impulse).max(0.0);
        }
    }

    /// Takes a cart that has stepped past the end of its piece round the corner, with its speed.
    pub(super) fn roll(&mut self, stride: &Stride) {
        for (particle, number) in &mut self.carts {
            let cart = &mut self.points[*particle];
            let (speed, ahead) =
                (cart.velocity.length(), cart.velocity.dot(self.pieces[*number as usize].tangent()) > 0.0);
            let heading = |piece: &Piece| if ahead { piece.tangent() } else { -piece.tangent() };
            for _ in 0..MOST_CORNERS {
                let piece = &self.pieces[*number as usize];
                let corner = piece.corners[usize::from(ahead)];
                let beyond = (cart.position - corner).dot(heading(piece));
                if beyond <= 0.0 {
                    break;
                }
                // It stops at an end, and at the bottom of a valley that it is too slow to leave for even one substep.
                let passable = |&next: &u32| {
                    let [before, after] =
                        [piece, &self.pieces[next as usize]].map(|it| stride.gravity.dot(heading(it)));
                    !(before >= 0.0 && after < 0.0 && speed <= stride.h * (before - after))
                };
                let next = piece.neighbours[usize::from(ahead)].filter(passable);
                let onward = next.map_or(DVec3::ZERO, |next| heading(&self.pieces[next as usize]));
                (cart.position, cart.velocity, *number) =
                    (corner + beyond * onward, speed * onward, next.unwrap_or(*number));
            }
        }
    }
}
