//! Polylines that carts ride.

use glam::DVec3;

use super::Scene;
use super::check::{self, Checked};
use crate::error::Invalid;

/// In m. Points closer than this to the one before are repeats of it.
const SAME_POINT: f64 = 1e-9;
/// The device holds a piece's number in an f32.
pub const MOST_PIECES: usize = 1_000_000;
/// A cart rounds at most this many corners in one substep, which bounds a loop on the device.
pub const MOST_CORNERS: usize = 1024;

/// About 20°, in radians. Corners that turn by less are samples of a smooth curve.
pub const GENTLE_TURN: f64 = 0.35;

/// A fixed polyline. A particle that [rides](crate::Particle::on_track) it cannot leave it, even upside down.
///
/// Speed carries round its corners, and a cart stops dead at either end.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Track {
    pub(crate) points: Vec<DVec3>,
    pub(crate) friction: f64,
    pub(crate) closed: bool,
}

/// One straight piece of a track. Pieces are numbered across all tracks in turn.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub track: usize,
    /// Its start and its end.
    pub corners: [DVec3; 2],
    /// The pieces that adjoin its start and its end.
    pub neighbours: [Option<u32>; 2],
    pub friction: f64,
    /// Its share of the gentle corners at its ends, over its length; in 1/m. Only friction feels it, so a smooth track
    /// has none.
    pub curvature: DVec3,
    /// The share of its speed that friction leaves a cart at each end, if that is a sharp corner: e^(−μ·angle).
    pub kept: [f64; 2],
}

impl Track {
    /// A frictionless track through these points, in m.
    pub fn through(points: impl IntoIterator<Item = impl Into<DVec3>>) -> Self {
        Self { points: points.into_iter().map(Into::into).collect(), friction: 0.0, closed: false }
    }

    /// Coulomb's μ, the same at rest and in motion. It acts on the whole force against the track, that of turning
    /// included.
    pub fn friction(self, friction: f64) -> Self {
        Self { friction, ..self }
    }

    /// Joins its last point to its first.
    pub fn closed(self) -> Self {
        Self { closed: true, ..self }
    }

    /// Its distinct points in order; a closed track ends on its first again.
    fn corners(&self) -> Vec<DVec3> {
        let mut corners = self.points.clone();
        corners.extend(self.points.first().filter(|_| self.closed));
        corners.dedup_by(|next, last| next.distance(*last) < SAME_POINT);
        corners
    }

    pub(super) fn validate(&self) -> Checked {
        check::count("points", self.points.len(), 2..=MOST_PIECES)?;
        check::each("points", &self.points, |&point| check::vector("", point, "m"))?;
        if self.corners().len() < 2 {
            return Err(Invalid::new("points", "are all the same point").hint("a track needs a length"));
        }
        check::not_negative("friction", self.friction, "parts of the normal force")
    }
}

impl Piece {
    pub fn tangent(&self) -> DVec3 {
        (self.corners[1] - self.corners[0]).normalize()
    }

    pub fn length(&self) -> f64 {
        self.corners[0].distance(self.corners[1])
    }

    fn with_corners(mut self, all: &[Self]) -> Self {
        for (end, number) in self.neighbours.into_iter().enumerate() {
            let Some(other) = number.map(|number| &all[number as usize]) else { continue };
            let turn = (other.tangent() - self.tangent()) * [-1.0, 1.0][end];
            if turn.length() >= GENTLE_TURN {
                self.kept[end] = (-self.friction * other.tangent().angle_between(self.tangent())).exp();
                continue;
            }
            // A straight that leads into a curve is long, and takes little of their corner.
            let share = 1.0 / (1.0 + (self.length() / other.length()).powi(2));
            self.curvature += turn.reject_from_normalized(self.tangent()) * (share / self.length());
        }
        self
    }

    pub fn nearest(&self, point: DVec3) -> DVec3 {
        self.corners[0] + self.tangent() * (point - self.corners[0]).dot(self.tangent()).clamp(0.0, self.length())
    }
}

impl Scene {
    pub(crate) fn pieces(&self) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for (index, track) in self.tracks.iter().enumerate() {
            let corners = track.corners();
            let (first, last) = (pieces.len() as u32, (pieces.len() + corners.len() - 2) as u32);
            pieces.extend((first..).zip(corners.windows(2)).map(|(number, pair)| Piece {
                track: index,
                corners: [pair[0], pair[1]],
                neighbours: [
                    if number > first { Some(number - 1) } else { track.closed.then_some(last) },
                    if number < last { Some(number + 1) } else { track.closed.then_some(first) },
                ],
                friction: track.friction,
                curvature: DVec3::ZERO,
                kept: [1.0; 2],
            }));
        }
        pieces.iter().map(|piece| if piece.friction > 0.0 { piece.with_corners(&pieces) } else { *piece }).collect()
    }

    /// Whether friction acts on any cart's force of turning.
    pub(crate) fn has_rough_curves(&self) -> bool {
        self.has_carts() && self.pieces().iter().any(|piece| piece.curvature != DVec3::ZERO)
    }
}
