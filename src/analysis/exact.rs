//! Exact solutions, for the scenes that have one.

use glam::DVec3;

use super::{Oscillator, far_end, lone_particle, pendulum};
use crate::scene::{Piece, PointMass, Scene};
use crate::simulation::Simulation;
use crate::state::State;

type Path = Box<dyn Fn(f64) -> (DVec3, DVec3) + Send + Sync>;

/// The exact motion of a scene with one moving particle. That can be a projectile; a weight on a spring, damped and
/// driven along its axis; a pendulum released from rest; or a cart on one straight piece. Only the weight may feel
/// drag.
pub struct Exact {
    scene: Scene,
    particle: usize,
    path: Path,
}

impl std::fmt::Debug for Exact {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Exact").field("particle", &self.particle).finish_non_exhaustive()
    }
}

impl Exact {
    /// The solution from the start of a simulation's scene, if it has one.
    pub fn of(simulation: &Simulation) -> Option<Self> {
        let scene = simulation.scene();
        let (particle, point) = lone_particle(scene)?;
        let path: Path = match Oscillator::of(simulation) {
            Some(oscillator) => {
                let (solution, Oscillator { axis, rest_position, .. }) = (oscillator.solution()?, oscillator);
                Box::new(move |time| (rest_position + axis * solution(time).x, axis * solution(time).y))
            }
            None => under_gravity_alone(scene, particle, point)?,
        };
        Some(Self { scene: scene.clone(), particle, path })
    }

    /// The state at the end of a frame.
    pub fn state(&self, frame: u64) -> State {
        let time = frame as f64 / self.scene.fps;
        let mut state = State::at_start(&self.scene);
        (state.frame, state.time) = (frame, time);
        (state.positions[self.particle], state.velocities[self.particle]) = (self.path)(time);
        state
    }
}

fn under_gravity_alone(scene: &Scene, particle: usize, point: PointMass) -> Option<Path> {
    if scene.drag > 0.0 || !scene.springs.is_empty() || scene.drives().next().is_some() {
        return None;
    }
    let (gravity, links): (_, Vec<_>) = (scene.gravity, scene.rod_links().collect());
    match (&links[..], point.piece) {
        ([], None) => Some(Box::new(move |t| {
            (point.position + (point.velocity + gravity * t / 2.0) * t, point.velocity + gravity * t)
        })),
        ([], Some(piece)) => {
            let piece = Some(scene.pieces()[piece as usize]).filter(|piece| piece.neighbours == [None; 2])?;
            Some(Box::new(move |time| slide(&piece, &point, gravity, time)))
        }
        ([rod], None) if point.velocity == DVec3::ZERO => {
            let pivot = far_end(scene, rod.ends, particle)?;
            let swing = pendulum::released(point.position - pivot, gravity)?;
            Some(Box::new(move |time| (pivot + swing(time).0, swing(time).1)))
        }
        _ => None,
    }
}

/// A cart's acceleration is constant from each stop to the next.
fn slide(piece: &Piece, cart: &PointMass, gravity: DVec3, mut time: f64) -> (DVec3, DVec3) {
    let tangent = piece.tangent();
    let (slope, friction) = (gravity.dot(tangent), piece.friction * gravity.reject_from_normalized(tangent).length());
    let (mut along, mut speed) = ((cart.position - piece.corners[0]).dot(tangent), cart.velocity.dot(tangent));
    // It can stop twice: once on its way up, and once at the bottom.
    for _ in 0..2 {
        if speed == 0.0 && slope.abs() <= friction {
            break;
        }
        let way = if speed == 0.0 { slope.signum() } else { speed.signum() };
        let (pace, gain) = (speed.abs(), way * slope - friction);
        let room = if way > 0.0 { piece.length() - along } else { along }.max(0.0);
        let arriving_squared = pace * pace + 2.0 * gain * room;
        let until_stop =
            if arriving_squared > 0.0 { 2.0 * room / (pace + arriving_squared.sqrt()) } else { pace / gain.abs() };
        let span = time.min(until_stop);
        along += way * (pace + gain * span / 2.0) * span;
        if time < until_stop {
            speed = way * (pace + gain * span);
            break;
        }
        (speed, time) = (0.0, time - span);
    }
    (piece.corners[0] + tangent * along, tangent * speed)
}
