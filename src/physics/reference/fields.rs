//! Attractors. One of strength *G* and softening *s*, a way **r** off, gives an acceleration
//!
//! ```text
//! a = G r / (|r|² + s²)^(3/2)
//! ```

use glam::DVec3;

use crate::scene::Attractor;

pub fn attraction(attractors: &[Attractor], position: DVec3) -> DVec3 {
    let pull = |attractor: &Attractor| {
        let toward = attractor.position - position;
        let distance = toward.length().hypot(attractor.softening);
        if distance > 0.0 { attractor.strength * toward / distance.powi(3) } else { DVec3::ZERO }
    };
    attractors.iter().map(pull).sum()
}
