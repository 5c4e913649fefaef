//! A scene as the implicit solver sees it: systems of nodes, each node a particle and the line that it hangs by.
//!
//! Every backend takes its numbering and its tuning from here, and does its own arithmetic.

mod elimination;
mod neighbours;
mod script;
pub mod tuning;

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use crate::scene::{Bend, Body, Line, Scene};
use crate::topology;
pub use elimination::{Elimination, Order};
pub use neighbours::Crowd;
pub use script::{Cue, Script};

/// Particles numbered in a row that no line leaves. Its first nodes are those particles. Any more stand for lines
/// that no particle hangs by, because they close a loop.
#[derive(Clone, Debug)]
pub struct System {
    pub nodes: Range<usize>,
    pub particles: Range<usize>,
    pub bends: Range<usize>,
    pub pattern: usize,
    /// Of its moving particles, in kg.
    pub mass: f64,
    /// About the largest steady force in it, in N.
    pub load: f64,
    /// The same, or the largest in the scene if other ropes can lie on it.
    pub burden: f64,
    /// The time in which its rigid lines take up their give, in s.
    pub settling: f64,
    /// A correction this small, in m, is only f32's rounding.
    pub rounding: f64,
}

/// Which of a system's nodes are joined. They count from its first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pattern {
    /// For each particle, whether it moves.
    pub moving: Vec<bool>,
    /// For each node, the ends of its line. A particle is the first end of its own, and with no line it is both.
    pub ends: Vec<[usize; 2]>,
    /// Each bend's three particles.
    pub bends: Vec<[usize; 3]>,
}

#[derive(Debug, Default)]
pub struct Rig {
    pub systems: Vec<System>,
    pub patterns: Vec<Pattern>,
    pub lines: Vec<Line>,
    /// In the order of the systems.
    pub bends: Vec<Bend>,
    /// For each node its line, and for each line its node.
    pub line_at: Vec<Option<usize>>,
    pub node_of: Vec<usize>,
    /// For each particle, how far it stays from a collider: its own radius, or that of a rope tied to it.
    pub radii: Vec<f64>,
}

impl Rig {
    pub fn new(scene: &Scene) -> Self {
        let mut rig = Self { lines: scene.lines().collect(), bends: scene.bends(), ..Self::default() };
        rig.bends.sort_by_key(|bend| bend.particles[1]);
        rig.node_of = vec![0; rig.lines.len()];
        let mut sorted: Vec<usize> = (0..rig.lines.len()).collect();
        sorted.sort_by_key(|&line| rig.lines[line].ends[0]);
        let (mut bodies, mut sorted, mut known) = (scene.bodies(), &sorted[..], HashMap::new());
        let mut last_lines = &sorted[..0];
        for particles in topology::runs(scene).map(|run| run.particles) {
            let bodies: Vec<Body> = bodies.by_ref().take(particles.len()).collect();
            let lines;
            (lines, sorted) = sorted.split_at(sorted.partition_point(|&line| rig.lines[line].ends[0] < particles.end));
            let [first_bend, end_bend] =
                [particles.start, particles.end].map(|at| rig.bends.partition_point(|bend| bend.particles[1] < at));
            let first_node = rig.line_at.len();
            let mut pattern = match rig.systems.last().filter(|last| rig.is_alike(last, last_lines, &bodies, lines)) {
                Some(last) => rig.hang_as(last.clone(), last_lines, lines),
                None => rig.hang(&bodies, particles.start, lines),
            };
            last_lines = lines;
            let local = |bend: &Bend| bend.particles.map(|particle| particle - particles.start);
            pattern.bends = rig.bends[first_bend..end_bend].iter().map(local).collect();
            rig.radii.extend(bodies.iter().map(|body| body.radius));
            let (mass, load) = weigh(scene, &bodies, particles.start, lines.iter().map(|&line| &rig.lines[line]));
            let pattern = match rig.systems.last().filter(|last| rig.patterns[last.pattern] == pattern) {
                Some(last) => last.pattern,
                None => *known.entry(pattern).or_insert_with_key(|pattern: &Pattern| {
                    rig.patterns.push(pattern.clone());
                    rig.patterns.len() - 1
                }),
            };
            let rounding =
                tuning::ROUNDING * lines.iter().map(|&it| rig.lines[it].law.rest_length.powi(2)).sum::<f64>().sqrt();
            let length: f64 = lines.iter().map(|&line| rig.lines[line].law.rest_length).sum();
            let settling = 2.0 * tuning::GIVE_DAMPING * (tuning::ROPE_STRAIN * length / tuning::LEAST_GRAVITY).sqrt();
            let (nodes, bends) = (first_node..rig.line_at.len(), first_bend..end_bend);
            rig.systems.push(System { nodes, particles, bends, pattern, mass, load, rounding, burden: load, settling });
        }
        for (line, rope) in rig.lines.iter().filter_map(|line| Some((line, line.rope?))) {
            line.ends.iter().for_each(|&end| rig.radii[end] = rig.radii[end].max(scene.ropes[rope].radius));
        }
        if scene.ropes_collide() {
            let heaviest = rig.systems.iter().map(|system| system.load).fold(0.0, f64::max);
            rig.systems.iter_mut().for_each(|system| system.burden = heaviest);
        }
        rig
    }

    /// Whether the next system is the last one over again, with every number shifted.
    fn is_alike(&self, last: &System, last_lines: &[usize], bodies: &[Body], lines: &[usize]) -> bool {
        let is_shifted = |(&old, &new): (&usize, &usize)| {
            let moved = self.lines[old].ends.map(|end| end + last.particles.len()) == self.lines[new].ends;
            moved && new.checked_sub(old).is_some_and(|shift| last_lines[0] + shift == lines[0])
        };
        self.patterns[last.pattern].moving.iter().copied().eq(bodies.iter().map(|body| !body.fixed))
            && last_lines.len() == lines.len()
            && last_lines.iter().zip(lines).all(is_shifted)
    }

    /// What `hang` would give for such a system.
    fn hang_as(&mut self, last: System, last_lines: &[usize], lines: &[usize]) -> Pattern {
        for node in last.nodes {
            let line = self.line_at[node].map(|old| old + lines[0] - last_lines[0]);
            line.iter().for_each(|&line| self.node_of[line] = self.line_at.len());
            self.line_at.push(line);
        }
        self.patterns[last.pattern].clone()
    }

    /// Walks outward from the fixed particles, and gives each particle the line by which it is reached. A line's
    /// tension is then solved for together with a mass, which keeps every pivot well away from zero.
    fn hang(&mut self, bodies: &[Body], first: usize, lines: &[usize]) -> Pattern {
        let (count, first_node) = (bodies.len(), self.line_at.len());
        let moving: Vec<bool> = bodies.iter().map(|body| !body.fixed).collect();
        let local = |line: usize| self.lines[line].ends.map(|end| end - first);
        let mut met: Vec<_> = lines.iter().flat_map(|&line| local(line).map(|end| (end, line))).collect();
        met.sort_unstable();
        let (mut ends, mut owned): (Vec<_>, Vec<_>) = (0..count).map(|at| ([at; 2], None)).unzip();
        let mut reached: Vec<bool> = moving.iter().map(|moves| !moves).collect();
        let (mut waiting, mut roots): (VecDeque<usize>, _) = ((0..count).filter(|&at| reached[at]).collect(), 0..count);
        while let Some(at) = waiting.pop_front().or_else(|| roots.find(|&root| !reached[root])) {
            reached[at] = true;
            for &(_, line) in met[met.partition_point(|&(end, _)| end < at)..].iter().take_while(|met| met.0 == at) {
                let other = local(line).iter().sum::<usize>() - at;
                if !std::mem::replace(&mut reached[other], true) {
                    (ends[other], owned[other]) = ([other, at], Some(line));
                    waiting.push_back(other);
                }
            }
        }
        for &line in lines {
            if local(line).iter().all(|&end| owned[end] != Some(line)) {
                ends.push(local(line));
                owned.push(Some(line));
            }
        }
        for (node, line) in (first_node..).zip(&owned) {
            line.iter().for_each(|&line| self.node_of[line] = node);
        }
        self.line_at.extend(owned);
        Pattern { moving, ends, bends: Vec::new() }
    }

    /// A line's stiffness, in N/m. A rigid one must give a little, or pulled straight it would have no tension.
    pub fn stiffness(&self, line: &Line, system: &System) -> f64 {
        let strain = if line.rope.is_some() { tuning::ROPE_STRAIN } else { tuning::ROD_STRAIN };
        let stiffness = if line.rigid { system.burden / (strain * line.law.rest_length) } else { line.law.stiffness };
        stiffness.max(crate::scene::check::SMALLEST)
    }
}

/// A system's mass and load.
fn weigh<'a>(scene: &Scene, bodies: &[Body], first: usize, lines: impl Iterator<Item = &'a Line>) -> (f64, f64) {
    let (mut length, mut load) = (0.0, 0.0);
    for line in lines {
        let [a, b] = line.ends.map(|end| bodies[end - first].position);
        length += line.law.rest_length;
        load = f64::max(load, line.law.stiffness * (a.distance(b) - line.law.rest_length).abs());
    }
    let (mut mass, mut twice_energy, mut thickest) = (0.0, 0.0, 0.0);
    for body in bodies.iter().filter(|body| !body.fixed) {
        mass += body.mass;
        twice_energy += body.mass * body.velocity.length_squared();
        thickest = body.radius.max(thickest);
    }
    load += scene.wind.map_or(0.0, |wind| wind.pressure() * wind.velocity.length_squared() * 2.0 * thickest * length);
    load += if length > 0.0 { twice_energy / length } else { 0.0 };
    let loose = (first..scene.loose_count()).take(bodies.len()).map(|it| &scene.particles[it % scene.particles.len()]);
    load += loose.filter_map(|particle| particle.drive).map(|drive| drive.force.length()).sum::<f64>();
    (mass, load + mass * scene.gravity.length().max(tuning::LEAST_GRAVITY))
}
