//! The sizes and colours with which a scene is drawn.

use std::collections::BTreeSet;

use glam::{DVec3, Vec3};

use super::layout::{CartStyle, LinkStyle, Style};
use crate::scene::{Body, Form, Link, Rope, Scene};

const AMBER: [u8; 4] = [255, 176, 59, 255];
const PIN: [u8; 4] = [232, 72, 85, 255];
const STEEL: [u8; 4] = [190, 196, 205, 255];
const FAINT: [u8; 4] = [96, 102, 114, 255];
const RUBBER: [u8; 4] = [236, 140, 170, 255];
const VIOLET: [u8; 4] = [190, 110, 240, 255];
pub const SOLID: [u8; 4] = [84, 140, 206, 255];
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
/// A cart's length, over the scene's size.
const CART: f64 = 0.07;
/// A coil's radius and the turns in it: over its length, or over the scene's size if that is less.
const COIL: f64 = 0.06;
const TURNS: f32 = 13.0;
/// Only this many copies show their links, and only so many springs their coils. More would be a blur.
const MOST_LINKED_COPIES: usize = 12;
const MOST_COILS: usize = 200;

pub struct Look {
    /// For all but those of cloths.
    pub particles: Vec<Style>,
    /// How many particles, from the first on, are drawn as balls.
    pub balls: u32,
    pub rods: Vec<LinkStyle>,
    pub coils: Vec<LinkStyle>,
    pub carts: Vec<CartStyle>,
    /// In m: the radius of a point that has none, and the length of a cart.
    pub point: f64,
    pub cart_size: f64,
}

impl Look {
    /// `parted` are the ends of the segments that are not to be drawn. Ropes are `smooth`, or show their particles.
    pub fn new(scene: &Scene, smooth: bool, parted: &BTreeSet<[usize; 2]>) -> Self {
        let (point, cart_size) = (POINT * scene.size(), cart_size(scene));
        let beaded = scene.first_cloth_particle() <= MOST_BEADS;
        let (mut particles, mut carts) = (Vec::with_capacity(scene.first_cloth_particle()), Vec::new());
        let mut bodies = scene.bodies();
        for (index, body) in (0..scene.loose_count()).zip(&mut bodies) {
            let (copy, copies) = (index / scene.particles.len(), scene.copies.count);
            let colour = if body.fixed {
                PIN
            } else if copies > 1 {
                spectrum(copy, copies, false)
            } else {
                AMBER
            };
            let radius = if body.radius > 0.0 { body.radius } else { point * if beaded { 1.0 } else { CORD } };
            carts.extend(body.piece.map(|_| CartStyle { particle: index as u32, size: cart_size as f32 }));
            // A ball of no radius is not drawn.
            let radius = if body.piece.is_some() { 0.0 } else { radius as f32 };
            particles.push(Style { ball_radius: radius, ball_colour: colour, ..Style::default() });
        }
        for rope in &scene.ropes {
            let styles = (0..rope.particle_count()).zip(&mut bodies);
            particles.extend(styles.map(|(index, body)| match smooth {
                true => smooth_style(rope, index, &body, point),
                false => rope_style(rope, index, &body, beaded.then_some(point)),
            }));
        }
        let balls = if beaded { particles.len() } else { scene.loose_count() } as u32;
        let mut look = Self { particles, balls, rods: Vec::new(), coils: Vec::new(), carts, point, cart_size };
        look.add_links(scene, smooth);
        look.rods.retain(|link| !parted.contains(&link.ends.map(|end| end as usize)));
        parted
            .iter()
            .filter(|[a, b]| a + 1 == *b && *b < scene.first_cloth_particle())
            .for_each(|&[a, _]| look.particles[a].cord_radius = 0.0);
        look
    }

    fn add_links(&mut self, scene: &Scene, smooth: bool) {
        let spacing = scene.copies.count.div_ceil(MOST_LINKED_COPIES);
        let shown = |ends: &[usize; 2]| spacing == 1 || (ends[0] / scene.particles.len()).is_multiple_of(spacing);
        let radius = (CORD * self.point / if spacing > 1 { 4.0 } else { 1.5 }) as f32;
        let straight = |ends: [usize; 2]| LinkStyle {
            ends: ends.map(|end| end as u32),
            radius,
            colour: if spacing > 1 { FAINT } else { STEEL },
            ..LinkStyle::default()
        };
        self.rods.extend(scene.bars().map(|bar| bar.ends).filter(shown).map(straight));
        for (index, Link { ends, .. }) in scene.ropes_tie_links() {
            if smooth {
                let radius = thickness(&scene.ropes[index], self.point) as f32;
                self.rods.push(LinkStyle { radius, colour: AMBER, ..straight(ends) });
                continue;
            }
            let style = |end: usize| self.particles.get(end).copied().unwrap_or_default();
            let rope = ends.map(style).into_iter().find(|style| style.cord_colour != [0; 4]);
            let neighbour = ends
                .into_iter()
                .flat_map(|end| [end, end.saturating_sub(1)])
                .map(|end| style(end).cord_radius)
                .find(|&radius| radius > 0.0);
            self.rods.push(LinkStyle {
                radius: neighbour.unwrap_or(radius),
                colour: rope.map_or(STEEL, |style| style.cord_colour),
                ..straight(ends)
            });
        }
        let springs: Vec<Link> = scene.spring_links().filter(|link| shown(&link.ends)).collect();
        for &Link { ends, law } in &springs {
            let coil_radius = (COIL * law.rest_length).min(4.0 * self.point) as f32;
            match (springs.len() > MOST_COILS, law.pull_only) {
                (true, _) => self.rods.push(straight(ends)),
                (false, true) => self.coils.push(LinkStyle {
                    slack_below: law.rest_length as f32,
                    radius: 1.5 * radius,
                    colour: RUBBER,
                    ..straight(ends)
                }),
                (false, false) => self.coils.push(LinkStyle {
                    radius: 0.14 * coil_radius,
                    coil_radius,
                    turns: TURNS,
                    ..straight(ends)
                }),
            }
        }
    }
}

pub fn cart_size(scene: &Scene) -> f64 {
    let largest =
        scene.particles.iter().filter(|cart| cart.track.is_some()).map(|cart| 2.0 * cart.radius).fold(0.0, f64::max);
    // On a coaster, a cart must look small beside the tightest loop.
    let bends = (scene.tracks.iter().map(|track| track.points.len()).max().unwrap_or(0) > 8).then_some(0.5);
    if largest > 0.0 { largest } else { CART * scene.size() * bends.unwrap_or(1.3) }
}

/// The spheres and the attractors.
pub fn balls(scene: &Scene, time: f64, attractor_size: f64) -> Vec<(DVec3, Style)> {
    let ball = |radius: f64, ball_colour| Style { ball_radius: radius as f32, ball_colour, ..Style::default() };
    let attractors = scene.attractors.iter().map(|attractor| (attractor.position, ball(1.5 * attractor_size, VIOLET)));
    let spheres = scene.colliders.iter().filter(|collider| collider.form == Form::Sphere);
    spheres.map(|sphere| (sphere.center_at(time), ball(sphere.radius, SOLID))).chain(attractors).collect()
}

/// A rope's true radius, unless that would be too thin to see well.
fn thickness(rope: &Rope, point: f64) -> f64 {
    rope.radius.max(if rope.repeat.count > 1 { 0.0 } else { 0.12 * point }).max(f32::MIN_POSITIVE.into())
}

/// A plain cord, with a ball at each pin and load.
fn smooth_style(rope: &Rope, index: usize, body: &Body, point: f64) -> Style {
    let (cord, own) = (thickness(rope, point), rope.own().start + index % rope.own().len());
    let loaded = (own == 0 && rope.start_mass > 0.0) || (own + 1 == rope.particles && rope.end_mass > 0.0);
    let colour = if rope.repeat.count == 1 { AMBER } else { spectrum(index / rope.particles, rope.repeat.count, true) };
    let (ball, ball_colour) = match (body.fixed, loaded) {
        (true, _) => ((0.5 * point).max(1.6 * cord), PIN),
        (false, true) => (point.max(2.0 * cord), STEEL),
        (false, false) => (cord, colour),
    };
    let cord_radius = if body.segment.is_some() { cord as f32 } else { 0.0 };
    Style { ball_radius: ball as f32, cord_radius, ball_colour, cord_colour: colour }
}

/// `largest_bead` is `None` where ropes are drawn smooth.
fn rope_style(rope: &Rope, index: usize, body: &Body, largest_bead: Option<f64>) -> Style {
    let spacing = rope.segment_length((rope.own().start + index % rope.particles).min(rope.particles - 2));
    let bead = largest_bead.map_or(0.0, |largest| (BEAD * spacing).min(largest)).max(body.radius);
    let gaps = largest_bead.is_some() && 2.0 * bead < spacing;
    let cord = if gaps { CORD * bead } else { bead }.max(f32::MIN_POSITIVE.into());
    let colour = if rope.repeat.count == 1 { AMBER } else { spectrum(index / rope.particles, rope.repeat.count, true) };
    Style {
        ball_radius: bead as f32,
        cord_radius: if body.segment.is_some() { cord as f32 } else { 0.0 },
        ball_colour: if body.fixed { PIN } else { colour },
        cord_colour: if gaps { STEEL } else { colour },
    }
}

/// A copy's colour. Bands of light and dark show the lie of the strands where they are too many to tell apart.
fn spectrum(copy: usize, copies: usize, banded: bool) -> [u8; 4] {
    const BANDS: usize = 128;
    let place = copy as f32 / copies as f32 * (SPECTRUM.len() - 1) as f32;
    let [before, after] =
        [0, 1].map(|next| Vec3::from_array(SPECTRUM[(place as usize + next).min(SPECTRUM.len() - 1)].map(f32::from)));
    let shade = if banded && copies > BANDS && copy * BANDS / copies % 2 == 1 { 0.78 } else { 1.0 };
    (before.lerp(after, place.fract()) * shade).extend(255.0).to_array().map(|channel| channel as u8)
}
