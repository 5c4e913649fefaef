//! The tables and keys of a scene file, and the scene that they describe. `docs/scene-files.md` lists them.

use std::fmt;

use glam::DVec3;
use serde::{Deserialize, Deserializer, de};

use crate::error::{Invalid, choose};
use crate::scene::{Collider, Part, Particle, Rope, Scene};

const VERSION: i64 = 1;

type Built<T> = Result<T, Invalid>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Document {
    #[serde(rename = "version")]
    _version: Option<i64>,
    run: RunTable,
    world: WorldTable,
    particle: Vec<ParticleTable>,
    rope: Vec<RopeTable>,
    collider: Vec<ColliderTable>,
}

impl Document {
    /// Comes before any other check, since a later version's keys would only be reported as unknown.
    pub fn check_version(table: &toml::Table) -> Built<()> {
        match table.get("version").and_then(toml::Value::as_integer) {
            None | Some(VERSION) => Ok(()),
            Some(other) => Err(Invalid::new("version", format!("this release does not know version {other}"))
                .hint(format!("it reads version {VERSION}; a later one needs a newer Tautline"))),
        }
    }

    pub fn into_scene(self) -> Built<Scene> {
        let mut scene = Scene::new();
        scene.duration = self.run.duration.unwrap_or(scene.duration);
        scene.fps = self.run.fps.unwrap_or(scene.fps);
        scene.substeps = self.run.substeps;
        if let Some(name) = self.run.integrator {
            scene.integrator = name.parse().map_err(|invalid: Invalid| invalid.within("run.integrator"))?;
        }
        scene.gravity = self.world.gravity.map_or(scene.gravity, Into::into);
        scene.drag = self.world.drag.unwrap_or(scene.drag);
        add_all(&mut scene, "particle", self.particle, ParticleTable::build)?;
        add_all(&mut scene, "rope", self.rope, RopeTable::build)?;
        add_all(&mut scene, "collider", self.collider, ColliderTable::build)?;
        Ok(scene)
    }
}

fn add_all<T, P: Part>(scene: &mut Scene, heading: &str, tables: Vec<T>, build: impl Fn(T) -> Built<P>) -> Built<()> {
    for (index, table) in tables.into_iter().enumerate() {
        scene.add(build(table).map_err(|invalid| invalid.within(format_args!("{heading}.{index}")))?);
    }
    Ok(())
}

/// Lets a builder's method be called only if the file has its key.
trait Optionally: Sized {
    fn with<T>(self, value: Option<T>, set: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }
}

impl<P: Part> Optionally for P {}

/// Refuses two keys that say the same thing.
fn not_both<A, B>((first, a): (&str, &Option<A>), (second, b): (&str, &Option<B>)) -> Built<()> {
    if a.is_some() && b.is_some() {
        return Err(
            Invalid::new(second, format!("cannot be given together with `{first}`")).hint("keep one of the two")
        );
    }
    Ok(())
}

fn needed<T>(key: &str, value: Option<T>, hint: &str) -> Built<T> {
    value.ok_or_else(|| Invalid::new("", format!("`{key}` is missing")).hint(hint))
}

#[derive(Clone, Copy)]
struct Vector(DVec3);

impl From<Vector> for DVec3 {
    fn from(vector: Vector) -> Self {
        vector.0
    }
}

impl<'de> Deserialize<'de> for Vector {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Components;
        impl<'de> de::Visitor<'de> for Components {
            type Value = Vector;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("three numbers as [x, y, z], with a point for decimals")
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Vector, A::Error> {
                match Vec::deserialize(de::value::SeqAccessDeserializer::new(list))?[..] {
                    [x, y, z] => Ok(Vector(DVec3::new(x, y, z))),
                    ref other => Err(de::Error::invalid_length(other.len(), &self)),
                }
            }
        }
        deserializer.deserialize_seq(Components)
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
struct RunTable {
    duration: Option<f64>,
    fps: Option<f64>,
    integrator: Option<String>,
    substeps: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
struct WorldTable {
    gravity: Option<Vector>,
    drag: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
struct ParticleTable {
    position: Vector,
    #[serde(rename = "name")]
    _name: Option<String>,
    velocity: Option<Vector>,
    mass: Option<f64>,
    radius: Option<f64>,
    #[serde(default)]
    fixed: bool,
}

impl ParticleTable {
    fn build(self) -> Built<Particle> {
        let particle = Particle::at(self.position)
            .with(self.velocity, Particle::velocity)
            .with(self.mass, Particle::mass)
            .with(self.radius, Particle::radius);
        Ok(if self.fixed { particle.fixed() } else { particle })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "{ count = 10, offset = [0, 0, 0.1] }")]
struct RepeatTable {
    count: usize,
    offset: Vector,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
struct RopeTable {
    from: Option<Vector>,
    to: Option<Vector>,
    particles: Option<usize>,
    points: Option<Vec<Vector>>,
    particle_mass: Option<f64>,
    linear_density: Option<f64>,
    start_mass: Option<f64>,
    end_mass: Option<f64>,
    spring_stiffness: Option<f64>,
    axial_stiffness: Option<f64>,
    damping: Option<f64>,
    radius: Option<f64>,
    #[serde(default)]
    pin: Vec<i64>,
    repeat: Option<RepeatTable>,
}

impl RopeTable {
    fn build(self) -> Built<Rope> {
        const SHAPES: &str = "a rope has `from`, `to` and `particles`, or else `points`";
        not_both(("points", &self.points), ("from", &self.from))?;
        not_both(("points", &self.points), ("to", &self.to))?;
        not_both(("particle_mass", &self.particle_mass), ("linear_density", &self.linear_density))?;
        not_both(("spring_stiffness", &self.spring_stiffness), ("axial_stiffness", &self.axial_stiffness))?;
        let rope = match self.points {
            Some(points) => Rope::through(points).with(self.particles, Rope::particles),
            None => Rope::between(needed("from", self.from, SHAPES)?, needed("to", self.to, SHAPES)?)
                .particles(needed("particles", self.particles, SHAPES)?),
        };
        Ok(self
            .pin
            .into_iter()
            .fold(rope, Rope::pin)
            .with(self.particle_mass, Rope::particle_mass)
            .with(self.linear_density, Rope::linear_density)
            .with(self.start_mass, Rope::start_mass)
            .with(self.end_mass, Rope::end_mass)
            .with(self.spring_stiffness, Rope::spring_stiffness)
            .with(self.axial_stiffness, Rope::axial_stiffness)
            .with(self.damping, Rope::damping)
            .with(self.radius, Rope::radius)
            .with(self.repeat, |rope, repeat| rope.repeat(repeat.count, repeat.offset)))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
struct ColliderTable {
    shape: String,
    center: Vector,
    radius: f64,
    #[serde(default)]
    sticky: bool,
}

impl ColliderTable {
    fn build(self) -> Built<Collider> {
        choose(&self.shape, &["sphere"], |name| name).map_err(|invalid| invalid.within("shape"))?;
        let sphere = Collider::sphere(self.center, self.radius);
        Ok(if self.sticky { sphere.sticky() } else { sphere })
    }
}
