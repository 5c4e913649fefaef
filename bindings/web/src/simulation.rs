//! A simulation for a page that draws it itself.

use serde_json::json;
use tautline::frontend::parts::label;
use tautline::frontend::scenes::{of_one_part, without_place};
use tautline::glam::DVec3;
use tautline::{Body, BodyReading, Contact, ContactEvent, ContactWatch, Handle, Hit};
use wasm_bindgen::prelude::*;

use crate::controls::Control;
use crate::scene::Given;
use crate::{Answer, from_js, options, to_js};

/// An object with the time, the bodies, and three numbers for each particle in `positions` and `velocities`.
pub async fn read(simulation: &mut tautline::Simulation) -> Answer {
    let state = simulation.read_async().await?;
    let body = |(handle, it): (Handle<Body>, BodyReading)| {
        let [position, velocity, spin] = [it.position, it.velocity, it.spin].map(|vector| vector.to_array());
        let (name, turn) = (label(simulation.scene(), handle.into()), it.turn.to_array());
        json!({ "name": name, "position": position, "turn": turn, "velocity": velocity, "spin": spin })
    };
    let bodies = Vec::from_iter(simulation.scene().handles().zip(simulation.bodies(&state)?).map(body));
    let object = to_js(&json!({ "frame": state.frame(), "time": state.time(), "bodies": bodies }))?;
    for (key, vectors) in [("positions", state.positions()), ("velocities", state.velocities())] {
        let numbers = js_sys::Float64Array::from(&Vec::from_iter(vectors.iter().flat_map(DVec3::to_array))[..]);
        _ = js_sys::Reflect::set(&object, &key.into(), &numbers);
    }
    Ok(object)
}

#[wasm_bindgen]
pub struct Simulation(tautline::Simulation, ContactWatch);

#[wasm_bindgen]
impl Simulation {
    pub async fn create(scene: JsValue, backend: String, adapter: Option<String>) -> Answer<Simulation> {
        let Given { source, scene } = Given::new(scene)?;
        let options = options(&backend, adapter, source.kernel).await?;
        Ok(Self(tautline::Simulation::new_async(&scene, options).await?, ContactWatch::default()))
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

    pub async fn control(&mut self, control: JsValue) -> Answer<()> {
        Ok(from_js::<Control>(control)?.apply(&mut self.0).await?)
    }

    pub async fn add(&mut self, kind: String, keys: JsValue) -> Answer<String> {
        let file = of_one_part(kind, from_js(keys)?).with_files([]);
        let added = self.0.add_from_async(&file).await.map_err(without_place)?;
        Ok(label(self.0.scene(), added))
    }

    #[wasm_bindgen(js_name = castRay)]
    pub async fn cast_ray(&mut self, origin: JsValue, direction: JsValue) -> Answer {
        let state = self.0.read_async().await?;
        let hit = |Hit { thing, distance, point, normal, particle, .. }| {
            let (part, [point, normal]) = (label(self.0.scene(), thing), [point, normal].map(|it| it.to_array()));
            json!({ "part": part, "distance": distance, "point": point, "normal": normal, "particle": particle })
        };
        let hits = self.0.cast_ray(&state, from_js::<[f64; 3]>(origin)?, from_js::<[f64; 3]>(direction)?)?;
        to_js(&serde_json::Value::from_iter(hits.into_iter().map(hit)))
    }

    #[wasm_bindgen(js_name = stepWithContacts)]
    pub async fn step_with_contacts(&mut self) -> Answer {
        let event = |event| {
            let (ContactEvent::Began(contact) | ContactEvent::Ended(contact)) = event;
            (if let ContactEvent::Began(_) = event { "began" } else { "ended" }, contact)
        };
        let events = self.1.step_async(&mut self.0).await?.into_iter().map(event);
        to_js(&serde_json::Value::from_iter(events.map(|(kind, Contact { things, force, .. })| {
            json!({ "kind": kind, "parts": things.map(|it| label(self.0.scene(), it)), "force": force.to_array() })
        })))
    }

    #[wasm_bindgen(js_name = colliderLoads)]
    pub async fn collider_loads(&mut self) -> Answer {
        let state = self.0.read_async().await?;
        let loads = self.0.collider_loads(None, &state)?.into_iter();
        to_js(&serde_json::Value::from_iter(
            loads.map(|it| json!({ "force": it.force.to_array(), "torque": it.torque.to_array() })),
        ))
    }
}
