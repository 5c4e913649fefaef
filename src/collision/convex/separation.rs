//! The direction in which two convex shapes are furthest apart, or overlap least.
//!
//! Two boxes have it among 15 separating axes. Any other pair takes the best of a few axes as a guess, and is then drawn
//! apart along that until the Gilbert–Johnson–Keerthi distance algorithm (GJK) can improve it. So no overlap ever has to
//! be measured from inside.

use glam::DVec3;

use super::{Convex, Kind, sign};

/// A direction replaces an earlier one only if it is better by this share of the pair's slop.
pub const AXIS_PREFERENCE: f64 = 1e-3;
pub const REFINEMENTS: u32 = 3;
pub const GJK_ITERATIONS: u32 = 16;
/// GJK stops once it can gain no more than this share of the distance.
pub const GJK_TOLERANCE: f64 = 1e-5;

pub struct Separation {
    /// From the second shape to the first.
    pub normal: DVec3,
    /// Between their cores along that; negative if they overlap.
    pub distance: f64,
    /// The first core's nearest point, if GJK has found it.
    pub witness: Option<DVec3>,
}

impl Separation {
    pub fn new(a: &Convex, b: &Convex, slop: f64) -> Self {
        let between = a.center - b.center;
        if b.kind == Kind::Plane {
            let normal = b.axes.y_axis;
            return Self { normal, distance: normal.dot(between + a.support(-normal)), witness: None };
        }
        let mut best = Self { normal: DVec3::Y, distance: f64::MIN, witness: None };
        let offer = |best: &mut Self, normal: DVec3| {
            let distance = normal.dot(between + a.support(-normal) - b.support(normal));
            let is_better = distance > best.distance + AXIS_PREFERENCE * slop;
            if is_better {
                (best.normal, best.distance) = (normal, distance);
            }
            is_better
        };
        let toward = |axis: DVec3| axis * sign(axis.dot(between));
        for shape in [b, a] {
            for axis in 0..if shape.kind == Kind::Triangle { 1 } else { 3 } {
                offer(
                    &mut best,
                    toward(if shape.kind == Kind::Triangle { shape.normal() } else { shape.axes.col(axis) }),
                );
            }
        }
        if a.is_box() && b.is_box() {
            let crossings = (0..9).map(|pair| a.axes.col(pair / 3).cross(b.axes.col(pair % 3)));
            for crossing in crossings.filter(|it| it.length_squared() > super::SIDE_BY_SIDE) {
                offer(&mut best, toward(crossing.normalize()));
            }
            return best;
        }
        // Shrunk a little, shapes that only touch have a way between them.
        let shrunk = [a, b]
            .map(|it| if it.radius > 0.0 || it.thickness == 0.0 { 1.0 } else { 1.0 - (slop / it.thickness).min(0.5) });
        let way = nearest(a, b, between, shrunk, best.normal).0;
        offer(&mut best, way.normalize_or(DVec3::Y));
        for _ in 0..REFINEMENTS {
            let shift = (slop - best.distance).max(0.0);
            let (way, witness) = nearest(a, b, between + shift * best.normal, [1.0; 2], best.normal);
            best.witness = Some(a.center + witness);
            let normal = way.normalize_or(best.normal);
            // A sphere's normal must be exact, however little it gains.
            if shift == 0.0 && (a.radius > 0.0 || b.radius > 0.0) {
                (best.normal, best.distance) = (normal, way.length());
                break;
            }
            if !offer(&mut best, normal) {
                break;
            }
        }
        best
    }
}

/// GJK, with the first centre at `between` from the second and each core scaled. Returns the shortest way from the second
/// core to the first, and its end on the first from that one's centre.
fn nearest(a: &Convex, b: &Convex, between: DVec3, scales: [f64; 2], guess: DVec3) -> (DVec3, DVec3) {
    let corner = |way: DVec3| {
        let on_a = a.support(-way);
        (between + scales[0] * on_a - scales[1] * b.support(way), on_a)
    };
    let (mut simplex, mut count) = ([corner(guess); 3], 1);
    let mut nearest = simplex[0];
    for _ in 0..GJK_ITERATIONS {
        let (new, squared) = (corner(nearest.0), nearest.0.length_squared());
        if squared - nearest.0.dot(new.0) <= GJK_TOLERANCE * squared {
            break;
        }
        // The nearest point is now on a part of the simplex that has the new corner.
        let mut best = (nearest, simplex, count);
        for i in 0..count {
            for j in i..count {
                let [first, second] = [simplex[i], simplex[j]];
                let [u, v] = [first.0 - new.0, second.0 - new.0];
                let normal = u.cross(v);
                let [s, t] = match i == j {
                    true => [(-new.0.dot(u) / u.length_squared()).clamp(0.0, 1.0), 0.0],
                    false => [v.cross(new.0), new.0.cross(u)].map(|it| it.dot(normal) / normal.length_squared()),
                };
                let way = if i == j { new.0 + s * u } else { new.0.project_onto(normal) };
                if s >= 0.0 && t >= 0.0 && s + t <= 1.0 && way.length_squared() < best.0.0.length_squared() {
                    let witness = new.1 + s * (first.1 - new.1) + t * (second.1 - new.1);
                    best = ((way, witness), [new, first, second], if i == j { 2 } else { 3 });
                }
            }
        }
        if best.0 == nearest {
            break;
        }
        (nearest, simplex, count) = best;
    }
    nearest
}
