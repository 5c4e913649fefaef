//! The `xpbd` solver in f64, as `docs/xpbd.md` states it.

mod broad_phase;
mod closest_points;
mod colliders;
mod contact_solve;
mod forces;
mod impulse;
mod narrow_phase;
mod strain;
mod track;

use glam::DVec3;

use super::setup::{Face, KinematicVertices, Particle, Primitives, Setup, Stretch, Tether};
use super::stage::Stage;
use crate::model::animation::{Animation, KinematicTarget};
use crate::model::colouring::Batch;
use crate::model::supports::{Supports, whole};
use crate::scene::{BendingElement, Link, Piece, Scene};
use crate::solver::schedule::{Divergence, Stride};
use crate::state::{HandedImpulse, Peaks, Sample, State};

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
    time: f64,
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
    faces: Vec<Batch<Face>>,
    tethers: Vec<[Option<Tether>; 2]>,
    pieces: Vec<Piece>,
    /// Each cart's particle, and the piece that it is on.
    carts: Vec<(usize, u32)>,
    collision: Option<Primitives>,
    broad_phase: broad_phase::BroadPhase,
    pairs: Vec<narrow_phase::Pair>,
    contacts: Vec<contact_solve::Contact>,
    /// The friction with which the next stride's contacts start. Only `verify` gives any, to go on in mid-frame.
    pub warm_starts: Vec<HandedImpulse>,
    parted: Vec<bool>,
    peaks: Peaks,
    /// For each of the scene's constraints in the last substep, in N.
    pub tensions: Vec<f64>,
    pub divergence: Option<Divergence>,
}

impl Xpbd {
    pub fn new(scene: &Scene, h: f64) -> Self {
        let (setup, zero) = (Setup::new(scene, h), DVec3::ZERO);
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
            pieces: scene.pieces(),
            carts: Vec::new(),
            broad_phase: Default::default(),
            pairs: Vec::new(),
            contacts: Vec::new(),
            warm_starts: Vec::new(),
            parted: Vec::new(),
            peaks: Peaks::default(),
            tensions: vec![0.0; scene.constraints().count()],
            divergence: None,
            collision: setup.collision,
            animation: setup.animation,
            kinematic_vertices: setup.kinematic_vertices,
        }
    }

    pub fn advance(&mut self, stages: &[Stage], stride: &Stride) {
        // Nothing but the state may carry over from an earlier frame.
        self.broad_phase = Default::default();
        self.contacts.clear();
        for (point, kinematic_vertex) in self.points[self.scene.particle_count()..]
            .iter_mut()
            .zip(self.kinematic_vertices.moving(stride.time, &self.animation))
        {
            (point.position, point.velocity) = (kinematic_vertex.position, kinematic_vertex.velocity);
        }
        for done in 0..stride.substeps {
            let time = stride.time + f64::from(done) * stride.h;
            let moment = Substep { stride, time, kinematics: self.animation.kinematics(time, stride.h).collect() };
            for stage in stages {
                match stage {
                    Stage::Predict => self.predict(&moment),
                    Stage::Aerodynamics => self.aerodynamics(&moment),
                    Stage::Bending => self.bend(stride.h),
                    Stage::Stretch => self.stretch(&moment),
                    Stage::Tether => self.tether(),
                    Stage::Colliders | Stage::Depenetrate => self.collide(&moment, *stage == Stage::Colliders),
                    Stage::NarrowPhase => self.narrow_phase(stride),
                    Stage::ContactSolve(round) => self.contact_solve(*round),
                    Stage::StrainLimit => self.limit(),
                    Stage::Guide => self.guide(),
                    Stage::CcdClamp => self.ccd_clamp(),
                    Stage::Finish => self.finish(stride),
                }
            }
            if stride.ends_frame && done + 1 == stride.substeps {
                self.inspect(&moment);
            }
        }
    }

    fn finish(&mut self, stride: &Stride) {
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

    /// The force on a particle in the last substep, whose length was `h`, from all but gravity and colliders.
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

    pub fn set_keyframes(&mut self, scene: &Scene) {
        self.animation = Animation::new(scene);
    }

    pub fn load(&mut self, state: &State) {
        for (point, sample) in
            self.points.iter_mut().zip(state.samples().chain(self.kinematic_vertices.at(state.time, &self.animation)))
        {
            (point.position, point.velocity) = (sample.position, sample.velocity);
        }
        self.carts = state.carts().collect();
        (self.parted, self.peaks, self.divergence) = (state.parted(&self.scene), state.peaks, None);
    }

    pub fn read(&self, state: &mut State) {
        for &Point { position, velocity, .. } in &self.points[..self.scene.particle_count()] {
            state.push(Sample::new(position, velocity, None));
        }
        state.peaks = self.peaks;
        state.set_carts(self.carts.iter().copied());
        state.set_parted(self.tensions.len(), self.parted.iter().copied());
    }

    pub fn memory(&self) -> usize {
        let rows = Batch::bytes(&self.threads) + Batch::bytes(&self.bending_elements) + Batch::bytes(&self.faces);
        rows + size_of_val(&self.points[..]) + size_of_val(&self.tethers[..]) + size_of_val(&self.pairs[..])
    }
}

fn is_whole(supports: &[Supports], index: usize, parted: &[bool]) -> bool {
    supports.get(index).is_none_or(|supports| whole(supports, |thread| parted[thread]))
}

/// The elements, colour by colour, that no tear has taken.
fn intact<'a, T>(batches: &'a [Batch<T>], parted: &'a [bool]) -> impl Iterator<Item = &'a T> {
    batches.iter().flat_map(move |batch| {
        batch
            .rows
            .iter()
            .enumerate()
            .filter(move |&(index, _)| is_whole(&batch.supports, index, parted))
            .map(|(_, row)| row)
    })
}
