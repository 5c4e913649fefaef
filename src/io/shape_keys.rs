//! The keys that give a `[[collider]]`, a `[[body]]` or one of its `parts` a shape.

use super::meshes::MeshKeys;
use super::tables::{Built, Optionally, Vector, needed, rotation};
use crate::error::{Invalid, choose};
use crate::scene::Collider;

/// Each shape, and the keys that describe it.
pub const SHAPES: [(&str, &[&str]); 6] = [
    ("sphere", &["center", "radius"]),
    ("plane", &["point", "normal"]),
    ("capsule", &["from", "to", "radius"]),
    ("cylinder", &["from", "to", "radius"]),
    ("box", &["center", "size", "rotation"]),
    ("mesh", &["mesh", "animation", "scale", "up", "rotation", "position"]),
];

/// Those of them that a body can have.
pub fn bounded() -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
    SHAPES.into_iter().filter(|shape| shape.0 != "plane")
}

/// Declares a table that has these keys after some of its own. Serde cannot flatten a table and still refuse unknown keys.
macro_rules! with_shape_keys {
    (pub struct $name:ident { $($own:tt)* }) => {
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields, expecting = "a table")]
        pub struct $name {
            $($own)*
            /// m, of a sphere or a box.
            center: Option<Vector>,
            /// m, of a sphere, a capsule or a cylinder.
            radius: Option<f64>,
            /// m: one end of a capsule or a cylinder.
            from: Option<Vector>,
            /// m: its other end.
            to: Option<Vector>,
            /// m: a box's whole edges.
            size: Option<Vector>,
            /// Degrees about x, then y, then z.
            rotation: Option<Vector>,
            /// An OBJ, STL, PLY or glTF file.
            mesh: Option<String>,
            /// m for each of the mesh file's units. Default 1.
            scale: Option<f64>,
            /// `z` stands up a mesh that was made with z pointing up.
            #[schemars(default, schema_with = "super::schema::axes")]
            up: Option<String>,
            /// m: where the mesh file's origin goes.
            position: Option<Vector>,
        }

        impl $name {
            fn shape_keys(&self) -> super::shape_keys::ShapeKeys<'_> {
                let Self { scale, rotation, position, .. } = *self;
                super::shape_keys::ShapeKeys {
                    vectors: vec![("center", self.center), ("from", self.from), ("to", self.to), ("size", self.size)],
                    radius: self.radius,
                    mesh: self.mesh.as_deref(),
                    animation: None,
                    placing: super::meshes::MeshKeys { scale, up: self.up.as_deref(), rotation, position },
                }
            }
        }
    };
}
pub(super) use with_shape_keys;

pub struct ShapeKeys<'a> {
    pub vectors: Vec<(&'static str, Option<Vector>)>,
    pub radius: Option<f64>,
    pub mesh: Option<&'a str>,
    pub animation: Option<&'a str>,
    pub placing: MeshKeys<'a>,
}

impl ShapeKeys<'_> {
    pub fn given(&self) -> impl Iterator<Item = &'static str> {
        let vectors = self.vectors.iter().filter_map(|(key, value)| value.and(Some(*key)));
        let rest =
            [self.radius.and(Some("radius")), self.mesh.and(Some("mesh")), self.animation.and(Some("animation"))];
        vectors.chain(rest.into_iter().flatten()).chain(self.placing.given())
    }

    /// A body's shape is bounded, and its mesh is never animated. A mesh's path starts from `folder`.
    pub fn build(&self, shape: &str, is_body: bool, folder: &super::Location) -> Built<Collider> {
        let shapes = if is_body { Vec::from_iter(bounded()) } else { SHAPES.into() };
        let (shape, keys) = choose(shape, &shapes, |(name, _)| name).map_err(|invalid| invalid.within("shape"))?;
        let keys = Vec::from_iter(keys.iter().copied().filter(|&key| !is_body || key != "animation"));
        let hint = format!("a {shape} has `{}`", keys.join("`, `"));
        if let Some(stray) = self.given().find(|key| !keys.contains(key)) {
            return Err(Invalid::new(stray, format!("is not a key of a {shape}")).hint(hint));
        }
        let vector = |key: &str| needed(key, self.vectors.iter().find(|it| it.0 == key).and_then(|it| it.1), &hint);
        let radius = || needed("radius", self.radius, &hint);
        Ok(match shape {
            "sphere" => Collider::sphere(vector("center")?, radius()?),
            "plane" => Collider::plane(vector("point")?, vector("normal")?),
            "capsule" => Collider::capsule(vector("from")?, vector("to")?, radius()?),
            "cylinder" => Collider::cylinder(vector("from")?, vector("to")?, radius()?),
            "box" => Collider::cuboid(vector("center")?, vector("size")?)
                .with(self.placing.rotation.map(rotation), Collider::rotated),
            _ => {
                let animation = if is_body { Some("none") } else { self.animation };
                Collider::mesh(&self.placing.open_animated(folder, needed("mesh", self.mesh, &hint)?, animation)?)
            }
        })
    }
}
