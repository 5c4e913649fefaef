//! `tautline` with no command: a rope falls on a sphere, as well as this machine can show it.

use std::path::Path;

use tautline::verify::DEFAULT_TOLERANCE;
use tautline::{Backend, Error, Gpu, SceneFile, Simulation};

use crate::command::args::Common;
use crate::command::console::note;
use crate::command::render;
use crate::command::verify;
use crate::command::viewer;
use crate::frontend::failure::Outcome;

const SCENE: &str = "rope-sphere";
const PICTURE: &str = "rope-sphere.png";
/// In s: the rope has just wrapped itself round the sphere.
const MOMENT: f64 = 1.5;

pub fn run(common: &Common) -> Outcome {
    let scene = common.scene(&SceneFile::built_in(SCENE)?)?;
    let gpu = match Gpu::open() {
        Err(missing @ Error::NoAdapter) if common.backend != Some(Backend::Gpu) => {
            note(format_args!("{missing}\nRunning on the CPU instead, with no picture."));
            return check(&mut Simulation::new(&scene, common.options_on(Backend::Cpu)?)?, common);
        }
        opened => opened?,
    };
    if let Some(display) = viewer::display() {
        drop(gpu);
        return viewer::show(display, viewer::Request::new(Path::new(SCENE), common.settings(), common, Backend::Gpu)?);
    }
    note("There is no display for a window, so the scene is simulated, verified and drawn to a file.");
    let mut simulation = Simulation::new(&scene, common.options_on(Backend::Gpu)?.gpu(&gpu))?;
    check(&mut simulation, common)?;
    simulation.reset()?;
    let picture = render::draw(&gpu, simulation, MOMENT.min(scene.duration()), [1280, 720], Path::new(PICTURE))?;
    let place = std::path::absolute(&picture).unwrap_or(picture);
    let written = format!("wrote {}", place.display());
    if common.json {
        note(written);
        return Ok(());
    }
    crate::command::console::say(written)
}

fn check(simulation: &mut Simulation, common: &Common) -> Outcome {
    if verify::check(SCENE, simulation, DEFAULT_TOLERANCE, common.json)? { Ok(()) } else { Err(verify::differs(SCENE)) }
}
