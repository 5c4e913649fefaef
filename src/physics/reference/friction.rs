//! Coulomb's law. With **t** the force that would stop all sliding, and *N* the normal force:
//!
//! ```text
//! f = t∥ min(1, μ N / |t∥|)
//! ```
//!
//! Here **t**∥ is the part of **t** in the contact's plane. The same holds for impulses and for corrections.

use glam::DVec3;

/// `limit` is μ*N*. With a normal of zero, no part is taken away.
pub fn coulomb(sticking: DVec3, normal: DVec3, limit: f64) -> DVec3 {
    sticking.reject_from_normalized(normal).clamp_length_max(limit)
}
