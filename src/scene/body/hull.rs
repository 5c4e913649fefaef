//! The convex hull with which a body's mesh collides, and the mass of that mesh.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use glam::{DMat3, DVec3};
use parry3d_f64::mass_properties::MassProperties;
use parry3d_f64::math::Vector;
use parry3d_f64::shape::ConvexPolyhedron;
use parry3d_f64::transformation::try_convex_hull;

use crate::error::Invalid;
use crate::scene::Shell;

/// A hull with more corners keeps only the outermost in so many directions. A ball then loses 2% of its radius at worst.
const MOST_CORNERS: usize = 128;
/// A face with more corners rests on so many of them.
pub const MOST_FACE_CORNERS: usize = 8;
/// A hull that fills less than this share of a cube of its size is flat.
const FLAT: f64 = 1e-9;

#[derive(Debug, PartialEq)]
pub struct Hull {
    /// A point within it, from which its corners count. This and `center` count from the centre of its mesh's shell.
    pub middle: DVec3,
    pub corners: Vec<DVec3>,
    pub faces: Vec<Face>,
    pub is_closed: bool,
    /// Those of its mesh at a density of one; or its own, if the mesh has no inside.
    pub volume: f64,
    pub center: DVec3,
    pub inertia: DMat3,
    /// Its own volume, in m³.
    pub bulk: f64,
}

#[derive(Debug, PartialEq)]
pub struct Face {
    pub normal: DVec3,
    /// In order round it.
    pub corners: Vec<DVec3>,
}

impl Hull {
    pub fn of(shell: &Shell) -> Result<Self, Invalid> {
        let flat = || Invalid::new("mesh", "is flat, so it has no inside").hint("give it a thickness, or use a box");
        // The library's tolerances are for a size of about one.
        let size = shell.half_size.max_element();
        let points = Vec::from_iter(shell.vertices.iter().map(|&it| Vector::from_array((it / size).to_array())));
        let (corners, triangles) = try_convex_hull(&points).map_err(|_| flat())?;
        if corners.len() < 4 || shell.half_size.min_element() < FLAT * size {
            return Err(flat());
        }
        let of_hull = MassProperties::from_trimesh(1.0, &corners, &triangles);
        let polyhedron = (of_hull.mass() > FLAT)
            .then(|| ConvexPolyhedron::from_convex_hull(&outermost(corners, shell.half_size / size)))
            .flatten()
            .ok_or_else(flat)?;
        let (is_closed, is_oriented) = closure(&shell.triangles);
        let own = Vec::from_iter(shell.triangles.iter().map(|it| it.map(|corner| corner as u32)));
        let solid = is_oriented.then(|| MassProperties::from_trimesh(1.0, &points, &own));
        let solid = solid.filter(|it| it.mass() > FLAT).unwrap_or(of_hull);
        let place = |it: Vector| size * DVec3::from_array(it.to_array());
        let middle = place(of_hull.local_com);
        let corners = Vec::from_iter(polyhedron.points().iter().map(|&it| place(it) - middle));
        let faces = polyhedron.faces().iter().map(|it| {
            let all = &polyhedron.vertices_adj_to_face()[it.first_vertex_or_edge as usize..];
            let (count, normal) = (it.num_vertices_or_edges as usize, DVec3::from_array(it.normal.to_array()));
            let kept = count.min(MOST_FACE_CORNERS);
            Face { normal, corners: (0..kept).map(|nth| corners[all[nth * count / kept] as usize]).collect() }
        });
        Ok(Self {
            faces: faces.collect(),
            middle,
            corners,
            is_closed,
            volume: solid.mass() * size.powi(3),
            center: place(solid.local_com),
            inertia: DMat3::from_cols_array(&solid.reconstruct_inertia_matrix().to_cols_array()) * size.powi(5),
            bulk: of_hull.mass() * size.powi(3),
        })
    }
}

/// Whether each edge has an even number of triangles, and whether as many go along it each way.
fn closure(triangles: &[[usize; 3]]) -> (bool, bool) {
    let mut edges = BTreeMap::<[usize; 2], i32>::new();
    for [from, to] in triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]) {
        *edges.entry([from.min(to), from.max(to)]).or_default() += if from < to { 1 } else { -1 };
    }
    (edges.values().all(|sum| sum % 2 == 0), edges.values().all(|&sum| sum == 0))
}

/// The directions are the axes and a Fibonacci spiral, as if the hull were as wide one way as another.
fn outermost(corners: Vec<Vector>, half_size: DVec3) -> Vec<Vector> {
    if corners.len() <= MOST_CORNERS {
        return corners;
    }
    let count = MOST_CORNERS - 6;
    let spiral = (0..count).map(|nth| {
        let (y, (sin, cos)) =
            ((2 * nth + 1) as f64 / count as f64 - 1.0, (PI * (3.0 - 5_f64.sqrt()) * nth as f64).sin_cos());
        DVec3::new(cos, 0.0, sin) * (1.0 - y * y).sqrt() + y * DVec3::Y
    });
    let furthest = |way: DVec3| {
        let way = Vector::from_array((way / half_size).to_array());
        corners.iter().copied().max_by(|a, b| a.dot(way).total_cmp(&b.dot(way)))
    };
    DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).chain(spiral).filter_map(furthest).collect()
}
