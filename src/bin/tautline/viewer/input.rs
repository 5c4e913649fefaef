//! What the keys and the mouse mean.

use winit::dpi::PhysicalPosition;
use winit::event::{ElementState, MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{Key, NamedKey};

pub const HELP: &str = "drag: orbit · wheel: zoom · Space: pause · S: step · R: reset · +/-: speed · Esc: quit";

const RADIANS_A_PIXEL: f64 = 0.006;
const ZOOM_A_NOTCH: f64 = 1.15;
const PIXELS_A_NOTCH: f64 = 40.0;

pub enum Action {
    Pause,
    Step,
    Reset,
    Orbit { right: f64, up: f64 },
    Zoom(f64),
    Speed(f64),
    Redraw,
    Quit,
}

#[derive(Default)]
pub struct Input {
    cursor: Option<PhysicalPosition<f64>>,
    dragging: bool,
}

impl Input {
    pub fn action(&mut self, event: WindowEvent) -> Option<Action> {
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => Some(Action::Quit),
            WindowEvent::RedrawRequested => Some(Action::Redraw),
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } if event.state.is_pressed() => {
                key_action(&event.logical_key).filter(|action| !(event.repeat && matches!(action, Action::Pause)))
            }
            WindowEvent::MouseInput { button: MouseButton::Left, state, .. } => {
                self.dragging = state == ElementState::Pressed;
                None
            }
            WindowEvent::CursorMoved { position, .. } => {
                let last = self.cursor.replace(position).filter(|_| self.dragging)?;
                Some(Action::Orbit {
                    right: (last.x - position.x) * RADIANS_A_PIXEL,
                    up: (position.y - last.y) * RADIANS_A_PIXEL,
                })
            }
            WindowEvent::MouseWheel { delta, .. } => Some(Action::Zoom(ZOOM_A_NOTCH.powf(match delta {
                MouseScrollDelta::LineDelta(_, notches) => notches.into(),
                MouseScrollDelta::PixelDelta(pixels) => pixels.y / PIXELS_A_NOTCH,
            }))),
            _ => None,
        }
    }
}

fn key_action(key: &Key) -> Option<Action> {
    match key.as_ref() {
        Key::Named(NamedKey::Space) => Some(Action::Pause),
        Key::Named(NamedKey::ArrowRight) | Key::Character("s" | "S") => Some(Action::Step),
        Key::Named(NamedKey::ArrowUp) | Key::Character("+" | "=") => Some(Action::Speed(2.0)),
        Key::Named(NamedKey::ArrowDown) | Key::Character("-") => Some(Action::Speed(0.5)),
        Key::Character("r" | "R") => Some(Action::Reset),
        Key::Named(NamedKey::Escape) | Key::Character("q" | "Q") => Some(Action::Quit),
        _ => None,
    }
}
