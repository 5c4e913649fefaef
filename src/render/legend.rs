//! What the colours of a gauge mean.

use glam::Vec3;

use crate::scene::Gauge;

/// From cold to hot, ever lighter, and all of it clear against a dark ground.
pub const PALETTE: [[u8; 3]; 6] =
    [[58, 84, 196], [128, 88, 212], [208, 78, 170], [250, 110, 96], [255, 180, 60], [252, 246, 160]];

/// Colours run from zero to `top`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Legend {
    /// What they show.
    pub gauge: Gauge,
    /// In the gauge's unit. Anything more has the same colour.
    pub top: f64,
}

impl Legend {
    /// The colour of a value, in sRGB.
    pub fn colour(&self, value: f64) -> [u8; 3] {
        blend(&PALETTE, (value / self.top) as f32).to_array().map(|channel| channel.round() as u8)
    }

    /// A round top for readings up to about `most`. It stays at the last one's unless that has become a poor fit.
    pub(super) fn fitted(gauge: Gauge, most: f64, last: Option<Self>) -> Self {
        // Below these, f32's rounding is all that there is to see.
        let least = match gauge {
            Gauge::Tension => 1e-6,
            Gauge::Stretch => 0.1,
            Gauge::Speed => 0.01,
        };
        let kept = last.filter(|last| last.gauge == gauge && (last.top / 6.0..=last.top).contains(&most));
        kept.unwrap_or(Self { gauge, top: round_up(most.max(least)) })
    }
}

/// To 1, 2, 3 or 5 times a power of ten.
pub fn round_up(value: f64) -> f64 {
    let power = 10_f64.powi(value.log10().floor() as i32);
    [1.0, 2.0, 3.0, 5.0].map(|digit| digit * power).into_iter().find(|&it| it >= value).unwrap_or(10.0 * power)
}

/// The colour at a share of the way through some.
pub fn blend(stops: &[[u8; 3]], share: f32) -> Vec3 {
    let place = share.clamp(0.0, 1.0) * (stops.len() - 1) as f32;
    let stop = |next: usize| Vec3::from_array(stops[(place as usize + next).min(stops.len() - 1)].map(f32::from));
    stop(0).lerp(stop(1), place.fract())
}
