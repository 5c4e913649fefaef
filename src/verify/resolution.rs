//! How finely f32 can know each particle's motion over one restart.

use crate::reference::Point;
use crate::scene::{Collider, SKIN, Scene};
use crate::schedule::{Rates, Stage, Stride};
use crate::state::State;

/// The relative error of a short f32 calculation. WGSL allows a square root or a division several roundings.
const ROUNDING: f64 = 8.0 * f32::EPSILON as f64;
/// The relative error of a value held as the sum of two f32.
const PAIR_ROUNDING: f64 = 1e-14;
/// Rounding in a spring's length shakes a particle, but only by this many times the rounding itself.
const MOST_SHAKING: f64 = 4.0;
/// A disturbance fades to nothing within this many links beyond those that a wave crosses.
const FADING_LINKS: f64 = 4.0;

/// The error that rounding alone explains, in m and m/s.
pub struct Rounding {
    pub position: f64,
    pub velocity: f64,
}

pub struct Resolution<'a> {
    scene: &'a Scene,
    rates: &'a Rates,
    from: &'a State,
    stride: &'a Stride,
    /// For each particle, in m, the uncertainty in the lengths of its springs.
    springs: Vec<f64>,
    /// For each particle, in m, the uncertainty in where it struck. It is infinite for a borderline contact: one
    /// that rounding could decide either way.
    contact: Vec<f64>,
    /// The largest coordinate, in m.
    extent: f64,
}

impl<'a> Resolution<'a> {
    pub fn new(scene: &'a Scene, rates: &'a Rates, from: &'a State, stride: &'a Stride) -> Self {
        let extent = from.positions.iter().map(|position| position.abs().max_element()).fold(0.0, f64::max);
        let none = vec![0.0; from.positions.len()];
        let mut resolution = Self { scene, rates, from, stride, springs: none.clone(), contact: none, extent };
        for link in scene.links() {
            let [a, b] = link.ends;
            let length = from.positions[a].distance(from.positions[b]).max(link.law.rest_length);
            let blur = ROUNDING * (length + resolution.travel(a).max(resolution.travel(b))) + PAIR_ROUNDING * extent;
            link.ends.into_iter().for_each(|end| resolution.springs[end] = blur.max(resolution.springs[end]));
        }
        resolution
    }

    /// Looks at the reference just before a stage.
    pub fn observe(&mut self, stage: Stage, points: &[Point]) {
        if stage != Stage::Contact {
            return;
        }
        for (particle, point) in points.iter().enumerate().filter(|(_, point)| !point.fixed) {
            for sphere in &self.scene.colliders {
                self.contact[particle] = self.contact[particle].max(self.contact_blur(particle, point, sphere));
            }
        }
    }

    fn contact_blur(&self, particle: usize, point: &Point, sphere: &Collider) -> f64 {
        let (offset, radius) = (point.position - sphere.center, sphere.radius + point.radius);
        let (gap, reach) = (offset.length() - radius, point.step.length());
        if gap > reach + 2.0 * SKIN * radius {
            return 0.0;
        }
        let band = ROUNDING * (radius + self.travel(particle));
        let outward = point.velocity.dot(offset.normalize_or_zero());
        // A touching particle stays or leaves by the sign of its outward speed.
        let unsure_speed = (band + self.springs[particle]) * self.rates.ringing[particle].powi(2) * self.stride.h
            + ROUNDING * (point.velocity.length() + self.stride.gravity.length() * self.stride.h);
        let at_edge_of_skin = (gap - SKIN * radius).abs() < band / 2.0 && outward < unsure_speed;
        if gap <= SKIN * radius {
            let unsure = at_edge_of_skin || (outward.abs() < unsure_speed && reach > 0.0);
            return if unsure { f64::INFINITY } else { band };
        }
        let closest_share = -offset.dot(point.step) / (reach * reach);
        if closest_share <= 0.0 || reach == 0.0 {
            return 0.0;
        }
        let clearance = (offset + closest_share.min(1.0) * point.step).length() - radius;
        if at_edge_of_skin || clearance.abs() < band {
            return f64::INFINITY;
        }
        // The more glancing a strike, the further an error in the radius moves it along the path.
        let half_chord = (radius * radius - (offset + closest_share * point.step).length_squared()).sqrt();
        if clearance < 0.0 { band * radius / half_chord } else { 0.0 }
    }

    /// Passes each contact's uncertainty along the links, as far as it can travel within the restart.
    pub fn spread(&mut self) {
        if self.contact.iter().all(|&blur| blur == 0.0) {
            return;
        }
        let fastest = self.rates.ringing.iter().chain(&self.rates.decay).copied().fold(0.0, f64::max);
        let links = (fastest * self.span() + FADING_LINKS).min(4.0 * f64::from(self.stride.substeps));
        let ends: Vec<[usize; 2]> = self.scene.links().map(|link| link.ends).collect();
        for _ in 0..links as usize {
            let before = self.contact.clone();
            for &[a, b] in &ends {
                self.contact[a] = self.contact[a].max(before[b]);
                self.contact[b] = self.contact[b].max(before[a]);
            }
        }
    }

    /// `None` for a particle that a borderline contact can have reached.
    pub fn rounding(&self, particle: usize) -> Option<Rounding> {
        let (contact, span) = (self.contact[particle], self.span());
        let (ringing, decay) = (self.rates.ringing[particle], self.rates.decay[particle] + self.stride.drag);
        let shaking = (self.springs[particle] + contact) * (ringing * span).min(MOST_SHAKING);
        let speed = self.from.velocities[particle].length();
        let summing = ROUNDING * span * (self.stride.gravity.length() + decay * speed) + PAIR_ROUNDING * speed;
        contact.is_finite().then(|| Rounding {
            position: shaking * (ringing * span).min(1.0)
                + contact
                + ROUNDING * self.travel(particle)
                + PAIR_ROUNDING * self.extent,
            velocity: shaking * ringing + summing,
        })
    }

    /// The length of the restart, in s.
    fn span(&self) -> f64 {
        self.stride.h * f64::from(self.stride.substeps)
    }

    /// About how far a particle moves within the restart, in m.
    fn travel(&self, particle: usize) -> f64 {
        (self.from.velocities[particle].length() + self.stride.gravity.length() * self.span()) * self.span()
    }
}
