//! `tautline view`: the window's event loop.

mod annotations;
mod files;
mod graphs;
mod gui;
mod panel;
mod screen;
mod view;
mod worker;

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use tautline::Backend;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop, EventLoopProxy};
use winit::window::WindowId;

use crate::command::args::{Common, LookArgs};
use crate::frontend::failure::{Failure, Outcome};
use crate::frontend::viewer::clock;
use crate::frontend::viewer::session::Start;
use files::Files;
use screen::Screen;
use view::View;

#[derive(Args)]
pub struct ViewArgs {
    /// A built-in scene's name, or a file, which is reloaded whenever it is saved
    #[arg(default_value = "rope-sphere")]
    scene: PathBuf,
    /// Wait at frame 0 for Space
    #[arg(long)]
    paused: bool,
    /// Playback speed: 1 is real time
    #[arg(long, default_value_t = 1.0, value_parser = clock::parse_speed)]
    speed: f64,
    #[command(flatten)]
    look: LookArgs,
}

/// What the window is to show.
pub struct Request {
    files: Files,
    start: Start,
}

impl Request {
    /// `settings` override keys of the scene, and `usual` is the backend if none was named.
    pub fn new(scene: &Path, settings: Vec<(String, String)>, common: &Common, usual: Backend) -> Outcome<Self> {
        let files = Files::new(scene, settings, common.kernel.clone());
        let (source, options) = (files.read()?, common.options_on(usual)?);
        source.file.scene()?;
        Ok(Self {
            files,
            start: Start {
                source,
                options,
                paused: false,
                speed: 1.0,
                log: |line| crate::command::console::note(line),
            },
        })
    }
}

pub fn view(args: &ViewArgs, common: &Common) -> Outcome {
    let request = Request::new(&args.scene, [common.settings(), args.look.settings()].concat(), common, Backend::Auto)?;
    let message = "there is no display to open a window on\n  hint: `tautline render` and `tautline run` need none";
    let display = display().ok_or_else(|| Failure::Refused(message.into()))?;
    show(display, Request { start: Start { paused: args.paused, speed: args.speed, ..request.start }, ..request })
}

/// The connection to the desktop, if there is one.
pub fn display() -> Option<EventLoop<()>> {
    EventLoop::new().ok()
}

/// Runs until the window is closed.
pub fn show(display: EventLoop<()>, request: Request) -> Outcome {
    let mut viewer = Viewer { request, waker: display.create_proxy(), view: None, outcome: Ok(()) };
    display.run_app(&mut viewer).map_err(|error| Failure::Failed(format!("the window failed: {error}")))?;
    viewer.outcome
}

struct Viewer {
    request: Request,
    waker: EventLoopProxy<()>,
    view: Option<View>,
    outcome: Outcome,
}

impl Viewer {
    fn end(&mut self, event_loop: &ActiveEventLoop, outcome: Outcome) {
        // The surface must go while the display is still connected.
        self.outcome = outcome.and(self.view.take().map_or(Ok(()), View::close));
        event_loop.exit();
    }
}

impl ApplicationHandler for Viewer {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.view.is_none() {
            let waker = self.waker.clone();
            match Screen::open(event_loop)
                .and_then(|screen| View::new(screen, &self.request, move || _ = waker.send_event(())))
            {
                Ok(view) => self.view = Some(view),
                Err(failure) => self.end(event_loop, Err(failure)),
            }
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, (): ()) {
        self.view.iter().for_each(|view| view.screen.window.request_redraw());
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match self.view.as_mut().map(|view| view.handle(event)) {
            Some(Ok(true)) | None => {}
            Some(ended) => self.end(event_loop, ended.map(drop)),
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Some(view) = &mut self.view else { return };
        if view.wake_at.take_if(|due| *due <= Instant::now()).is_some() {
            view.screen.window.request_redraw();
        }
        event_loop.set_control_flow(view.wake_at.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }
}
