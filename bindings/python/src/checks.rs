//! `verify` and `compare`.

use std::path::PathBuf;

use pollster::block_on;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tautline::Simulation;
use tautline::frontend::{grades, verification};
use tautline::grade::{Grader, Trace, Verdict};
use tautline::verify::Verifier;

use crate::arguments::record;
use crate::errors::{Raise, invalid};
use crate::scene::Given;
use crate::simulation::{gpu, interruptibly, named, options};

/// Holds a backend against the f64 reference over a whole scene. The default is a hardware GPU, or else the CPU.
#[pyfunction]
#[pyo3(signature = (scene, backend = None, *, tolerance = 1e-4, kernel = None))]
pub fn verify<'py>(
    scene: &Bound<'py, PyAny>,
    backend: Option<&str>,
    tolerance: f64,
    kernel: Option<PathBuf>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, Given { file, scene, .. }) = (scene.py(), Given::new(scene)?);
    let prefers_a_gpu = || kernel.is_some() || gpu().is_ok_and(|gpu| !gpu.is_software());
    let backend = verification::backend(backend.map(named).transpose().or_raise()?, prefers_a_gpu)
        .map_err(|refusal| invalid(format!("backend: {}", refusal.message())))?;
    let mut simulation = py.detach(|| Simulation::new(&scene, options(backend, None, kernel)?)).or_raise()?;
    let mut verifier = block_on(Verifier::new(&mut simulation, tolerance)).or_raise()?;
    interruptibly(py, || block_on(verifier.advance()))?;
    let report = verifier.report();
    let checks = report
        .checks
        .iter()
        .map(|it| record(py, "Check", (it.name, it.passed(), it.error, it.tolerance, it.time, it.particle)));
    let (checks, text) =
        (checks.collect::<PyResult<Vec<_>>>()?, verification::as_text(file.name(), &simulation, &report));
    record(py, "Verification", (report.passed(), simulation.backend().name(), simulation.hardware(), checks, text))
}

/// Grades a trajectory against a scene for an explicit method, and names its mistake.
///
/// That is an array of shape (frames, particles, 2 or 3) whose first frame is the start, or a file's path. `every` is the
/// scene's frames between two of its own, where that does not follow from how many it has.
#[pyfunction]
#[pyo3(signature = (scene, trajectory, *, every = None))]
pub fn compare<'py>(
    scene: &Bound<'py, PyAny>,
    trajectory: &Bound<'py, PyAny>,
    every: Option<i64>,
) -> PyResult<Bound<'py, PyAny>> {
    if let Some(every @ ..=0) = every {
        return Err(invalid(format!("every: must be at least 1, and is {every}")));
    }
    let (py, grader) =
        (scene.py(), Grader::new(&Given::new(scene)?.scene).or_raise()?.every(every.map(|it| it as u64)));
    let (name, verdict) = match trajectory.extract::<PathBuf>() {
        Ok(path) => (path.display().to_string(), py.detach(|| grader.grade(&path))),
        Err(_) => {
            let (name, file) = ("trajectory", py.import("io")?.call_method0("BytesIO")?);
            py.import("numpy")?.call_method1("save", (&file, trajectory, false))?;
            let bytes = file.call_method0("getvalue")?.cast_into::<PyBytes>()?;
            let bytes = bytes.as_bytes();
            (name.into(), py.detach(|| grader.grade_bytes(name, bytes)))
        }
    };
    let verdict = verdict.or_raise()?;
    let text = grades::as_text(&[grades::Row::new(name, Ok((verdict.clone(), Trace::default())))]);
    let (detail, it) = match verdict {
        Verdict::Differs(it) => (it.detail.clone(), Some(it)),
        Verdict::Match { remark, .. } => (remark.unwrap_or_default(), None),
        _ => Default::default(),
    };
    let it = it.as_deref();
    let (cause, frame, particle) = (it.map(|it| it.cause.name()), it.map(|it| it.frame), it.map(|it| it.particle));
    record(py, "Grade", (it.is_none(), cause, detail, frame, particle, text))
}
