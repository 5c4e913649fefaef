//! Between places in the scene and points on the screen.

use tautline::Camera;
use tautline::glam::{DVec3, Vec2};

use super::status::{Ray, Status};

/// A stroke cuts as far as this many times the distance of the scene.
const BLADE: f64 = 1e3;

/// The part of the screen that shows the scene, and the camera on it.
pub struct Lens {
    pub camera: Camera,
    /// As the scene asked for it.
    pub home: Camera,
    /// Its top left, and its width and height, in points.
    pub corner: Vec2,
    pub extent: Vec2,
    pub pixels_a_point: f32,
}

impl Lens {
    /// `None` unless a scene has just been opened. It has no extent yet.
    pub fn new(status: &mut Status) -> Option<Self> {
        let camera = status.camera.take()?;
        Some(Self { home: camera.clone(), camera, corner: Vec2::ZERO, extent: Vec2::ZERO, pixels_a_point: 1.0 })
    }

    /// Takes up the camera of any scene that has been opened since.
    pub fn follow(&mut self, status: &mut Status) {
        if let Some(camera) = status.camera.take() {
            (self.home, self.camera) = (camera.clone(), camera);
        }
    }

    /// The left, the top, the width and the height, in pixels.
    pub fn viewport(&self) -> [u32; 4] {
        [self.corner.x, self.corner.y, self.extent.x, self.extent.y].map(|points| (points * self.pixels_a_point) as u32)
    }

    pub fn size(&self) -> [u32; 2] {
        let [.., width, height] = self.viewport();
        [width.max(1), height.max(1)]
    }

    pub fn pixel(&self, point: Vec2) -> [f64; 2] {
        <[f32; 2]>::from((point - self.corner) * self.pixels_a_point).map(f64::from)
    }

    pub fn point(&self, place: DVec3) -> Option<Vec2> {
        let [x, y] = self.camera.project(self.size(), place)?;
        Some(self.corner + Vec2::new(x as f32, y as f32) / self.pixels_a_point)
    }

    pub fn ray(&self, point: Vec2) -> Ray {
        self.camera.ray(self.size(), self.pixel(point))
    }

    /// The triangles from the eye through each piece of a stroke.
    pub fn blades(&self, stroke: &[Vec2]) -> Vec<[DVec3; 3]> {
        let blade = |piece: &[Vec2]| {
            let ([eye, first], [_, second]) = (self.ray(piece[0]), self.ray(piece[1]));
            let reach = BLADE * self.camera.distance(self.size());
            [eye, eye + first * reach, eye + second * reach]
        };
        stroke.windows(2).map(blade).collect()
    }
}
