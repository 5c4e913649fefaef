//! Every link of a settled scene in one numbered list, and the joints at which ropes resist bending.

use glam::DVec3;

use super::{Hooke, Keyframes, Link, Mass, Rope, Scene};

/// A spring, a rod or a rope's segment.
#[derive(Clone, Copy, Debug)]
pub struct Constraint {
    pub ends: [usize; 2],
    /// Its stiffness is zero if it is rigid.
    pub law: Hooke,
    /// Whether it is a rod, or part of a rope that does not stretch.
    pub rigid: bool,
    pub rope: Option<usize>,
}

impl Constraint {
    /// The most that `xpbd` can make of its stiffness, in N/m. A substep of `h` s leaves a constraint stretched by its
    /// tension × h² over its particles' mass.
    pub fn stiffest(&self, inverse_masses: &[f64], h: f64) -> f64 {
        (h * h * self.ends.iter().map(|&end| inverse_masses[end]).sum::<f64>()).recip()
    }

    /// Its tension over its elongation under `xpbd`, in N/m.
    pub fn apparent_stiffness(&self, inverse_masses: &[f64], h: f64) -> f64 {
        match self.stiffest(inverse_masses, h) {
            f64::INFINITY => 0.0,
            stiffest if self.rigid => stiffest,
            stiffest => stiffest.min(self.law.stiffness),
        }
    }
}

/// Two segments of a rope that meet at the middle particle. At a clamp the first two particles are the same, and
/// so are the constraints.
#[derive(Clone, Copy, Debug)]
pub struct Bend {
    pub particles: [usize; 3],
    pub constraints: [usize; 2],
    pub rope: usize,
    /// The direction in which a clamp holds the rope; zero elsewhere.
    pub clamp: DVec3,
}

impl Bend {
    /// The change in heading across it, given the particles' positions and the constraints' rest lengths; and the
    /// length of rope over which that change is spread.
    pub fn turn(&self, [a, b, c]: [DVec3; 3], [before, after]: [f64; 2]) -> (DVec3, f64) {
        let spread = if self.clamp == DVec3::ZERO { before + after } else { after } / 2.0;
        ((c - b) / after - (b - a) / before - self.clamp, spread)
    }
}

/// How a winch scales each rest length of its rope.
#[derive(Clone, Debug)]
pub struct Winch(pub Keyframes<f64>);

impl Winch {
    pub fn at(&self, time: f64) -> f64 {
        self.0.at(time, 1.0)
    }

    /// Bounds on the least that it ever is, and on the most.
    pub fn range(&self) -> [f64; 2] {
        self.0.hull(1.0).fold([1.0; 2], |[least, most], scale| [scale.min(least), scale.max(most)])
    }
}

impl Scene {
    /// The springs, then the rods, then each copy of each rope from its start.
    pub(crate) fn constraints(&self) -> impl Iterator<Item = Constraint> {
        let springs = self.spring_links().map(|Link { ends, law }| Constraint { ends, law, rigid: false, rope: None });
        let rods = self.rod_links().map(|link| Constraint {
            ends: link.ends,
            law: Hooke { rest_length: link.length, ..Hooke::default() },
            rigid: true,
            rope: None,
        });
        let segments = self.rope_copies().flat_map(move |(index, number)| {
            let rope = &self.ropes[index];
            (0..rope.segment_count()).map(move |segment| Constraint {
                ends: rope.segment_ends(segment).map(&number),
                law: rope.segment(segment),
                rigid: rope.stiffness.is_none(),
                rope: Some(index),
            })
        });
        springs.chain(rods).chain(segments)
    }

    /// The number among the constraints of a rope's first segment.
    pub(crate) fn first_constraint(&self, rope: usize) -> usize {
        let segments: usize = self.ropes[..rope].iter().map(|rope| rope.segment_count() * rope.repeat.count).sum();
        (self.springs.len() + self.rods.len()) * self.copies.count + segments
    }

    /// Links are numbered through the constraints and then through the cloths' threads. This is the first of those.
    pub(crate) fn first_thread(&self) -> usize {
        self.first_constraint(self.ropes.len())
    }

    pub(crate) fn bends(&self) -> Vec<Bend> {
        let (mut bends, mut first_constraint) = (Vec::new(), self.first_constraint(0));
        for (index, number) in self.rope_copies() {
            let rope = &self.ropes[index];
            if rope.resists_bending() {
                bends.extend(rope.bends(index).map(|bend| Bend {
                    particles: bend.particles.map(&number),
                    constraints: bend.constraints.map(|segment| first_constraint + segment),
                    ..bend
                }));
            }
            first_constraint += rope.segment_count();
        }
        bends
    }

    /// Each copy of each rope, with a function that gives the number of any of its particles.
    pub(crate) fn rope_copies(&self) -> impl Iterator<Item = (usize, impl Fn(usize) -> usize + use<>)> {
        let number = self.numbering();
        self.ropes.iter().zip(self.rope_starts()).enumerate().flat_map(move |(index, (rope, start))| {
            let (own, [tied_start, tied_end]) = (rope.own(), rope.ties.map(|tie| tie.map(&number)));
            (0..rope.repeat.count).map(move |copy| {
                let (first, skipped, end) = (start + copy * own.len(), own.start, own.end);
                let tie = move |at: usize| tied_start.filter(|_| at == 0).or(tied_end.filter(|_| at == end));
                (index, move |at: usize| tie(at).unwrap_or_else(|| first + at - skipped))
            })
        })
    }

    /// What a rope's rest lengths are multiplied by at a time, for each rope.
    pub(crate) fn windings(&self, time: f64) -> Vec<f64> {
        self.ropes.iter().map(|rope| rope.winding().map_or(1.0, |winding| winding.at(time))).collect()
    }

    /// Each particle's mass at some windings. A rope that is paid out gains mass, if it has a linear density.
    pub(crate) fn masses(&self, windings: &[f64]) -> Vec<f64> {
        let mut masses: Vec<f64> = self.point_masses().map(|point| point.mass).collect();

        if windings.iter().any(|&winding| winding != 1.0) {
            for (constraint, rope) in self.constraints().filter_map(|constraint| Some((constraint, constraint.rope?))) {
                let gained = self.ropes[rope].linear_mass() * constraint.law.rest_length * (windings[rope] - 1.0);
                constraint.ends.iter().for_each(|&end| masses[end] += gained / 2.0);
            }
        }
        masses
    }
}

impl Rope {
    pub(crate) fn winding(&self) -> Option<Winch> {
        let whole = (!self.winch.0.is_empty()).then(|| self.rest_length())?;
        // A rope that does not stretch starts at exactly its own length, however that was typed.
        let typed = |time: f64| time == 0.0 && self.stiffness.is_none();
        let scale = |&(time, length): &(f64, f64)| (time, if typed(time) { 1.0 } else { length / whole });
        Some(Winch(Keyframes(self.winch.0.iter().map(scale).collect())))
    }

    /// In kg/m; zero if its mass was given for each particle.
    pub(crate) fn linear_mass(&self) -> f64 {
        if let Some(Mass::PerMetre(density)) = self.mass { density } else { 0.0 }
    }

    /// In kg; zero if it has a linear density.
    pub(crate) fn particle_mass_given(&self) -> f64 {
        if let Some(Mass::PerParticle(mass)) = self.mass { mass } else { 0.0 }
    }

    pub(crate) fn resists_bending(&self) -> bool {
        self.bending_stiffness > 0.0 || self.bending_damping > 0.0
    }

    /// In its own numbering. A particle with three segments or more is a knot, which turns freely.
    fn bends(&self, rope: usize) -> impl Iterator<Item = Bend> {
        let mut met = vec![Vec::new(); self.particles];
        for segment in 0..self.segment_count() {
            let [a, b] = self.segment_ends(segment);
            met[a].push((segment, b));
            met[b].push((segment, a));
        }
        let clamped = move |at: usize| self.clamps.iter().any(|&clamp| self.resolve("", clamp) == Ok(at));
        met.into_iter().enumerate().filter_map(move |(at, met)| match met[..] {
            [(first, before), (second, after)] => {
                Some(Bend { particles: [before, at, after], constraints: [first, second], rope, clamp: DVec3::ZERO })
            }
            [(only, next)] if clamped(at) => {
                let clamp = (self.point(next) - self.point(at)).normalize();
                Some(Bend { particles: [at, at, next], constraints: [only; 2], rope, clamp })
            }
            _ => None,
        })
    }
}
