//! A simulation playing in an open window.

use std::time::Instant;

use tautline::{Camera, Error, Renderer, Simulation};

use super::Request;
use super::clock::Clock;
use super::input::{Action, HELP};
use super::screen::Screen;
use crate::console::note;
use crate::failure::Outcome;
use crate::run::headline;

pub struct Player {
    name: String,
    simulation: Simulation,
    renderer: Renderer,
    camera: Camera,
    screen: Screen,
    clock: Clock,
    paused: bool,
    /// When the clock was last read; `None` while it stands still.
    last_tick: Option<Instant>,
    /// Kept until a reset, so that the command can end with it.
    pub blow_up: Option<Error>,
}

impl Player {
    pub fn new(screen: Screen, request: &Request) -> Outcome<Self> {
        let simulation = crate::args::start(request.scene, request.options.clone().gpu(&screen.gpu))?;
        note(format_args!("{}\n{HELP}", headline(request.name, &simulation)));
        Ok(Self {
            name: request.name.into(),
            renderer: Renderer::new(&screen.gpu, &simulation)?,
            camera: Camera::framing(request.scene)?,
            clock: Clock::new(request.scene.fps(), request.speed),
            simulation,
            screen,
            paused: request.paused,
            last_tick: None,
            blow_up: None,
        })
    }

    pub fn act(&mut self, action: Action) -> Outcome {
        match action {
            Action::Redraw => return self.redraw(),
            Action::Pause => self.paused = !self.paused || self.blow_up.is_some(),
            Action::Step => {
                self.paused = true;
                self.step(1)?;
            }
            Action::Reset => {
                self.simulation.reset()?;
                self.blow_up = None;
            }
            Action::Orbit { right, up } => self.camera.orbit(right, up),
            Action::Zoom(factor) => self.camera.zoom(factor),
            Action::Speed(factor) => self.clock.scale_speed(factor),
            Action::Quit => {}
        }
        self.screen.window.request_redraw();
        Ok(())
    }

    /// Asks for a redraw if a frame is due; otherwise says when one will be.
    pub fn wake_at(&self) -> Option<Instant> {
        let due = self.last_tick.map(|tick| tick + self.clock.until_next_frame());
        if !self.paused && due.is_none_or(|due| due <= Instant::now()) {
            self.screen.window.request_redraw();
            return None;
        }
        due.filter(|_| !self.paused)
    }

    fn redraw(&mut self) -> Outcome {
        let now = Instant::now();
        if let (false, Some(tick)) = (self.paused, self.last_tick) {
            let frames = self.clock.frames_due(now - tick);
            self.step(frames)?;
        }
        self.last_tick = (!self.paused).then_some(now);
        if !self.screen.present(|target| Ok(self.renderer.draw(&self.simulation, &self.camera, target)?))? {
            self.screen.window.request_redraw();
        }
        self.screen.window.set_title(&self.title());
        Ok(())
    }

    fn step(&mut self, frames: u64) -> Outcome {
        match (0..frames).try_for_each(|_| self.simulation.step()) {
            Err(blow_up @ Error::BlowUp(_)) => {
                note(&blow_up);
                (self.paused, self.blow_up) = (true, Some(blow_up));
                Ok(())
            }
            other => Ok(other?),
        }
    }

    fn title(&self) -> String {
        let status = match (&self.blow_up, self.paused) {
            (Some(_), _) => " · blew up",
            (None, true) => " · paused",
            (None, false) => "",
        };
        format!(
            "Tautline · {} · {} · t = {:.3} s{status} · speed ×{} · {HELP}",
            self.name,
            self.simulation.backend(),
            self.simulation.time(),
            self.clock.speed()
        )
    }
}
