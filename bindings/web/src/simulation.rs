//! A simulation for a page that draws it itself.

use serde::Deserialize;
use serde_json::json;
use tautline::glam::DVec3;
use tautline::{Handle, Part, Point, Scene, Wind};
use wasm_bindgen::prelude::*;

use crate::scene::Given;
use crate::{Answer, Thrown, from_js, options, to_js};

#[derive(Deserialize)]
#[serde(untagged, expecting = "a particle is a whole number that is not negative, or a name")]
pub enum Particle {
    Number(usize),
    Name(String),
}

impl Particle {
    fn point(&self, scene: &Scene) -> tautline::Result<Point> {
        match self {
            Self::Number(number) => scene.point_of(*number),
            Self::Name(name) => scene.find(name),
        }
    }

    pub fn number(&self, scene: &Scene) -> tautline::Result<usize> {
        if let Self::Number(number) = *self { Ok(number) } else { scene.number_of(self.point(scene)?) }
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Control {
    MovePin { particle: Particle, position: [f64; 3] },
    MoveCollider { collider: usize, center: [f64; 3] },
    ApplyForce { particle: Particle, force: [f64; 3] },
    ApplyImpulse { particle: Particle, impulse: [f64; 3] },
    SetPinned { particle: Particle, pinned: bool },
    Winch { rope: usize, length: f64 },
    Cut { rope: usize, segment: usize },
    SetGravity { gravity: [f64; 3] },
    SetWind { velocity: Option<[f64; 3]> },
}

impl Control {
    fn apply(self, simulation: &mut tautline::Simulation) -> Answer<()> {
        let scene = simulation.scene();
        Ok(match self {
            Self::MovePin { particle, position } => simulation.move_pin(particle.point(scene)?, position),
            Self::MoveCollider { collider, center } => {
                simulation.move_collider(part(scene, "collider", collider)?, center)
            }
            Self::ApplyForce { particle, force } => simulation.apply_force(particle.number(scene)?, force),
            Self::ApplyImpulse { particle, impulse } => simulation.apply_impulse(particle.number(scene)?, impulse),
            Self::SetPinned { particle, pinned } => simulation.set_pinned(particle.number(scene)?, pinned),
            Self::Winch { rope, length } => simulation.winch(part(scene, "rope", rope)?, length),
            Self::Cut { rope, segment } => simulation.cut(part(scene, "rope", rope)?, segment),
            Self::SetGravity { gravity } => simulation.set_gravity(gravity),
            Self::SetWind { velocity } => simulation.set_wind(velocity.map(Wind::new)),
        }?)
    }
}

fn part<T: Part>(scene: &Scene, kind: &str, index: usize) -> Answer<Handle<T>> {
    let missing = || Thrown(format!("there is no {kind} {index}; the scene has {}", scene.handles::<T>().len()));
    scene.handles().nth(index).ok_or_else(missing)
}

/// An object with the time, and with three numbers for each particle in `positions` and `velocities`.
pub async fn read(simulation: &mut tautline::Simulation) -> Answer {
    let state = simulation.read_async().await?;
    let object = to_js(&json!({ "frame": state.frame(), "time": state.time() }))?;
    for (key, vectors) in [("positions", state.positions()), ("velocities", state.velocities())] {
        let numbers = js_sys::Float64Array::from(&Vec::from_iter(vectors.iter().flat_map(DVec3::to_array))[..]);
        _ = js_sys::Reflect::set(&object, &key.into(), &numbers);
    }
    Ok(object)
}

#[wasm_bindgen]
pub struct Simulation(tautline::Simulation);

#[wasm_bindgen]
impl Simulation {
    pub async fn create(scene: JsValue, backend: String, adapter: Option<String>) -> Answer<Simulation> {
        let Given { source, scene } = Given::new(scene)?;
        Ok(Self(tautline::Simulation::new_async(&scene, options(&backend, adapter, source.kernel).await?).await?))
    }

    pub fn about(&self) -> Answer {
        to_js(&json!({
            "particles": self.0.scene().particle_count(),
            "fps": self.0.scene().fps(),
            "backend": self.0.backend().name(),
            "hardware": self.0.hardware(),
            "warnings": self.0.warnings(),
        }))
    }

    pub async fn step(&mut self, frames: u32) -> Answer<()> {
        for _ in 0..frames {
            self.0.step_async().await?;
        }
        Ok(())
    }

    pub async fn read(&mut self) -> Answer {
        read(&mut self.0).await
    }

    pub fn reset(&mut self) -> Answer<()> {
        Ok(self.0.reset()?)
    }

    pub fn control(&mut self, control: JsValue) -> Answer<()> {
        from_js::<Control>(control)?.apply(&mut self.0)
    }
}
