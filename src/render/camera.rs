//! Where the picture is taken from.

use glam::camera::rh::{proj::directx::perspective_infinite_reverse, view::look_to_mat4};
use glam::{DMat3, DVec3};

use super::layout::View;
use super::look::cart_size;
use super::outline::{Outline, SLOPE};
use crate::error::Result;
use crate::scene::Scene;
use crate::simulation::{Backend, Simulation};
use crate::state::State;

/// Particle-substeps to spend on seeing where the scene goes: some tens of milliseconds.
const PREVIEW_BUDGET: usize = 20_000_000;
/// The particles of cloth that this is done with, if its grids can be made coarser.
const PREVIEW_CLOTH: usize = 400;
/// What leaves for good is followed only this many times the scene's size.
const FURTHEST: f64 = 2.0;
/// In radians; straight up or down would leave no way to tell left from right.
const STEEPEST: f64 = 1.55;

/// A camera that circles a scene and keeps it in view at any shape of picture.
#[derive(Clone, Debug)]
pub struct Camera {
    outline: Outline,
    /// The room left around each particle, in m.
    padding: f64,
    /// Yaw and pitch, in radians.
    angles: [f64; 2],
    zoom: f64,
}

impl Camera {
    /// A camera on everything in a scene, wherever it swings to. A short run on the CPU finds that out.
    pub fn framing(scene: &Scene) -> Result<Self> {
        /// Reading a frame costs about as much as this many substeps.
        const READING: usize = 16;
        /// Implicit scenes get this many times the budget, or only their first moments would be seen.
        const PATIENCE: usize = 8;
        let scene = &scene.settled()?;
        let (few, size, [low, high]) = (scene.thinned(16), scene.size(), scene.starting_bounds());
        let (near, far) = (low - FURTHEST * size, high + FURTHEST * size);
        let flat = high.z - low.z < 0.1 * size;
        let angles = if flat { [0.2, if scene.has_carts() { 0.35 } else { 0.15 }] } else { [0.6, 0.25] };
        let padding = few
            .bodies()
            .map(|body| body.radius)
            .fold(if scene.has_carts() { 0.6 * cart_size(scene) } else { 0.02 * size }, f64::max);
        let mut outline = Outline::new(axes(angles), low.midpoint(high));
        for solid in few.framed_colliders() {
            let corners = (0..8).map(|n| DVec3::new([1.0, -1.0][n % 2], [1.0, -1.0][n / 2 % 2], [1.0, -1.0][n / 4]));
            corners
                .for_each(|corner| outline.add(solid.center + solid.axes() * (corner * solid.half_size), solid.radius));
        }
        let attractors = few.attractors.iter().map(|attractor| attractor.position.clamp(near, far));
        attractors
            .chain(few.tracks.iter().flat_map(|track| track.points.iter().copied()))
            .for_each(|point| outline.add(point, padding));
        few.bodies().for_each(|body| outline.add(body.position, padding));

        // A coarse cloth goes to much the same places, and so does one that passes through itself.
        let cloth_particles = few.particle_count() - few.first_cloth_particle();
        let mut few = few.clone();
        if cloth_particles > PREVIEW_CLOTH {
            few = few.resized(few.first_cloth_particle() + PREVIEW_CLOTH).unwrap_or(few);
        }
        few.self_collision &= cloth_particles == 0;
        if few.particle_count() - few.first_cloth_particle() > PREVIEW_BUDGET / 1000 {
            return Ok(Self { outline, padding, angles, zoom: 1.0 });
        }
        let mut simulation =
            Simulation::new(few.set_substeps(scene.substeps.filter(|_| cloth_particles == 0)), Backend::Cpu)?;
        // The smallest scene still fills a whole SIMD register.
        let frame_work = few.particle_count().max(16)
            * ((simulation.schedule.frame_cost() as usize / PATIENCE).max(simulation.substeps() as usize) + READING);
        for _ in 0..few.frames().min((PREVIEW_BUDGET / frame_work) as u64) {
            let Ok(state) = simulation.step().and_then(|()| simulation.read()) else { break };
            for position in state.positions {
                outline.add(position.clamp(near, far), padding);
            }
        }
        Ok(Self { outline, padding, angles, zoom: 1.0 })
    }

    /// Steps back, if need be, until every particle of a state is in view.
    pub fn include(&mut self, state: &State) {
        state.positions().iter().for_each(|&position| self.outline.add(position, self.padding));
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
        let (target, fitting_distance) = self.outline.fit(aspect);
        let distance = fitting_distance / self.zoom;
        let DMat3 { x_axis: right, y_axis: up, z_axis: back } = axes(self.angles);
        let eye = (target - origin + back * distance).as_vec3();
        let projection =
            perspective_infinite_reverse(2.0 * SLOPE.atan() as f32, aspect as f32, distance as f32 / 1000.0);
        View {
            clip_from_scene: projection * look_to_mat4(eye, -back.as_vec3(), up.as_vec3()),
            eye,
            pixel: (2.0 * SLOPE / f64::from(height)) as f32,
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
