//! A mesh as a collider's surface.

use std::collections::HashMap;

use glam::DVec3;

use super::{Mesh, Side, Triangulation};
use crate::error::Invalid;
use crate::scene::bounds;

/// Two triangles that turn by less than this, in radians, have no edge that could poke a cloth.
const FLAT: f64 = 1e-4;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shell {
    /// The middle of the box around it, and half of that box's edges.
    pub center: DVec3,
    pub half_size: DVec3,
    /// From the centre.
    pub vertices: Vec<DVec3>,
    pub triangles: Vec<[usize; 3]>,
    /// Its borders and creases.
    pub ridges: Vec<[usize; 2]>,
}

impl Shell {
    /// Vertices in one place become one, so that seams are smooth and doubled surfaces cost nothing.
    pub fn of(mesh: &Mesh) -> Result<Self, Invalid> {
        mesh.validate()?;
        let (mut numbers, mut vertices) = (HashMap::new(), Vec::new());
        let mut weld = |&corner: &usize| {
            let vertex = mesh.vertices[corner] + DVec3::ZERO;
            *numbers.entry(vertex.to_array().map(f64::to_bits)).or_insert_with(|| {
                vertices.push(vertex);
                vertices.len() - 1
            })
        };
        let faces: Vec<Vec<usize>> = mesh.faces.iter().map(|face| face.iter().map(&mut weld).collect()).collect();
        let welded = Mesh::new(vertices, faces);
        let (triangulation, vertices) = (Triangulation::of(&welded)?, welded.vertices);
        let flat = |sides: &[Side]| {
            let [a, b] = sides[0].ends.map(|end| vertices[end]);
            let normal = |side: &Side| (b - a).cross(vertices[side.apex] - a).normalize_or_zero();
            sides.len() == 2 && (normal(&sides[0]) + normal(&sides[1])).length() < FLAT
        };
        let sides = triangulation.sides();
        let ridges = sides.chunk_by(|a, b| a.ends == b.ends).filter(|sides| !flat(sides)).map(|sides| sides[0].ends);
        let [low, high] = bounds(vertices.iter().copied());
        let center = low.midpoint(high);
        Ok(Self {
            center,
            half_size: high - center,
            ridges: ridges.collect(),
            vertices: vertices.iter().map(|&vertex| vertex - center).collect(),
            triangles: triangulation.triangles,
        })
    }

    /// A box with these half edges. It has no triangles, since its faces keep particles out by themselves.
    pub fn frame(half_size: DVec3) -> Self {
        let corner =
            |bits: usize| half_size * DVec3::from_array([1, 2, 4].map(|bit| if bits & bit > 0 { 1.0 } else { -1.0 }));
        let ridges = (0..8).flat_map(|from| [1, 2, 4].map(|bit| [from, from | bit])).filter(|[from, to]| from != to);
        Self { half_size, vertices: (0..8).map(corner).collect(), ridges: ridges.collect(), ..Self::default() }
    }
}
