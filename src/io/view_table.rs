//! A scene file's `[view]`, and its colours.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use super::tables::{Built, Vector};
use crate::error::Invalid;
use crate::scene::Appearance;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct ViewTable {
    /// Degrees round to the right.
    yaw: Option<f64>,
    /// Degrees above.
    pitch: Option<f64>,
    /// At 1 the whole of the motion just fits.
    zoom: Option<f64>,
    /// m from the middle of the motion.
    pan: Option<Vector>,
    /// What the colours show.
    #[serde(alias = "color_by")]
    #[schemars(default, schema_with = "super::schema::gauges")]
    colour_by: Option<String>,
    /// The value that gets the last colour.
    range: Option<f64>,
    /// Whether particles are dots, and all that joins them lines.
    wireframe: Option<bool>,
    /// Whether loose particles and the ends of ropes leave trails.
    trails: Option<bool>,
    /// Whether a ground is drawn. Nothing touches it.
    ground: Option<bool>,
    /// Whether shadows are drawn.
    shadows: Option<bool>,
}

impl ViewTable {
    pub fn build(&self) -> Built<Appearance> {
        let (usual, gauge) = (Appearance::default(), self.colour_by.as_deref());
        let gauge = gauge.filter(|name| !name.eq_ignore_ascii_case("none")).map(str::parse).transpose();
        Ok(Appearance {
            yaw: self.yaw.map(f64::to_radians),
            pitch: self.pitch.map(f64::to_radians),
            zoom: self.zoom.unwrap_or(usual.zoom),
            pan: self.pan.map_or(usual.pan, Into::into),
            colour_by: gauge.map_err(|unknown: Invalid| unknown.within("view.colour_by"))?,
            range: self.range,
            wireframe: self.wireframe.unwrap_or(usual.wireframe),
            trails: self.trails.unwrap_or(usual.trails),
            ground: self.ground.unwrap_or(usual.ground),
            shadows: self.shadows.unwrap_or(usual.shadows),
        })
    }
}

#[derive(Clone, Copy)]
pub struct Colour(pub [u8; 3]);

impl<'de> Deserialize<'de> for Colour {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let digits = text.trim().trim_start_matches('#');
        let value = u32::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 6 && !digits.starts_with('+'));
        let wrong =
            || de::Error::invalid_value(de::Unexpected::Str(&text), &r##"red, green and blue as in "#ffb03b""##);
        let [_, rgb @ ..] = value.ok_or_else(wrong)?.to_be_bytes();
        Ok(Self(rgb))
    }
}
