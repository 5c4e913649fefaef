//! Scenes of plain ropes: chains that nothing touches, bends, blows on, drives or breaks. Their state lives in the
//! lanes, where that of other systems is there only for the solve.

mod course;
mod solve;

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;
use fearless_simd::prelude::*;
use glam::Vec3;

use crate::cpu::lanes::Real;
use crate::cpu::width::{Triple, Wide};
use crate::model::implicit::Model;
use crate::model::implicit::layout::{Bead, Fixture, Material, System};
use crate::model::layout::{NONE, Params};
use crate::rig::Pattern;
use crate::rig::tuning::flaw;
use crate::schedule::Cause;
use solve::{Factors, Node};

/// One chain or sixteen alike ones, compiled for one instruction set.
pub trait Bundle: Send + Sync {
    /// Returns the first fault.
    fn step(&mut self, model: &Model, params: &Params, substeps: u32) -> Option<(usize, Cause)>;
    /// Writes its state among all nodes' beads.
    fn read(&self, model: &Model, beads: &mut [Bead]);
    /// The square of the most that a rigid link has been of its length.
    fn longest(&self) -> f32;
    fn memory(&self) -> usize;
}

/// `None` unless all systems are plain ropes, and the processor can fuse a multiplication with an addition.
pub fn bundles(model: &Model, groups: &[Range<usize>], beads: &[Bead], level: Level) -> Option<Vec<Box<dyn Bundle>>> {
    if !is_handled(model) {
        return None;
    }
    let places: Vec<_> = model.patterns.iter().map(|(pattern, _)| places(pattern)).collect::<Option<_>>()?;
    let bundle = |group: &Range<usize>| {
        let parts = (model, &places[model.pattern_of[group.start]], group, beads);
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        return level.as_avx512().map(|it| bundle(it, parts)).or_else(|| level.as_avx2().map(|it| bundle(it, parts)));
        #[cfg(target_arch = "aarch64")]
        return level.as_neon().map(|it| bundle(it, parts));
        #[allow(unreachable_code, reason = "other processors get here")]
        None
    };
    groups.iter().map(bundle).collect()
}

/// Every field is named, so that a new one does not compile until it is judged here.
fn is_handled(model: &Model) -> bool {
    let Model {
        // `places` judges the patterns, and the script acts only through a fixture's cue or a winch.
        origin: _,
        systems: _,
        pattern_of: _,
        patterns: _,
        node_of: _,
        script: _,
        // These are for colliders and carts, and `slots` counts both.
        solids: _,
        pieces: _,
        solid_slots: _,
        slots,
        crowd,
        fixtures,
        materials,
        bends,
        attractors,
        wind: (_, air_pressure),
    } = model;
    let is_plain_rope = |material: &Material| {
        matches!(
            material,
            Material {
                is_rope: 1,
                pull_only: 0,
                winch: NONE,
                frailty: 0.0,
                rigid: _,
                damping: _,
                // These act only through contact, air, a winch or a bend.
                radius: _,
                friction: _,
                density: _,
                bending_stiffness: _,
                bending_damping: _,
            }
        )
    };
    let is_plain = |fixture: &Fixture| {
        fixture.cue == NONE && (fixture.rest_length == 0.0 || is_plain_rope(&materials[fixture.material as usize]))
    };
    *slots == 0
        && crowd.pairs == 0
        && *air_pressure == 0.0
        && bends.is_empty()
        && attractors.is_empty()
        && fixtures.iter().all(is_plain)
}

type Parts<'a> = (&'a Model, &'a Arc<[Place]>, &'a Range<usize>, &'a [Bead]);

fn bundle<S: Simd>(simd: S, parts: Parts) -> Box<dyn Bundle> {
    match parts.2.len() {
        1 => Box::new((simd, Chain::new(0.0, parts))),
        _ => Box::new((simd, Chain::new(Real::splat(simd, 0.0), parts))),
    }
}

/// One particle of a pattern that is a chain, with the link that leads to it from the one before.
#[derive(Clone, Copy, Default)]
struct Place {
    /// The node that has that link, if there is one.
    link: Option<usize>,
    flaw: Vec3,
    /// The place whose link is this particle's own node's.
    own: usize,
}

fn places(pattern: &Pattern) -> Option<Arc<[Place]>> {
    let mut places: Vec<Place> = (0..pattern.moving.len()).map(|own| Place { own, ..Place::default() }).collect();
    for (node, &[a, b]) in pattern.ends.iter().enumerate().filter(|(_, [a, b])| a != b) {
        if a.abs_diff(b) != 1 || places[a.max(b)].link.replace(node).is_some() {
            return None;
        }
        places[a.max(b)].flaw = flaw(node).as_vec3() * if a < b { 1.0 } else { -1.0 };
        places.get_mut(node).into_iter().for_each(|place| place.own = a.max(b));
    }
    Some(places.into())
}

#[derive(Clone, Copy)]
struct Particle<W> {
    position: Triple<W>,
    remainder: Triple<W>,
    velocity: Triple<W>,
    last_step: Triple<W>,
    kick: Triple<W>,
    mass: W,
    /// Of its link, and all zero if it has none.
    tension: W,
    rest_length: W,
    stiffness: W,
    damping: W,
    ballast: W,
    rigid: W,
}

struct Chain<W> {
    systems: Range<usize>,
    places: Arc<[Place]>,
    particles: Vec<Particle<W>>,
    /// For each system. Its particles all have one gait.
    gait: W,
    settling: W,
    acceleration: W,
    rounding: W,
    longest: W,
}

impl<W: Wide> Chain<W> {
    /// Spare lanes repeat the last system.
    fn new(zero: W, (model, places, systems, beads): Parts) -> Self {
        let lanes: Vec<&System> =
            (0..W::LANES).map(|lane| &model.systems[(systems.start + lane).min(systems.end - 1)]).collect();
        let each = |value: &dyn Fn(&System) -> f32| {
            let mut all = zero;
            lanes.iter().enumerate().for_each(|(lane, system)| all.set_lane(lane, value(system)));
            all
        };
        let particle = |(index, place): (usize, &Place)| {
            let [position, remainder, velocity, last_step, kick] = [Triple::all(zero); 5];
            let [mass, tension, rest_length, stiffness, damping, ballast, rigid] = [zero; 7];
            let mut all = Particle {
                position,
                remainder,
                velocity,
                last_step,
                kick,
                mass,
                tension,
                rest_length,
                stiffness,
                damping,
                ballast,
                rigid,
            };
            for (lane, system) in lanes.iter().enumerate() {
                let first = system.first_node as usize;
                all.set_lane(lane, model, beads, first + index, place.link.map(|link| first + link));
            }
            all
        };
        Self {
            systems: systems.clone(),
            places: places.clone(),
            particles: places.iter().enumerate().map(particle).collect(),
            gait: each(&|system| beads[system.first_node as usize].gait as f32),
            settling: each(&|system| system.settling),
            acceleration: each(&|system| system.acceleration),
            rounding: each(&|system| system.rounding),
            longest: zero,
        }
    }

    /// The first particle at fault, from what `finish` found.
    #[cold]
    fn name_fault(&self, model: &Model, [fast, stretched]: [W; 2]) -> Option<(usize, Cause)> {
        let faults = model.systems[self.systems.clone()].iter().enumerate().filter_map(|(lane, system)| {
            let link = self.places.get(stretched.lane(lane) as usize).and_then(|place| place.link);
            let stretched = link.map(|link| model.fixtures[system.first_node as usize + link].a as usize);
            let fast = Some(fast.lane(lane) as usize).filter(|&index| index < self.places.len());
            let (index, cause) = fast.map(|it| (it, Cause::Speed)).or(stretched.map(|it| (it, Cause::Stretched)))?;
            Some((system.first_particle as usize + index, cause))
        });
        faults.min()
    }
}

impl<W: Wide> Particle<W> {
    fn set_lane(&mut self, lane: usize, model: &Model, beads: &[Bead], node: usize, link: Option<usize>) {
        self.position.set_lane(lane, beads[node].position);
        self.remainder.set_lane(lane, beads[node].remainder);
        self.velocity.set_lane(lane, beads[node].velocity);
        self.last_step.set_lane(lane, beads[node].last_step);
        self.kick.set_lane(lane, beads[node].kick);
        self.mass.set_lane(lane, model.fixtures[node].mass);
        let Some(link) = link.filter(|&link| beads[link].parted == 0) else { return };
        let (fixture, material) = (&model.fixtures[link], &model.materials[model.fixtures[link].material as usize]);
        self.tension.set_lane(lane, beads[link].tension);
        self.rest_length.set_lane(lane, fixture.rest_length);
        self.stiffness.set_lane(lane, fixture.stiffness);
        self.damping.set_lane(lane, material.damping);
        self.ballast.set_lane(lane, fixture.ballast);
        self.rigid.set_lane(lane, material.rigid as f32);
    }
}

impl<S: Simd, W: Wide + Send + Sync> Bundle for (S, Chain<W>) {
    fn step(&mut self, model: &Model, params: &Params, substeps: u32) -> Option<(usize, Cause)> {
        let (simd, chain) = self;
        simd.vectorize(
            #[inline(always)]
            || {
                let (zero, count) = (chain.gait.like(0.0), chain.places.len());
                let (mut nodes, mut factors) = (vec![Node::blank(zero); count], vec![Factors::blank(zero); count]);
                for _ in 0..substeps {
                    chain.predict(params, &mut nodes);
                    chain.solve(params, &mut nodes, &mut factors);
                    if let Some(faults) = chain.finish(params, &nodes) {
                        return chain.name_fault(model, faults);
                    }
                }
                None
            },
        )
    }

    fn read(&self, model: &Model, beads: &mut [Bead]) {
        let Chain { systems, places, particles, gait, .. } = &self.1;
        for (index, (particle, place)) in particles.iter().zip(places.iter()).enumerate() {
            for (lane, system) in model.systems[systems.clone()].iter().enumerate() {
                let bead = &mut beads[system.first_node as usize + index];
                (bead.position, bead.remainder) = (particle.position.lane(lane), particle.remainder.lane(lane));
                (bead.velocity, bead.gait) = (particle.velocity.lane(lane), gait.lane(lane) as u32);
                (bead.last_step, bead.kick) = (particle.last_step.lane(lane), particle.kick.lane(lane));
                if let Some(link) = place.link.map(|link| &mut beads[system.first_node as usize + link]) {
                    link.tension = particle.tension.lane(lane);
                    link.parted = (particle.rest_length.lane(lane) == 0.0).into();
                }
            }
        }
    }

    fn longest(&self) -> f32 {
        (0..W::LANES).map(|lane| self.1.longest.lane(lane)).fold(0.0, f32::max)
    }

    fn memory(&self) -> usize {
        size_of_val(self) + size_of_val(&self.1.particles[..])
    }
}
