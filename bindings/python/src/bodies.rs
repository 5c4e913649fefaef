//! The bodies of a `Simulation`, the changing of its parts, rays and contacts.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyMapping;
use tautline::frontend::parts::{anchor, label, thing};
use tautline::frontend::scenes::{of_one_part, without_place};
use tautline::glam::{DQuat, DVec3};
use tautline::{Anchor, BodyReading, Contact, ContactEvent, Hit, Point, Scene};

use crate::arguments::{Rows, Which, record, rows, vector};
use crate::errors::{Raise, invalid};
use crate::scene::table;
use crate::simulation::Simulation;

fn array(py: Python<'_>, vector: DVec3) -> Bound<'_, PyArray1<f64>> {
    PyArray1::from_slice(py, &vector.to_array())
}

fn quaternion(turn: &Bound<PyAny>) -> PyResult<DQuat> {
    let wrong = |_| invalid(format!("turn: {turn:?} is not a quaternion\n  hint: give x, y, z and w"));
    turn.extract().map(DQuat::from_array).map_err(wrong)
}

fn or_zero(key: &str, given: Option<&Bound<PyAny>>) -> PyResult<DVec3> {
    given.map_or(Ok(DVec3::ZERO), |it| vector(key, it))
}

fn contact<'py>(py: Python<'py>, scene: &Scene, it: Contact) -> PyResult<Bound<'py, PyAny>> {
    let [first, second] = it.things.map(|thing| label(scene, thing));
    record(py, "Contact", ((first, second), array(py, it.force)))
}

impl Simulation {
    fn point(&self, particle: Which) -> PyResult<Point> {
        match &particle {
            // A tied end shares its number with the particle that it is tied to.
            Which::Name(name) => self.own.scene().find(name),
            Which::Number(_) => self.own.scene().point_of(self.find(particle)?),
        }
        .or_raise()
    }
}

#[pymethods]
impl Simulation {
    /// One body at this moment.
    fn body<'py>(&mut self, py: Python<'py>, body: Which) -> PyResult<Bound<'py, PyAny>> {
        let (body, (own, state)) = (self.part("body", body)?, self.read(py)?);
        let BodyReading { position, turn, velocity, spin, mass, .. } = own.body(body, state).or_raise()?;
        let [position, velocity, spin] = [position, velocity, spin].map(|it| array(py, it));
        record(py, "Body", (position, PyArray1::from_slice(py, &turn.to_array()), velocity, spin, mass))
    }

    /// A row for each body: its centre of mass in m, and then x, y, z and w of its turn since the start.
    #[getter]
    fn poses<'py>(&mut self, py: Python<'py>) -> PyResult<Rows<'py, f64>> {
        let (own, state) = self.read(py)?;
        let row = |BodyReading { position: at, turn, .. }| [at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w];
        Ok(rows(py, own.bodies(state).or_raise()?.into_iter().map(row)))
    }

    /// The torque on each collider about its centre at this moment, in N·m.
    #[getter]
    fn collider_torques<'py>(&mut self, py: Python<'py>) -> PyResult<Rows<'py, f64>> {
        let (own, state) = self.read(py)?;
        Ok(rows(py, own.collider_loads(None, state).or_raise()?.iter().map(|it| it.torque.to_array())))
    }

    /// Adds a force in N through a body's centre of mass, and a torque in N·m, that act all through the next frame.
    #[pyo3(signature = (body, force = None, torque = None))]
    fn push_body(&mut self, body: Which, force: Option<&Bound<PyAny>>, torque: Option<&Bound<PyAny>>) -> PyResult<()> {
        let body = self.part("body", body)?;
        self.changed().push_body(body, or_zero("force", force)?, or_zero("torque", torque)?).or_raise()
    }

    /// Gives a body a velocity in m/s, and an angular velocity in rad/s, which is zero by default.
    #[pyo3(signature = (body, velocity, spin = None))]
    fn set_body_velocity(&mut self, body: Which, velocity: &Bound<PyAny>, spin: Option<&Bound<PyAny>>) -> PyResult<()> {
        let body = self.part("body", body)?;
        self.changed().set_body_velocity(body, vector("velocity", velocity)?, or_zero("spin", spin)?).or_raise()
    }

    /// Puts a body's centre of mass somewhere, in m, with a turn since the start as a quaternion's x, y, z and w.
    fn place_body(&mut self, body: Which, position: &Bound<PyAny>, turn: &Bound<PyAny>) -> PyResult<()> {
        let body = self.part("body", body)?;
        self.changed().place_body(body, vector("position", position)?, quaternion(turn)?).or_raise()
    }

    /// Drives one of a body's joints: a hinge in rad/s, or a slider in m/s.
    #[pyo3(signature = (body, speed, joint = 0))]
    fn set_motor(&mut self, body: Which, speed: f64, joint: i64) -> PyResult<()> {
        let negative = |_| invalid(format!("joint: must not be negative, and is {joint}"));
        let (body, joint) = (self.part("body", body)?, joint.try_into().map_err(negative)?);
        self.changed().set_motor(body, joint, speed).or_raise()
    }

    /// Turns a collider, to have a turn since the start at the end of the next frame.
    fn turn_collider(&mut self, collider: Which, turn: &Bound<PyAny>) -> PyResult<()> {
        let collider = self.part("collider", collider)?;
        self.changed().turn_collider(collider, quaternion(turn)?).or_raise()
    }

    /// Adds a "rope", a "body" or a "collider" with the keys of a scene file. Returns its name, or one such as "body.3".
    fn add(&mut self, py: Python, kind: String, keys: &Bound<PyMapping>) -> PyResult<String> {
        let keys = table(keys, &mut vec![kind.clone()])?;
        let (file, own) = (of_one_part(kind, keys), self.changed());
        let added = py.detach(|| own.add_from(&file).map_err(without_place)).or_raise()?;
        Ok(label(own.scene(), added))
    }

    /// Takes out a rope, a body or a collider, by its name or by one such as "body.3".
    fn remove(&mut self, py: Python, part: &str) -> PyResult<()> {
        let own = self.changed();
        py.detach(|| own.remove(thing(own.scene(), part)?)).or_raise()
    }

    /// Ties a particle to a named body where it now is, or a rope's free end to a particle that it touches.
    fn tie(&mut self, py: Python, particle: Which, to: Which) -> PyResult<()> {
        let to = match &to {
            Which::Name(name) => anchor(self.own.scene(), name).or_raise()?,
            Which::Number(_) => Anchor::Point(self.point(to)?),
        };
        let (point, own) = (self.point(particle)?, self.changed());
        py.detach(|| own.tie(point, to)).or_raise()
    }

    /// Frees a rope's tied end, or else any particle from the bodies that hold it.
    fn untie(&mut self, py: Python, particle: Which) -> PyResult<()> {
        let (point, own) = (self.point(particle)?, self.changed());
        py.detach(|| own.untie(point)).or_raise()
    }

    /// Sets whether a body collides with another part, which is named as for `remove`.
    fn set_collision(&mut self, py: Python, body: Which, other: &str, collide: bool) -> PyResult<()> {
        let (body, own) = (self.part("body", body)?, self.changed());
        py.detach(|| own.set_collision(body, thing(own.scene(), other)?, collide)).or_raise()
    }

    /// All that a ray meets, the nearest first.
    fn cast_ray<'py>(
        &mut self,
        origin: &Bound<'py, PyAny>,
        direction: &Bound<PyAny>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let (py, (own, state)) = (origin.py(), self.read(origin.py())?);
        let hit = |Hit { thing, distance, point, normal, particle, .. }| {
            record(py, "Hit", (label(own.scene(), thing), distance, array(py, point), array(py, normal), particle))
        };
        let hits = own.cast_ray(state, vector("origin", origin)?, vector("direction", direction)?).or_raise()?;
        hits.into_iter().map(hit).collect()
    }

    /// Each pair of a body or a collider and another part that press on each other at this moment.
    #[getter]
    fn contacts<'py>(&mut self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let (own, state) = self.read(py)?;
        own.contacts(None, state).or_raise()?.into_iter().map(|it| contact(py, own.scene(), it)).collect()
    }

    /// Advances one frame. Returns the contacts that have begun since this was last called, and those that have ended.
    fn step_with_contacts<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.changed();
        let Self { own, watch, .. } = self;
        let (mut began, mut ended) = (Vec::new(), Vec::new());
        for event in py.detach(|| watch.step(own)).or_raise()? {
            match event {
                ContactEvent::Began(it) => began.push(contact(py, own.scene(), it)?),
                ContactEvent::Ended(it) => ended.push(contact(py, own.scene(), it)?),
            }
        }
        record(py, "ContactEvents", (began, ended))
    }
}
