//! The flags that all commands share, and the scene and backend that they describe.

use std::path::{Path, PathBuf};

use clap::Args;
use tautline::{Backend, Integrator, Kernel, Options, Scene, SceneFile, Simulation};

use crate::command::console::{self, warn};
use crate::frontend::failure::{Failure, Outcome};
pub use crate::frontend::scenes::open;

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// auto (the faster for the scene), gpu, cpu or reference [default: auto]
    #[arg(long, global = true, value_name = "NAME")]
    pub backend: Option<Backend>,
    /// The most threads for the cpu backend [default: all]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<usize>,
    /// Seconds to simulate
    #[arg(long, global = true, value_name = "S", allow_negative_numbers = true)]
    duration: Option<f64>,
    /// Substeps in a frame [default: chosen from the scene's physics]
    #[arg(long, global = true, value_name = "N")]
    substeps: Option<u32>,
    /// auto, euler, symplectic-euler, verlet, midpoint, heun, rk4, implicit or xpbd
    #[arg(long, global = true, value_name = "NAME")]
    pub integrator: Option<Integrator>,
    /// Override a key of the scene, as in rope.0.particles=40, or remove it with KEY=; repeatable
    #[arg(long, global = true, value_name = "KEY=VALUE", value_parser = key_and_value)]
    set: Vec<(String, String)>,
    /// Repeat or refine the scene's parts until it has about this many particles
    #[arg(long, global = true, value_name = "N")]
    pub particles: Option<usize>,
    /// A WGSL file with your own spring force or integration step; see `tautline template`
    #[arg(long, global = true, value_name = "FILE")]
    pub kernel: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Common {
    pub fn options(&self) -> Outcome<Options> {
        self.options_on(Backend::Auto)
    }

    /// With the backend to use if none was named.
    pub fn options_on(&self, usual: Backend) -> Outcome<Options> {
        let options = Options::new(self.backend.unwrap_or(usual)).threads(self.threads).kernel(self.own_kernel()?);
        Ok(options.on_compiling(console::compiling()))
    }

    pub fn own_kernel(&self) -> Outcome<Option<Kernel>> {
        Ok(self.kernel.as_ref().map(Kernel::open).transpose()?)
    }

    pub fn changes_the_scene(&self) -> bool {
        let flags =
            [self.duration.is_some(), self.substeps.is_some(), self.integrator.is_some(), self.particles.is_some()];
        flags.contains(&true) || !self.set.is_empty()
    }

    /// The keys of a scene that the flags override, with their values.
    pub fn settings(&self) -> Vec<(String, String)> {
        let flags = given([
            ("run.duration", self.duration.map(|seconds| format!("{seconds:?}").to_lowercase())),
            ("run.substeps", self.substeps.map(|substeps| substeps.to_string())),
            ("run.integrator", self.integrator.map(|integrator| integrator.to_string())),
            ("run.particles", self.particles.map(|particles| particles.to_string())),
        ]);
        [self.set.clone(), flags].concat()
    }

    /// The scene in a file, as the flags change it.
    pub fn scene(&self, file: &SceneFile) -> Outcome<Scene> {
        scene(file, self.settings())
    }

    /// The files that are read for the scene at a path: itself, its meshes and any kernel.
    pub fn inputs(&self, path: &Path, file: &SceneFile) -> Outcome<Vec<PathBuf>> {
        Ok([with_settings(file, self.settings()).meshes()?, vec![path.into()], Vec::from_iter(self.kernel.clone())]
            .concat())
    }
}

#[derive(Args)]
pub struct LookArgs {
    /// Colour by tension, stretch or speed, with a legend; or by none
    #[arg(long, alias = "color-by", value_name = "NAME")]
    colour_by: Option<String>,
    /// Draw particles as dots, and what joins them as lines
    #[arg(long)]
    wireframe: bool,
    /// Let loose particles and the ends of ropes leave trails
    #[arg(long)]
    trails: bool,
}

impl LookArgs {
    pub fn settings(&self) -> Vec<(String, String)> {
        let [wireframe, trails] = [self.wireframe, self.trails].map(|on| on.then(|| "true".into()));
        given([("view.colour_by", self.colour_by.clone()), ("view.wireframe", wireframe), ("view.trails", trails)])
    }
}

fn given(flags: impl IntoIterator<Item = (&'static str, Option<String>)>) -> Vec<(String, String)> {
    flags.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect()
}

pub fn scene(file: &SceneFile, settings: Vec<(String, String)>) -> Outcome<Scene> {
    Ok(prepared(file, settings).scene()?)
}

/// Gives the file's warnings, and applies the settings.
pub fn prepared(file: &SceneFile, settings: Vec<(String, String)>) -> SceneFile {
    file.warnings().iter().for_each(warn);
    with_settings(file, settings)
}

fn with_settings(file: &SceneFile, settings: Vec<(String, String)>) -> SceneFile {
    let mut file = file.clone();
    settings.into_iter().for_each(|(key, value)| _ = file.set(key, value));
    file
}

/// The number of a particle that is given by its name or its number.
pub fn particle(scene: &Scene, name: &str) -> Outcome<usize> {
    match (scene.find(name), name.parse::<usize>()) {
        (Ok(point), _) => Ok(scene.number_of(point)?),
        (_, Ok(number)) if number < scene.particle_count() => Ok(number),
        (_, Ok(_)) => Err(Failure::Refused(format!(
            "--particle {name}: they are numbered from 0 to {}",
            scene.particle_count() - 1
        ))),
        (Err(unknown), _) => Err(unknown.into()),
    }
}

/// Starts a simulation, and passes on its warnings.
pub fn start(scene: &Scene, options: Options) -> Outcome<Simulation> {
    Ok(with_warnings(Simulation::new(scene, options)?))
}

pub fn with_warnings(simulation: Simulation) -> Simulation {
    simulation.warnings().iter().for_each(warn);
    simulation
}

/// Whether two paths lead to one file, or would if it were written.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let place =
        |path: &Path| Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
    // Opening a pipe could wait for ever.
    a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false)
        || place(a).is_some_and(|a| Some(a) == place(b))
}

pub fn check_is_no_input(output: &Path, inputs: &[PathBuf]) -> Outcome {
    if !inputs.iter().any(|input| input.is_file() && is_same_file(output, input)) {
        return Ok(());
    }
    Err(Failure::Refused(format!(
        "{} is one of the files to read, so it cannot be an output\n  hint: choose another name",
        output.display()
    )))
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write KEY=VALUE, as in rope.0.particles=40")?;
    Ok((key.trim().into(), value.trim().into()))
}

/// Reads a picture's size, such as `640x360`.
pub fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |side: &str| side.trim().parse().ok().filter(|side| (1..=8192).contains(side));
    let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or("write WIDTHxHEIGHT, each from 1 to 8192, as in 640x360")
}
