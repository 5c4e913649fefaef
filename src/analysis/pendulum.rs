//! The simple pendulum at any amplitude, by Jacobi's elliptic functions.

use glam::DVec3;

/// The offset from the pivot and the velocity at any time, for a pendulum that is released from rest.
pub fn released(offset: DVec3, gravity: DVec3) -> Option<impl Fn(f64) -> (DVec3, DVec3)> {
    let (length, down) = (offset.length(), gravity.try_normalize()?);
    let across = offset.reject_from_normalized(down).normalize_or_zero();
    let modulus = (offset.dot(across).atan2(offset.dot(down)) / 2.0).sin();
    let omega = (gravity.length() / length).sqrt();
    // Balanced upright, it has no period.
    (modulus < 1.0).then_some(move |time: f64| {
        let (sn, cn) = amplitude(omega * time, modulus).sin_cos();
        let dn = (1.0 - (modulus * sn).powi(2)).sqrt();
        let angle = 2.0 * (modulus * cn / dn).asin();
        let turning = -2.0 * omega * modulus * (1.0 - modulus * modulus).sqrt() * sn / dn;
        let (sin, cos) = angle.sin_cos();
        (length * (down * cos + across * sin), length * turning * (across * cos - down * sin))
    })
}

/// Jacobi's amplitude am(u, k), by the arithmetic-geometric mean.
fn amplitude(u: f64, modulus: f64) -> f64 {
    /// Each doubles the digits that are right.
    const STEPS: usize = 12;
    let (mut a, mut b) = (1.0, (1.0 - modulus * modulus).sqrt());
    let ratios = [(); STEPS].map(|()| {
        let ratio = (a - b) / (a + b);
        (a, b) = ((a + b) / 2.0, (a * b).sqrt());
        ratio
    });
    ratios.iter().rev().fold(f64::from(1 << STEPS) * a * u, |angle, ratio| (angle + (ratio * angle.sin()).asin()) / 2.0)
}
