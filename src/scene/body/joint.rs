//! Hinges, ball joints and sliders.

use glam::DVec3;

use super::Body;
use crate::error::Invalid;
use crate::scene::check::{self, Checked};
use crate::scene::{Handle, Path, Scene};

/// Joins a [`Body`] to the world, or [`to`](Self::to) another. Its point and its axis are as they start.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Joint {
    pub(crate) freedom: Freedom,
    pub(crate) point: DVec3,
    pub(crate) axis: DVec3,
    pub(crate) to: Option<Handle<Body>>,
    pub(crate) speed: Option<f64>,
    /// In place of that. The speeds are its offsets along x.
    pub(crate) speeds: Option<Path>,
    limit: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Freedom {
    Hinge,
    Ball,
    Slider,
}

impl Joint {
    /// It turns about an axis through a point, in m.
    pub fn hinge(point: impl Into<DVec3>, axis: impl Into<DVec3>) -> Self {
        Self {
            freedom: Freedom::Hinge,
            point: point.into(),
            axis: axis.into(),
            to: None,
            speed: None,
            speeds: None,
            limit: None,
        }
    }

    /// It turns freely about a point, in m.
    pub fn ball(point: impl Into<DVec3>) -> Self {
        Self { freedom: Freedom::Ball, ..Self::hinge(point, DVec3::Y) }
    }

    /// It slides along an axis, and does not turn.
    pub fn slider(axis: impl Into<DVec3>) -> Self {
        Self { freedom: Freedom::Slider, ..Self::hinge(DVec3::ZERO, axis) }
    }

    /// Joins it to a body in place of the world.
    pub fn to(self, body: Handle<Body>) -> Self {
        Self { to: Some(body), ..self }
    }

    /// Drives a hinge at a speed in rad/s, anticlockwise about its axis, or a slider at one in m/s along it.
    pub fn motor(self, speed: f64) -> Self {
        Self { speed: Some(speed), speeds: None, ..self }
    }

    /// Drives it at speeds that change steadily from rest at time 0 through keyframes, each a time in s and a speed as for
    /// [`motor`](Self::motor). It keeps the last.
    pub fn speeds(self, keyframes: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let path = keyframes.into_iter().fold(Path::new(), |path, (time, speed)| path.at(time, [speed, 0.0, 0.0]));
        Self { speed: None, speeds: Some(path), ..self }
    }

    pub(crate) fn top_speed(&self) -> f64 {
        let keyed = self.speeds.iter().flat_map(|path| path.0.0.iter().map(|it| it.1.x));
        keyed.chain(self.speed).map(f64::abs).fold(0.0, f64::max)
    }

    fn is_driven(&self) -> bool {
        self.speed.is_some() || self.speeds.is_some()
    }

    /// The most torque that a hinge's motor has, in N·m, or the most force of a slider's, in N. With no
    /// [`motor`](Self::motor) it is a brake.
    pub fn limit(self, limit: f64) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// The most that it bears along its axis, in N·m or N.
    pub(crate) fn strength(&self) -> f64 {
        self.limit.unwrap_or(if self.is_driven() { f64::INFINITY } else { 0.0 })
    }

    pub(crate) fn key(&self) -> &'static str {
        match self.freedom {
            Freedom::Hinge => "hinge",
            Freedom::Ball => "ball",
            Freedom::Slider => "slider",
        }
    }

    pub(super) fn validate(&self, scene: &Scene, own: usize) -> Checked {
        check::vector("point", self.point, "m")?;
        check::vector("axis", self.axis, "any unit")?;
        if self.axis.length() < check::SMALLEST {
            return Err(Invalid::new("axis", "has no direction").hint("give one such as [0, 0, 1]"));
        }
        if let Some(other) = self.to {
            other.get(scene).map_err(|foreign| foreign.within("to"))?;
            if other.index == own {
                return Err(Invalid::new("to", "is the body itself").hint("name another, or none for the world"));
            }
        }
        let (speed, key, unit) =
            if self.freedom == Freedom::Slider { ("m/s", "force", "N") } else { ("rad/s", "torque", "N·m") };
        if self.freedom == Freedom::Ball && (self.is_driven() || self.limit.is_some()) {
            return Err(Invalid::new("", "a ball joint has no axis to drive or to brake").hint("use a hinge"));
        }
        check::finite("speed", self.speed.unwrap_or_default(), speed)?;
        self.speeds.iter().try_for_each(|path| path.validate("speeds"))?;
        check::not_negative(key, self.limit.unwrap_or_default(), unit)
    }
}
