//! An open window: each redraw takes the input, lays out the controls, and draws the last frame that was stepped.

use std::time::Instant;

use tautline::wgpu;
use winit::event::WindowEvent;

use super::gui::Gui;
use super::input::{Input, Lens};
use super::panel::Panel;
use super::screen::Screen;
use super::session::Session;
use super::status::{Command, compiling, lock};
use super::worker::Worker;
use super::{Request, annotations};
use crate::failure::{Failure, Outcome};

pub struct View {
    pub screen: Screen,
    gui: Gui,
    worker: Worker,
    lens: Lens,
    input: Input,
    panel: Panel,
    title: String,
    /// When the controls want to be drawn again by themselves.
    pub wake_at: Option<Instant>,
}

impl View {
    pub fn new(screen: Screen, request: &Request, wake: impl Fn() + Clone + Send + Sync + 'static) -> Outcome<Self> {
        // Nothing can be drawn until the first scene is set up.
        let window = screen.window.clone();
        let in_the_title = move |done, all| window.set_title(&format!("Tautline · {}", compiling(done, all)));
        let session = Session::new(&screen.gpu, request, in_the_title, wake.clone())?;
        let camera =
            lock(&session.shared.status).camera.take().ok_or(Failure::Failed("the scene has no camera".into()))?;
        Ok(Self {
            gui: Gui::new(&screen.window, &screen.gpu, screen.format()?),
            worker: Worker::start(session, wake)?,
            lens: Lens { home: camera.clone(), camera, area: egui::Rect::ZERO, pixels_a_point: 1.0 },
            input: Input::default(),
            panel: Panel::default(),
            title: String::new(),
            wake_at: None,
            screen,
        })
    }

    /// Returns whether the window stays open.
    pub fn handle(&mut self, event: WindowEvent) -> Outcome<bool> {
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => return Ok(false),
            WindowEvent::DroppedFile(path) => self.worker.send(Command::Open(path)),
            WindowEvent::RedrawRequested => self.redraw()?,
            other if self.gui.note(&self.screen.window, &other) => self.screen.window.request_redraw(),
            _ => {}
        }
        Ok(!self.input.quits && lock(&self.worker.shared.status).failure.is_none())
    }

    pub fn close(self) -> Outcome {
        self.screen.window.set_visible(false);
        self.worker.stop()
    }

    fn redraw(&mut self) -> Outcome {
        // A surface is set up only on an idle device, and GL lets one thread in at a time.
        let is_gl = self.screen.gpu.adapter().get_info().backend == wgpu::Backend::Gl;
        let _held = (self.screen.fits_no_more() || is_gl).then(|| self.worker.hold());
        let events = self.lay_out();
        self.take(&events)?;
        let (viewport, Self { screen, gui, worker, lens, .. }) = (self.lens.viewport(), &mut *self);
        let drawn = screen.present(|target| {
            let [left, top] = [viewport[0].min(target.width() - 1), viewport[1].min(target.height() - 1)];
            let [width, height] =
                [viewport[2].clamp(1, target.width() - left), viewport[3].clamp(1, target.height() - top)];
            lock(&worker.shared.renderer).redraw(&lens.camera, target, [left, top, width, height])?;
            gui.paint(target);
            Ok(())
        })?;
        // What the input has changed is not yet in the controls.
        if !drawn || !events.is_empty() {
            self.screen.window.request_redraw();
        }
        Ok(())
    }

    /// Returns the input that came since the last time.
    fn lay_out(&mut self) -> Vec<egui::Event> {
        let (Self { screen, gui, worker, lens, input, panel, title, .. }, mut events) = (&mut *self, Vec::new());
        let (mut status, mut commands) = (lock(&worker.shared.status), Vec::new());
        if let Some(camera) = status.camera.take() {
            (lens.home, lens.camera) = (camera.clone(), camera);
        }
        let delay = gui.run(&screen.window, |ui| {
            let is_typing = ui.ctx().egui_wants_keyboard_input();
            let ours = |event: &&egui::Event| !(is_typing && matches!(event, egui::Event::Key { .. }));
            ui.input(|input| events.extend(input.raw.events.iter().filter(ours).cloned()));
            if !input.hides_panel {
                commands.extend(panel.show(ui, &status, (input, lens), status.obeyed == worker.sent));
            }
            (lens.area, lens.pixels_a_point) = (ui.available_rect_before_wrap(), ui.pixels_per_point());
            annotations::show(ui, &status, input, lens);
        });
        if *title != status.title() {
            *title = status.title();
            screen.window.set_title(title);
        }
        drop(status);
        commands.into_iter().for_each(|command| worker.send(command));
        self.wake_at = Instant::now().checked_add(delay);
        events
    }

    fn take(&mut self, events: &[egui::Event]) -> Outcome {
        let Self { gui, worker, lens, input, .. } = self;
        for event in events {
            let (area, mut outcome) = (lens.area, Ok(()));
            let is_covered =
                |point| gui.context.layer_id_at(point).is_some_and(|it| it.order != egui::Order::Background);
            let mut commands = input.mouse(
                event,
                lens,
                |point| area.contains(point) && !is_covered(point),
                |lens, point| {
                    let found = lock(&worker.shared.renderer).pick(&lens.camera, lens.size(), lens.pixel(point));
                    found.map_err(|error| outcome = Err(error)).ok()?.map(|(target, _)| target)
                },
            );
            outcome?;
            commands.extend(input.key(event, lens, &lock(&worker.shared.status)));
            commands.into_iter().for_each(|command| worker.send(command));
        }
        Ok(())
    }
}
