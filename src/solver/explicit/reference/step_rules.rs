//! A course's corrections to the step that a substep proposes.

use glam::DVec3;

use super::Point;
use crate::scene::{Collider, Link, PLANE_GAP};

/// Moves each point by `share` of the mean of the moves that would put it `distance` from each closer one.
/// Only the pairs that are `seen` count.
pub fn repel(points: &mut [Point], distance: f64, share: f64, seen: impl Fn(DVec3, DVec3) -> bool) {
    // Points that are close are close along any line, and few grids have rows square to this one.
    let line = DVec3::new(0.7, 0.53, 0.47).normalize();
    let mut order: Vec<(f64, usize)> = points.iter().map(|point| point.end().dot(line)).zip(0..).collect();
    order.retain(|(along, _)| along.is_finite());
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut sums = vec![(DVec3::ZERO, 0.0); points.len()];
    for (rank, &(along, a)) in order.iter().enumerate() {
        for &(_, b) in order[rank + 1..].iter().take_while(|(further, _)| further - along < distance) {
            let away = points[a].end() - points[b].end();
            if away.length_squared() < distance * distance && seen(points[a].end(), points[b].end()) {
                let push = away.normalize_or_zero() * (distance - away.length());
                sums[a] = (sums[a].0 + push, sums[a].1 + 1.0);
                sums[b] = (sums[b].0 - push, sums[b].1 + 1.0);
            }
        }
    }
    for (point, (sum, count)) in points.iter_mut().zip(sums).filter(|(point, (_, count))| !point.fixed && *count > 0.0)
    {
        point.step += share * sum / count;
    }
}

/// A step that would end inside a collider ends on its surface instead, and only the share `kept` of it is taken.
/// A plane is thin, and holds a point on the side that it comes from.
pub fn bump(point: &mut Point, collider: &Collider, kept: f64) {
    let offset = point.end() - collider.center;
    let (way_out, depth) = if collider.is_plane() {
        let normal = collider.axes().y_axis;
        let way_out = if (point.position - collider.center).dot(normal) >= 0.0 { normal } else { -normal };
        (way_out, PLANE_GAP + point.radius - offset.dot(way_out))
    } else {
        (offset.normalize_or_zero(), collider.radius + point.radius - offset.length())
    };
    if depth > 0.0 {
        point.step = kept * (point.step + depth * way_out);
    }
}

/// Shortens each spring in turn to `ratio` times its rest length. The lighter end moves the further.
pub fn limit(points: &mut [Point], springs: &[Link], ratio: f64) {
    for &Link { ends: [a, b], law } in springs {
        let span = points[b].end() - points[a].end();
        let excess = span.length() - ratio * law.rest_length;
        let [first, second] = [a, b].map(|end| points[end].inverse_mass());
        if excess > 0.0 && first + second > 0.0 {
            let correction = span.normalize() * excess / (first + second);
            points[a].step += first * correction;
            points[b].step -= second * correction;
        }
    }
}
