//! Vectors, particles and parts as Python gives them, and arrays and records as it gets them.

use numpy::ndarray::Array2;
use numpy::{Element, IntoPyArray, PyArray2};
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use tautline::Scene;
use tautline::glam::DVec3;

use crate::errors::{Raise, invalid};

pub type Rows<'py, T> = Bound<'py, PyArray2<T>>;

/// `key` names the argument in an error.
pub fn vector(key: &str, value: &Bound<PyAny>) -> PyResult<DVec3> {
    let wrong = |_| invalid(format!("{key}: {value:?} is not a vector\n  hint: give three numbers, as in [0, 1, 0]"));
    value.extract::<[f64; 3]>().map(DVec3::from).map_err(wrong)
}

/// A place in a list, from its end if it is negative; or a name.
#[derive(FromPyObject)]
pub enum Which {
    #[pyo3(annotation = "int")]
    Number(i64),
    #[pyo3(annotation = "str")]
    Name(String),
}

fn index(kind: &str, number: i64, count: usize) -> PyResult<usize> {
    let place = usize::try_from(if number < 0 { number + count as i64 } else { number }).ok().filter(|&it| it < count);
    place.ok_or_else(|| invalid(format!("there is no {kind} {number}\n  hint: there are {count}, numbered from 0")))
}

impl Which {
    pub fn particle(&self, scene: &Scene) -> PyResult<usize> {
        match self {
            Self::Number(number) => index("particle", *number, scene.particle_count()),
            Self::Name(name) => scene.find(name).and_then(|point| scene.number_of(point)).or_raise(),
        }
    }
}

pub fn rows<T: Element + Copy, const N: usize>(py: Python<'_>, rows: impl IntoIterator<Item = [T; N]>) -> Rows<'_, T> {
    let rows = Vec::from_iter(rows);
    Array2::from_shape_vec((rows.len(), N), rows.into_flattened()).expect("each row has N").into_pyarray(py)
}

/// Rows of particles' numbers, which can index an array.
pub fn numbers<const N: usize>(py: Python<'_>, all: impl IntoIterator<Item = [usize; N]>) -> Rows<'_, i64> {
    rows(py, all.into_iter().map(|row| row.map(|number| number as i64)))
}

/// One of the named tuples in `tautline/records.py`.
pub fn record<'py>(py: Python<'py>, name: &str, fields: impl PyCallArgs<'py>) -> PyResult<Bound<'py, PyAny>> {
    py.import("tautline.records")?.getattr(name)?.call1(fields)
}
