//! A scene file's `[[collider]]`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::meshes::MeshKeys;
use super::tables::{Built, Optionally, Row, Vector, needed, not_both, path, rotation};
use super::view_table::Colour;
use crate::error::{Invalid, choose};
use crate::scene::Collider;

/// Each shape, and the keys that describe it.
pub const SHAPES: [(&str, &[&str]); 5] = [
    ("sphere", &["center", "radius"]),
    ("plane", &["point", "normal"]),
    ("capsule", &["from", "to", "radius"]),
    ("box", &["center", "size", "rotation"]),
    ("mesh", &["mesh", "animation", "scale", "up", "rotation", "position"]),
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct ColliderTable {
    /// Lets pins follow it.
    pub name: Option<String>,
    /// Decides which other keys it has.
    #[schemars(schema_with = "super::schema::shapes")]
    shape: String,
    /// m, of a sphere or a box.
    center: Option<Vector>,
    /// m, of a sphere or a capsule.
    radius: Option<f64>,
    /// m, on a plane.
    point: Option<Vector>,
    /// Points from a plane into the open.
    normal: Option<Vector>,
    /// m: one end of a capsule.
    from: Option<Vector>,
    /// m: its other end.
    to: Option<Vector>,
    /// m: a box's whole edges.
    size: Option<Vector>,
    /// Degrees about x, then y, then z.
    rotation: Option<Vector>,
    /// An OBJ, STL, PLY or glTF file.
    mesh: Option<String>,
    /// A `.pc2` point cache, or the name of one of a glTF mesh's animations. Such a mesh plays its first by default,
    /// and `none` keeps it still.
    animation: Option<String>,
    /// m for each of the mesh file's units. Default 1.
    scale: Option<f64>,
    /// `z` stands up a mesh that was made with z pointing up.
    #[schemars(default, schema_with = "super::schema::axes")]
    up: Option<String>,
    /// m: where the mesh file's origin goes.
    position: Option<Vector>,
    /// Coulomb's μ. Default 0.3.
    friction: Option<f64>,
    /// A course's friction: the share of a step that is lost where it meets the surface.
    step_friction: Option<f64>,
    /// Whether a particle stops dead where it strikes.
    #[serde(default)]
    sticky: bool,
    /// Keyframes of time, x, y and z, in s and m: offsets from where it starts.
    path: Option<Vec<Row<4>>>,
    /// Red, green and blue, as in "#ffb03b".
    #[serde(alias = "color")]
    colour: Option<Colour>,
}

impl ColliderTable {
    /// A mesh's path starts from `folder`.
    pub fn build(&self, folder: &super::Location) -> Built<Collider> {
        let (shape, keys) =
            choose(&self.shape, &SHAPES, |(name, _)| name).map_err(|invalid| invalid.within("shape"))?;
        let hint = format!("a {shape} has `{}`", keys.join("`, `"));
        let vectors = [
            ("center", self.center),
            ("point", self.point),
            ("normal", self.normal),
            ("from", self.from),
            ("to", self.to),
            ("size", self.size),
        ];
        let placing =
            MeshKeys { scale: self.scale, up: self.up.as_deref(), rotation: self.rotation, position: self.position };
        let given =
            vectors.iter().filter_map(|(key, value)| value.and(Some(*key))).chain(self.radius.and(Some("radius")));
        let files = [self.mesh.as_ref().and(Some("mesh")), self.animation.as_ref().and(Some("animation"))];
        if let Some(stray) =
            given.chain(files.into_iter().flatten()).chain(placing.given()).find(|key| !keys.contains(key))
        {
            return Err(Invalid::new(stray, format!("is not a key of a {shape}")).hint(hint));
        }
        not_both(("sticky", &self.sticky.then_some(())), ("friction", &self.friction))?;
        not_both(("sticky", &self.sticky.then_some(())), ("step_friction", &self.step_friction))?;
        not_both(("friction", &self.friction), ("step_friction", &self.step_friction))?;
        let vector = |key: &str| needed(key, vectors.iter().find(|(name, _)| *name == key).and_then(|it| it.1), &hint);
        let radius = || needed("radius", self.radius, &hint);
        let collider = match shape {
            "sphere" => Collider::sphere(vector("center")?, radius()?),
            "plane" => Collider::plane(vector("point")?, vector("normal")?),
            "capsule" => Collider::capsule(vector("from")?, vector("to")?, radius()?),
            "box" => Collider::cuboid(vector("center")?, vector("size")?)
                .with(self.rotation.map(rotation), Collider::rotated),
            _ => {
                let file = needed("mesh", self.mesh.as_deref(), &hint)?;
                Collider::mesh(&placing.open_animated(folder, file, self.animation.as_deref())?)
            }
        };
        Ok(collider
            .with(self.friction, Collider::friction)
            .with(self.step_friction, Collider::step_friction)
            .with(self.colour.map(|it| it.0), Collider::colour)
            .when(self.sticky, Collider::sticky)
            .with(self.path.as_deref().map(path), Collider::path))
    }
}
