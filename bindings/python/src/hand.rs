//! Dragging things about, as the mouse does in the window.

use numpy::PyArray1;
use pyo3::prelude::*;
use tautline::Target;

use crate::arguments::{Which, vector};
use crate::errors::{Raise, invalid};
use crate::simulation::Simulation;

/// Holds one thing of a simulation, with only as much force and speed as the scene can bear.
#[pyclass(module = "tautline")]
pub struct Hand {
    simulation: Py<Simulation>,
    held: Option<tautline::Hand>,
}

#[pymethods]
impl Simulation {
    /// Takes hold of a particle, a body, a collider or an attractor.
    #[pyo3(signature = (particle = None, *, body = None, collider = None, attractor = None))]
    fn grab(
        this: Bound<Self>,
        particle: Option<Which>,
        body: Option<Which>,
        collider: Option<Which>,
        attractor: Option<Which>,
    ) -> PyResult<Hand> {
        let mut own = this.try_borrow_mut()?;
        let target = match (particle, body, collider, attractor) {
            (Some(it), None, None, None) => Target::Particle(own.find(it)?),
            (None, Some(it), None, None) => Target::Body(own.part("body", it)?),
            (None, None, Some(it), None) => Target::Collider(own.part("collider", it)?),
            (None, None, None, Some(it)) => Target::Attractor(own.part("attractor", it)?),
            _ => return Err(invalid("give just one of `particle`, `body`, `collider` and `attractor`".into())),
        };
        Ok(Hand { held: Some(own.changed().grab(target).or_raise()?), simulation: this.clone().unbind() })
    }
}

fn released() -> PyErr {
    invalid("this hand has let go\n  hint: `grab` takes hold again".into())
}

#[pymethods]
impl Hand {
    /// Where the thing is now, in m.
    #[getter]
    fn position<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(PyArray1::from_slice(py, &self.held.as_ref().ok_or_else(released)?.position().to_array()))
    }

    /// Advances the simulation by a frame, and pulls toward a goal, in m. With `pose`, time stands still for all else.
    #[pyo3(signature = (goal, *, pose = false))]
    fn step(&mut self, py: Python, goal: &Bound<PyAny>, pose: bool) -> PyResult<()> {
        let (hand, goal) = (self.held.as_mut().ok_or_else(released)?, vector("goal", goal)?);
        let mut simulation = self.simulation.try_borrow_mut(py)?;
        let own = simulation.changed();
        py.detach(|| if pose { hand.pose(own, goal) } else { hand.step(own, goal) }).or_raise()
    }

    /// Lets go. What was pinned is pinned again, where it now is.
    fn release(&mut self, py: Python) -> PyResult<()> {
        self.held.take().ok_or_else(released)?.release(self.simulation.try_borrow_mut(py)?.changed()).or_raise()
    }
}
