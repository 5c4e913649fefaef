//! Coulomb's law.

use crate::simd::width::{Triple, Wide};

/// The part of a vector that lies in a contact's plane.
#[inline(always)]
pub fn tangential<W: Wide>(vector: Triple<W>, normal: Triple<W>) -> Triple<W> {
    vector - normal * vector.dot(normal)
}

/// The friction that would stop all sliding, or as much of it as a limit allows.
#[inline(always)]
pub fn coulomb<W: Wide>(sticking: Triple<W>, limit: W) -> Triple<W> {
    let size = sticking.length();
    sticking * (limit / size).or(size.exceeds(limit), size.like(1.0))
}
