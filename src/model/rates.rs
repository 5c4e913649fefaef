//! How fast each particle can ring, swing and decay.

use std::f64::consts::TAU;

use glam::DVec3;

use super::topology;
use super::topology::Linkage;
use crate::scene::{Attractor, PointMass, RodLink, Scene, check};

/// With nothing else to keep it off, a particle is taken to come this share of its first distance from an attractor.
const CLOSEST_PASS: f64 = 0.05;

/// Bounds for each particle. The largest bounds every mode of the scene.
#[derive(Default)]
pub struct Rates {
    /// Angular frequency on springs, in rad/s, by Gershgorin's theorem.
    pub ringing: Vec<f64>,
    /// The rate of decay through the springs' damping, in 1/s.
    pub decay: Vec<f64>,
    /// How fast its rods can turn, in rad/s, and how many rods its linkage has.
    pub swinging: Vec<(f64, usize)>,
    /// How fast a driving force or the attractors' pull on it can change, in rad/s.
    pub forcing: Vec<f64>,
}

/// What the bounds need to know of a particle.
#[derive(Clone, Copy)]
struct Facts {
    point: PointMass,
    /// The acceleration from everything but links, in m/s².
    pull: f64,
    /// The energy in its springs at the start, in J.
    stored: f64,
    /// Whether any link or track steers it.
    linked: bool,
    /// If a rod holds it to a fixed point: that point, and the rod's length.
    tether: Option<(DVec3, f64)>,
}

impl Rates {
    pub fn new(scene: &Scene) -> Self {
        let inverse_mass: Vec<f64> = scene.point_masses().map(|point| point.inverse_mass()).collect();
        let none = vec![0.0; inverse_mass.len()];
        let mut rates = Self { ringing: none.clone(), decay: none, ..Self::default() };
        for link in scene.links() {
            let [a, b] = link.ends;
            let coupling = (inverse_mass[a] * inverse_mass[b]).sqrt();
            for end in link.ends {
                rates.ringing[end] += link.law.stiffness * (inverse_mass[end] + coupling);
                rates.decay[end] += link.law.damping * (inverse_mass[end] + coupling);
            }
        }
        rates.ringing.iter_mut().for_each(|squared| *squared = squared.sqrt());
        if !scene.rods.is_empty() || scene.has_fields() {
            rates.add_mechanics(scene);
        }
        rates
    }

    /// Fills `swinging` and `forcing`, which stay empty in a scene of springs alone.
    fn add_mechanics(&mut self, scene: &Scene) {
        let facts = |point: PointMass| Facts {
            point,
            pull: scene.gravity.length(),
            stored: 0.0,
            linked: point.piece.is_some(),
            tether: None,
        };
        let mut facts: Vec<Facts> = scene.point_masses().map(facts).collect();
        (self.swinging, self.forcing) = (vec![(0.0, 0); facts.len()], vec![0.0; facts.len()]);
        for link in scene.spring_links() {
            let [a, b] = link.ends.map(|end| facts[end].point.position);
            let energy = 0.5 * link.law.stiffness * (a.distance(b) - link.law.rest_length).powi(2);
            link.ends.into_iter().for_each(|end| facts[end].stored += energy);
        }
        for link in scene.rod_links() {
            for [anchor, end] in [link.ends, [link.ends[1], link.ends[0]]] {
                if facts[anchor].point.fixed {
                    facts[end].tether = Some((facts[anchor].point.position, link.length));
                }
            }
        }
        for end in scene.links().flat_map(|link| link.ends).chain(scene.rod_links().flat_map(|link| link.ends)) {
            facts[end].linked = true;
        }
        for (particle, drive) in scene.drives() {
            facts[particle].pull += drive.force.length() / facts[particle].point.mass;
            self.forcing[particle] = TAU * drive.frequency;
        }
        for (facts, forcing) in facts.iter_mut().zip(&mut self.forcing).filter(|(facts, _)| !facts.point.fixed) {
            for attractor in &scene.attractors {
                let clearance =
                    facts.tether.map_or(0.0, |(anchor, length)| anchor.distance(attractor.position) - length);
                let closest =
                    clearance.hypot(attractor.softening).max(CLOSEST_PASS * attractor.distance(facts.point.position));
                let closest =
                    if facts.linked { closest } else { closest.min(orbit_closest(attractor, &facts.point, scene)) };
                let closest = closest.max(check::SMALLEST);
                if attractor.strength != 0.0 {
                    facts.pull +=
                        attractor.strength.abs() / (closest * attractor.distance(facts.point.position).max(closest));
                    *forcing = forcing.max((2.0 * attractor.strength.abs() / closest.powi(3)).sqrt());
                }
            }
        }
        for linkage in topology::linkages(scene) {
            for first in scene.copy_starts() {
                let joints: Vec<Facts> = linkage.joints.iter().map(|joint| facts[first + joint]).collect();
                let swinging = (fastest_swing(scene, &linkage, &joints), linkage.links.len());
                linkage
                    .joints
                    .iter()
                    .filter(|&joint| !facts[first + joint].point.fixed)
                    .for_each(|joint| self.swinging[first + joint] = swinging);
            }
        }
    }
}

/// How close Kepler's orbit brings a free particle, softened. It is no guide where gravity is the stronger.
fn orbit_closest(attractor: &Attractor, point: &PointMass, scene: &Scene) -> f64 {
    let offset = point.position - attractor.position;
    if attractor.strength <= scene.gravity.length() * offset.length_squared() {
        return f64::INFINITY;
    }
    let spin = offset.cross(point.velocity);
    let eccentricity = (point.velocity.cross(spin) / attractor.strength - offset.normalize_or_zero()).length();
    (spin.length_squared() / (attractor.strength * (1.0 + eccentricity))).hypot(attractor.softening)
}

/// The rate at which a rod would turn if its ends took all the energy that the linkage can come by.
fn fastest_swing(scene: &Scene, linkage: &Linkage, joints: &[Facts]) -> f64 {
    let held = |joint: &Facts| joint.point.fixed || joint.point.piece.is_some();
    let mut reach: Vec<f64> = joints.iter().map(|joint| if held(joint) { 0.0 } else { f64::INFINITY }).collect();
    if !joints.iter().any(held) {
        reach[0] = 0.0;
    }
    for link in std::iter::repeat_n(&linkage.links, linkage.links.len()).flatten() {
        let [a, b] = link.ends;
        (reach[a], reach[b]) = (reach[a].min(reach[b] + link.length), reach[b].min(reach[a] + link.length));
    }
    let ridden = || linkage.joints.iter().filter_map(|&joint| scene.particles.get(joint)?.track);
    let heights = || ridden().flat_map(|track| &scene.tracks[track.index].points).map(|point| point.dot(scene.gravity));
    let on_track = joints.iter().any(|joint| joint.point.piece.is_some());
    let descent = if on_track { heights().fold(f64::MIN, f64::max) - heights().fold(f64::MAX, f64::min) } else { 0.0 };
    let energy = |(joint, reach): (&Facts, f64)| {
        joint.stored
            + joint.point.mass * (0.5 * joint.point.velocity.length_squared() + 2.0 * reach * joint.pull + descent)
    };
    let energy: f64 = joints.iter().zip(reach).filter(|(joint, _)| !joint.point.fixed).map(energy).sum();
    let rate = |link: &RodLink| {
        (2.0 * energy * link.ends.iter().map(|&end| joints[end].point.inverse_mass()).sum::<f64>()).sqrt() / link.length
    };
    linkage.links.iter().map(rate).fold(0.0, f64::max)
}
