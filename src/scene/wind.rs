//! The air that ropes and cloth move through.

use std::f64::consts::TAU;

use glam::DVec3;

use super::check::{self, Checked};
use crate::scatter::scatter;

/// Gusts are this many waves, each shorter than the last by this factor.
const WAVES: i32 = 6;
const SHORTER: f64 = 0.63;

/// Air that is still, steady or gusty.
///
/// A rope feels ½·density·coefficient·diameter·speed² on each metre, from the part of the air's speed that is square
/// to it. Cloth that is square to the air feels ½·density·coefficient·speed² on each square metre.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Wind {
    pub(crate) velocity: DVec3,
    pub(crate) air_density: f64,
    pub(crate) drag_coefficient: f64,
    pub(crate) lift_coefficient: Option<f64>,
    pub(crate) skin_coefficient: f64,
    pub(crate) gusts: f64,
    pub(crate) gust_size: f64,
    pub(crate) seed: u64,
}

/// One wave of the gusts: `amplitude`·sin(2π·(`wave`·position + `phase` − `frequency`·time)).
#[derive(Clone, Copy, Debug)]
pub struct Gust {
    pub amplitude: DVec3,
    pub wave: DVec3,
    pub phase: f64,
    pub frequency: f64,
}

impl Gust {
    pub fn at(&self, position: DVec3, time: f64) -> DVec3 {
        self.amplitude * (TAU * (self.wave.dot(position) + self.phase - self.frequency * time)).sin()
    }
}

impl Wind {
    /// Steady air of 1.2 kg/m³ with this velocity, in m/s, and a drag coefficient of 1.
    pub fn new(velocity: impl Into<DVec3>) -> Self {
        Self {
            velocity: velocity.into(),
            air_density: 1.2,
            drag_coefficient: 1.0,
            lift_coefficient: None,
            skin_coefficient: 0.02,
            gusts: 0.0,
            gust_size: 4.0,
            seed: 0,
        }
    }

    /// The density of the air, in kg/m³.
    pub fn air_density(self, air_density: f64) -> Self {
        Self { air_density, ..self }
    }

    /// The drag coefficient, which has no unit. On cloth at an angle α to the air, it is multiplied by sin²α.
    pub fn drag_coefficient(self, drag_coefficient: f64) -> Self {
        Self { drag_coefficient, ..self }
    }

    /// The coefficient of lift on cloth, which is multiplied by sin α·cos α. The default is the drag coefficient,
    /// with which the two together are square to the cloth.
    pub fn lift_coefficient(self, lift_coefficient: f64) -> Self {
        Self { lift_coefficient: Some(lift_coefficient), ..self }
    }

    /// The coefficient of the drag of air that runs along cloth, for both sides together. The default is 0.02.
    pub fn skin_coefficient(self, skin_coefficient: f64) -> Self {
        Self { skin_coefficient, ..self }
    }

    /// Adds gusts, whose speed has this root mean square, in m/s. They drift with the wind.
    pub fn gusts(self, gusts: f64) -> Self {
        Self { gusts, ..self }
    }

    /// The length of the largest gusts, in m. The smallest are a tenth as long. The default is 4.
    pub fn gust_size(self, gust_size: f64) -> Self {
        Self { gust_size, ..self }
    }

    /// Chooses the gusts. One seed gives the same ones on every backend and at every frame rate.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The air's velocity, in m/s, at a position in m and a time in s.
    pub fn velocity_at(&self, position: impl Into<DVec3>, time: f64) -> DVec3 {
        self.field(time)(position.into())
    }

    /// The same for many positions.
    pub(crate) fn field(&self, time: f64) -> impl Fn(DVec3) -> DVec3 + use<> {
        let (velocity, gusts) = (self.velocity, self.waves());
        move |position| velocity + gusts.iter().map(|gust| gust.at(position, time)).sum::<DVec3>()
    }

    /// About the fastest that it blows, in m/s.
    pub(crate) fn speed(&self) -> f64 {
        self.velocity.length() + self.gusts
    }

    /// The force on a square metre at 1 m/s, in N.
    pub(crate) fn pressure(&self) -> f64 {
        0.5 * self.air_density * self.drag_coefficient
    }

    /// The same for drag, lift and skin drag.
    pub(crate) fn pressures(&self) -> [f64; 3] {
        let lift = self.lift_coefficient.unwrap_or(self.drag_coefficient);
        [self.drag_coefficient, lift, self.skin_coefficient].map(|coefficient| 0.5 * self.air_density * coefficient)
    }

    /// Each swings square to its own direction, so no air piles up, and with Kolmogorov's share of the speed.
    pub(crate) fn waves(&self) -> Vec<Gust> {
        let (mut random, count) = (scatter(self.seed), if self.gusts > 0.0 { WAVES } else { 0 });
        let strength = |index: i32| SHORTER.powi(index).cbrt();
        let scale = self.gusts * (2.0 / (0..WAVES).map(|index| strength(index).powi(2)).sum::<f64>()).sqrt();
        let wave = |index: i32| {
            let (direction, length) = (random().normalize_or(DVec3::X), self.gust_size * SHORTER.powi(index));
            let swing = direction.cross(random()).normalize_or(direction.any_orthonormal_vector());
            let (amplitude, wave) = (swing * scale * strength(index), direction / length);
            // An eddy also turns over, which is all that it does in still air.
            Gust {
                amplitude,
                wave,
                phase: random().x,
                frequency: wave.dot(self.velocity) + amplitude.length() / length,
            }
        };
        (0..count).map(wave).collect()
    }

    pub(crate) fn validate(&self) -> Checked {
        const SHARE: &str = "parts of the air's pressure";
        check::vector("wind.velocity", self.velocity, "m/s")?;
        check::not_negative("wind.air_density", self.air_density, "kg/m³")?;
        check::not_negative("wind.drag_coefficient", self.drag_coefficient, SHARE)?;
        self.lift_coefficient.map_or(Ok(()), |lift| check::not_negative("wind.lift_coefficient", lift, SHARE))?;
        check::not_negative("wind.skin_coefficient", self.skin_coefficient, SHARE)?;
        check::not_negative("wind.gusts", self.gusts, "m/s")?;
        check::between("wind.gust_size", self.gust_size, 1e-6..=check::LARGEST, "m")
    }
}
