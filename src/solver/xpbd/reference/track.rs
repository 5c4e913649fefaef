//! Carts on their tracks; `physics::reference::tracks` has the law.

use glam::DVec3;

use super::Xpbd;
use crate::model::stride::Stride;
use crate::scene::{MOST_CORNERS, Piece};

impl Xpbd {
    pub(super) fn guide(&mut self) {
        for &(particle, piece) in &self.carts {
            let (cart, piece) = (&mut self.points[particle], &self.pieces[piece as usize]);
            cart.step = piece.guided(cart.step + piece.centrifugal(cart.step));
        }
    }

    /// Takes a cart that has stepped past the end of its piece round the corner, with its speed.
    pub(super) fn roll(&mut self, stride: &Stride) {
        for (particle, number) in &mut self.carts {
            let cart = &mut self.points[*particle];
            let (mut speed, ahead) =
                (cart.velocity.length(), cart.velocity.dot(self.pieces[*number as usize].tangent()) > 0.0);
            let heading = |piece: &Piece| piece.heading(ahead);
            for _ in 0..MOST_CORNERS {
                let piece = &self.pieces[*number as usize];
                let corner = piece.corners[usize::from(ahead)];
                let beyond = (cart.position - corner).dot(heading(piece));
                if beyond <= 0.0 {
                    break;
                }
                let next = piece.onward(&self.pieces, ahead, speed, stride.gravity, stride.h);
                let onward = next.map_or(DVec3::ZERO, |next| heading(&self.pieces[next as usize]));
                speed *= piece.kept[usize::from(ahead)];
                (cart.position, cart.velocity, *number) =
                    (corner + beyond * onward, speed * onward, next.unwrap_or(*number));
            }
        }
    }
}
