//! A scene as the `xpbd` solver sees it: beads, with threads, patches and sails in colours, and facets that collide.
//!
//! Every backend takes its numbering, its order of work and its tuning from here, and does its own arithmetic.

mod colour;
mod crowd;
mod needs;
mod tethers;
mod tree;
pub mod tuning;

use glam::DVec3;

use crate::rig::Script;
use crate::scene::{Bar, Cloth, Hooke, Line, Link, Patch, Scene, Triangle};
use crate::state::Sample;
pub use colour::{Batch, Element, batches};
pub use crowd::{Crowd, Facet, Skin};
use needs::Neighbours;
pub use needs::{Needs, whole};
pub use tethers::Tether;
pub use tree::{Branch, Forest};
use tuning::{FASTEST_SWING, MOST_DAMPING, OVERSTRETCHED};

/// A particle, or a ghost: a fixed point after them that is a corner of a collider, or lies behind a clamp.
#[derive(Clone, Copy, Debug)]
pub struct Bead {
    pub inverse_mass: f64,
    pub radius: f64,
    /// Its path if it is fixed, and its drive if it is not.
    pub cue: Option<usize>,
}

/// A cloth's thread, a rope's segment, a spring or a rod.
#[derive(Clone, Copy, Debug)]
pub struct Thread {
    pub line: Line,
    /// Its place among the scene's lines followed by its cloths' threads.
    pub number: usize,
    /// Whether a substep can follow it as a force. Any other is a constraint, and has no damping of its own.
    pub soft: bool,
    /// The tension at which it parts, in N.
    pub strength: f64,
    pub winch: Option<usize>,
    /// The length against which its strain is taken, in m, before any winching.
    pub gauge_length: f64,
    /// The strain at which the run is wrong, if it does not stretch.
    pub most_strain: f64,
    /// A grid's threads take the same four colours with or without lists: even and odd along it, then down it.
    least_colour: u32,
}

/// A triangle that the air acts on; or a rope's segment, which has a `width` and a last corner that takes no share.
#[derive(Clone, Copy, Debug)]
pub struct Sail {
    pub triangle: Triangle,
    pub width: f64,
}

impl Element for Thread {
    fn particles(&self) -> &[usize] {
        &self.line.ends
    }

    fn least_colour(&self) -> u32 {
        self.least_colour
    }
}

impl Element for Link {
    fn particles(&self) -> &[usize] {
        &self.ends
    }
}

impl Element for Patch {
    fn particles(&self) -> &[usize] {
        &self.particles
    }
}

impl Element for Sail {
    fn particles(&self) -> &[usize] {
        &self.triangle.corners
    }
}

pub struct Weave<'a> {
    scene: &'a Scene,
    /// The length of a substep, in s.
    h: f64,
    pub script: Script,
    pub beads: Vec<Bead>,
    /// Where each ghost starts, and its cue.
    pub ghosts: Ghosts,
    pub crowd: Option<Crowd>,
    rope_bends: Vec<Patch>,
    neighbours: Option<Neighbours>,
}

#[derive(Clone, Debug, Default)]
pub struct Ghosts(pub Vec<(DVec3, Option<usize>)>);

impl Ghosts {
    /// Where their paths have taken them by a time in s.
    pub fn at<'a>(&'a self, time: f64, script: &Script) -> impl Iterator<Item = Sample> + use<'a> {
        let offsets: Vec<DVec3> = script.cues(time, 0.0).map(|cue| cue.value).collect();
        self.0.iter().map(move |&(start, cue)| {
            Sample::new(start + cue.map_or(DVec3::ZERO, |cue| offsets[cue]), DVec3::ZERO, None)
        })
    }

    /// The same if any has a path, and else none. A state does not hold them, so each frame starts by placing them.
    pub fn moving<'a>(&'a self, time: f64, script: &Script) -> impl Iterator<Item = Sample> + use<'a> {
        self.0.iter().any(|(_, cue)| cue.is_some()).then(|| self.at(time, script)).into_iter().flatten()
    }
}

impl<'a> Weave<'a> {
    pub fn new(scene: &'a Scene, h: f64) -> Self {
        let script = Script::new(scene);
        let bead =
            |(body, cue): (crate::scene::Body, _)| Bead { inverse_mass: body.inverse_mass(), radius: body.radius, cue };
        let mut weave = Self {
            beads: scene.bodies().zip(script.particles(scene)).map(bead).collect(),
            neighbours: scene.can_part().then(|| Neighbours::of(scene)),
            ghosts: Ghosts::default(),
            crowd: None,
            rope_bends: Vec::new(),
            scene,
            h,
            script,
        };
        weave.add_rope_bends();
        weave.crowd = Crowd::new(scene, &weave.script, &mut weave.ghosts, weave.neighbours.as_ref());
        weave.beads.extend(weave.ghosts.0.iter().map(|&(_, cue)| Bead { inverse_mass: 0.0, radius: 0.0, cue }));
        weave
    }

    /// A clamp is a bend from a ghost, one segment behind it.
    fn add_rope_bends(&mut self) {
        let (scene, bends) = (self.scene, self.scene.bends());
        let lengths: Vec<f64> = scene.lines().map(|line| line.law.rest_length).collect();
        let starts: Vec<DVec3> = scene.bodies().take(scene.first_cloth_particle()).map(|body| body.position).collect();
        for bend in bends.into_iter().filter(|bend| scene.ropes[bend.rope].bending_stiffness > 0.0) {
            let (rope, [mut before, middle, after]) = (&scene.ropes[bend.rope], bend.particles);
            let [first, second] = bend.lines.map(|line| lengths[line]);
            if bend.clamp != DVec3::ZERO {
                before = self.beads.len() + self.ghosts.0.len();
                self.ghosts.0.push((starts[middle] - first * bend.clamp, self.beads[middle].cue));
            }
            self.rope_bends.push(Patch {
                particles: [middle, middle, before, after],
                weights: [-1.0 / first - 1.0 / second, 0.0, 1.0 / first, 1.0 / second],
                bending: rope.bending_stiffness / bend.turn([DVec3::ZERO; 3], [first, second]).1,
                lag: rope.bending_damping / rope.bending_stiffness,
                ..Patch::default()
            });
        }
    }

    /// The most that forces of these stiffnesses can swing any of some beads, as radians in a substep, squared.
    fn swing(&self, stiffnesses: &[f64], beads: &[usize]) -> f64 {
        beads
            .iter()
            .map(|&bead| stiffnesses[bead] * self.beads[bead].inverse_mass * self.h * self.h)
            .fold(0.0, f64::max)
    }

    /// How many threads can part: all of them, or none.
    pub fn partable(&self) -> usize {
        if self.scene.can_part() { self.lines().count() } else { 0 }
    }

    /// Each line, with its cloth if it is a thread.
    fn lines(&self) -> impl Iterator<Item = (Line, Option<&Cloth>)> {
        self.scene.lines().map(|line| (line, None)).chain(self.scene.threads().map(|(cloth, line)| (line, Some(cloth))))
    }

    fn strength(&self, line: &Line, cloth: Option<&Cloth>) -> f64 {
        let tearing =
            cloth.and_then(|it| it.tear_strain).map(|strain| strain * line.law.rest_length * line.law.stiffness);
        let breaking = line.rope.and_then(|rope| self.scene.ropes[rope].breaking_force);
        tearing.filter(|&strength| strength > 0.0).or(breaking).unwrap_or(f64::INFINITY)
    }

    pub fn threads<T>(&self, pack: impl Fn(Thread) -> T) -> Vec<Batch<T>> {
        // Gershgorin's bound.
        let mut stiffnesses = vec![0.0; self.beads.len()];
        for (line, _) in self.lines() {
            line.ends.iter().for_each(|&end| stiffnesses[end] += 2.0 * line.law.stiffness);
        }
        let cloths: Vec<_> = self.scene.placed_cloths().map(|(first, cloth)| (first, cloth.plain_grid())).collect();
        let least_colour = |[a, b]: [usize; 2]| match cloths[..cloths.partition_point(|cloth| cloth.0 <= a)].last() {
            Some(&(first, Some(([across, _], _)))) if b == a + across => 2 + ((a - first) / across % 2) as u32,
            Some(&(first, Some(([across, _], _)))) => ((a - first) % across % 2) as u32,
            _ => 0,
        };
        let thread = |(number, (mut line, cloth)): (usize, (Line, Option<&Cloth>))| {
            let (strength, length) = (self.strength(&line, cloth), line.law.rest_length);
            let gauge_length = cloth.map_or(length, |cloth| cloth.gauge_length(length));
            // A mesh's short edges give by as many metres as the others do, which no eye would call wrong.
            let most_strain = OVERSTRETCHED * cloth.map_or(1.0, |cloth| (cloth.spacing() / gauge_length).max(1.0));
            let winch = line.rope.and_then(|rope| self.script.winches[rope]);
            let soft = !line.rigid && winch.is_none() && self.swing(&stiffnesses, &line.ends) <= FASTEST_SWING;
            let mobility: f64 = line.ends.iter().map(|&end| self.beads[end].inverse_mass).sum();
            line.law.damping = line.law.damping.min(MOST_DAMPING / (mobility * self.h));
            Thread {
                line,
                number,
                soft,
                strength,
                winch,
                gauge_length,
                most_strain,
                least_colour: least_colour(line.ends),
            }
        };
        let moves = |thread: &Thread| thread.line.ends.iter().any(|&end| self.beads[end].inverse_mass > 0.0);
        colour::batches(self.beads.len(), || self.lines().enumerate().map(thread).filter(moves), None, pack)
    }

    /// The rods again, in colours of their own.
    pub fn rods<T>(&self, pack: impl Fn(Link) -> T) -> Vec<Batch<T>> {
        let moves = |bar: &Bar| bar.ends.iter().any(|&end| self.beads[end].inverse_mass > 0.0);
        let link = |Bar { ends, length }| Link { ends, law: Hooke { rest_length: length, ..Hooke::default() } };
        colour::batches(self.beads.len(), || self.scene.bars().filter(moves).map(link), None, pack)
    }

    /// One that is too stiff for the substep is softened until it is not.
    pub fn patches<T>(&self, pack: impl Fn(Patch) -> T) -> Vec<Batch<T>> {
        let all = || self.rope_bends.iter().copied().chain(self.scene.patches());
        let mut stiffnesses = vec![0.0; self.beads.len()];
        for patch in all() {
            let whole: f64 = patch.weights.iter().map(|weight| weight.abs()).sum();
            for (&particle, weight) in patch.particles.iter().zip(patch.weights) {
                stiffnesses[particle] +=
                    patch.bending * weight.abs() * whole + patch.shear * 16.0 * patch.diagonal_squared;
            }
        }
        let softened = |patch: Patch| {
            let swing = self.swing(&stiffnesses, &patch.particles);
            let share = (FASTEST_SWING / swing).min(1.0);
            let lag = patch.lag.min(2.0 * MOST_DAMPING * self.h / (share * swing));
            pack(Patch { bending: share * patch.bending, shear: share * patch.shear, lag, ..patch })
        };
        colour::batches(self.beads.len(), all, self.neighbours.as_ref(), softened)
    }

    pub fn sails<T>(&self, pack: impl Fn(Sail) -> T) -> Vec<Batch<T>> {
        let all = || {
            let segment = |Line { ends: [a, b], rope, .. }| {
                Some(Sail {
                    triangle: Triangle { corners: [a, b, b], apex_share: 0.0 },
                    width: 2.0 * self.scene.ropes[rope?].radius,
                })
            };
            let segments = self.scene.lines().filter_map(segment).filter(|sail| sail.width > 0.0);
            let sails = segments.chain(self.scene.triangles().map(|triangle| Sail { triangle, width: 0.0 }));
            sails.take(if self.scene.wind.is_some() { usize::MAX } else { 0 })
        };
        colour::batches(self.beads.len(), all, self.neighbours.as_ref(), pack)
    }

    pub fn tethers(&self) -> Vec<[Option<Tether>; 2]> {
        tethers::tethers(self.scene, &self.beads)
    }
}
