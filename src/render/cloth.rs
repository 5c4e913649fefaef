//! The vertices and triangles with which cloths are drawn.

use glam::{DVec3, Vec3};

use super::layout::ClothVertex;
use crate::scene::{Scene, bounds};

/// Each cloth's front and back, in turn.
const SIDES: [[[u8; 3]; 2]; 3] =
    [[[226, 88, 76], [244, 222, 186]], [[72, 190, 160], [226, 238, 214]], [[176, 132, 240], [240, 214, 232]]];
/// Bands across a cloth show how it lies, where shading alone would not.
const BANDS: f64 = 6.0;
const BAND_SHADE: f32 = 0.8;

#[derive(Default)]
pub struct Drapery {
    /// One for each of the cloths' particles.
    pub vertices: Vec<ClothVertex>,
    /// These count among those.
    pub corners: Vec<u32>,
    /// See `shaders/render/cloth.wgsl`.
    pub fans: Vec<[u32; 2]>,
}

impl Drapery {
    pub fn new(scene: &Scene, triangles: &[[usize; 3]]) -> Self {
        let (first, mut vertices) = (scene.first_cloth_particle(), Vec::new());
        for ((start, cloth), sides) in scene.placed_cloths().zip(SIDES.iter().cycle()) {
            // The back of a cloth that has its own colour is a paler one.
            let sides = cloth.colour.map_or(*sides, |own| [own, own.map(|channel| channel / 2 + 120)]);
            let [low, high] = bounds((0..cloth.particle_count()).map(|index| cloth.point(index)));
            let shade = |point: DVec3| {
                let waves = ((point - low) / (high - low).max_element() * BANDS).to_array();
                let dark = waves.map(|turns| (4.0 * (std::f64::consts::TAU * turns).sin()).clamp(0.0, 1.0) as f32);
                dark.iter().map(|dark| 1.0 - dark * (1.0 - BAND_SHADE)).product::<f32>()
            };
            vertices.extend((0..cloth.particle_count()).map(|index| {
                let tint =
                    |side: [u8; 3]| (Vec3::from_array(side.map(f32::from)) * shade(cloth.point(index))).extend(255.0);
                let [front, back] = sides.map(|side| tint(side).to_array().map(|channel| channel as u8));
                ClothVertex { particle: (start + index) as u32, fan: [0; 2], front, back }
            }));
        }
        triangles.iter().flatten().for_each(|&corner| vertices[corner - first].fan[1] += 1);
        let mut rows = 0;
        for vertex in &mut vertices {
            (vertex.fan, rows) = ([rows; 2], rows + vertex.fan[1]);
        }
        let mut fans = vec![[0; 2]; rows as usize];
        for [own, next, last] in triangles.iter().flat_map(|&[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]]) {
            let end = &mut vertices[own - first].fan[1];
            fans[*end as usize] = [next as u32, last as u32];
            *end += 1;
        }
        Self { vertices, corners: triangles.iter().flatten().map(|corner| (corner - first) as u32).collect(), fans }
    }
}
