//! The `xpbd` solver in f64, as `docs/xpbd.md` states it.

mod broad_phase;
mod colliders;
mod contact_solve;
mod forces;
mod impulse;
mod narrow_phase;
mod ropes;
mod strain;
mod track;

use std::collections::BTreeMap;

use glam::DVec3;

use super::setup::{KinematicVertices, Particle, Primitives, Ropes, Setup, Stretch, Tether};
use super::stage::Stage;
use crate::error::Result;
use crate::model::animation::{Animation, KinematicTarget};
use crate::model::colouring::Batch;
use crate::model::controls::Force;
use crate::model::divergence::Divergence;
use crate::model::stride::Stride;
use crate::model::supports::{Supports, whole};
use crate::physics::reference::materials;
use crate::scene::{BendingElement, Link, Piece, Scene, Triangle};
use crate::solver::implicit::reference::Implicit;
use crate::solver::interface::{OnHost, Order, Solver};
use crate::solver::schedule::Schedule;
use crate::state::{Contact, HandedImpulse, Peaks, Sample, State};

#[derive(Clone, Copy)]
pub struct Point {
    particle: Particle,
    position: DVec3,
    velocity: DVec3,
    step: DVec3,
    /// All that has pushed it in this substep, as force × h².
    received: DVec3,
    /// The first solid to push it in this substep. Any other starts afresh at each turn.
    collider_impulse: Option<(usize, impulse::Impulse)>,
}

impl Point {
    fn push(&mut self, impulse: DVec3) {
        self.step += self.particle.inverse_mass * impulse;
        self.received += impulse;
    }

    fn end(&self) -> DVec3 {
        self.position + self.step
    }

    fn moves(&self) -> bool {
        self.particle.inverse_mass > 0.0
    }
}

/// What all stages of one substep share.
struct Substep<'a> {
    stride: &'a Stride,
    forces: &'a [Force],
    kinematics: Vec<KinematicTarget>,
}

pub struct Xpbd {
    scene: Scene,
    animation: Animation,
    kinematic_vertices: KinematicVertices,
    points: Vec<Point>,
    threads: Vec<Batch<Stretch>>,
    rods: Vec<Batch<Link>>,
    bending_elements: Vec<Batch<BendingElement>>,
    faces: Vec<Batch<Triangle>>,
    tethers: Vec<[Option<Tether>; 2]>,
    ropes: Option<(Ropes, Implicit)>,
    pieces: Vec<Piece>,
    /// Each cart's particle, and the piece that it is on.
    carts: Vec<(usize, u32)>,
    collision: Option<Primitives>,
    broad_phase: broad_phase::BroadPhase,
    pairs: Vec<narrow_phase::Pair>,
    contacts: Vec<contact_solve::Contact>,
    /// The friction with which the next stride's contacts start. Only `verify` gives any, to go on in mid-frame.
    warm_starts: Vec<HandedImpulse>,
    /// See `Memory::parted`.
    parted: BTreeMap<usize, u64>,
    /// What colliders did in the last substep.
    pub reactions: Vec<Contact>,
    peaks: Peaks,
    /// For each of the scene's constraints in the last substep, in N.
    pub tensions: Vec<f64>,
    divergence: Option<Divergence>,
}

impl Xpbd {
    pub fn new(scene: &Scene, schedule @ &Schedule { h, .. }: &Schedule) -> Self {
        let masses = materials::masses(scene).into_iter().map(|it| (it.inverse(), it.radius));
        let (setup, zero) = (Setup::with(scene, h, masses, Some(materials::links(scene))), DVec3::ZERO);
        let point = |&particle| Point {
            particle,
            position: zero,
            velocity: zero,
            step: zero,
            received: zero,
            collider_impulse: None,
        };
        Self {
            scene: scene.clone(),
            points: setup.particles.iter().map(point).collect(),
            threads: setup.threads(|thread| thread),
            rods: setup.rods(|rod| rod),
            bending_elements: setup.bending_elements(|element| element),
            faces: setup.faces(|face| face),
            tethers: setup.tethers(),
            ropes: Ropes::new(scene, schedule).map(|ropes| {
                let solver = Implicit::new(&ropes.scene, &ropes.schedule);
                (ropes, solver)
            }),
            pieces: scene.pieces(),
            carts: Vec::new(),
            broad_phase: Default::default(),
            pairs: Vec::new(),
            contacts: Vec::new(),
            warm_starts: Vec::new(),
            parted: BTreeMap::new(),
            reactions: Vec::new(),
            peaks: Peaks::default(),
            tensions: vec![0.0; scene.constraints().count()],
            divergence: None,
            collision: setup.collision,
            animation: setup.animation,
            kinematic_vertices: setup.kinematic_vertices,
        }
    }

    /// Advances, and shows itself after each substep.
    pub fn observed(&mut self, &Order { program, stride, forces }: &Order, mut observe: impl FnMut(&Self)) {
        // Nothing but the state may carry over from an earlier frame.
        self.broad_phase = Default::default();
        self.contacts.clear();
        let vertices = self.points[self.scene.particle_count()..].iter_mut();
        for (point, vertex) in vertices.zip(self.kinematic_vertices.moving(stride.time, &self.animation)) {
            (point.position, point.velocity) = (vertex.position, vertex.velocity);
        }
        for stride in stride.pieces(1) {
            let kinematics = self.animation.kinematics(stride.time, stride.h).collect();
            self.substep(program.xpbd(), &Substep { stride: &stride, forces, kinematics });
            observe(self);
        }
    }

    fn substep(&mut self, stages: &[Stage], substep: &Substep) {
        let stride = substep.stride;
        self.reactions.clear();
        for stage in stages {
            match stage {
                Stage::Predict => self.predict(substep),
                Stage::Aerodynamics => self.aerodynamics(substep),
                Stage::Bending => self.bend(stride.h),
                Stage::Stretch => self.stretch(substep),
                Stage::Tether => self.tether(),
                Stage::Ropes => self.solve_ropes(substep),
                Stage::Colliders | Stage::Depenetrate => self.collide(substep, *stage == Stage::Colliders),
                Stage::NarrowPhase => self.narrow_phase(stride),
                Stage::ContactSolve(round) => self.contact_solve(*round),
                Stage::StrainLimit => self.limit(),
                Stage::Guide => self.guide(),
                Stage::CcdClamp => self.ccd_clamp(),
                Stage::Finish => self.finish(stride),
            }
        }
        if stages.contains(&Stage::Ropes) {
            self.finish_ropes(stride);
        }
        if stride.ends_frame {
            self.inspect(substep);
        }
    }

    fn finish(&mut self, stride: &Stride) {
        self.record_reactions(stride.h);
        for (particle, point) in self.points.iter_mut().enumerate() {
            point.position += point.step;
            point.velocity = point.step / stride.h;
            point.collider_impulse = None;
            if point.moves() && !(0.0..=stride.speed_limit).contains(&point.velocity.length()) {
                self.divergence.get_or_insert(Divergence::too_fast(stride.frame, particle));
            }
        }
        self.roll(stride);
    }

    /// The force on a particle in the last substep, whose length was `h`, from all but gravity, colliders and the
    /// implicit solver's links.
    pub fn force_on(&self, particle: usize, h: f64) -> DVec3 {
        self.points[particle].received / (h * h)
    }

    /// The longest of a particle's tethers that is taut or nearly so in a state, in m.
    pub fn taut_reach(&self, particle: usize, state: &State) -> f64 {
        const NEARLY: f64 = 0.99;
        let own = self.tethers.get(particle).into_iter().flatten().flatten();
        let taut = own.filter(|it| state.positions[particle].distance(state.positions[it.pin]) > NEARLY * it.reach);
        taut.map(|tether| tether.reach).fold(0.0, f64::max)
    }
}

impl Solver for Xpbd {
    fn retune(&mut self, scene: &Scene) -> Result<()> {
        (self.scene, self.animation) = (scene.clone(), Animation::new(scene));
        self.ropes.iter_mut().try_for_each(|(_, solver)| solver.retune(&scene.without_cloth().0))
    }

    fn set_keyframes(&mut self, scene: &Scene) {
        self.animation = Animation::new(scene);
        self.ropes.iter_mut().for_each(|(_, solver)| solver.set_keyframes(&scene.without_cloth().0));
    }

    fn memory(&self) -> usize {
        let rows = Batch::bytes(&self.threads) + Batch::bytes(&self.bending_elements) + Batch::bytes(&self.faces);
        let ropes = self.ropes.as_ref().map_or(0, |(_, solver)| solver.memory());
        rows + ropes + size_of_val(&self.points[..]) + size_of_val(&self.tethers[..]) + size_of_val(&self.pairs[..])
    }
}

impl OnHost for Xpbd {
    fn load(&mut self, _: &Scene, state: &State) {
        let samples = state.samples().chain(self.kinematic_vertices.at(state.time, &self.animation));
        self.points
            .iter_mut()
            .zip(samples)
            .for_each(|(point, it)| (point.position, point.velocity) = (it.position, it.velocity));
        self.ropes.iter_mut().for_each(|(ropes, solver)| solver.load(&ropes.scene, &ropes.extract(state)));
        let carts = state.carts().filter(|_| self.ropes.is_none());
        (self.carts, self.warm_starts) = (carts.collect(), state.handed.clone().unwrap_or_default());
        (self.parted, self.peaks, self.divergence) = (state.memory.parted.clone(), state.peaks, None);
    }

    fn advance(&mut self, order: &Order) {
        self.observed(order, |_| {});
    }

    fn read(&self, state: &mut State) {
        for &Point { position, velocity, .. } in &self.points[..self.scene.particle_count()] {
            state.push(Sample::new(position, velocity, None));
        }
        state.peaks = self.peaks;
        state.set_carts(self.carts.iter().copied());
        state.memory.parted = self.parted.clone();
        self.ropes.iter().for_each(|(ropes, solver)| ropes.insert(state, |own| solver.read(own)));
    }

    fn divergence(&self) -> Option<Divergence> {
        self.divergence
    }
}

fn is_whole(supports: &[Supports], index: usize, parted: &BTreeMap<usize, u64>) -> bool {
    supports.get(index).is_none_or(|supports| whole(supports, |thread| parted.contains_key(&thread)))
}

/// The elements, colour by colour, that no tear has taken.
fn intact<'a, T>(batches: &'a [Batch<T>], parted: &'a BTreeMap<usize, u64>) -> impl Iterator<Item = &'a T> {
    batches.iter().flat_map(move |batch| {
        batch
            .rows
            .iter()
            .enumerate()
            .filter(move |&(index, _)| is_whole(&batch.supports, index, parted))
            .map(|(_, row)| row)
    })
}
