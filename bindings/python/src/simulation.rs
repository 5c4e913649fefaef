//! The class `Simulation`: starting, stepping and saving.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use numpy::{PyArray1, PyArray3, PyArrayMethods};
use pyo3::prelude::*;
use tautline::glam::DVec3;
use tautline::{Backend, Camera, Checkpoint, ContactWatch, Gpu, Kernel, Options, Renderer, State};

use crate::errors::{Raise, invalid, warn};
use crate::scene::Given;

/// Long work comes back to Python this often, to hear of Ctrl-C.
const BETWEEN_SIGNALS: Duration = Duration::from_millis(30);

/// A scene in motion. Units are SI, and y is up.
///
/// `scene` is a dict with the keys of a scene file, such a file's path, or a built-in scene's name. `backend` is
/// "auto", "gpu", "cpu" or "reference", and `kernel` is the path of a WGSL file.
///
/// A particle is given by its number, or by a name such as "load" or "cord[-1]". Any other part is given by its number
/// among its kind, or by its name.
#[pyclass(module = "tautline")]
pub struct Simulation {
    pub own: tautline::Simulation,
    pub given: Given,
    /// The last that was read, and whether nothing has happened since.
    state: State,
    is_read: bool,
    pub watch: ContactWatch,
    pub drawing: Option<(Renderer, Camera)>,
}

/// All simulations and pictures share one device, and with it their compiled shaders.
pub fn gpu() -> tautline::Result<&'static Gpu> {
    static GPU: OnceLock<Gpu> = OnceLock::new();
    GPU.get().map_or_else(|| Gpu::open().map(|opened| GPU.get_or_init(|| opened)), Ok)
}

pub fn named(backend: &str) -> tautline::Result<Backend> {
    backend.parse::<Backend>().map_err(|mut unknown| {
        unknown.key = "backend".into();
        unknown.into()
    })
}

pub fn options(backend: Backend, threads: Option<i64>, kernel: Option<PathBuf>) -> tautline::Result<Options> {
    let (threads, kernel) = (threads.map(|it| it.max(0) as usize), kernel.map(Kernel::open).transpose()?);
    let options = Options::new(backend).threads(threads).kernel(kernel);
    Ok(if backend == Backend::Gpu { options.gpu(gpu()?) } else { options })
}

/// Does `work` without the GIL until it returns false.
pub fn interruptibly(py: Python, mut work: impl FnMut() -> tautline::Result<bool> + Send) -> PyResult<()> {
    let mut a_while = || {
        let began = Instant::now();
        while began.elapsed() < BETWEEN_SIGNALS {
            if !work()? {
                return Ok(false);
            }
        }
        Ok::<_, tautline::Error>(true)
    };
    while py.detach(&mut a_while).or_raise()? {
        py.check_signals()?;
    }
    Ok(())
}

fn frame_count(frames: i64) -> PyResult<u64> {
    frames
        .try_into()
        .map_err(|_| invalid(format!("frames: must not be negative, and is {frames}\n  hint: `reset` goes back")))
}

impl Simulation {
    fn start(
        scene: &Bound<PyAny>,
        make: impl FnOnce(&tautline::Scene) -> tautline::Result<tautline::Simulation> + Send,
    ) -> PyResult<Self> {
        let given = Given::new(scene)?;
        let own = scene.py().detach(|| make(&given.scene)).or_raise()?;
        warn(scene.py(), own.warnings())?;
        Ok(Self { own, given, state: State::default(), is_read: false, watch: ContactWatch::default(), drawing: None })
    }

    /// For a call that may change the state.
    pub fn changed(&mut self) -> &mut tautline::Simulation {
        self.is_read = false;
        &mut self.own
    }

    pub fn read(&mut self, py: Python) -> PyResult<(&tautline::Simulation, &State)> {
        if !self.is_read {
            py.detach(|| self.own.read_into(&mut self.state)).or_raise()?;
            self.is_read = true;
        }
        Ok((&self.own, &self.state))
    }
}

#[pymethods]
impl Simulation {
    #[new]
    #[pyo3(signature = (scene, backend = "auto", *, threads = None, kernel = None))]
    fn new(scene: &Bound<PyAny>, backend: &str, threads: Option<i64>, kernel: Option<PathBuf>) -> PyResult<Self> {
        Self::start(scene, |scene| tautline::Simulation::new(scene, options(named(backend)?, threads, kernel)?))
    }

    /// Goes on from a file that `save` wrote, on any backend. On the same one, it has the bits of a run that never stopped.
    #[staticmethod]
    #[pyo3(signature = (scene, path, backend = "auto", *, threads = None, kernel = None))]
    fn resume(
        scene: &Bound<PyAny>,
        path: PathBuf,
        backend: &str,
        threads: Option<i64>,
        kernel: Option<PathBuf>,
    ) -> PyResult<Self> {
        Self::start(scene, |scene| {
            tautline::Simulation::resume(scene, &Checkpoint::open(path)?, options(named(backend)?, threads, kernel)?)
        })
    }

    /// A new simulation that goes on from this one's state, with other constants or on another backend.
    #[pyo3(signature = (scene, backend = "auto", *, threads = None, kernel = None))]
    fn continued(
        &mut self,
        scene: &Bound<PyAny>,
        backend: &str,
        threads: Option<i64>,
        kernel: Option<PathBuf>,
    ) -> PyResult<Self> {
        Self::start(scene, |scene| self.own.continued(scene, options(named(backend)?, threads, kernel)?))
    }

    /// Writes all that is needed to go on later, to a file that ends in .state.
    fn save(&mut self, py: Python, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.own.checkpoint()?.save(path)).or_raise()
    }

    /// Advances some frames. Other threads run meanwhile, and Ctrl-C stops it at the end of a frame.
    #[pyo3(signature = (frames = 1))]
    fn step(&mut self, py: Python, frames: i64) -> PyResult<()> {
        let (mut left, own) = (0..frame_count(frames)?, self.changed());
        interruptibly(py, || left.next().map_or(Ok(false), |_| own.step().map(|()| true)))
    }

    /// Steps, by default to the scene's end. Returns the positions now and after each frame, of shape (frames + 1, particles, 3).
    #[pyo3(signature = (frames = None))]
    fn record<'py>(&mut self, py: Python<'py>, frames: Option<i64>) -> PyResult<Bound<'py, PyArray3<f64>>> {
        let frames =
            frames.map_or(Ok(self.own.scene().frames().saturating_sub(self.own.frame())), frame_count)? as usize;
        let (shape, mut numbers) = ([frames + 1, self.own.scene().particle_count(), 3], Vec::new());
        let too_many =
            |_| pyo3::exceptions::PyMemoryError::new_err(format!("an array of shape {shape:?} does not fit"));
        numbers.try_reserve_exact(shape.into_iter().fold(1, usize::saturating_mul)).map_err(too_many)?;
        let (mut left, mut state, own) = (0..frames, State::default(), self.changed());
        interruptibly(py, || {
            own.read_into(&mut state)?;
            numbers.extend(state.positions().iter().flat_map(DVec3::to_array));
            left.next().map_or(Ok(false), |_| own.step().map(|()| true))
        })?;
        PyArray1::from_vec(py, numbers).reshape(shape)
    }

    /// Waits until the device has done every step. Reading does that too.
    fn finish(&mut self, py: Python) -> PyResult<()> {
        py.detach(|| self.own.finish()).or_raise()
    }

    /// Goes back to frame 0, even after a blow-up. Changes to springs, attractors, gravity and wind stay.
    fn reset(&mut self, py: Python) -> PyResult<()> {
        py.detach(|| self.changed().reset()).or_raise()
    }

    /// The frames stepped since the start.
    #[getter]
    fn frame(&self) -> u64 {
        self.own.frame()
    }

    /// The time since the start, in s.
    #[getter]
    fn time(&self) -> f64 {
        self.own.time()
    }

    /// The frames in a second.
    #[getter]
    fn fps(&self) -> f64 {
        self.own.scene().fps()
    }

    /// The frames in the scene's duration.
    #[getter]
    fn frames(&self) -> u64 {
        self.own.scene().frames()
    }

    /// The backend in use; never "auto".
    #[getter]
    fn backend(&self) -> &'static str {
        self.own.backend().name()
    }

    /// What that runs on, in words.
    #[getter]
    fn hardware(&self) -> String {
        self.own.hardware()
    }

    /// A line for each group of islands, with its method and its substeps.
    #[getter]
    fn islands(&self) -> Vec<String> {
        self.own.islands().iter().map(ToString::to_string).collect()
    }

    fn __repr__(&self) -> String {
        let (name, particles) = (self.given.file.name(), self.own.scene().particle_count());
        format!(
            "<Simulation of {name}: {particles} particles on {}, at t = {:.3} s>",
            self.own.backend(),
            self.own.time()
        )
    }
}
