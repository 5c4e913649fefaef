//! Perfectly inelastic contact, tried against every sphere. A step **d** ends at the least share *t* for which
//!
//! ```text
//! |x + t d − c| = R + r
//! ```
//!
//! and the velocity becomes zero there.

use glam::DVec3;

use super::Point;
use crate::scene::{Collider, SKIN};

/// Ends a point's step at the first sphere in its way, where it stops dead. Returns that sphere.
pub fn strike<'a>(point: &mut Point, spheres: &'a [Collider]) -> Option<&'a Collider> {
    let met = spheres.iter().filter_map(|sphere| Some((sweep(point, sphere)?, sphere)));
    let (share, sphere) = met.min_by(|a, b| a.0.total_cmp(&b.0))?;
    (point.step, point.velocity, point.stopped) = (share * point.step, DVec3::ZERO, true);
    Some(sphere)
}

/// The share of its step after which a point strikes a sphere, if it does.
fn sweep(point: &Point, sphere: &Collider) -> Option<f64> {
    let offset = point.position - sphere.center;
    let radius = sphere.radius + point.radius;
    if offset.length() <= radius + SKIN * sphere.contact_scale(offset, radius) {
        let pressed_in = offset.dot(point.step) < 0.0 || offset.dot(point.velocity) < 0.0;
        return pressed_in.then_some(0.0);
    }
    // The smaller root of |offset + t·step|² = radius², which is a·t² + 2b·t + c = 0.
    let (a, b, c) = (point.step.length_squared(), offset.dot(point.step), offset.length_squared() - radius * radius);
    let discriminant = b * b - a * c;
    if b >= 0.0 || discriminant < 0.0 {
        return None;
    }
    Some(c / (discriminant.sqrt() - b)).filter(|&t| t <= 1.0)
}
