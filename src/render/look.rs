//! The sizes and colours with which a scene is drawn.

use glam::Vec3;

use super::layout::Style;
use crate::scene::{Body, Rope, Scene};

const AMBER: [u8; 4] = [255, 176, 59, 255];
const PIN: [u8; 4] = [232, 72, 85, 255];
const STEEL: [u8; 4] = [190, 196, 205, 255];
const SOLID: [u8; 4] = [84, 140, 206, 255];
/// Copies run through these in turn.
const SPECTRUM: [[u8; 3]; 5] = [[255, 94, 98], [255, 176, 59], [250, 232, 150], [92, 214, 170], [170, 140, 255]];

/// Ropes show their particles as beads unless the scene has more than this many.
const MOST_BEADS: usize = 2000;
/// A bead's radius over the length of a segment, which leaves a gap wider than a bead.
const BEAD: f64 = 0.2;
/// The radius of a point that has none, over the scene's size.
const POINT: f64 = 0.018;
/// A cord's radius over that of its beads.
const CORD: f64 = 0.3;

pub struct Look {
    pub particles: Vec<Style>,
    pub colliders: Vec<Style>,
    /// How many particles, from the first on, are drawn as balls.
    pub balls: u32,
}

impl Look {
    pub fn new(scene: &Scene) -> Self {
        let point = POINT * scene.size();
        let beaded = scene.particle_count() <= MOST_BEADS;

        let mut bodies = scene.bodies();
        let mut particles = Vec::with_capacity(scene.particle_count());
        particles.extend(bodies.by_ref().take(scene.particles.len()).map(|body| Style {
            ball_radius: if body.radius > 0.0 { body.radius } else { point } as f32,
            ball_colour: if body.fixed { PIN } else { AMBER },
            ..Style::default()
        }));
        for rope in &scene.ropes {
            let styles = (0..rope.particle_count()).zip(&mut bodies);
            particles.extend(styles.map(|(index, body)| rope_style(rope, index, &body, beaded.then_some(point))));
        }
        let solid = |radius: f64| Style { ball_radius: radius as f32, ball_colour: SOLID, ..Style::default() };
        Self {
            balls: if beaded { particles.len() } else { scene.particles.len() } as u32,
            colliders: scene.colliders.iter().map(|sphere| solid(sphere.radius)).collect(),
            particles,
        }
    }
}

/// `largest_bead` is `None` where ropes are drawn smooth.
fn rope_style(rope: &Rope, index: usize, body: &Body, largest_bead: Option<f64>) -> Style {
    let spacing = rope.segment_length((index % rope.particles).min(rope.particles - 2));
    let bead = largest_bead.map_or(0.0, |largest| (BEAD * spacing).min(largest)).max(body.radius);
    let gaps = largest_bead.is_some() && 2.0 * bead < spacing;
    let cord = if gaps { CORD * bead } else { bead }.max(f32::MIN_POSITIVE.into());
    let colour = if rope.repeat.count == 1 { AMBER } else { spectrum(index / rope.particles, rope.repeat.count) };
    Style {
        ball_radius: bead as f32,
        cord_radius: if body.segment.is_some() { cord as f32 } else { 0.0 },
        ball_colour: if body.fixed { PIN } else { colour },
        cord_colour: if gaps { STEEL } else { colour },
    }
}

/// A copy's colour. Bands of light and dark show the lie of the strands where they are too many to tell apart.
fn spectrum(copy: usize, copies: usize) -> [u8; 4] {
    const BANDS: usize = 128;
    let place = copy as f32 / copies as f32 * (SPECTRUM.len() - 1) as f32;
    let [before, after] =
        [0, 1].map(|next| Vec3::from_array(SPECTRUM[(place as usize + next).min(SPECTRUM.len() - 1)].map(f32::from)));
    let shade = if copies > BANDS && copy * BANDS / copies % 2 == 1 { 0.78 } else { 1.0 };
    (before.lerp(after, place.fract()) * shade).extend(255.0).to_array().map(|channel| channel as u8)
}
