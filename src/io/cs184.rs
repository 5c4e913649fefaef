//! The JSON scenes of Berkeley's CS184, turned into the tables of a scene file with that course's conventions.

use serde::Deserialize;
use toml::{Table, Value, toml};

use super::keys;
use crate::error::{Invalid, suggest};
use crate::scene::check::{self, Checked};

/// Fixed by the course: frames a second, steps in each, and gravity in m/s².
const FPS: i64 = 90;
const SUBSTEPS: i64 = 30;
const GRAVITY: f64 = 9.8;
/// The share of `ks` in a bending spring.
const BENDING_SHARE: f64 = 0.2;
const STRETCH_LIMIT: f64 = 0.1;
/// In m: how far out of its plane an upright cloth's particle starts.
const JITTER: f64 = 0.001;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct Course {
    cloth: Cloth,
    plane: Option<Plane>,
    sphere: Option<Sphere>,
}

/// Counts are read as reals, since the course's own reader takes `50.0`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct Cloth {
    width: f64,
    height: f64,
    num_width_points: f64,
    num_height_points: f64,
    thickness: f64,
    orientation: f64,
    density: f64,
    ks: f64,
    damping: f64,
    enable_structural: bool,
    enable_shearing: bool,
    enable_bending: bool,
    #[serde(default)]
    pinned: Vec<[f64; 2]>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct Plane {
    point: [f64; 3],
    normal: [f64; 3],
    friction: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct Sphere {
    origin: [f64; 3],
    radius: f64,
    friction: f64,
}

/// No TOML document starts with a brace or a slash, after any comments of its own.
pub fn is_json(text: &str) -> bool {
    let first = text.lines().map(str::trim_start).find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or("");
    first.starts_with('{') || (first.starts_with("//") || first.starts_with("/*")) && text.contains("\"cloth\"")
}

pub fn table(name: &str, text: &str) -> Result<Table, Invalid> {
    let mut reader = serde_json::Deserializer::from_str(text);
    let course: Course = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let key = if error.inner().is_data() { keys::dotted(error.path()) } else { String::new() };
        misread(name, text, key, error.inner())
    })?;
    reader.end().map_err(|error| misread(name, text, String::new(), &error))?;
    course.validate().map_err(|invalid| {
        let offset =
            invalid.key.split('.').fold(0, |from, part| from + text[from..].find(&format!("\"{part}\"")).unwrap_or(0));
        let (line, column) = keys::line_and_column(text, offset);
        invalid.at(format!("{name}:{line}:{column}"))
    })?;
    Ok(course.table())
}

fn misread(name: &str, text: &str, key: String, error: &serde_json::Error) -> Invalid {
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let found = text
        .lines()
        .nth(error.line().saturating_sub(1))
        .and_then(|line| line.as_bytes().get(error.column().checked_sub(1)?));
    let invalid = match &quoted[..] {
        _ if error.is_syntax() && matches!(found, Some(b'/' | b'#')) => {
            Invalid::new("", "this is a comment, and JSON has none").hint("delete it")
        }
        [unknown, known @ ..] if message.starts_with("unknown field") => {
            Invalid::new(key, "unknown key").hint(suggest(unknown, known))
        }
        _ => Invalid::new(key, message.replace("f64", "a number"))
            .hint("a JSON scene is read as CS184's: a `cloth`, and perhaps a `sphere` and a `plane`"),
    };
    invalid.at(format!("{name}:{}:{}", error.line(), error.column()))
}

fn whole(key: &str, value: f64, range: std::ops::RangeInclusive<f64>) -> Checked {
    if value.fract() == 0.0 && range.contains(&value) {
        return Ok(());
    }
    Err(Invalid::new(key, format!("{value} is not a whole number from {} to {}", range.start(), range.end())))
}

impl Course {
    fn validate(&self) -> Checked {
        self.cloth.validate().map_err(|invalid| invalid.within("cloth"))?;
        let friction = |key, share| check::between(key, share, 0.0..=1.0, "parts of a step");
        if let Some(Plane { point, normal, friction: share }) = self.plane {
            check::vector("plane.point", point.into(), "m")?;
            check::positive("plane.normal", glam::DVec3::from(normal).length(), "any unit")?;
            friction("plane.friction", share)?;
        }
        self.sphere.iter().try_for_each(|sphere| {
            check::vector("sphere.origin", sphere.origin.into(), "m")?;
            check::positive("sphere.radius", sphere.radius, "m")?;
            friction("sphere.friction", sphere.friction)
        })
    }

    fn table(&self) -> Table {
        let (loss, separation) = (self.cloth.damping, 2.0 * self.cloth.thickness);
        let mut scene = toml! {
            version = 1
            [run]
            fps = FPS
            substeps = SUBSTEPS
            integrator = "position-verlet"
            [world]
            gravity = [0.0, (-GRAVITY), 0.0]
            [step]
            loss_percent = loss
            stretch_limit = STRETCH_LIMIT
            separation = separation
        };
        scene.insert("cloth".into(), vec![self.cloth.table()].into());
        let plane = self.plane.as_ref().map(|&Plane { point, normal, friction }| {
            let (point, normal) = (point.to_vec(), normal.to_vec());
            toml! { shape = "plane" point = point normal = normal step_friction = friction }
        });
        let sphere = self.sphere.as_ref().map(|&Sphere { origin, radius, friction }| {
            let origin = origin.to_vec();
            toml! { shape = "sphere" center = origin radius = radius step_friction = friction }
        });
        let colliders = Vec::from_iter(plane.into_iter().chain(sphere));
        scene.extend((!colliders.is_empty()).then(|| ("collider".into(), Value::from(colliders))));
        scene
    }
}

impl Cloth {
    fn validate(&self) -> Checked {
        check::between("width", self.width, 1e-6..=check::LARGEST, "m")?;
        check::between("height", self.height, 1e-6..=check::LARGEST, "m")?;
        whole("num_width_points", self.num_width_points, 2.0..=1e7)?;
        whole("num_height_points", self.num_height_points, 2.0..=1e7)?;
        check::total_particles("num_height_points", (self.num_width_points * self.num_height_points) as usize)?;
        check::not_negative("thickness", self.thickness, "m")?;
        whole("orientation", self.orientation, 0.0..=1.0)?;
        check::positive("density", self.density, "kg/m²")?;
        check::not_negative("ks", self.ks, "N/m")?;
        check::between("damping", self.damping, 0.0..=100.0, "percent")?;
        self.pinned.iter().try_for_each(|&[x, y]| {
            whole("pinned", x, 0.0..=self.num_width_points - 1.0)?;
            whole("pinned", y, 0.0..=self.num_height_points - 1.0)
        })
    }

    fn table(&self) -> Table {
        let Self { width, height, num_width_points: across, num_height_points: rows, .. } = *self;
        let (corner, v, jitter) = match self.orientation == 0.0 {
            true => (vec![0.0, 1.0, 0.0], vec![0.0, 0.0, height], 0.0),
            false => (vec![0.0; 3], vec![0.0, height, 0.0], JITTER),
        };
        let stiffness = |enabled: bool, share: f64| if enabled { share * self.ks } else { 0.0 };
        let pins = Vec::from_iter(self.pinned.iter().map(|[x, y]| (y * across + x) as i64));
        // The course's colliders meet the particles' centres, so here the cloth has no thickness.
        toml! {
            corner = corner
            u = [width, 0.0, 0.0]
            v = v
            particles = [(across as i64), (rows as i64)]
            jitter = jitter
            particle_mass = (width * height * self.density / (across * rows))
            thickness = 0.0
            pin = pins
            [springs]
            structural = (stiffness(self.enable_structural, 1.0))
            shear = (stiffness(self.enable_shearing, 1.0))
            flexion = (stiffness(self.enable_bending, BENDING_SHARE))
        }
    }
}
