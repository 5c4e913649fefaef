//! Vertices and faces, of which cloths and colliders are made.

mod shell;
mod triangulate;

use glam::{DQuat, DVec3};

use super::check::{self, Checked};
use crate::error::Invalid;
pub use shell::Shell;
pub use triangulate::{Side, Triangulation};

/// The most corners of one face. Cutting it into triangles takes time as their square.
pub const MOST_SIDES: usize = 10_000;

/// Vertices, and faces of three corners or more. Faces are joined where they name the same vertices.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Mesh {
    pub(crate) vertices: Vec<DVec3>,
    faces: Vec<Vec<usize>>,
    /// The polylines that its file had besides.
    pub(crate) stray_lines: usize,
}

impl Mesh {
    /// The vertices are in m, and each face counts them from 0.
    pub fn new(
        vertices: impl IntoIterator<Item = impl Into<DVec3>>,
        faces: impl IntoIterator<Item = impl Into<Vec<usize>>>,
    ) -> Self {
        Self {
            vertices: vertices.into_iter().map(Into::into).collect(),
            faces: faces.into_iter().map(Into::into).collect(),
            stray_lines: 0,
        }
    }

    /// Multiplies every vertex by a factor, such as 0.01 for a mesh in cm.
    pub fn scaled(self, factor: f64) -> Self {
        self.mapped(|vertex| vertex * factor)
    }

    /// Turns it about the origin.
    pub fn rotated(self, rotation: DQuat) -> Self {
        self.mapped(|vertex| rotation.normalize() * vertex)
    }

    /// Moves it by an offset, in m.
    pub fn moved(self, offset: impl Into<DVec3>) -> Self {
        let offset = offset.into();
        self.mapped(|vertex| vertex + offset)
    }

    /// Stands up a mesh that was made with z pointing up.
    pub fn z_up(self) -> Self {
        self.mapped(|DVec3 { x, y, z }| DVec3::new(x, z, -y))
    }

    /// Its vertices, in m.
    pub fn vertices(&self) -> &[DVec3] {
        &self.vertices
    }

    fn mapped(mut self, place: impl Fn(DVec3) -> DVec3) -> Self {
        self.vertices.iter_mut().for_each(|vertex| *vertex = place(*vertex));
        self
    }

    fn validate(&self) -> Checked {
        let count = self.vertices.len();
        check::total_particles("mesh", count)?;
        check::triangles("mesh", self.faces.iter().map(|face| face.len().saturating_sub(2)).sum())?;
        for (index, &vertex) in self.vertices.iter().enumerate() {
            let of_vertex =
                |invalid: Invalid| Invalid { cause: format!("in vertex {index}, {}", invalid.cause), ..invalid };
            check::vector("mesh", vertex, "m").map_err(of_vertex)?;
        }
        for (index, face) in self.faces.iter().enumerate() {
            if let Some(corner) = face.iter().find(|&&corner| corner >= count) {
                let cause = format!("face {index} names vertex {corner}, and there are {count}");
                return Err(Invalid::new("mesh", cause).hint("count the vertices from 0"));
            }
            if face.len() > MOST_SIDES {
                let cause = format!("face {index} has {} corners, and the limit is {MOST_SIDES}", face.len());
                return Err(Invalid::new("mesh", cause).hint("split it"));
            }
        }
        Ok(())
    }
}

/// In m².
pub fn area([a, b, c]: [DVec3; 3]) -> f64 {
    0.5 * (b - a).cross(c - a).length()
}
