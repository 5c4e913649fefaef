//! A weave packed in f32 for the two fast backends.

mod crowd;
pub mod layout;
mod panels;

use glam::{DVec3, Vec3, Vec4};

use super::cued::solids;
use super::layout::{Attractor, NONE, Piece, Rod, Solid};
use super::{attractors, or_none, origin, parts_of, pieces, summed};
use crate::rig::Script;
use crate::scene::{self, Scene};
use crate::state::{Sample, State, WarmStart};
use crate::weave::{self, Batch, Ghosts, Weave};
pub use crowd::Crowd;
use layout::*;
use panels::Panels;

/// What the host needs in order to move a state in and out, and to cue a substep.
pub struct Roster {
    /// Positions are held relative to this point of the world.
    origin: DVec3,
    pub script: Script,
    /// Each bead's inverse mass, radius and cue.
    fixtures: Vec<(f32, f32, u32)>,
    ghosts: Ghosts,
    /// How many of the threads are the scene's lines, and how many can part.
    pub lines: usize,
    pub partable: usize,
    pub carts: usize,
}

pub struct Model {
    pub roster: Roster,
    pub panels: Panels,
    /// These three are empty if there are panels.
    pub threads: Vec<Batch<Thread>>,
    pub patches: Vec<Batch<Patch>>,
    pub sails: Vec<Batch<Sail>>,
    pub rods: Vec<Batch<Rod>>,
    /// Empty, or two for each bead.
    pub tethers: Vec<[Tether; 2]>,
    pub solids: Vec<Solid>,
    pub attractors: Vec<Attractor>,
    pub pieces: Vec<Piece>,
    pub air: Air,
    pub gusts: Vec<Gust>,
    pub crowd: Crowd,
}

impl Model {
    pub fn new(scene: &Scene, h: f64) -> Self {
        let (weave, origin) = (Weave::new(scene, h), origin(scene));
        let tether = |bead: usize, tether: Option<weave::Tether>| match tether {
            Some(weave::Tether { pin, reach }) if pin != bead => Tether { pin: pin as u32, reach: reach as f32 },
            _ => Tether { pin: NONE, reach: 0.0 },
        };
        let tethers = weave.tethers().iter().enumerate().map(|(bead, two)| two.map(|it| tether(bead, it))).collect();
        let sail = |weave::Sail { triangle, width }| Sail {
            beads: triangle.corners.map(|corner| corner as u32),
            measure: if width > 0.0 { width } else { triangle.apex_share } as f32,
        };
        let [drag, lift, skin] = scene.wind.map_or([0.0; 3], |wind| wind.pressures()).map(|it| it as f32);
        let velocity = scene.wind.map_or(Vec3::ZERO, |wind| wind.velocity.as_vec3());
        let gust = |(gust, &cue): (scene::Gust, &usize)| Gust {
            amplitude: gust.amplitude.as_vec3(),
            cue: cue as u32,
            wave: gust.wave.as_vec3(),
            phase: (gust.phase + gust.wave.dot(origin)).fract() as f32,
        };
        let fixture = |bead: &weave::Bead| (bead.inverse_mass as f32, bead.radius as f32, or_none(bead.cue));
        let panels = Panels::new(scene, h);
        let (patches, threads, sails) = if panels.is_some() {
            Default::default()
        } else {
            let threads = weave.threads(|thread| pack_thread(&thread, &weave.beads, h));
            (weave.patches(|patch| pack_patch(&patch, h)), threads, weave.sails(sail))
        };
        Self {
            panels: panels.unwrap_or_default(),
            tethers,
            patches,
            threads,
            sails,
            rods: weave.rods(|scene::Link { ends: [a, b], law }| Rod {
                a: a as u32,
                b: b as u32,
                length: law.rest_length as f32,
            }),
            solids: solids(scene, &weave.script, origin),
            attractors: attractors(scene, origin),
            pieces: pieces(scene, origin),
            air: Air { velocity, drag, lift, skin, ..Air::default() },
            gusts: scene.wind.iter().flat_map(scene::Wind::waves).zip(&weave.script.gusts).map(gust).collect(),
            crowd: weave.crowd.as_ref().map(|crowd| Crowd::new(crowd, origin)).unwrap_or_default(),
            roster: Roster {
                origin,
                fixtures: weave.beads.iter().map(fixture).collect(),
                lines: scene.first_line(scene.ropes.len()),
                partable: weave.partable(),
                carts: scene.particles.iter().filter(|particle| particle.track.is_some()).count(),
                script: weave.script,
                ghosts: weave.ghosts,
            },
        }
    }

    pub fn memory(&self) -> usize {
        let batches = Batch::bytes(&self.threads) + Batch::bytes(&self.patches) + Batch::bytes(&self.sails);
        batches
            + Batch::bytes(&self.rods)
            + size_of_val(&self.tethers[..])
            + self.panels.memory()
            + self.crowd.memory()
            + self.roster.memory()
    }
}

fn pack_thread(
    &weave::Thread { line, number, soft, strength, winch, gauge_length, most_strain, .. }: &weave::Thread,
    beads: &[weave::Bead],
    h: f64,
) -> Thread {
    let (law, mobility) = (line.law, beads[line.ends[0]].inverse_mass + beads[line.ends[1]].inverse_mass);
    let flags =
        if soft { SOFT } else { 0 } | if law.pull_only { PULL_ONLY } else { 0 } | if line.rigid { RIGID } else { 0 };
    Thread {
        first: line.ends[0] as u32,
        second: line.ends[1] as u32,
        rest_length: law.rest_length as f32,
        kind: flags | winch.map_or(0, |cue| cue as u32 + 1) << WINCH_SHIFT,
        stiffness: (law.stiffness * h * h) as f32,
        damping: (law.damping * h * h) as f32,
        // Shaders may assume that nothing is infinite.
        softness: if line.rigid {
            0.0
        } else {
            (1.0 / (law.stiffness * h * h) - 0.5 * mobility).clamp(0.0, 1e30) as f32
        },
        strength: (strength * h * h).min(1e30) as f32,
        number: number as u32,
        gauge_length: gauge_length as f32,
        most_strain: most_strain as f32,
    }
}

fn pack_patch(patch: &scene::Patch, h: f64) -> Patch {
    Patch {
        beads: patch.particles.map(|particle| particle as u32),
        weights: DVec3::from_slice(&patch.weights[1..]).as_vec3(),
        curl: patch.curl as f32,
        bending: (patch.bending * h * h) as f32,
        shear: (patch.shear * h * h) as f32,
        skew: patch.skew as f32,
        lag: patch.lag as f32,
    }
}

impl From<Bond> for WarmStart {
    fn from(Bond { grip, facets, mobility, .. }: Bond) -> Self {
        Self {
            facets: facets.map(|it| it as usize),
            friction: grip.friction.into(),
            push: grip.push.into(),
            mobility: mobility.into(),
        }
    }
}

impl Cart {
    pub fn all(state: &State) -> Vec<Self> {
        state.carts().map(|(bead, piece)| Self { bead: bead as u32, piece }).collect()
    }

    pub fn store(carts: &[Self], state: &mut State) {
        state.set_carts(carts.iter().map(|cart| (cart.bead as usize, cart.piece)));
    }
}

impl Roster {
    pub fn beads(&self) -> usize {
        self.fixtures.len()
    }

    pub fn moves(&self, bead: usize) -> bool {
        self.fixtures[bead].0 > 0.0
    }

    pub fn radius(&self, bead: usize) -> f32 {
        self.fixtures[bead].1
    }

    pub fn cue(&self, bead: usize) -> u32 {
        self.fixtures[bead].2
    }

    pub fn particles(&self) -> usize {
        self.fixtures.len() - self.ghosts.0.len()
    }

    /// Each bead of a state, after its position. That has the inverse mass as its fourth number.
    pub fn pack<'a>(&'a self, state: &'a State) -> impl Iterator<Item = (Vec4, Bead)> {
        self.pack_from(0, state.samples().chain(self.ghosts.at(state.time, &self.script)))
    }

    /// The ghosts at a time in s, if any of them moves.
    pub fn moving_ghosts(&self, script: &Script, time: f64) -> impl Iterator<Item = (Vec4, Bead)> {
        self.pack_from(self.particles(), self.ghosts.moving(time, script))
    }

    fn pack_from(&self, first: usize, samples: impl Iterator<Item = Sample>) -> impl Iterator<Item = (Vec4, Bead)> {
        samples.zip(&self.fixtures[first..]).map(|(sample, &(inverse_mass, radius, cue))| {
            let [position, remainder, ..] = parts_of(sample, self.origin);
            (position.extend(inverse_mass), Bead { remainder, radius, velocity: sample.velocity.as_vec3(), cue })
        })
    }

    pub fn unpack(&self, [position, remainder, velocity]: [Vec3; 3]) -> Sample {
        summed([position, remainder, velocity, Vec3::ZERO], self.origin, None)
    }

    pub fn memory(&self) -> usize {
        size_of_val(&self.fixtures[..]) + size_of_val(&self.ghosts.0[..])
    }
}
