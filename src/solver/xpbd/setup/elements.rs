//! The elements that a set-up steps, in the scene's numbering. Those of a fused grid are left out.
//!
//! A force is stable while it swings no particle too far in a substep, which Gershgorin's bound tells. A thread that is
//! too stiff for that becomes a constraint, and any other element is softened.

use glam::DVec3;

use super::{Placed, Setup};
use crate::model::colouring::{Batch, Element, batches};
use crate::model::supports::UNUSED;
use crate::physics::breaking;
use crate::scene::{Constraint, Hooke, Link, Quad, Ring, RodLink, Role, Thread, WovenTriangle};
use crate::solver::xpbd::tuning::{FASTEST_HELD_SWING, FASTEST_SWING, MOST_DAMPING};

/// A cloth's thread or seam; or, unless the implicit solver has them, a spring, a rod or a segment of a plain rope.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub constraint: Constraint,
    /// Its place among the scene's constraints followed by its cloths' links.
    pub number: usize,
    /// Whether a substep can follow it as a force. Any other is a constraint, and has no damping of its own.
    pub soft: bool,
    pub is_seam: bool,
    /// The tension at which it parts, in N.
    pub strength: f64,
    /// The length against which its strain is taken, in m.
    pub gauge_length: f64,
    /// For a thread of woven cloth: its place among the gives, and the gauge of its yarn.
    pub watched: Option<[usize; 2]>,
    /// A grid's threads take the same four colours with or without lists: even and odd along it, then down it.
    least_colour: u32,
}

/// A triangle with its constants.
#[derive(Clone, Copy, Debug)]
pub struct Weave {
    /// Its yarns are gauges.
    pub triangle: WovenTriangle,
    /// In J: what it has against shear and against compression. The lags are in s, of those and of soft threads.
    pub shear: f64,
    pub lags: [f64; 2],
    /// Its warp's place among the gives. A cloth of springs has none, and its triangles only feel the air.
    pub give: Option<usize>,
    pub soft: bool,
}

impl Element for Link {
    fn particles(&self) -> &[usize] {
        &self.ends
    }
}

impl Element for Weave {
    fn particles(&self) -> &[usize] {
        &self.triangle.particles
    }
}

impl Element for Stretch {
    fn particles(&self) -> &[usize] {
        &self.constraint.ends
    }

    fn least_colour(&self) -> u32 {
        self.least_colour
    }
}

/// For each particle, in N/m: the stiffness of threads, and that of all else.
pub struct Stiffnesses([Vec<f64>; 2]);

impl Setup<'_> {
    fn listed(&self) -> impl Iterator<Item = &Placed<'_>> {
        self.cloths.iter().filter(|it| !self.materials[it.material].is_fused)
    }

    pub fn stiffnesses(&self) -> Stiffnesses {
        let [mut threads, mut others] = [0, 1].map(|_| vec![0.0; self.particles.len()]);
        for Stretch { constraint, .. } in self.links() {
            constraint.ends.iter().for_each(|&end| threads[end] += 2.0 * constraint.law.stiffness);
        }
        for &Placed { cloth, first, material, .. } in self.listed() {
            for ring in cloth.rings() {
                let [centre, whole] = ring.totals();
                others[first + ring.centre] += centre.abs().dot(whole);
                ring.spokes.iter().for_each(|spoke| others[first + spoke.particle] += spoke.weights.abs().dot(whole));
            }
            for quad in cloth.quads() {
                let whole: f64 = quad.weights.iter().map(|weight| weight.abs()).sum();
                for (&particle, weight) in quad.particles.iter().zip(quad.weights) {
                    others[first + particle] += weight.abs() * whole + quad.shear * 16.0 * quad.diagonal_squared;
                }
            }
            let stretching = self.materials[material].stiffness.into_iter().flatten().fold(0.0, f64::max);
            for triangle in cloth.woven_triangles().iter().filter(|_| cloth.is_woven()) {
                let [warp, weft] = [0, 1].map(|axis| triangle.weights(axis));
                for (at, particle) in triangle.particles.map(|it| first + it).into_iter().enumerate() {
                    let row: f64 = (0..3).map(|other| (warp[at] * warp[other] + weft[at] * weft[other]).abs()).sum();
                    threads[particle] += stretching * triangle.measure * row;
                    others[particle] += 2.0 * cloth.shear_stiffness * triangle.measure * row;
                }
            }
        }
        Stiffnesses([threads, others])
    }

    /// The most that forces of these stiffnesses can swing any of some particles, as radians in a substep, squared.
    fn swing(&self, stiffnesses: &[f64], particles: impl IntoIterator<Item = usize>) -> f64 {
        let swings =
            particles.into_iter().map(|it| stiffnesses[it] * self.particles[it].inverse_mass * self.h * self.h);
        swings.fold(0.0, f64::max)
    }

    /// The share of its stiffness that an element keeps, and its lag.
    fn softened(
        &self,
        stiffnesses: &Stiffnesses,
        particles: impl IntoIterator<Item = usize>,
        lag: f64,
        is_grid: bool,
    ) -> [f64; 2] {
        let (hold, fastest) = (f64::from(self.hold), if self.hold > 1 { FASTEST_HELD_SWING } else { FASTEST_SWING });
        let swing = hold * hold * self.swing(&stiffnesses.0[1], particles);
        // A grid keeps the damping of each substep in its hold, as far as that is as stable as the fastest swing.
        let substeps = if is_grid { (1.0 + (fastest - swing) / (4.0 * MOST_DAMPING)).clamp(1.0, hold) } else { 1.0 };
        [(fastest / swing).min(1.0), lag.min(2.0 * MOST_DAMPING * substeps * hold * self.h / swing.min(fastest))]
    }

    /// As if none were soft.
    fn links(&self) -> impl Iterator<Item = Stretch> {
        let plain = move |number: usize, constraint: Constraint, placed: Option<&Placed>| {
            let (constraint, cloth) =
                (self.links.as_ref().map_or(constraint, |own| own[number]), placed.map(|it| it.cloth));
            let (strength, gauge_length) =
                (breaking::strength(self.scene, &constraint, cloth), constraint.law.rest_length);
            let (soft, is_seam, watched, least_colour) = Default::default();
            Stretch { constraint, number, soft, is_seam, strength, gauge_length, watched, least_colour }
        };
        let own = self.scene.constraints().enumerate().take(if self.has_ropes { 0 } else { usize::MAX });
        let of_cloths = self.listed().flat_map(move |placed @ &Placed { cloth, first, link, give, material }| {
            let (across, shortest) = (cloth.layout().map(|([across, _], _)| across), cloth.gauge_length(0.0));
            let (is_plain, gauge) = (cloth.plain_grid().is_some(), self.materials[material].gauge + 1);
            let links = (link..).zip(cloth.links()).filter(|(_, (thread, _))| thread.role != Role::Side);
            links.zip(cloth.woven_triangles().len()..).map(move |((number, (thread, constraint)), pair)| {
                let Thread { ends: [start, _], axis, yarn, role, .. } = thread;
                let own =
                    plain(number, Constraint { ends: thread.ends.map(|end| first + end), ..constraint }, Some(placed));
                let place = if across.is_some() { 2 * start + axis } else { 2 * pair };
                let colour = |across: usize| (2 * axis + [start % across, start / across][axis] % 2) as u32;
                Stretch {
                    is_seam: role == Role::Seam,
                    gauge_length: own.gauge_length.max(shortest),
                    watched: (cloth.is_woven() && role == Role::Thread).then_some([give + place, gauge + yarn]),
                    least_colour: across.filter(|_| is_plain).map_or(0, colour),
                    ..own
                }
            })
        });
        own.map(move |(number, constraint)| plain(number, constraint, None)).chain(of_cloths)
    }

    pub fn threads<T>(&self, stiffnesses: &Stiffnesses, pack: impl Fn(Stretch) -> T) -> Vec<Batch<T>> {
        let tuned = |mut thread: Stretch| {
            let Constraint { ends, rigid, law, .. } = &mut thread.constraint;
            let is_viscous = thread.watched.is_some() && self.materials[self.particles[ends[0]].material].is_viscous;
            thread.soft = !*rigid && !is_viscous && self.swing(&stiffnesses.0[0], *ends) <= FASTEST_SWING;
            let inverse_effective_mass: f64 = ends.iter().map(|&end| self.particles[end].inverse_mass).sum();
            law.damping = law.damping.min(MOST_DAMPING / (inverse_effective_mass * self.h));
            pack(thread)
        };
        let moves = |thread: &Stretch| thread.constraint.ends.iter().any(|&end| self.particles[end].inverse_mass > 0.0);
        batches(self.particles.len(), || self.links().filter(moves), tuned)
    }

    /// The rods again, in colours of their own.
    pub fn rods<T>(&self, pack: impl Fn(Link) -> T) -> Vec<Batch<T>> {
        let moves =
            |link: &RodLink| !self.has_ropes && link.ends.iter().any(|&end| self.particles[end].inverse_mass > 0.0);
        let link = |RodLink { ends, length }| Link { ends, law: Hooke { rest_length: length, ..Hooke::default() } };
        batches(self.particles.len(), || self.scene.rod_links().filter(moves).map(link), pack)
    }

    pub fn rings(&self, stiffnesses: &Stiffnesses) -> impl Iterator<Item = Ring> {
        let all = self
            .listed()
            .flat_map(|it| std::iter::repeat((it.first, it.cloth.plain_grid().is_some())).zip(it.cloth.rings()));
        all.map(|((first, is_grid), mut ring)| {
            ring.centre += first;
            ring.spokes.iter_mut().for_each(|spoke| spoke.particle += first);
            let particles = ring.spokes.iter().map(|spoke| spoke.particle).chain([ring.centre]);
            let [share, lag] = self.softened(stiffnesses, particles, ring.lag, is_grid);
            Ring { lag, ..ring.stiffened(DVec3::splat(share)) }
        })
    }

    pub fn quads(&self, stiffnesses: &Stiffnesses) -> impl Iterator<Item = Quad> {
        let all = self
            .faced()
            .flat_map(|it| std::iter::repeat((it.first, it.cloth.plain_grid().is_some())).zip(it.cloth.quads()));
        all.map(|((first, is_grid), quad)| {
            let particles = quad.particles.map(|particle| first + particle);
            let [share, lag] = self.softened(stiffnesses, particles, quad.lag, is_grid);
            let (weights, curl) = (quad.weights.map(|weight| share.sqrt() * weight), share.sqrt() * quad.curl);
            Quad { particles, weights, curl, shear: share * quad.shear, lag, ..quad }
        })
    }

    /// The cloths whose faces have anything to do.
    fn faced(&self) -> impl Iterator<Item = &Placed<'_>> {
        self.listed().filter(|it| it.cloth.is_woven() || it.cloth.pressure != 0.0 || self.scene.is_in_air(it.cloth))
    }

    pub fn triangles<T>(&self, stiffnesses: &Stiffnesses, pack: impl Fn(Weave) -> T) -> Vec<Batch<T>> {
        let all = || {
            self.faced().flat_map(|&Placed { cloth, first, give, material, .. }| {
                let gauge = self.materials[material].gauge + 1;
                cloth.woven_triangles().iter().enumerate().map(move |(index, own)| Weave {
                    triangle: WovenTriangle {
                        particles: own.particles.map(|it| first + it),
                        yarns: own.yarns.map(|it| gauge + it),
                        ..*own
                    },
                    shear: if cloth.is_woven() { cloth.shear_stiffness * own.measure } else { 0.0 },
                    lags: [cloth.lag(); 2],
                    give: cloth.is_woven().then_some(give + 2 * index),
                    soft: false,
                })
            })
        };
        let tuned = |weave @ Weave { triangle: WovenTriangle { particles, .. }, lags: [lag, _], .. }: Weave| {
            let (material, swing) =
                (self.materials[self.particles[particles[0]].material], self.swing(&stiffnesses.0[0], particles));
            let [share, own_lag] = self.softened(stiffnesses, particles, lag, false);
            let soft = !material.is_viscous && !material.stiffness.contains(&None) && swing <= FASTEST_SWING;
            let lags = [own_lag, lag.min(2.0 * MOST_DAMPING * self.h / swing)];
            pack(Weave { shear: share * weave.shear, lags, soft, ..weave })
        };
        batches(self.particles.len(), all, tuned)
    }

    /// The link between two particles, if there is one and it can part.
    pub fn support(&self, [a, b]: [usize; 2]) -> u32 {
        self.neighbours.as_ref().map_or(UNUSED, |all| all.between(a, b))
    }

    /// Those round a quad.
    pub fn sides_of(&self, [a, b, c, d]: [usize; 4]) -> [u32; 4] {
        [[a, c], [c, b], [b, d], [d, a]].map(|ends| self.support(ends))
    }

    /// Those round a triangle, and then the two of them that its warp and its weft tear.
    pub fn supports_of(&self, triangle: &WovenTriangle) -> [u32; 5] {
        let [first, second] = triangle.torn_sides;
        [0, 1, 2, first, second].map(|side| self.support([side, (side + 1) % 3].map(|it| triangle.particles[it])))
    }
}
