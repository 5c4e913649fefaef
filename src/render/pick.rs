//! Finds what is under a cursor, by drawing the few pixels around it with numbers for colours.

use glam::{DVec3, Mat4, Vec2, Vec3};

use super::layout::{ATTRACTOR, COLLIDER, NOTHING};
use super::picture::fetch_rows;
use super::pipelines::{MARKS, Pass};
use super::{Camera, Renderer, canvas};
use crate::error::Result;
use crate::scene::Handle;
use crate::simulation::Target;

/// A thin rope is still caught from this many pixels away.
const REACH: u32 = 9;
const SIDE: u32 = 2 * REACH + 1;
/// A collider or a body counts as this much further from the cursor, so that a rope which lies on it can be caught.
const HANDICAP: f32 = 5.0;

impl Renderer {
    /// What is drawn at a pixel or close by, and the point of it that is seen there, in m. `pixel` counts from the top
    /// left of a picture of this size, as of the last [`update`](Self::update). It waits for the device.
    pub fn pick(&mut self, camera: &Camera, size: [u32; 2], pixel: [f64; 2]) -> Result<Option<(Target, DVec3)>> {
        pollster::block_on(self.pick_async(camera, size, pixel))
    }

    /// [`pick`](Self::pick), for callers that have an executor of their own.
    pub async fn pick_async(
        &mut self,
        camera: &Camera,
        size: [u32; 2],
        pixel: [f64; 2],
    ) -> Result<Option<(Target, DVec3)>> {
        let (mut view, size) = (self.view(camera, size), Vec2::from_array(size.map(|side| side as f32)));
        let middle = (2.0 * (Vec2::from_array(pixel.map(|it| it as f32)) + 0.5) / size - 1.0) * Vec2::new(1.0, -1.0);
        let magnified =
            Mat4::from_scale((size / SIDE as f32).extend(1.0)) * Mat4::from_translation(-middle.extend(0.0));
        view.clip_from_scene = magnified * view.clip_from_scene;
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        let (marks, depth) =
            (canvas::texture(&self.gpu, [SIDE; 2], MARKS, 1, usage)?, canvas::depth(&self.gpu, [SIDE; 2], 1)?);
        let group = self.bind(0, &view, &self.feed);
        self.gpu.submit(|encoder| {
            let mut pass = canvas::begin(encoder, Some((&marks, None)), &depth);
            pass.set_bind_group(0, &group, &[]);
            let mut brush = self.pipelines.brush(&mut pass, Pass::Pick);
            self.feed.props.draw_solids(&mut brush);
            self.feed.props.draw_moving(&mut brush, &self.feed.positions);
        });
        let found: Vec<[u32; 4]> = fetch_rows(&self.gpu, &marks, |pixel| pixel).await?;
        let removed = &self.feed.props.removed;
        let candidates = (0..).zip(found).filter_map(|(at, [mark, point @ ..])| {
            let target = match mark.checked_sub(1)? {
                NOTHING.. => return None,
                mark @ ATTRACTOR.. => Target::Attractor(Handle::new((mark - ATTRACTOR) as usize)),
                mark @ COLLIDER.. => Target::Collider(removed.shown(Handle::new((mark - COLLIDER) as usize))),
                mark => match (mark as usize).checked_sub(self.feed.props.particles) {
                    Some(node) => Target::Body(removed.shown(Handle::new(node / 2))),
                    None => Target::Particle(mark as usize),
                },
            };
            let away = (Vec2::new((at % SIDE) as f32, (at / SIDE) as f32) - REACH as f32).length();
            let point = self.feed.origin + Vec3::from_array(point.map(f32::from_bits)).as_dvec3();
            Some((
                away + if let Target::Collider(_) | Target::Body(_) = target { HANDICAP } else { 0.0 },
                target,
                point,
            ))
        });
        Ok(candidates.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, target, point)| (target, point)))
    }
}
