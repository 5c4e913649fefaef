//! What the keys, the mouse and a finger mean.

use tautline::glam::Vec2;
use tautline::{Backend, Gauge, Target};

use super::lens::Lens;
use super::status::{Command, Comparison, Rival, Status};

const RADIANS_A_POINT: f64 = 0.006;
const ZOOM_A_NOTCH: f64 = 1.15;
pub const POINTS_A_NOTCH: f64 = 40.0;
/// A press that moves less than this many points is a click.
const CLICK: f32 = 4.0;

/// What the left button does.
#[derive(Clone, Copy, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    #[default]
    Grab,
    Cut,
    Pin,
}

enum Gesture {
    /// It has not yet moved far.
    Press(Vec2, Option<Target>),
    Orbit,
    Pan,
    Drag,
    Stroke(Vec<Vec2>),
}

#[derive(Default)]
pub struct Input {
    pub tool: Tool,
    pub cursor: Vec2,
    gesture: Option<Gesture>,
}

impl Input {
    pub fn stroke(&self) -> &[Vec2] {
        if let Some(Gesture::Stroke(points)) = &self.gesture { points } else { &[] }
    }

    /// `pick` says what is drawn at the point.
    pub async fn press(
        &mut self,
        point: Vec2,
        pans: bool,
        pick: impl AsyncFnOnce() -> tautline::Result<Option<Target>>,
    ) -> tautline::Result<()> {
        if self.gesture.is_none() {
            self.cursor = point;
            self.gesture = Some(match self.tool {
                _ if pans => Gesture::Pan,
                Tool::Cut => Gesture::Stroke(vec![point]),
                Tool::Grab | Tool::Pin => Gesture::Press(point, pick().await?),
            });
        }
        Ok(())
    }

    pub fn scroll(notches: f64, lens: &mut Lens) {
        lens.camera.zoom(ZOOM_A_NOTCH.powf(notches));
    }

    pub fn move_to(&mut self, point: Vec2, lens: &mut Lens) -> Vec<Command> {
        let (mut last, mut commands) = (std::mem::replace(&mut self.cursor, point), Vec::new());
        if let Some(Gesture::Press(start, target)) = self.gesture
            && start.distance(point) > CLICK
        {
            commands.extend(target.map(|target| Command::Grab(target, lens.ray(start))));
            (self.gesture, last) = (Some(if target.is_some() { Gesture::Drag } else { Gesture::Orbit }), start);
        }
        let [right, down] = <[f32; 2]>::from(point - last).map(f64::from);
        let height = f64::from(lens.extent.y);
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

    /// Ends a gesture without its click or its cut, as when a second finger comes down.
    pub fn cancel(&mut self) -> Option<Command> {
        matches!(self.gesture.take()?, Gesture::Drag).then_some(Command::Release)
    }

    pub fn release(&mut self, lens: &Lens) -> Option<Command> {
        match self.gesture.take()? {
            Gesture::Press(_, Some(Target::Particle(it))) if self.tool == Tool::Pin => Some(Command::Pin(it)),
            Gesture::Press(_, Some(Target::Particle(it))) => Some(Command::Follow(Some(it))),
            Gesture::Press(..) => Some(Command::Follow(None)),
            Gesture::Drag => Some(Command::Release),
            Gesture::Stroke(points) => Some(Command::Cut(lens.blades(&[points, vec![self.cursor]].concat()))),
            Gesture::Orbit | Gesture::Pan => None,
        }
    }

    /// `key` is a letter, or a name such as `Space`.
    pub fn key(&mut self, key: &str, repeat: bool, lens: &mut Lens, status: &Status) -> Option<Command> {
        let mut appearance = status.appearance;
        match key {
            "S" | "Right" => return Some(Command::Step),
            "Plus" | "Equals" | "Up" => return Some(Command::Speed(2.0)),
            "Minus" | "Down" => return Some(Command::Speed(0.5)),
            _ if repeat => {}
            "Space" => return Some(Command::Pause),
            "R" => return Some(Command::Reset),
            "I" => return Some(Command::NextIntegrator),
            "B" => {
                return Some(Command::Backend(after(&Backend::ALL[1..], Some(status.backend)).unwrap_or(Backend::Gpu)));
            }
            "V" => {
                let rival = status.comparison.rival.is_none().then_some(Rival::Reference);
                return Some(Command::Compare(Comparison { rival, ..status.comparison }));
            }
            "K" => appearance.colour_by = after(Gauge::ALL, appearance.colour_by),
            "W" => appearance.wireframe ^= true,
            "T" => appearance.trails ^= true,
            "G" => self.tool = Tool::Grab,
            "C" => self.tool = Tool::Cut,
            "P" => self.tool = Tool::Pin,
            "F" => lens.camera = lens.home.clone(),
            _ => {}
        }
        (appearance != status.appearance).then_some(Command::Show(appearance))
    }
}

/// The first comes after none, and none after the last.
fn after<T: Copy + PartialEq>(all: &[T], now: Option<T>) -> Option<T> {
    all.get(all.iter().position(|&it| Some(it) == now).map_or(0, |at| at + 1)).copied()
}
