//! The points on which one convex shape rests on another. The features that face each other are clipped to where they
//! overlap as seen along the normal, by Sutherland and Hodgman's method.

use glam::DVec3;
use smallvec::SmallVec;

use super::separation::Separation;
use super::{Convex, Feature, Kind, sign};

pub const MOST_POINTS: usize = 8;
/// Two points are one if they are nearer than this share of a shape's thickness.
pub const DISTINCT: f64 = 1e-2;
/// Two edges are parallel to within this squared sine.
pub const SIDE_BY_SIDE: f64 = 1e-3;
/// A face is edge-on if the cosine between its normal and the contact's is less than this.
pub const EDGE_ON: f64 = 0.2;

type Polygon = SmallVec<[DVec3; 2 * MOST_POINTS]>;

pub struct Manifold {
    /// From the second shape to the first.
    pub normal: DVec3,
    /// The least gap along that.
    pub gap: f64,
    /// On the first's surface, each with its gap.
    pub points: SmallVec<[(DVec3, f64); MOST_POINTS]>,
}

impl Manifold {
    /// It has only the points whose gap is under `margin`. `slop` is small beside both shapes.
    pub fn new(a: &Convex, b: &Convex, slop: f64, margin: f64) -> Self {
        let (Separation { normal, distance, witness }, radii) = (Separation::new(a, b, slop), a.radius + b.radius);
        let mut manifold = Self { normal, gap: distance - radii, points: SmallVec::new() };
        if manifold.gap >= margin {
            return manifold;
        }
        let (ours, tiny) = (a.feature(-normal), DISTINCT * slop);
        let mut all = SmallVec::<[(DVec3, f64); 2 * MOST_POINTS]>::new();
        if b.kind == Kind::Plane {
            all.extend(ours.corners.iter().map(|&corner| (corner, normal.dot(corner - b.center))));
        } else {
            let theirs = b.feature(normal);
            if ours.corners.len() > theirs.corners.len() && theirs.corners.len() < 3 {
                all.extend(clipped(&theirs, &ours, -normal, tiny).map(|(point, gap)| (point + gap * normal, gap)));
            } else {
                all.extend(clipped(&ours, &theirs, normal, tiny));
            }
        }
        all.retain(|point| point.1 - radii < margin);
        let deepest = (0..all.len()).reduce(|least, it| if all[it].1 < all[least].1 - tiny { it } else { least });
        let missed = witness.filter(|_| deepest.is_none_or(|it| all[it].1 > distance + tiny));
        let kept = all.len().min(MOST_POINTS - usize::from(missed.is_some()));
        let spread = (0..kept).map(|nth| all[(deepest.unwrap_or(0) + nth * all.len() / kept) % all.len()]);
        let points = spread.chain(missed.map(|point| (point, distance)));
        manifold.points.extend(points.map(|(point, gap)| (point - a.radius * normal, gap - radii)));
        manifold
    }
}

/// The corners of the part of a feature that lies over another, each with its height above that along `normal`.
fn clipped(subject: &Feature, base: &Feature, normal: DVec3, tiny: f64) -> impl Iterator<Item = (DVec3, f64)> {
    let (mut polygon, mut facing) = (Polygon::from_slice(&subject.corners), base.normal);
    match (&subject.corners[..], &base.corners[..]) {
        (&[a, b], &[c, d]) if (b - a).normalize().cross((d - c).normalize()).length_squared() < SIDE_BY_SIDE => {
            facing = normal.reject_from(d - c).normalize_or_zero();
            clip(&mut polygon, c, (d - c).normalize(), tiny);
            clip(&mut polygon, d, (c - d).normalize(), tiny);
        }
        (_, corners @ [_, _, third, ..]) => {
            let turn = sign(normal.dot((corners[1] - corners[0]).cross(third - corners[1])));
            for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                clip(&mut polygon, from, turn * normal.cross(to - from).normalize_or_zero(), tiny);
            }
        }
        _ => {}
    }
    let (slope, corner) = (facing.dot(normal), base.corners[0]);
    polygon.into_iter().filter(move |_| slope.abs() >= EDGE_ON).map(move |it| (it, facing.dot(it - corner) / slope))
}

/// Keeps what is on the inward side of a plane through a point, or is within `tiny` of that.
fn clip(polygon: &mut Polygon, point: DVec3, inward: DVec3, tiny: f64) {
    let height = |corner: DVec3| inward.dot(corner - point);
    if polygon.iter().all(|&corner| height(corner) >= -tiny) {
        return;
    }
    let before = std::mem::take(polygon);
    let mut keep = |corner: DVec3| {
        let is_new = |other: Option<&DVec3>| other.is_none_or(|it| it.distance_squared(corner) > 4.0 * tiny * tiny);
        if is_new(polygon.first()) && is_new(polygon.last()) && polygon.len() < 2 * MOST_POINTS {
            polygon.push(corner);
        }
    };
    for (&from, &to) in before.iter().zip(before.iter().cycle().skip(1)) {
        let [first, second] = [from, to].map(height);
        if first >= -tiny {
            keep(from);
        }
        if (first >= -tiny) != (second >= -tiny) {
            keep(from.lerp(to, (first / (first - second)).clamp(0.0, 1.0)));
        }
    }
}
