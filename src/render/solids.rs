//! Triangles for bodies, and for the colliders that are not plain spheres.

use std::f64::consts::GOLDEN_RATIO;

use glam::DVec3;

use super::layout::{BodyVertex, COLLIDER, MeshVertex, fast};
use super::look::SOLID;
use crate::scene::{Collider, Facet, Form, Scene};

/// A plane is drawn as this many tiles each way, which together are this many times as wide as the scene.
const TILES: i32 = 12;
const PLANE_WIDTH: f64 = 1.5;
const TILE_COLOUR: [u8; 3] = [72, 81, 98];
/// The shade of every other tile, and of the stripes that show how a round thing turns.
const STRIPE: f32 = 0.86;
const BODY: [u8; 3] = [186, 142, 98];
/// Bodies are up to this share darker than their colour.
const SHADES: f64 = 0.16;

/// The collider that is drawn as the ground: the highest plane that faces straight up, and stays where it is.
pub fn floor(scene: &Scene) -> Option<&Collider> {
    let is_level =
        |it: &&Collider| it.is_plane() && it.path.is_none() && it.turning.is_none() && it.axes().y_axis.y > 1.0 - 1e-12;
    scene.colliders.iter().filter(is_level).max_by(|a, b| a.center.y.total_cmp(&b.center.y))
}

/// Leaves out a `floor` at that height. `around` is the middle of the scene and its size, which decide what part of a
/// plane is shown.
pub fn mesh(
    scene: &Scene,
    time: f64,
    origin: DVec3,
    (middle, size): (DVec3, f64),
    floor: Option<f64>,
) -> Vec<MeshVertex> {
    let mut vertices = Vec::new();
    let ground = self::floor(scene).filter(|_| floor.is_some());
    for (mark, collider) in (COLLIDER..).zip(&scene.colliders).filter(|&(_, it)| Some(it) != ground && !is_ball(it)) {
        let colour = collider.colour.unwrap_or(if collider.is_plane() { TILE_COLOUR } else { SOLID });
        let (now, shows_stripes) = (collider.at(time), collider.is_plane() || collider.turning.is_some());
        let (axes, center) = (now.axes(), now.center - origin);
        let quads = match collider.is_plane() {
            true => plane((collider.axes().transpose() * (middle - collider.center)).with_y(0.0), size),
            false => collider.quads(time, scene.fps),
        };
        for quad in quads {
            vertices.extend(quad.triangles().flatten().map(|(point, normal)| MeshVertex {
                point: (center + axes * point).as_vec3(),
                normal: (axes * normal).as_vec3(),
                colour: shaded(colour, quad.is_striped && shows_stripes),
                mark,
            }));
        }
    }
    vertices
}

/// Whether it is drawn as a particle is.
pub fn is_ball(collider: &Collider) -> bool {
    collider.form == Form::Sphere && collider.turning.is_none()
}

pub fn bodies(scene: &Scene, origin: DVec3) -> Vec<BodyVertex> {
    let mut vertices = Vec::new();
    for (index, body) in scene.bodies.iter().enumerate() {
        let (it, center) = (body.inertial(), (scene.first_body() + 2 * index) as u32);
        // Alike bodies that lie together are told apart by their shades.
        let shade = 1.0 - SHADES * (index as f64 * GOLDEN_RATIO).fract();
        let colour = body.colour.unwrap_or(BODY).map(|channel| (f64::from(channel) * shade) as u8);
        for quad in body.quads() {
            vertices.extend(quad.triangles().flatten().map(|(point, normal)| BodyVertex {
                home: (it.center - origin).extend(it.gyration).as_vec4().into(),
                corner: MeshVertex {
                    point: point.as_vec3(),
                    normal: normal.as_vec3(),
                    colour: shaded(colour, quad.is_striped),
                    mark: center,
                },
            }));
        }
    }
    vertices
}

fn shaded(colour: [u8; 3], is_striped: bool) -> [u8; 4] {
    fast(colour.map(|channel| (f32::from(channel) * if is_striped { STRIPE } else { 1.0 }) as u8))
}

fn plane(middle: DVec3, size: f64) -> Vec<Facet> {
    let tile = |(i, j): (i32, i32)| {
        let corner = |[x, z]: [i32; 2]| {
            DVec3::new(f64::from(i + x), 0.0, f64::from(j + z)) * PLANE_WIDTH * size / f64::from(TILES)
        };
        let corners = [[0, 0], [0, 1], [1, 0], [1, 1]].map(|at| (middle + corner(at), DVec3::Y));
        Facet { corners, is_striped: (i + j) % 2 == 0 }
    };
    (0..TILES * TILES).map(|tile| (tile % TILES - TILES / 2, tile / TILES - TILES / 2)).map(tile).collect()
}
