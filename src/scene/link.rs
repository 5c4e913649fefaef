//! Springs and rods between any two particles.

use super::check::{self, Checked};
use super::{Point, Scene};
use crate::error::Invalid;
use crate::units::{In, Metres, NewtonSecondsPerMetre, NewtonsPerMetre};

/// A weightless spring: Hooke's law and damping along its axis, equal and opposite on its two ends.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Spring {
    pub(crate) ends: [Point; 2],
    pub(crate) stiffness: f64,
    pub(crate) rest_length: Option<f64>,
    pub(crate) damping: f64,
    /// Becomes `damping` when the scene is settled.
    pub(crate) damping_ratio: Option<f64>,
    pub(crate) pull_only: bool,
}

impl Spring {
    /// An undamped spring, at rest at the starting distance. `stiffness` is in N/m.
    pub fn between(a: impl Into<Point>, b: impl Into<Point>, stiffness: impl In<NewtonsPerMetre>) -> Self {
        let ends = [a.into(), b.into()];
        Self { ends, stiffness: stiffness.si(), rest_length: None, damping: 0.0, damping_ratio: None, pull_only: false }
    }

    /// The length at which it neither pulls nor pushes, in m.
    pub fn rest_length(self, length: impl In<Metres>) -> Self {
        Self { rest_length: Some(length.si()), ..self }
    }

    /// The damping along its axis, in N·s/m.
    pub fn damping(self, damping: impl In<NewtonSecondsPerMetre>) -> Self {
        Self { damping: damping.si(), damping_ratio: None, ..self }
    }

    /// The damping as a ratio ζ: 0 is none and 1 is critical. It is 2ζ√(k·m) at the start, where m is the pair's
    /// reduced mass and a fixed end counts as infinite.
    pub fn damping_ratio(self, ratio: f64) -> Self {
        Self { damping: 0.0, damping_ratio: Some(ratio), ..self }
    }

    /// Makes it a rubber band, which goes slack instead of pushing.
    pub fn pull_only(self) -> Self {
        Self { pull_only: true, ..self }
    }

    pub(crate) fn validate(&self, scene: &Scene) -> Checked {
        validate_ends(self.ends, scene)?;
        check::not_negative("stiffness", self.stiffness, "N/m")?;
        check::not_negative("damping", self.damping, "N·s/m")?;
        self.damping_ratio.map_or(Ok(()), |ratio| check::not_negative("damping_ratio", ratio, "times critical"))?;
        self.rest_length.map_or(Ok(()), |length| check::positive("rest_length", length, "m"))
    }
}

/// A massless rigid rod, free to turn at both ends.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Rod {
    pub(crate) ends: [Point; 2],
    pub(crate) length: Option<f64>,
}

impl Rod {
    /// A rod as long as the starting distance.
    pub fn between(a: impl Into<Point>, b: impl Into<Point>) -> Self {
        Self { ends: [a.into(), b.into()], length: None }
    }

    /// Its length, in m. If its ends start at another distance, they are moved to fit before frame 0.
    pub fn length(self, length: impl In<Metres>) -> Self {
        Self { length: Some(length.si()), ..self }
    }

    pub(super) fn validate(&self, scene: &Scene) -> Checked {
        validate_ends(self.ends, scene)?;
        self.length.map_or(Ok(()), |length| check::positive("length", length, "m"))?;
        self.validate_pins(scene)
    }

    fn validate_pins(&self, scene: &Scene) -> Checked {
        /// Of its length. Keyframes that turn a rod are joined by chords, so they cannot keep it exactly.
        const MOST_CHANGE: f64 = 1e-3;
        let [Some(a), Some(b)] = self.ends.map(|end| scene.hold(end)) else { return Ok(()) };
        let start = scene.start_of(self.ends[1]) - scene.start_of(self.ends[0]);
        let distance = |time| (start + b.offset(time) - a.offset(time)).length();
        let strays = |&time: &f64| (distance(time) - start.length()).abs() > MOST_CHANGE * start.length();
        let Some(time) = a.0.times().chain(b.0.times()).find(strays) else { return Ok(()) };
        let (from, to) = (start.length(), distance(time));
        let cause = format!(
            "both ends are pins, and their paths take them from {from:.4} m apart to {to:.4} m at t = {time} s"
        );
        Err(Invalid::new("between", cause).hint("free one end, or use a spring"))
    }
}

fn validate_ends(ends: [Point; 2], scene: &Scene) -> Checked {
    ends.iter().try_for_each(|&end| scene.check_point("between", end, scene.ropes.len()))?;
    if scene.untie(ends[0]) == scene.untie(ends[1]) {
        return Err(Invalid::new("between", "both ends are the same particle").hint("name two different particles"));
    }
    Ok(())
}
