//! The `xpbd` solver in f64, as `docs/xpbd.md` states it.

mod broad_phase;
mod colliders;
mod contact_solve;
mod forces;
mod narrow_phase;
mod ropes;
mod strain;
mod stretch;
mod track;

use std::collections::BTreeMap;

use glam::DVec3;

use super::pace::{self, Paced};
use super::setup::{Gives, KinematicVertices, Material, Particle, Primitives, Ropes, Setup, Stretch, Tether, Weave};
use super::stage::Stage;
use crate::error::Result;
use crate::model::animation::{Animation, KinematicTarget};
use crate::model::controls::Force;
use crate::model::divergence::Divergence;
use crate::model::stride::Stride;
use crate::model::supports::whole;
use crate::physics::reference::materials;
use crate::scene::{Link, Piece, Quad, Ring, Scene};
use crate::solver::implicit::reference::Implicit;
use crate::solver::interface::{OnHost, Order, Solver};
use crate::solver::schedule::Schedule;
use crate::state::{Contact, Pace, Peaks, Sample, Slip, State};

#[derive(Clone, Copy)]
pub struct Point {
    particle: Particle,
    position: DVec3,
    velocity: DVec3,
    step: DVec3,
    /// All that has pushed it in this substep, as force × h².
    received: DVec3,
    /// The force of bending, shear and air, as it was last found.
    force: DVec3,
    /// What solids have added to its step.
    held_off: DVec3,
}

impl Point {
    fn push(&mut self, impulse: DVec3) {
        self.step += self.particle.inverse_mass * impulse;
        self.received += impulse;
    }

    /// Adds to the force that it holds.
    fn load(&mut self, force: DVec3, h: f64) {
        self.force += force;
        self.push(force * h * h);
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
    /// Whether the forces of the substep before still hold.
    is_held: bool,
}

pub struct Xpbd {
    scene: Scene,
    schedule: Schedule,
    animation: Animation,
    kinematic_vertices: KinematicVertices,
    points: Vec<Point>,
    materials: Vec<Material>,
    /// These three are in the order of their colours. Elements come with the links that they need whole.
    threads: Vec<Stretch>,
    rods: Vec<Link>,
    triangles: Vec<(Weave, [u32; 5])>,
    rings: Vec<(Ring, Vec<u32>)>,
    quads: Vec<(Quad, [u32; 4])>,
    tethers: Vec<[Option<Tether>; 2]>,
    gauges: Vec<f64>,
    places_of_gives: Gives,
    gives: Vec<f64>,
    pace: Pace,
    /// Of the frame so far; see `pace::next_level`.
    demand: f64,
    ropes: Option<(Ropes, Implicit)>,
    pieces: Vec<Piece>,
    /// Each cart's particle, and the piece that it is on.
    carts: Vec<(usize, u32)>,
    collision: Option<Primitives>,
    broad_phase: broad_phase::BroadPhase,
    pairs: Vec<narrow_phase::Pair>,
    contacts: Vec<contact_solve::Contact>,
    slips: BTreeMap<[u32; 2], DVec3>,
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
    pub fn new(scene: &Scene, schedule: &Schedule) -> Self {
        let masses = materials::masses(scene).into_iter().map(|it| it.inverse());
        let (mut setup, zero) = (Setup::with(scene, schedule.h, masses, Some(materials::links(scene))), DVec3::ZERO);
        setup.hold = schedule.hold;
        let point = |&particle| Point {
            particle,
            position: zero,
            velocity: zero,
            step: zero,
            received: zero,
            force: zero,
            held_off: zero,
        };
        let spokes =
            |ring: &Ring| ring.spokes.iter().map(|spoke| setup.support([ring.centre, spoke.particle])).collect();
        let stiffnesses = &setup.stiffnesses();
        Self {
            scene: scene.clone(),
            schedule: schedule.clone(),
            points: setup.particles.iter().map(point).collect(),
            threads: setup.threads(stiffnesses, |thread| thread).concat(),
            rods: setup.rods(|rod| rod).concat(),
            triangles: setup.triangles(stiffnesses, |weave| (weave, setup.supports_of(&weave.triangle))).concat(),
            rings: setup.rings(stiffnesses).map(|ring| (ring.clone(), spokes(&ring))).collect(),
            quads: setup.quads(stiffnesses).map(|quad| (quad, setup.sides_of(quad.particles))).collect(),
            tethers: setup.tethers(),
            ropes: Ropes::new(scene, schedule).map(|ropes| {
                let solver = Implicit::new(&ropes.scene, &ropes.schedule);
                (ropes, solver)
            }),
            gives: Vec::new(),
            pace: Pace::default(),
            demand: 0.0,
            pieces: scene.pieces(),
            carts: Vec::new(),
            broad_phase: Default::default(),
            pairs: Vec::new(),
            contacts: Vec::new(),
            slips: BTreeMap::new(),
            parted: BTreeMap::new(),
            reactions: Vec::new(),
            peaks: Peaks::default(),
            tensions: vec![0.0; scene.constraints().count()],
            divergence: None,
            materials: setup.materials,
            gauges: setup.gauges,
            places_of_gives: setup.gives,
            collision: setup.collision,
            animation: setup.animation,
            kinematic_vertices: setup.kinematic_vertices,
        }
    }

    fn material(&self, particle: usize) -> &Material {
        &self.materials[self.points[particle].particle.material]
    }

    /// The length of a substep at its level, in s.
    fn h(&self) -> f64 {
        pace::shortened(
            self.schedule.h,
            [self.schedule.substeps, pace::substeps(self.schedule.substeps, self.pace.level)],
        )
    }

    pub fn position_of(&self, particle: usize) -> DVec3 {
        self.points[particle].position
    }

    /// Takes some substeps as they are ordered, and shows itself after each.
    pub fn observed(&mut self, &Order { program, stride, forces }: &Order, mut observe: impl FnMut(&Self)) {
        let vertices = self.points[self.scene.point_count()..].iter_mut();
        for (point, vertex) in vertices.zip(self.kinematic_vertices.moving(stride.frame, stride.time, &self.animation))
        {
            (point.position, point.velocity) = (vertex.position, vertex.velocity);
        }
        self.demand = 0.0;
        for (done, stride) in (0..).zip(stride.pieces(1)) {
            let (kinematics, is_held) =
                (self.animation.kinematics(stride.time, stride.h).collect(), done % self.schedule.hold != 0);
            self.substep(program.xpbd(), &Substep { stride: &stride, forces, kinematics, is_held });
            observe(self);
        }
    }

    fn substep(&mut self, stages: &[Stage], substep: &Substep) {
        let stride = substep.stride;
        self.reactions.clear();
        self.contacts.clear();
        for stage in stages {
            match stage {
                Stage::Predict => self.predict(substep),
                Stage::Aerodynamics | Stage::Bending if substep.is_held => {}
                Stage::Aerodynamics => self.aerodynamics(substep),
                Stage::Bending => self.bend(stride.h),
                Stage::Stretch => self.stretch(substep),
                Stage::Tether => self.tether(),
                Stage::Ropes => self.solve_ropes(substep),
                Stage::Colliders => self.collide(substep),
                Stage::Depenetrate => self.depenetrate(substep),
                Stage::NarrowPhase => self.narrow_phase(stride),
                Stage::ContactSolve(round) => {
                    self.contact_solve(*round);
                    self.collide(substep);
                }
                Stage::StrainLimit => self.limit(),
                Stage::Guide => self.guide(),
                Stage::CcdClamp => {
                    self.note_slips();
                    self.ccd_clamp();
                }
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
        let elements = size_of_val(&self.threads[..]) + size_of_val(&self.triangles[..]) + size_of_val(&self.rings[..]);
        let ropes = self.ropes.as_ref().map_or(0, |(_, solver)| solver.memory());
        let points = size_of_val(&self.points[..]) + size_of_val(&self.tethers[..]);
        elements + size_of_val(&self.quads[..]) + ropes + points + size_of_val(&self.pairs[..])
    }
}

impl Paced for Xpbd {
    type Start = State;

    fn pace(&self) -> Option<Pace> {
        self.schedule.follows_stretch.then_some(self.pace)
    }

    fn set_level(&mut self, level: u32) {
        self.take_up(pace::taken_up(self.pace.level, level));
        self.pace = self.pace.at(level);
        if !self.places_of_gives.are_kept(level) {
            self.gives.fill(0.0);
        }
        let h = self.h();
        if let Some((_, solver)) = &mut self.ropes {
            solver.set_substep(h);
            solver.restart();
        }
    }

    fn start(&self, mut now: State) -> State {
        self.read(&mut now);
        now
    }

    fn go_back(&mut self, state: &State) {
        let samples = state.samples().chain(self.kinematic_vertices.at(state.frame, state.time, &self.animation));
        for (point, sample) in self.points.iter_mut().zip(samples) {
            (point.position, point.velocity) = (sample.position, sample.velocity);
        }
        self.pace = if self.schedule.follows_stretch { state.pace() } else { Pace::default() };
        let h = self.h();
        if let Some((ropes, solver)) = &mut self.ropes {
            solver.set_substep(h);
            solver.load(&ropes.scene, &ropes.extract(state));
        }
        self.carts = state.carts().filter(|_| self.ropes.is_none()).collect();
        self.gives = self.places_of_gives.of(state, self.pace.level);
        self.slips = state.memory.slips.iter().map(|slip| (slip.features, slip.way)).collect();
        (self.parted, self.peaks, self.divergence) = (state.memory.parted.clone(), state.peaks, None);
    }

    fn step(&mut self, order: &Order) -> f64 {
        self.observed(order, |_| {});
        self.demand
    }
}

impl OnHost for Xpbd {
    fn load(&mut self, _: &Scene, state: &State) {
        self.go_back(state);
    }

    fn advance(&mut self, order: &Order) {
        self.advance_paced(order);
    }

    fn read(&self, state: &mut State) {
        for &Point { position, velocity, .. } in &self.points[..self.scene.point_count()] {
            state.push(Sample::new(position, velocity, None));
        }
        state.peaks = self.peaks;
        state.set_carts(self.carts.iter().copied());
        state.memory.parted = self.parted.clone();
        state.memory.slips = self.slips.iter().map(|(&features, &way)| Slip { particle: 0, features, way }).collect();
        self.places_of_gives.store(&self.gives, state);
        self.pace.store(state);
        self.ropes.iter().for_each(|(ropes, solver)| ropes.insert(state, |own| solver.read(own)));
    }

    fn divergence(&self) -> Option<Divergence> {
        self.divergence
    }
}

fn is_whole(supports: &[u32], parted: &BTreeMap<usize, u64>) -> bool {
    parted.is_empty() || whole(supports, |thread| parted.contains_key(&thread))
}
