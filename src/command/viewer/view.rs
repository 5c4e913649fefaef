//! An open window: each redraw takes the input, lays out the controls, and draws the last frame that was stepped.

use std::time::Instant;

use egui::{Event, Key, MouseWheelUnit, PointerButton};
use pollster::block_on;
use tautline::glam::Vec2;
use tautline::wgpu;
use winit::event::WindowEvent;

use super::gui::Gui;
use super::panel::Panel;
use super::screen::Screen;
use super::worker::{Order, Worker};
use super::{Request, annotations};
use crate::command::console::{note, warn};
use crate::frontend::failure::{Failure, Outcome};
use crate::frontend::headline::headline;
use crate::frontend::viewer::input::{Input, POINTS_A_NOTCH};
use crate::frontend::viewer::lens::Lens;
use crate::frontend::viewer::session::{Session, Start};
use crate::frontend::viewer::status::{compiling, lock};

pub struct View {
    pub screen: Screen,
    gui: Gui,
    worker: Worker,
    lens: Lens,
    input: Input,
    panel: Panel,
    title: String,
    hides_panel: bool,
    quits: bool,
    /// When the controls want to be drawn again by themselves.
    pub wake_at: Option<Instant>,
}

impl View {
    pub fn new(screen: Screen, request: &Request, wake: impl Fn() + Clone + Send + Sync + 'static) -> Outcome<Self> {
        // Nothing can be drawn until the first scene is set up.
        let window = screen.window.clone();
        let in_the_title = move |done, all| window.set_title(&format!("Tautline · {}", compiling(done, all)));
        let start =
            Start { options: request.start.options.clone().on_compiling(in_the_title), ..request.start.clone() };
        let mut session = block_on(Session::new(&screen.gpu, start, wake.clone()))?;
        session.simulation().warnings().iter().for_each(warn);
        note(headline(request.start.source.file.name(), session.simulation()));
        let lens = Lens::new(&mut session.status()).ok_or(Failure::Failed("the scene has no camera".into()))?;
        Ok(Self {
            gui: Gui::new(&screen.window, &screen.gpu, screen.format()?),
            worker: Worker::start(session, request.files.clone(), wake)?,
            lens,
            hides_panel: false,
            quits: false,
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
            WindowEvent::DroppedFile(path) => self.worker.send(Order::Open(path)),
            WindowEvent::RedrawRequested => self.redraw()?,
            other if self.gui.note(&self.screen.window, &other) => self.screen.window.request_redraw(),
            _ => {}
        }
        Ok(!self.quits && lock(&self.worker.shared.status).failure.is_none())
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
        events.iter().try_for_each(|event| self.take(event))?;
        let (viewport, Self { screen, gui, worker, lens, .. }) = (self.lens.viewport(), &mut *self);
        let drawn = screen.present(|target| {
            let [left, top] = [viewport[0].min(target.width() - 1), viewport[1].min(target.height() - 1)];
            let [width, height] =
                [viewport[2].clamp(1, target.width() - left), viewport[3].clamp(1, target.height() - top)];
            worker.shared.renderer.lock_blocking().redraw(&lens.camera, target, [left, top, width, height])?;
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
    fn lay_out(&mut self) -> Vec<Event> {
        let (Self { screen, gui, worker, lens, input, panel, title, hides_panel, .. }, mut events) =
            (&mut *self, Vec::new());
        let (mut status, mut commands) = (lock(&worker.shared.status), Vec::new());
        lens.follow(&mut status);
        let delay = gui.run(&screen.window, |ui| {
            let is_typing = ui.ctx().egui_wants_keyboard_input();
            let ours = |event: &&Event| !(is_typing && matches!(event, Event::Key { .. }));
            ui.input(|input| events.extend(input.raw.events.iter().filter(ours).cloned()));
            if !*hides_panel {
                commands.extend(panel.show(ui, &status, (input, lens), status.obeyed == worker.sent));
            }
            let area = ui.available_rect_before_wrap();
            (lens.corner, lens.extent) = (point(area.min), point(area.size().to_pos2()));
            lens.pixels_a_point = ui.pixels_per_point();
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

    fn take(&mut self, event: &Event) -> Outcome {
        let (Self { gui, worker, lens, input, hides_panel, quits, .. }, mut commands) = (self, Vec::new());
        let is_free = |at: Vec2, lens: &Lens| {
            let layer = gui.context.layer_id_at(egui::pos2(at.x, at.y));
            at.cmpge(lens.corner).all()
                && at.cmple(lens.corner + lens.extent).all()
                && layer.is_none_or(|it| it.order == egui::Order::Background)
        };
        match *event {
            Event::PointerButton { pos, button, pressed: true, modifiers } if is_free(point(pos), lens) => {
                let pick = async || {
                    let mut renderer = worker.shared.renderer.lock().await;
                    Ok(renderer.pick_async(&lens.camera, lens.size(), lens.pixel(point(pos))).await?.map(|it| it.0))
                };
                block_on(input.press(point(pos), button != PointerButton::Primary || modifiers.shift, pick))?;
            }
            Event::PointerButton { pressed: false, .. } | Event::WindowFocused(false) => {
                commands.extend(input.release(lens))
            }
            Event::PointerMoved(pos) => commands = input.move_to(point(pos), lens),
            Event::MouseWheel { unit, delta, .. } if is_free(input.cursor, lens) => {
                Input::scroll(
                    f64::from(delta.y) / if unit == MouseWheelUnit::Point { POINTS_A_NOTCH } else { 1.0 },
                    lens,
                );
            }
            Event::Zoom(factor) => lens.camera.zoom(factor.into()),
            Event::Key { key: Key::S, pressed: true, repeat, modifiers, .. } if modifiers.command => {
                let appearance = lens.camera.stored_in(lock(&worker.shared.status).appearance);
                (!repeat).then(|| worker.send(Order::Save(appearance)));
            }
            Event::Key { key: Key::H, pressed: true, repeat: false, .. } => *hides_panel ^= true,
            Event::Key { key: Key::Escape | Key::Q, pressed: true, repeat: false, .. } => *quits = true,
            Event::Key { key, pressed: true, repeat, .. } => {
                commands.extend(input.key(key.name(), repeat, lens, &lock(&worker.shared.status)));
            }
            _ => {}
        }
        commands.into_iter().for_each(|command| worker.send(Order::Command(command)));
        Ok(())
    }
}

fn point(pos: egui::Pos2) -> Vec2 {
    Vec2::new(pos.x, pos.y)
}
