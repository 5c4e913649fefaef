//! The library's errors and warnings as Python's.

use std::ffi::CString;

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyUserWarning, PyValueError};
use pyo3::{create_exception, prelude::*};
use tautline::Error;

create_exception!(tautline, SimulationError, PyRuntimeError, "The run blew up, or a rope or a cloth could not follow.");
create_exception!(tautline, DeviceError, PyRuntimeError, "There is no graphics adapter, or it has failed.");
create_exception!(tautline, SceneWarning, PyUserWarning, "Something in a scene is allowed, but is more often a slip.");

pub trait Raise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T, E: Into<Error>> Raise<T> for Result<T, E> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| {
            let error = error.into();
            let message = error.to_string();
            match error {
                Error::BlowUp(_) | Error::Rope(_) => SimulationError::new_err(message),
                Error::NoAdapter | Error::Device(_) => DeviceError::new_err(message),
                Error::TooLarge(_) => PyMemoryError::new_err(message),
                Error::File { source, .. } => std::io::Error::new(source.kind(), message).into(),
                _ => invalid(message),
            }
        })
    }
}

pub fn invalid(message: String) -> PyErr {
    PyValueError::new_err(message)
}

pub fn warn(py: Python, warnings: Vec<String>) -> PyResult<()> {
    warnings.into_iter().try_for_each(|text| PyErr::warn(py, &py.get_type::<SceneWarning>(), &CString::new(text)?, 1))
}
