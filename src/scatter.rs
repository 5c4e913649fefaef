//! Random vectors that a seed fixes for good, which no crate's generator promises.

use glam::DVec3;

/// Vectors within half a unit of zero along each axis, by SplitMix64.
pub fn scatter(seed: u64) -> impl FnMut() -> DVec3 {
    let mut counter = seed.rotate_left(40);
    move || {
        counter = counter.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (counter ^ counter >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        DVec3::from_array([16, 32, 48].map(|shift| f64::from((mixed >> shift) as u16) / 65_536.0 - 0.5))
    }
}
