//! `tautline view`: the window's event loop.

mod clock;
mod input;
mod player;
mod screen;

use std::path::PathBuf;

use clap::Args;
use tautline::{Options, Scene};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::WindowId;

use crate::args::{self, Common};
use crate::failure::{Failure, Outcome};
use input::{Action, Input};
use player::Player;
use screen::Screen;

#[derive(Args)]
pub struct ViewArgs {
    /// A built-in scene's name, or a file
    scene: PathBuf,
    /// Wait at frame 0 for Space
    #[arg(long)]
    paused: bool,
    /// Playback speed: 1 is real time
    #[arg(long, default_value_t = 1.0, value_parser = clock::parse_speed)]
    speed: f64,
}

/// What the window is to show.
pub struct Request<'a> {
    pub name: &'a str,
    pub scene: &'a Scene,
    pub options: Options,
    pub paused: bool,
    pub speed: f64,
}

pub fn view(args: &ViewArgs, common: &Common) -> Outcome {
    let file = args::open(&args.scene)?;
    let scene = &common.scene(&file)?;
    let message = "there is no display to open a window on\n  hint: `tautline render` and `tautline run` need none";
    let display = display().ok_or_else(|| Failure::Refused(message.into()))?;
    show(
        display,
        Request { name: file.name(), scene, options: common.options(), paused: args.paused, speed: args.speed },
    )
}

/// The connection to the desktop, if there is one.
pub fn display() -> Option<EventLoop<()>> {
    EventLoop::new().ok()
}

/// Runs until the window is closed.
pub fn show(display: EventLoop<()>, request: Request) -> Outcome {
    let mut viewer = Viewer { request, input: Input::default(), player: None, outcome: Ok(()) };
    display.run_app(&mut viewer).map_err(|error| Failure::Failed(format!("the window failed: {error}")))?;
    viewer.outcome
}

struct Viewer<'a> {
    request: Request<'a>,
    input: Input,
    player: Option<Player>,
    outcome: Outcome,
}

impl Viewer<'_> {
    fn end(&mut self, event_loop: &ActiveEventLoop, outcome: Outcome) {
        // The surface must go while the display is still connected.
        self.player = None;
        self.outcome = outcome;
        event_loop.exit();
    }
}

impl ApplicationHandler for Viewer<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.player.is_none() {
            match Screen::open(event_loop).and_then(|screen| Player::new(screen, &self.request)) {
                Ok(player) => self.player = Some(player),
                Err(failure) => self.end(event_loop, Err(failure)),
            }
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let (Some(player), Some(action)) = (&mut self.player, self.input.action(event)) else { return };
        if let Action::Quit = action {
            let outcome = player.blow_up.take().map_or(Ok(()), |blow_up| Err(blow_up.into()));
            self.end(event_loop, outcome);
        } else if let Err(failure) = player.act(action) {
            self.end(event_loop, Err(failure));
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let wake_at = self.player.as_ref().and_then(Player::wake_at);
        event_loop.set_control_flow(wake_at.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }
}
