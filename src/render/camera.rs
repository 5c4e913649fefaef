//! Where the picture is taken from.

use glam::{DMat3, DVec3};

use super::layout::View;
use crate::error::Result;
use crate::scene::Scene;
use crate::simulation::{Backend, Simulation};
use crate::state::State;

/// From the top of the picture to the bottom, in radians.
const FIELD_OF_VIEW: f64 = 0.5;
/// How much more than the scene the picture shows.
const MARGIN: f64 = 1.1;
/// Particle-substeps to spend on seeing where the scene goes: some tens of milliseconds.
const PREVIEW_BUDGET: usize = 20_000_000;
/// What leaves for good is followed only this many times the scene's size.
const FURTHEST: f64 = 2.0;
/// In radians; straight up or down would leave no way to tell left from right.
const STEEPEST: f64 = 1.55;

/// A camera that circles a scene and keeps it in view at any shape of picture.
#[derive(Clone, Debug)]
pub struct Camera {
    bounds: [DVec3; 2],
    /// The direction from which the bounds just fill the picture, and the present one: yaw and pitch in radians.
    home: [f64; 2],
    angles: [f64; 2],
    zoom: f64,
}

impl Camera {
    /// A camera on everything in a scene, wherever it swings to. A short run on the CPU finds that out.
    pub fn framing(scene: &Scene) -> Result<Self> {
        scene.validate()?;
        let mut bounds = scene.starting_bounds();
        for sphere in &scene.colliders {
            bounds = grown(bounds, [sphere.center - sphere.radius, sphere.center + sphere.radius]);
        }
        let size = Some(bounds[0].distance(bounds[1])).filter(|&size| size > 0.0).unwrap_or(1.0);
        let (low, high) = (bounds[0] - FURTHEST * size, bounds[1] + FURTHEST * size);
        bounds = grown(bounds, preview(scene)?.map(|corner| corner.clamp(low, high)));
        let padding = scene.thinned(1).bodies().map(|body| body.radius).fold(0.03 * size, f64::max);

        let [start, end] = scene.starting_bounds();
        let flat = end.z - start.z < 0.1 * size;
        let home = if flat { [0.2, 0.15] } else { [0.6, 0.25] };
        Ok(Self { bounds: [bounds[0] - padding, bounds[1] + padding], home, angles: home, zoom: 1.0 })
    }

    /// Steps back, if need be, until every particle of a state is in view.
    pub fn include(&mut self, state: &State) {
        self.bounds = grown(self.bounds, state.positions().iter().copied());
    }

    /// Circles the scene: to the right and upward, in radians.
    pub fn orbit(&mut self, right: f64, up: f64) {
        if right.is_finite() && up.is_finite() {
            self.angles = [self.angles[0] + right, (self.angles[1] + up).clamp(-STEEPEST, STEEPEST)];
        }
    }

    /// Makes everything look `factor` times as large.
    pub fn zoom(&mut self, factor: f64) {
        if factor > 0.0 {
            self.zoom = (self.zoom * factor).clamp(1e-2, 1e3);
        }
    }

    pub(super) fn view(&self, origin: DVec3, [width, height]: [u32; 2]) -> View {
        let aspect = f64::from(width) / f64::from(height);
        let (slope, [low, high]) = ((FIELD_OF_VIEW / 2.0).tan(), self.bounds);
        let corner_distance = |corner: u8| {
            let signs = DVec3::from_array([1, 2, 4].map(|bit| if corner & bit == 0 { -0.5 } else { 0.5 }));
            let seen = axes(self.home).transpose() * (signs * (high - low));
            seen.z + MARGIN * (seen.x.abs() / aspect).max(seen.y.abs()) / slope
        };
        let distance = (0..8).map(corner_distance).fold(0.0, f64::max) / self.zoom;
        let DMat3 { x_axis: right, y_axis: up, z_axis: back } = axes(self.angles);
        let eye = (low.midpoint(high) - origin + back * distance).as_vec3();
        let near = (distance / 1000.0) as f32;
        let projection =
            glam::camera::rh::proj::directx::perspective_infinite_reverse(FIELD_OF_VIEW as f32, aspect as f32, near);
        View {
            clip_from_scene: projection * glam::camera::rh::view::look_to_mat4(eye, -back.as_vec3(), up.as_vec3()),
            eye,
            pixel: (2.0 * slope / f64::from(height)) as f32,
            right: right.as_vec3(),
            up: up.as_vec3(),
            ..View::default()
        }
    }
}

/// Right, up and back.
fn axes([yaw, pitch]: [f64; 2]) -> DMat3 {
    DMat3::from_rotation_y(yaw) * DMat3::from_rotation_x(-pitch)
}

fn grown(bounds: [DVec3; 2], points: impl IntoIterator<Item = DVec3>) -> [DVec3; 2] {
    points.into_iter().fold(bounds, |[low, high], point| [low.min(point), high.max(point)])
}

/// The box that a few copies of everything sweep, as far into the run as the budget or a blow-up allows.
fn preview(scene: &Scene) -> Result<[DVec3; 2]> {
    /// Reading a frame costs about as much as this many substeps.
    const READING: usize = 8;
    let few = scene.thinned(5);
    let mut bounds = few.starting_bounds();
    let mut simulation = Simulation::new(&few, Backend::Cpu)?;
    // The smallest scene still fills a whole SIMD register.
    let frame_work = few.particle_count().max(16) * (simulation.substeps() as usize + READING);
    for _ in 0..few.frames().min((PREVIEW_BUDGET / frame_work) as u64) {
        let Ok(state) = simulation.step().and_then(|()| simulation.read()) else { break };
        bounds = grown(bounds, state.positions);
    }
    Ok(bounds)
}
