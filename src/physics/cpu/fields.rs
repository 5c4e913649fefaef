//! Attractors, and the sine that drives and gusts need.

use std::f32::consts::TAU;

use crate::model::precision::SHORTEST_SQUARED;
use crate::physics::layout::Attractor;
use crate::simd::width::{Triple, Wide};

/// The acceleration at `position + remainder`.
#[inline(always)]
pub fn attraction<W: Wide>(attractors: &[Attractor], position: Triple<W>, remainder: Triple<W>) -> Triple<W> {
    let (any, mut pull) = (position.x, Triple::all(position.x.like(0.0)));
    for attractor in attractors {
        let toward = (Triple::like(any, attractor.position) - position)
            + (Triple::like(any, attractor.position_remainder) - remainder);
        let squared = toward.dot(toward) + any.like(attractor.softening * attractor.softening);
        let own = toward * squared.root().inverse() * (any.like(attractor.strength) / squared);
        pull = pull + own.only(squared.exceeds(any.like(SHORTEST_SQUARED)));
    }
    pull
}

/// Taylor's series within a quarter turn of zero. The system's own sine differs between platforms.
#[inline(always)]
pub fn sine_of_turns<W: Wide>(turns: W) -> W {
    let shifted = turns - turns.like(0.25);
    let folded = (shifted - shifted.rounded_down()) - turns.like(0.5);
    let (x, mut series) = ((folded.at_least(-folded) - turns.like(0.25)) * TAU, turns.like(1.0));
    for factor in [110.0_f32, 72.0, 42.0, 20.0, 6.0] {
        series = x.like(1.0) - x * x * factor.recip() * series;
    }
    x * series
}
