//! A segment that bends round the ridges of colliders. Its length is that of the shortest way round a cylinder, which
//! is a straight line once the cylinder is unrolled:
//!
//! ```text
//! s = t₁ + R θ + t₂        its two tangents and the arc between them, as seen along the axis
//! ℓ = √(s² + z²)           with z along the axis
//! ```
//!
//! So it slides over a bar or an edge of any size, and its ends feel only its tension along those tangents. Places
//! count from its first end at the start of a substep.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, TAU};

use glam::{DQuat, DVec3};

use super::segments::closest_on_segments;

/// A segment has this share of its rope's radius. Particles then pass a little above its arc, where the tangents would
/// vanish, and the climb to that holds a rope back by no more than 1% of its tension.
pub const WRAPPED_RADIUS: f64 = 0.99;
/// A segment does not bend round a ridge with this many times its length for a radius. Its particles carry it, its chord
/// dips by under a fiftieth of its length, and the capstan's exponent is right to 0.3%.
pub const FLAT_RADIUS: f64 = 6.0;
/// Draws the nearest points of a segment and a ridge toward their middles, if they are parallel to within this squared
/// sine.
pub const ALONG_A_RIDGE: f64 = 1e-4;

/// A line about which a collider is round: a box's edge, a capsule's axis, a sphere's centre or a mesh's crease.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ridge {
    pub start: DVec3,
    pub span: DVec3,
    /// With the segment's own, if it is offered to one.
    pub radius: f64,
    /// For a box's edge, the way out between its faces.
    pub outward: DVec3,
    /// Whether a rope can slip off its ends. A mesh's ridge leads on to another.
    pub has_free_ends: bool,
    pub collider: usize,
    /// Its step in the substep.
    pub moved: DVec3,
}

/// Which way round a segment goes. Its ends alone cannot tell.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hook {
    /// The middle of its arc, from the middle of its chord; and the way out there.
    pub apex: DVec3,
    pub normal: DVec3,
    /// It turns by this angle about this axis, from its first end to its second.
    pub axis: DVec3,
    pub angle: f64,
}

/// What a segment bends round in one substep: the convex hull of two parallel cylinders, which may be one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cylinder {
    pub axis: DVec3,
    /// A point on the first's axis, and the way from there to the second's.
    pub pivot: DVec3,
    pub between: DVec3,
    pub radius: f64,
    /// The segment's angle before, which tells whole turns apart.
    pub angle: f64,
}

/// A bent segment. Each pair is for its first end and its second.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bent {
    /// Its length, and how much of that is more than its chord.
    pub length: f64,
    pub surplus: f64,
    pub angle: f64,
    /// Unit vectors: along it, across it, and away from what it bends round.
    pub tangents: [DVec3; 2],
    pub across: [DVec3; 2],
    pub normals: [DVec3; 2],
    /// The lengths of its tangents as seen along the axis, and the share of its length that is seen so.
    pub legs: [f64; 2],
    pub slant: f64,
    /// The point of an axis under the middle of its arc, from its first end.
    pub foot: DVec3,
}

/// A segment that looks for ridges.
pub struct Approach {
    pub span: DVec3,
    /// The guessed steps of its ends.
    pub steps: [DVec3; 2],
    pub rest_length: f64,
    pub hook: Option<Hook>,
}

impl Approach {
    /// How far a ridge may be from the segment's chord, besides its radius, and matter.
    pub fn travel(&self, moved: DVec3) -> f64 {
        self.steps[0].distance(moved).max(self.steps[1].distance(moved))
    }

    /// The ridge that it touches or is about to, and what it then bends round.
    pub fn find(&self, ridges: &[Ridge]) -> Option<(Ridge, Cylinder)> {
        let near = ridges.iter().filter(|ridge| ridge.radius < FLAT_RADIUS * self.rest_length);
        let (ridge, (_, share, normal)) =
            near.filter_map(|it| Some((it, self.nearest(it)?))).min_by(|a, b| a.1.0.total_cmp(&b.1.0))?;
        let (point, is_inside) =
            (ridge.start + share * ridge.span, share > 0.0 && share < 1.0 && ridge.span != DVec3::ZERO);
        let (normal, angle) = self.hook.map_or((normal, 0.0), |hook| (hook.normal, hook.angle));
        // Past a quarter turn, the chord no longer tells which way the segment goes.
        let onward = self.hook.filter(|hook| hook.angle > FRAC_PI_2).map_or(normal.cross(self.span), |hook| hook.axis);
        let (first, second) = (-point, self.span - point);
        let plane = first.cross(second);
        let is_opposite = first.dot(second) < 0.0 && plane.length() < 0.05 * first.length() * second.length();
        if !is_inside && ridge.has_free_ends && self.hook.is_some() && plane.dot(onward) < 0.0 {
            return None;
        }
        let axis = if is_inside {
            ridge.span
        } else if is_opposite || self.hook.is_none() {
            normal.cross(self.span)
        } else {
            plane
        };
        let axis = (axis * axis.dot(onward).signum()).try_normalize()?;
        let one = Cylinder { axis, pivot: point, between: DVec3::ZERO, radius: ridge.radius, angle };
        Some((*ridge, self.hull(one, normal.reject_from_normalized(axis).try_normalize()?, ridge.moved, ridges)))
    }

    /// The gap that is expected at the end of the substep, how far along the ridge that is, and the way out.
    fn nearest(&self, ridge: &Ridge) -> Option<(f64, f64, DVec3)> {
        let [from, to] = self.hook.map_or([DVec3::ZERO, self.span], |hook| [self.span / 2.0 + hook.apex; 2]);
        let (s, t) = closest_on_segments([from, to, ridge.start, ridge.start + ridge.span], ALONG_A_RIDGE);
        let (normal, distance) = (from.lerp(to, s) - (ridge.start + t * ridge.span)).normalize_and_length();
        let side =
            if self.hook.is_none() && normal.dot(ridge.outward) < -0.71 && self.cuts(ridge) { -1.0 } else { 1.0 };
        let closing = if self.hook.is_some() {
            0.0
        } else {
            -side * normal.dot(self.steps[0].lerp(self.steps[1], s) - ridge.moved)
        };
        let gap = side * distance - ridge.radius - closing;
        let slack =
            self.travel(ridge.moved) / 2.0 + if self.hook.is_some() { ridge.radius } else { self.rest_length / 50.0 };
        (gap < slack).then_some((gap, t, side * normal))
    }

    /// Whether each end is beyond one of the two faces at a box's edge. A chord behind that edge then cuts the corner,
    /// and the segment goes round the outside.
    fn cuts(&self, ridge: &Ridge) -> bool {
        let sideways = ridge.span.normalize_or_zero().cross(ridge.outward);
        let is_beyond = |end: DVec3, face: DVec3| (end - ridge.start).dot(face) > -ridge.radius;
        [sideways, -sideways]
            .into_iter()
            .any(|way| is_beyond(DVec3::ZERO, ridge.outward + way) && is_beyond(self.span, ridge.outward - way))
    }

    /// Widens one cylinder to the hull of all that lie under the segment: those that its two tangents touch, or a
    /// circle through them and the highest between them.
    fn hull(&self, one: Cylinder, normal: DVec3, moved: DVec3, ridges: &[Ridge]) -> Cylinder {
        let (Cylinder { axis, radius, angle, .. }, sideways) = (one, self.span.cross(normal).normalize_or(one.axis));
        let normals = [-0.5, 0.5].map(|half| DQuat::from_axis_angle(axis, half * angle) * normal);
        let ends = [DVec3::ZERO, self.span];
        // Each end as far from the middle as it is at any time in the substep.
        let furthest = [0, 1].map(|end| {
            let step = self.steps[end] - moved;
            ends[end] + if [-1.0, 1.0][end] * axis.cross(normals[end]).dot(step) > 0.0 { step } else { DVec3::ZERO }
        });
        // How far each tangent would turn inward to touch there. It grows with the angle.
        let lateness = |end: usize, point: DVec3| {
            let sign = [1.0, -1.0][end];
            let (_, own) = tangent((furthest[end] - point).reject_from_normalized(axis), sign * axis, radius);
            let sine = sign * axis.dot(normals[end].cross(own));
            if own.dot(normals[end]) > 0.0 { sine } else { 2.0 - sine }
        };
        let (mut pivots, mut top) = ([one.pivot; 2], one.pivot);
        for ridge in ridges.iter().filter(|ridge| ridge.radius == radius) {
            let share = -ridge.start.dot(sideways) / ridge.span.dot(sideways);
            let point = ridge.start + share * ridge.span;
            let is_under = (0.0..=1.0).contains(&share)
                && point.length() + point.distance(self.span) < self.rest_length + 2.0 * (self.travel(moved) + radius)
                && (0..2).all(|end| (point - ends[end]).dot(normals[end]) < 0.0)
                && (point - one.pivot).dot(normal) < radius / 2.0;
            if is_under {
                pivots = [0, 1]
                    .map(|end| if lateness(end, point) < lateness(end, pivots[end]) { point } else { pivots[end] });
                top = if (point - top).dot(normal) > 0.0 { point } else { top };
            }
        }
        let [between, up] = [pivots[1], top].map(|point| (point - pivots[0]).reject_from_normalized(axis));
        if between.dot(axis.cross(normal)) < 0.01 * radius {
            return Cylinder { pivot: if pivots[0] == pivots[1] { pivots[0] } else { one.pivot }, ..one };
        }
        let (area, sides) = (axis.dot(up.cross(between)), [up.length(), up.distance(between)]);
        if area < 1e-3 * radius * between.length() || sides[0].min(sides[1]) < 0.25 * sides[0].max(sides[1]) {
            return Cylinder { pivot: pivots[0], between, ..one };
        }
        let centre = axis.cross(up.length_squared() * between - between.length_squared() * up) * (-0.5 / area);
        Cylinder { pivot: pivots[0] + centre, radius: radius + centre.length(), ..one }
    }
}

/// From a point that is square to a cylinder's axis: the length of the tangent that leads round that anticlockwise, and
/// the way out where it touches.
fn tangent(point: DVec3, axis: DVec3, radius: f64) -> (f64, DVec3) {
    let leg = (point.length_squared() - radius * radius).max(0.0).sqrt();
    (leg, (radius * point + leg * axis.cross(point)).normalize_or_zero())
}

impl Cylinder {
    /// A segment with some chord, whose first end has taken a step relative to it. `None` if that is straight.
    pub fn bend(&self, step: DVec3, chord: DVec3) -> Option<Bent> {
        let &Self { axis, radius, mut between, .. } = self;
        let (first, seen) = ((step - self.pivot).reject_from_normalized(axis), chord.reject_from_normalized(axis));
        let touch = |pivots: [DVec3; 2]| {
            [tangent(first - pivots[0], axis, radius), tangent(first + seen - pivots[1], -axis, radius)]
        };
        let (mut pivots, flat) = ([DVec3::ZERO, between], between.cross(axis));
        // An end that has passed its own cylinder leaves the other.
        let [(_, early), (_, late)] = touch(pivots);
        if axis.dot(early.cross(flat)) < 0.0 {
            (pivots, between) = ([between; 2], DVec3::ZERO);
        } else if axis.dot(flat.cross(late)) < 0.0 {
            (pivots, between) = ([DVec3::ZERO; 2], DVec3::ZERO);
        }
        let (legs, normals) = (touch(pivots).map(|it| it.0), touch(pivots).map(|it| it.1));
        let turn = |from: DVec3, to: DVec3| axis.dot(from.cross(to)).atan2(from.dot(to));
        let angle = turn(normals[0], normals[1]);
        let angle = angle + TAU * ((self.angle - FRAC_PI_4 - angle) / TAU).round();
        let (around, along) = (legs[0] + radius * angle + between.length() + legs[1], chord.dot(axis));
        let (length, headings) = (around.hypot(along), normals.map(|normal| axis.cross(normal)));
        let middle = DQuat::from_axis_angle(axis, angle / 2.0) * normals[0];
        let share = (legs[0] + (around - legs[0] - legs[1]) / 2.0) / around;
        (angle > 0.0).then(|| Bent {
            length,
            surplus: length - chord.length(),
            angle,
            tangents: headings.map(|heading| (around * heading + along * axis) / length),
            across: headings.map(|heading| (around * axis - along * heading) / length),
            normals,
            legs,
            slant: around / length,
            foot: pivots[usize::from(between.dot(middle) > 0.0)] - first + share * along * axis,
        })
    }

    /// What is kept of a segment that it has bent.
    pub fn hook(&self, bent: &Bent, chord: DVec3) -> Hook {
        let normal = DQuat::from_axis_angle(self.axis, bent.angle / 2.0) * bent.normals[0];
        Hook { apex: bent.foot + self.radius * normal - chord / 2.0, normal, axis: self.axis, angle: bent.angle }
    }
}
