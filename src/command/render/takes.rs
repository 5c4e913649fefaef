//! Steps one simulation or several side by side, and draws them from one camera.

use tautline::{Camera, Error, Gpu, Renderer, Simulation};

use super::film::Film;
use crate::command::console::{self, warn};
use crate::command::image::Image;
use crate::command::interrupt;
use crate::frontend::failure::{Failure, Outcome};

/// One simulation that is being filmed.
pub struct Take {
    pub simulation: Simulation,
    renderer: Renderer,
    /// In a sweep, where one that blows up must not end the others.
    label: Option<String>,
    blew_up: bool,
}

/// `frames` end by `last`, and are shown at `rate` a second.
pub fn shoot(
    takes: &mut [Take],
    film: Film,
    (frames, last): (impl Iterator<Item = u64>, u64),
    (size, columns): ([u32; 2], usize),
    rate: f64,
) -> Outcome {
    let (fps, mut camera) = (takes[0].simulation.scene().fps(), Camera::framing(takes[0].simulation.scene())?);
    for take in &takes[1..] {
        camera.include_view(&Camera::framing(take.simulation.scene())?);
    }
    let (bar, is_still) = (console::progress("drawing", last * takes.len() as u64), film.is_still());
    let mut top = 0.0;

    let picture = |frame: u64| {
        for take in takes.iter_mut() {
            take.step_to(frame as f64 / fps, || bar.inc(1))?;
            if let (true, Ok(state)) = (is_still, take.simulation.read()) {
                camera.include(&state);
            }
        }
        if is_still {
            interrupt::outcome(|| "the moment was not reached, so nothing was written".into())?;
        }
        share_a_legend(takes, &mut top)?;
        let cells: Vec<Image> = takes.iter_mut().map(|take| take.image(&camera, size)).collect::<Outcome<_>>()?;
        Ok(Image::sheet(&cells, columns))
    };
    // A film that is stopped keeps the pictures that it has, of which there must be one.
    let frames = frames.enumerate().take_while(|&(done, _)| done == 0 || !interrupt::is_asked());
    film.record(rate, frames.map(|(_, frame)| frame).map(picture))?;
    takes
        .iter_mut()
        .filter(|take| !take.blew_up)
        .try_for_each(|take| crate::command::console::warn_of_strain(&mut take.simulation))?;
    interrupt::outcome(|| format!("what was drawn ends at t = {:.3} s", takes[0].simulation.time()))
}

/// Gives all the largest range that any has had, so that colours compare across a sheet and through a film.
fn share_a_legend(takes: &mut [Take], top: &mut f64) -> Outcome {
    for Take { simulation, renderer, .. } in takes.iter_mut().filter(|it| !it.blew_up && it.renderer.legend().is_some())
    {
        renderer.set_appearance(simulation.scene().appearance())?;
        renderer.update(simulation)?;
        *top = renderer.legend().map_or(*top, |legend| legend.top.max(*top));
    }
    takes.iter_mut().filter(|_| *top > 0.0).try_for_each(|take| {
        let mut appearance = take.simulation.scene().appearance();
        appearance.range = appearance.range.or(Some(*top));
        Ok(take.renderer.set_appearance(appearance)?)
    })
}

impl Take {
    pub fn new(gpu: &Gpu, simulation: Simulation, label: Option<String>) -> Outcome<Self> {
        Ok(Self { renderer: Renderer::new(gpu, &simulation)?, simulation, label, blew_up: false })
    }

    fn step_to(&mut self, time: f64, mut on_frame: impl FnMut()) -> Outcome {
        let Self { simulation, renderer, label, blew_up } = self;
        let (fps, appearance) = (simulation.scene().fps(), simulation.scene().appearance());
        let stepped = (simulation.frame()..(time * fps).round() as u64)
            .take_while(|_| !interrupt::is_asked())
            .try_for_each(|_| {
                on_frame();
                simulation.step().and_then(|()| if appearance.trails { renderer.update(simulation) } else { Ok(()) })
            });
        match (stepped.and_then(|()| simulation.finish()), label) {
            (Err(error @ (Error::BlowUp(_) | Error::Rope(_))), Some(label)) => {
                if !std::mem::replace(blew_up, true) {
                    warn(format_args!("with {label}, {error}"));
                    *label += if let Error::Rope(_) = error { ": overstretched" } else { ": blew up" };
                }
                Ok(())
            }
            (other, _) => Ok(other?),
        }
    }

    fn image(&mut self, camera: &Camera, size: [u32; 2]) -> Outcome<Image> {
        let failed = |error| Failure::Failed(format!("could not write on the picture: {error}"));
        let mut image = match self.blew_up {
            true => Image { size, bytes: vec![24; 3 * size[0] as usize * size[1] as usize] },
            false => Image::new(&self.renderer.picture(&mut self.simulation, camera, size)?, self.renderer.legend())
                .map_err(failed)?,
        };
        self.label.iter().try_for_each(|label| image.add_label(label)).map_err(failed)?;
        Ok(image)
    }
}
