//! Where points and straight segments are nearest.

use glam::DVec3;

/// How far along each of two segments they are nearest. Those that are parallel to within a squared sine of `centring`
/// are drawn toward their middles.
pub fn closest_on_segments([a, b, c, d]: [DVec3; 4], centring: f64) -> (f64, f64) {
    let (first, second) = (b - a, d - c);
    let (normal, centring) = (first.cross(second), centring * first.length_squared() * second.length_squared());
    let s = share(second.cross(a - c).dot(normal) + 0.5 * centring, normal.length_squared() + centring);
    let t = along(a + s * first, c, d);
    (along(c + t * second, a, b), t)
}

/// How far along a segment its nearest place to a point lies.
pub fn along(point: DVec3, from: DVec3, to: DVec3) -> f64 {
    share((point - from).dot(to - from), from.distance_squared(to))
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole).clamp(0.0, 1.0) } else { 0.0 }
}
