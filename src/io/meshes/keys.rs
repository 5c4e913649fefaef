//! The keys with which a scene file sizes and places a mesh.

use crate::error::choose;
use crate::io::Location;
use crate::io::tables::{Built, Optionally, Vector, rotation};
use crate::scene::{Mesh, check};

pub const UP_AXES: [&str; 2] = ["y", "z"];

pub struct MeshKeys<'a> {
    pub scale: Option<f64>,
    pub up: Option<&'a str>,
    pub rotation: Option<Vector>,
    pub position: Option<Vector>,
}

impl MeshKeys<'_> {
    pub fn given(&self) -> impl Iterator<Item = &'static str> {
        let Self { scale, up, rotation, position } = self;
        let given = [scale.is_some(), up.is_some(), rotation.is_some(), position.is_some()];
        ["scale", "up", "rotation", "position"].into_iter().zip(given).filter_map(|(key, given)| given.then_some(key))
    }

    pub fn open(&self, path: &Location) -> Built<Mesh> {
        self.placed(|| super::read(path).map_err(|invalid| invalid.within("mesh")))
    }

    /// Both paths start from `folder`.
    pub fn open_animated(&self, folder: &Location, path: &str, animation: Option<&str>) -> Built<Mesh> {
        self.placed(|| super::read_animated(&folder.join(path), animation, folder))
    }

    fn placed(&self, read: impl FnOnce() -> Built<Mesh>) -> Built<Mesh> {
        self.scale.map_or(Ok(()), |scale| check::positive("scale", scale, "m for each of the file's units"))?;
        self.rotation.map_or(Ok(()), |angles| check::vector("rotation", angles.into(), "degrees"))?;
        self.position.map_or(Ok(()), |position| check::vector("position", position.into(), "m"))?;
        let up = choose(self.up.unwrap_or("y"), &UP_AXES, |axis| axis).map_err(|unknown| unknown.within("up"))?;
        Ok(read()?
            .with(self.scale, Mesh::scaled)
            .when(up == "z", Mesh::z_up)
            .with(self.rotation.map(rotation), Mesh::rotated)
            .with(self.position, Mesh::moved))
    }
}
