//! The three solvers, each on three backends, and the choice among them.

#[cfg(test)]
pub mod compiler_tests;
#[cfg(test)]
pub mod cpu_tests;
pub mod explicit;
#[cfg(test)]
pub mod gpu_tests;
pub mod implicit;
pub mod program;
pub mod schedule;
pub mod speed_limit;
pub mod xpbd;
