//! The module `tautline._native`. Its types are in `tautline/_native.pyi`.

mod arguments;
mod bodies;
mod checks;
mod controls;
mod errors;
mod hand;
mod picture;
mod readings;
mod scene;
mod simulation;

use pyo3::prelude::*;

/// Runs the `tautline` command, and returns its exit status.
#[pyfunction]
fn command(py: Python, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| tautline::command::main(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::checks::{compare, verify};
    #[pymodule_export]
    use super::command;
    #[pymodule_export]
    use super::errors::{DeviceError, SceneWarning, SimulationError};
    #[pymodule_export]
    use super::hand::Hand;
    #[pymodule_export]
    use super::picture::png;
    #[pymodule_export]
    use super::scene::{load, scenes};
    #[pymodule_export]
    use super::simulation::Simulation;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
