//! The tables of a scene file and their keys, each turned into its builder. `docs/scene-files.md` lists them.

use std::fmt;

use glam::DVec3;
use serde::{Deserialize, Deserializer, de};

use crate::error::{Invalid, choose};
use crate::scene::{Attractor, Collider, Handle, Names, Part, Particle, Point, Rod, Rope, Scene, Spring, Track};

pub type Built<T> = Result<T, Invalid>;

/// Lets a builder's method be called only if the file has its key.
trait Optionally: Sized {
    fn with<T>(self, value: Option<T>, set: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }

    fn when(self, switch: bool, set: impl FnOnce(Self) -> Self) -> Self {
        if switch { set(self) } else { self }
    }
}

impl<P: Part> Optionally for P {}

/// Refuses two keys that say the same thing.
fn not_both<A, B>((first, a): (&str, &Option<A>), (second, b): (&str, &Option<B>)) -> Built<()> {
    if a.is_some() && b.is_some() {
        return Err(Invalid::new(second, format!("cannot be given together with `{first}`"))
            .hint(format!("keep one of the two; on the command line, `--set TABLE.N.{first}=` removes a key")));
    }
    Ok(())
}

pub fn needed<T>(key: &str, value: Option<T>, hint: &str) -> Built<T> {
    value.ok_or_else(|| Invalid::new("", format!("`{key}` is missing")).hint(hint))
}

#[derive(Clone, Copy)]
pub struct Vector(DVec3);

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
pub struct RunTable {
    duration: Option<f64>,
    fps: Option<f64>,
    integrator: Option<String>,
    substeps: Option<u32>,
}

impl RunTable {
    pub fn apply(&self, scene: &mut Scene) -> Built<()> {
        scene.duration = self.duration.unwrap_or(scene.duration);
        scene.fps = self.fps.unwrap_or(scene.fps);
        scene.substeps = self.substeps;
        if let Some(name) = &self.integrator {
            scene.integrator = name.parse().map_err(|invalid: Invalid| invalid.within("integrator"))?;
        }
        Ok(())
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct WorldTable {
    gravity: Option<Vector>,
    drag: Option<f64>,
}

impl WorldTable {
    pub fn apply(&self, scene: &mut Scene) {
        scene.gravity = self.gravity.map_or(scene.gravity, Into::into);
        scene.drag = self.drag.unwrap_or(scene.drag);
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct CopiesTable {
    count: usize,
    offset: Option<Vector>,
    #[serde(default)]
    turn: f64,
}

impl CopiesTable {
    pub fn apply(&self, scene: &mut Scene) {
        scene.set_repeat(self.count, or_zero(self.offset), self.turn.to_radians());
    }
}

fn or_zero(vector: Option<Vector>) -> DVec3 {
    vector.map_or(DVec3::ZERO, Into::into)
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields, expecting = "{ force = [0, 1, 0], frequency = 0.5 }")]
struct DriveTable {
    force: Vector,
    frequency: f64,
    #[serde(default)]
    phase: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct ParticleTable {
    pub position: Option<Vector>,
    pub name: Option<String>,
    velocity: Option<Vector>,
    mass: Option<f64>,
    radius: Option<f64>,
    #[serde(default)]
    fixed: bool,
    track: Option<String>,
    drive: Option<DriveTable>,
}

impl ParticleTable {
    pub fn build(&self, find_track: impl Fn(&str) -> Built<Handle<Track>>) -> Built<Particle> {
        Ok(Particle::at(or_zero(self.position))
            .velocity(or_zero(self.velocity))
            .with(self.name.as_deref(), Particle::name)
            .with(self.mass, Particle::mass)
            .with(self.radius, Particle::radius)
            .when(self.fixed, Particle::fixed)
            .with(self.track.as_deref().map(find_track).transpose()?, Particle::on_track)
            .with(self.drive, |particle, drive| particle.drive(drive.force, drive.frequency, drive.phase.to_radians())))
    }
}

fn ends(between: &[String], names: &Names) -> Built<[Point; 2]> {
    let [a, b] = between else {
        let invalid = Invalid::new("between", format!("has {} names", between.len()));
        return Err(invalid.hint(r#"name two particles, as in ["anchor", "bob"]"#));
    };
    let find = |name| names.find(name).map_err(|unknown| unknown.within("between"));
    Ok([find(a)?, find(b)?])
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct SpringTable {
    between: Vec<String>,
    stiffness: f64,
    rest_length: Option<f64>,
    damping: Option<f64>,
    damping_ratio: Option<f64>,
    #[serde(default)]
    pull_only: bool,
    pub stretch: Option<f64>,
    pub push: Option<f64>,
}

impl SpringTable {
    pub fn build(&self, names: &Names) -> Built<Spring> {
        not_both(("damping", &self.damping), ("damping_ratio", &self.damping_ratio))?;
        let [a, b] = ends(&self.between, names)?;
        Ok(Spring::between(a, b, self.stiffness)
            .with(self.rest_length, Spring::rest_length)
            .with(self.damping, Spring::damping)
            .with(self.damping_ratio, Spring::damping_ratio)
            .when(self.pull_only, Spring::pull_only))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct RodTable {
    between: Vec<String>,
    length: Option<f64>,
    pub angle: Option<f64>,
    pub push: Option<f64>,
}

impl RodTable {
    pub fn build(&self, names: &Names) -> Built<Rod> {
        let [a, b] = ends(&self.between, names)?;
        Ok(Rod::between(a, b).with(self.length, Rod::length))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct AttractorTable {
    position: Vector,
    strength: f64,
    softening: Option<f64>,
}

impl AttractorTable {
    pub fn build(&self) -> Attractor {
        Attractor::at(self.position, self.strength).with(self.softening, Attractor::softening)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct TrackTable {
    pub name: Option<String>,
    points: Vec<Vector>,
    friction: Option<f64>,
    #[serde(default)]
    closed: bool,
}

impl TrackTable {
    pub fn build(&self) -> Track {
        Track::through(self.points.iter().copied())
            .with(self.friction, Track::friction)
            .when(self.closed, Track::closed)
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields, expecting = "{ count = 10, offset = [0, 0, 0.1] }")]
struct RepeatTable {
    count: usize,
    offset: Vector,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct RopeTable {
    pub name: Option<String>,
    tie_start: Option<String>,
    tie_end: Option<String>,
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
    pub fn build(&self, names: &Names) -> Built<Rope> {
        const SHAPES: &str = "a rope has `from` or `tie_start`, `to` or `tie_end`, and `particles`; or else `points`";
        not_both(("points", &self.points), ("from", &self.from))?;
        not_both(("points", &self.points), ("to", &self.to))?;
        not_both(("particle_mass", &self.particle_mass), ("linear_density", &self.linear_density))?;
        not_both(("spring_stiffness", &self.spring_stiffness), ("axial_stiffness", &self.axial_stiffness))?;
        not_both(("from", &self.from), ("tie_start", &self.tie_start))?;
        not_both(("to", &self.to), ("tie_end", &self.tie_end))?;
        let tie = |key: &str, name: &Option<String>| {
            name.as_ref().map(|name| names.find(name).map_err(|unknown| unknown.within(key))).transpose()
        };
        let (tie_start, tie_end) = (tie("tie_start", &self.tie_start)?, tie("tie_end", &self.tie_end)?);
        // A tied end is moved to its particle later.
        let end = |key: &str, given: Option<Vector>, tie: Option<Point>| {
            needed(key, given.or(tie.map(|_| Vector(DVec3::ZERO))), SHAPES)
        };
        let rope =
            match &self.points {
                Some(points) => Rope::through(points.iter().copied()).with(self.particles, Rope::particles),
                None => Rope::between(end("from", self.from, tie_start)?, end("to", self.to, tie_end)?)
                    .particles(needed("particles", self.particles, SHAPES)?),
            };
        let rope = self.pin.iter().copied().fold(rope, Rope::pin);
        Ok(rope
            .with(self.name.as_deref(), Rope::name)
            .with(tie_start, Rope::tie_start)
            .with(tie_end, Rope::tie_end)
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
pub struct ColliderTable {
    shape: String,
    center: Vector,
    radius: f64,
    #[serde(default)]
    sticky: bool,
}

impl ColliderTable {
    pub fn build(&self) -> Built<Collider> {
        choose(&self.shape, &["sphere"], |name| name).map_err(|invalid| invalid.within("shape"))?;
        Ok(Collider::sphere(self.center, self.radius).when(self.sticky, Collider::sticky))
    }
}
