//! How a scene asks to be drawn. None of it changes the motion.

use std::fmt;
use std::str::FromStr;

use glam::DVec3;

use super::check::{self, Checked};
use super::{Cloth, Collider, Particle, Rope, Scene};
use crate::error::{Invalid, choose};

/// Where a scene is seen from, and what is shown of it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Appearance {
    /// How far round to the right the camera stands, in radians; `None` suits the scene.
    pub yaw: Option<f64>,
    /// How far above the scene it stands, in radians; `None` suits the scene.
    pub pitch: Option<f64>,
    /// At 1, the whole of the motion just fits.
    pub zoom: f64,
    /// From the middle of the motion to the middle of the picture, in m.
    pub pan: DVec3,
    /// What the colours show; `None` for each part's own.
    pub colour_by: Option<Gauge>,
    /// The value that gets the last of those colours, in the gauge's unit; `None` follows the scene.
    pub range: Option<f64>,
    /// Whether particles are drawn as dots, and all that joins them as thin lines.
    pub wireframe: bool,
    /// Whether loose particles and the ends of ropes leave trails.
    pub trails: bool,
    /// Whether a ground is drawn beneath a scene that has no floor. Nothing touches it.
    pub ground: bool,
    /// Whether things cast shadows.
    pub shadows: bool,
}

impl Default for Appearance {
    fn default() -> Self {
        Self {
            yaw: None,
            pitch: None,
            zoom: 1.0,
            pan: DVec3::ZERO,
            colour_by: None,
            range: None,
            wireframe: false,
            trails: false,
            ground: true,
            shadows: true,
        }
    }
}

impl Appearance {
    pub(crate) const ZOOMS: std::ops::RangeInclusive<f64> = 1e-2..=1e3;

    pub(crate) fn validate(&self) -> Checked {
        check::finite("view.yaw", self.yaw.unwrap_or_default(), "an angle")?;
        check::between("view.pitch", self.pitch.unwrap_or_default().to_degrees(), -90.0..=90.0, "degrees")?;
        check::between("view.zoom", self.zoom, Self::ZOOMS, "times the size that fits")?;
        check::vector("view.pan", self.pan, "m")?;
        self.range.map_or(Ok(()), |range| check::positive("view.range", range, "the unit of `colour_by`"))
    }
}

/// A quantity that colours can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Gauge {
    /// The largest pull or push among the links at a particle.
    Tension,
    /// The largest change in length among them, over the length at rest.
    Stretch,
    /// The particle's speed.
    Speed,
}

impl Gauge {
    /// Every choice.
    pub const ALL: &[Self] = &[Self::Tension, Self::Stretch, Self::Speed];

    /// Its name in scene files and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tension => "tension",
            Self::Stretch => "stretch",
            Self::Speed => "speed",
        }
    }

    /// The unit of its values.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Tension => "N",
            Self::Stretch => "%",
            Self::Speed => "m/s",
        }
    }
}

impl fmt::Display for Gauge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Gauge {
    type Err = Invalid;

    fn from_str(name: &str) -> Result<Self, Invalid> {
        choose(name, Self::ALL, Self::name)
    }
}

impl Scene {
    /// How it asks to be drawn.
    pub fn appearance(&self) -> Appearance {
        self.appearance
    }

    /// Sets how it asks to be drawn.
    pub fn set_appearance(&mut self, appearance: Appearance) -> &mut Self {
        self.appearance = appearance;
        self
    }
}

macro_rules! coloured {
    ($($part:ty),*) => {$(
        impl $part {
            /// The colour in which it is drawn: red, green and blue in sRGB.
            pub fn colour(mut self, colour: [u8; 3]) -> Self {
                self.colour = Some(colour);
                self
            }
        }
    )*};
}

coloured!(Particle, Rope, Cloth, Collider, super::Body);
