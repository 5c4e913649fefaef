//! A scene file's `[[cloth]]`.

use std::path::Path as FilePath;

use serde::Deserialize;

use super::mesh_keys::MeshKeys;
use super::tables::{Built, MoveTable, Optionally, Vector, needed, not_both, path};
use super::view_table::Colour;
use crate::error::Invalid;
use crate::scene::{Cloth, Fabric, Springs};

const SHAPES: &str = "a cloth has `corner`, `u`, `v` and `particles`; or else `mesh`";

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields, expecting = "{ from = [-1, 1.9, -1], to = [1, 2.1, 1] }")]
struct RegionTable {
    from: Vector,
    to: Vector,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields, expecting = "{ structural = 500, shear = 500, flexion = 100 }")]
struct SpringsTable {
    structural: Option<f64>,
    shear: Option<f64>,
    flexion: Option<f64>,
    damping: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct ClothTable {
    pub name: Option<String>,
    corner: Option<Vector>,
    u: Option<Vector>,
    v: Option<Vector>,
    particles: Option<Vec<usize>>,
    mesh: Option<String>,
    scale: Option<f64>,
    up: Option<String>,
    rotation: Option<Vector>,
    position: Option<Vector>,
    fabric: Option<String>,
    area_density: Option<f64>,
    particle_mass: Option<f64>,
    stretch_stiffness: Option<f64>,
    shear_stiffness: Option<f64>,
    bending_stiffness: Option<f64>,
    damping: Option<f64>,
    springs: Option<SpringsTable>,
    thickness: Option<f64>,
    friction: Option<f64>,
    tear_strain: Option<f64>,
    #[serde(default)]
    pin: Vec<i64>,
    #[serde(default)]
    pin_within: Vec<RegionTable>,
    #[serde(default, rename = "move")]
    moves: Vec<MoveTable>,
    #[serde(alias = "color")]
    colour: Option<Colour>,
}

impl ClothTable {
    /// A mesh's path starts from `folder`.
    pub fn build(&self, folder: &FilePath) -> Built<Cloth> {
        not_both(("area_density", &self.area_density), ("particle_mass", &self.particle_mass))?;
        for replaced in [
            ("stretch_stiffness", &self.stretch_stiffness),
            ("shear_stiffness", &self.shear_stiffness),
            ("bending_stiffness", &self.bending_stiffness),
            ("damping", &self.damping),
        ] {
            not_both(("springs", &self.springs), replaced)?;
        }
        let fabric = self.fabric.as_deref().map(str::parse::<Fabric>).transpose();
        let springs = |table: SpringsTable| {
            Springs::new(0.0)
                .with(table.structural, Springs::structural)
                .with(table.shear, Springs::shear)
                .with(table.flexion, Springs::flexion)
                .with(table.damping, Springs::damping)
        };
        let cloth = self.pin.iter().copied().fold(self.shape(folder)?, Cloth::pin);
        let cloth = self.pin_within.iter().fold(cloth, |cloth, region| cloth.pin_within(region.from, region.to));
        let cloth = self.moves.iter().fold(cloth, |cloth, moved| cloth.pin_along(moved.pin, path(&moved.path)));
        Ok(cloth
            .with(self.name.as_deref(), Cloth::name)
            .with(fabric.map_err(|unknown| unknown.within("fabric"))?, Cloth::fabric)
            .with(self.area_density, Cloth::area_density)
            .with(self.particle_mass, Cloth::particle_mass)
            .with(self.stretch_stiffness, Cloth::stretch_stiffness)
            .with(self.shear_stiffness, Cloth::shear_stiffness)
            .with(self.bending_stiffness, Cloth::bending_stiffness)
            .with(self.damping, Cloth::damping)
            .with(self.springs.map(springs), Cloth::springs)
            .with(self.thickness, Cloth::thickness)
            .with(self.friction, Cloth::friction)
            .with(self.colour.map(|it| it.0), Cloth::colour)
            .with(self.tear_strain, Cloth::tear_strain))
    }

    fn shape(&self, folder: &FilePath) -> Built<Cloth> {
        let keys =
            MeshKeys { scale: self.scale, up: self.up.as_deref(), rotation: self.rotation, position: self.position };
        if let Some(file) = &self.mesh {
            for of_grid in [("corner", &self.corner), ("u", &self.u), ("v", &self.v)] {
                not_both(("mesh", &self.mesh), of_grid)?;
            }
            not_both(("mesh", &self.mesh), ("particles", &self.particles))?;
            return Ok(Cloth::mesh(&keys.open(&folder.join(file))?));
        }
        if let Some(key) = keys.given().next() {
            return Err(Invalid::new(key, "means nothing without `mesh`").hint("`corner`, `u` and `v` place a grid"));
        }
        let vector = |key: &str, value: Option<Vector>| needed(key, value, SHAPES);
        let cloth = Cloth::grid(vector("corner", self.corner)?, vector("u", self.u)?, vector("v", self.v)?);
        match *needed("particles", self.particles.as_deref(), SHAPES)? {
            [along_u, along_v] => Ok(cloth.particles(along_u, along_v)),
            _ => Err(Invalid::new("particles", "is not two counts").hint("write those along `u` and `v`: [32, 32]")),
        }
    }
}
