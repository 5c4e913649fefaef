//! What the solvers need to know of a settled scene, whichever of them steps it.

pub mod animation;
pub mod colouring;
pub mod precision;
pub mod rates;
pub mod supports;
pub mod topology;
