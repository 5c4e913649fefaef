//! What the keys and the mouse mean.

use egui::{Event, Key, MouseWheelUnit, PointerButton, Pos2, Rect};
use tautline::glam::DVec3;
use tautline::{Backend, Camera, Gauge, Target};

use super::status::{Command, Comparison, Ray, Rival, Status};

pub const MOUSE: &str =
    "Drag a thing: move it · Drag elsewhere: orbit · Right-drag: pan · Wheel: zoom · Click: graph a particle";
pub const KEYS: &str = "Space pause · S step · R reset · +/− speed · G grab · C cut · P pin · B backend · I integrator · \
                        V verify · K colours · W wireframe · T trails · F fit · Ctrl+S save · H panel · Esc quit";

const RADIANS_A_POINT: f64 = 0.006;
const ZOOM_A_NOTCH: f64 = 1.15;
const POINTS_A_NOTCH: f64 = 40.0;
/// A press that moves less than this many points is a click.
const CLICK: f32 = 4.0;
/// A stroke cuts as far as this many times the distance of the scene.
const BLADE: f64 = 1e3;

/// What the left button does.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tool {
    #[default]
    Grab,
    Cut,
    Pin,
}

enum Gesture {
    /// It has not yet moved far.
    Press(Pos2, Option<Target>),
    Orbit,
    Pan,
    Drag,
    Stroke(Vec<Pos2>),
}

/// The part of the window that shows the scene, and the camera on it.
pub struct Lens {
    pub camera: Camera,
    /// As the scene asked for it.
    pub home: Camera,
    pub area: Rect,
    pub pixels_a_point: f32,
}

impl Lens {
    /// The left, the top, the width and the height, in pixels.
    pub fn viewport(&self) -> [u32; 4] {
        let area = self.area * self.pixels_a_point;
        [area.left(), area.top(), area.width(), area.height()].map(|pixels| pixels as u32)
    }

    pub fn size(&self) -> [u32; 2] {
        let [.., width, height] = self.viewport();
        [width.max(1), height.max(1)]
    }

    pub fn pixel(&self, point: Pos2) -> [f64; 2] {
        <[f32; 2]>::from((point - self.area.min) * self.pixels_a_point).map(f64::from)
    }

    pub fn point(&self, place: DVec3) -> Option<Pos2> {
        let [x, y] = self.camera.project(self.size(), place)?;
        Some(self.area.min + egui::vec2(x as f32, y as f32) / self.pixels_a_point)
    }

    fn ray(&self, point: Pos2) -> Ray {
        self.camera.ray(self.size(), self.pixel(point))
    }

    /// The triangles from the eye through each piece of a stroke.
    fn blades(&self, stroke: &[Pos2]) -> Vec<[DVec3; 3]> {
        let blade = |piece: &[Pos2]| {
            let ([eye, first], [_, second]) = (self.ray(piece[0]), self.ray(piece[1]));
            let reach = BLADE * self.camera.distance(self.size());
            [eye, eye + first * reach, eye + second * reach]
        };
        stroke.windows(2).map(blade).collect()
    }
}

#[derive(Default)]
pub struct Input {
    pub tool: Tool,
    pub hides_panel: bool,
    pub quits: bool,
    cursor: Pos2,
    gesture: Option<Gesture>,
}

impl Input {
    pub fn stroke(&self) -> &[Pos2] {
        if let Some(Gesture::Stroke(points)) = &self.gesture { points } else { &[] }
    }

    /// `is_free` says whether a point is on the scene with nothing over it, and `pick` what is drawn there.
    pub fn mouse(
        &mut self,
        event: &Event,
        lens: &mut Lens,
        is_free: impl Fn(Pos2) -> bool,
        pick: impl FnOnce(&Lens, Pos2) -> Option<Target>,
    ) -> Vec<Command> {
        match *event {
            Event::PointerButton { pos, button, pressed: true, modifiers }
                if self.gesture.is_none() && is_free(pos) =>
            {
                self.cursor = pos;
                self.gesture = Some(match self.tool {
                    _ if button != PointerButton::Primary || modifiers.shift => Gesture::Pan,
                    Tool::Cut => Gesture::Stroke(vec![pos]),
                    Tool::Grab | Tool::Pin => Gesture::Press(pos, pick(lens, pos)),
                });
            }
            Event::PointerButton { pressed: false, .. } | Event::WindowFocused(false) => {
                return Vec::from_iter(self.end(lens));
            }
            Event::PointerMoved(point) => return self.move_to(point, lens),
            Event::MouseWheel { unit, delta, .. } if is_free(self.cursor) => {
                let notches = f64::from(delta.y) / if unit == MouseWheelUnit::Point { POINTS_A_NOTCH } else { 1.0 };
                lens.camera.zoom(ZOOM_A_NOTCH.powf(notches));
            }
            Event::Zoom(factor) => lens.camera.zoom(factor.into()),
            _ => {}
        }
        Vec::new()
    }

    fn move_to(&mut self, point: Pos2, lens: &mut Lens) -> Vec<Command> {
        let (mut last, mut commands) = (std::mem::replace(&mut self.cursor, point), Vec::new());
        if let Some(Gesture::Press(start, target)) = self.gesture
            && start.distance(point) > CLICK
        {
            commands.extend(target.map(|target| Command::Grab(target, lens.ray(start))));
            (self.gesture, last) = (Some(if target.is_some() { Gesture::Drag } else { Gesture::Orbit }), start);
        }
        let [right, down] = <[f32; 2]>::from(point - last).map(f64::from);
        let height = f64::from(lens.area.height());
        match &mut self.gesture {
            Some(Gesture::Orbit) => lens.camera.orbit(-right * RADIANS_A_POINT, down * RADIANS_A_POINT),
            Some(Gesture::Pan) => lens.camera.pan(right / height, -down / height, lens.size()),
            Some(Gesture::Drag) => commands.push(Command::Pull(lens.ray(point))),
            Some(Gesture::Stroke(points)) if points.last().is_some_and(|last| last.distance(point) > 2.0 * CLICK) => {
                points.push(point)
            }
            _ => {}
        }
        commands
    }

    fn end(&mut self, lens: &Lens) -> Option<Command> {
        match self.gesture.take()? {
            Gesture::Press(_, Some(Target::Particle(it))) if self.tool == Tool::Pin => Some(Command::Pin(it)),
            Gesture::Press(_, Some(Target::Particle(it))) => Some(Command::Follow(Some(it))),
            Gesture::Press(..) => Some(Command::Follow(None)),
            Gesture::Drag => Some(Command::Release),
            Gesture::Stroke(points) => Some(Command::Cut(lens.blades(&[points, vec![self.cursor]].concat()))),
            Gesture::Orbit | Gesture::Pan => None,
        }
    }

    pub fn key(&mut self, event: &Event, lens: &mut Lens, status: &Status) -> Option<Command> {
        let &Event::Key { key, pressed: true, repeat, modifiers, .. } = event else { return None };
        let mut appearance = status.appearance;
        match key {
            Key::S if modifiers.command => return (!repeat).then(|| Command::Save(lens.camera.stored_in(appearance))),
            Key::S | Key::ArrowRight => return Some(Command::Step),
            Key::Plus | Key::Equals | Key::ArrowUp => return Some(Command::Speed(2.0)),
            Key::Minus | Key::ArrowDown => return Some(Command::Speed(0.5)),
            _ if repeat => {}
            Key::Space => return Some(Command::Pause),
            Key::R => return Some(Command::Reset),
            Key::I => return Some(Command::NextIntegrator),
            Key::B => {
                return Some(Command::Backend(after(&Backend::ALL[1..], Some(status.backend)).unwrap_or(Backend::Gpu)));
            }
            Key::V => {
                let rival = status.comparison.rival.is_none().then_some(Rival::Reference);
                return Some(Command::Compare(Comparison { rival, ..status.comparison }));
            }
            Key::K => (appearance.colour_by, appearance.range) = (after(Gauge::ALL, appearance.colour_by), None),
            Key::W => appearance.wireframe ^= true,
            Key::T => appearance.trails ^= true,
            Key::G => self.tool = Tool::Grab,
            Key::C => self.tool = Tool::Cut,
            Key::P => self.tool = Tool::Pin,
            Key::F => lens.camera = lens.home.clone(),
            Key::H => self.hides_panel ^= true,
            Key::Escape | Key::Q => self.quits = true,
            _ => {}
        }
        (appearance != status.appearance).then_some(Command::Show(appearance))
    }
}

/// The first comes after none, and none after the last.
fn after<T: Copy + PartialEq>(all: &[T], now: Option<T>) -> Option<T> {
    all.get(all.iter().position(|&it| Some(it) == now).map_or(0, |at| at + 1)).copied()
}
