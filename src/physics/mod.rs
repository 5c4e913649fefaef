//! The laws that the solvers share, each written once for each backend.

pub mod reference;
