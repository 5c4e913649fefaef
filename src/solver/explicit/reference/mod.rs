//! The solver that the others are held against: serial, f64, and written as the textbook has it.
//!
//! It takes the order of its stages from the schedule, and shares no arithmetic with `cpu` or `gpu`.

pub mod contact;
pub mod forces;
mod rods;
pub mod step_rules;
mod track;

use glam::DVec3;

use super::stage::{Goal, Stage, Stages};
use super::step_rules::limit_colours;
use crate::error::Result;
use crate::model::controls::Force;
use crate::model::divergence::Divergence;
use crate::model::stride::Stride;
use crate::model::topology;
use crate::model::topology::Linkage;
use crate::physics::reference::materials::{self, Mass};
use crate::scene::{Attractor, Collider, Drive, Hooke, Link, Piece, Scene};
use crate::solver::interface::{OnHost, Order, Solver};
use crate::state::{Sample, State};

#[derive(Clone, Debug, Default)]
pub struct Point {
    pub position: DVec3,
    pub velocity: DVec3,
    pub mass: f64,
    pub radius: f64,
    /// The sum of the forces from springs, attractors and drives.
    pub force: DVec3,
    /// The move that this substep proposes.
    pub step: DVec3,
    /// The piece of track that a cart is on.
    pub piece: Option<u32>,
    pub fixed: bool,
    /// Whether a collider or the track stopped it in this substep.
    pub stopped: bool,
}

impl Point {
    /// Where its proposed step ends.
    pub fn end(&self) -> DVec3 {
        self.position + self.step
    }

    pub fn inverse_mass(&self) -> f64 {
        if self.fixed { 0.0 } else { self.mass.recip() }
    }
}

/// What a Runge–Kutta method remembers of a point while it makes its trials.
#[derive(Clone, Default)]
struct Trial {
    position: DVec3,
    velocity: DVec3,
    velocity_change: DVec3,
}

#[derive(Clone, Default)]
pub struct Reference {
    pub points: Vec<Point>,
    trials: Vec<Trial>,
    pub springs: Vec<([usize; 2], Hooke)>,
    /// The springs in the order in which a stretch limit takes them, and their longest length over their rest length.
    pub limited: Vec<Link>,
    pub longest: f64,
    /// The colliders that have a `step_friction`, each with the share of a step that it keeps.
    pub course_colliders: Vec<(Collider, f64)>,
    drives: Vec<(usize, Drive)>,
    applied: Vec<Force>,
    attractors: Vec<Attractor>,
    pub colliders: Vec<Collider>,
    pieces: Vec<Piece>,
    /// The linkages of one copy of the particles, and the first particle of each copy.
    linkages: Vec<Linkage>,
    copies: Vec<usize>,
    /// The pull of each rod at the end of the last substep, in N.
    tensions: Vec<f64>,
    pub divergence: Option<Divergence>,
}

impl Reference {
    pub fn new(scene: &Scene) -> Self {
        let point = |Mass { mass, radius, fixed }| Point { mass, radius, fixed, ..Point::default() };
        let mut reference = Self {
            points: materials::masses(scene).into_iter().map(point).collect(),
            drives: scene.drives().collect(),
            colliders: scene.sticky_spheres(),
            course_colliders: scene.course_colliders().map(|(collider, kept)| (collider.clone(), kept)).collect(),
            longest: 1.0 + scene.rules.stretch_limit.unwrap_or_default(),
            pieces: scene.pieces(),
            linkages: topology::linkages(scene),
            copies: scene.copy_starts().collect(),
            tensions: vec![0.0; scene.rods.len() * scene.copies.count],
            ..Self::default()
        };
        reference.take_constants(scene);
        reference
    }

    fn take_constants(&mut self, scene: &Scene) {
        let springs = materials::links(scene).into_iter().filter(|link| !link.rigid);
        (self.springs, self.attractors) = (springs.map(|it| (it.ends, it.law)).collect(), scene.attractors.clone());
        self.limited = limit_colours(scene).concat();
    }

    /// Steps, showing the points to `observe` before each stage.
    pub fn observed(&mut self, program: &Stages, stride: &Stride, mut observe: impl FnMut(Stage, &[Point])) {
        for done in 0..stride.substeps {
            for &stage in program.opening.iter().filter(|_| done == 0).chain(&program.substep) {
                observe(stage, &self.points);
                self.run(stage, stride, stride.time + f64::from(done) * stride.h);
            }
        }
        let too_fast = |point: &Point| !point.velocity.is_finite() || point.velocity.length() > stride.speed_limit;
        let divergence =
            self.points.iter().position(too_fast).map(|particle| Divergence::too_fast(stride.frame, particle));
        self.divergence = self.divergence.or(divergence);
    }

    /// Runs one stage of a substep that begins at `time`.
    pub fn run(&mut self, stage: Stage, stride: &Stride, time: f64) {
        let h = stride.h;
        let moving = self.points.iter_mut().filter(|point| !point.fixed);
        match stage {
            Stage::Springs => {
                forces::springs(&mut self.points, &self.springs);
                for force in &self.applied {
                    let point = &mut self.points[force.particle];
                    point.force += force.on(point.position, point.velocity, stride.elapsed + (time - stride.time));
                }
            }
            Stage::Fields(share) => forces::fields(&mut self.points, &self.attractors, &self.drives, time + share * h),
            Stage::Kick(share) => {
                moving.for_each(|point| point.velocity += share * h * forces::acceleration(point, stride))
            }
            Stage::Drift => moving.for_each(|point| (point.step, point.stopped) = (h * point.velocity, false)),
            Stage::Begin => self.begin(),
            Stage::Slope { weight, reach } => self.slope(weight, reach, stride),
            Stage::Combine => {
                self.points
                    .iter_mut()
                    .zip(&self.trials)
                    .for_each(|(point, trial)| point.velocity += trial.velocity_change);
            }
            Stage::Rods(goal) => {
                let (mut solver, rods) =
                    (rods::Solver::new(goal, h, &self.pieces), self.tensions.len() / self.copies.len());
                for (&first, tensions) in self.copies.iter().zip(self.tensions.chunks_mut(rods)) {
                    self.linkages.iter().for_each(|linkage| solver.solve(linkage, &mut self.points[first..], tensions));
                }
            }
            Stage::Guide => {
                moving.for_each(|point| point.velocity = track::guided(point, point.velocity, &self.pieces))
            }
            Stage::Turn => moving.for_each(|point| track::turn(point, &self.pieces, h / 2.0)),
            Stage::Roll => moving.for_each(|point| track::roll(point, &self.pieces, stride)),
            Stage::Repel { distance, share } => step_rules::repel(&mut self.points, distance, share, |_, _| true),
            Stage::Bump => moving.for_each(|point| {
                self.course_colliders.iter().for_each(|(collider, kept)| step_rules::bump(point, collider, *kept));
            }),
            Stage::Limit => step_rules::limit(&mut self.points, &self.limited, self.longest),
            Stage::Pace => moving.for_each(|point| point.velocity = point.step / h),
            Stage::Strike => moving.for_each(|point| _ = contact::strike(point, &self.colliders)),
            Stage::Contact => moving.for_each(|point| {
                contact::strike(point, &self.colliders);
                point.position += std::mem::take(&mut point.step);
            }),
            Stage::Hold => moving.filter(|point| point.stopped).for_each(|point| point.velocity = DVec3::ZERO),
            Stage::Reveal => moving.for_each(|point| {
                point.position += point.step;
                point.velocity += h * point.force / point.mass;
            }),
        }
    }

    fn begin(&mut self) {
        self.trials.clear();
        for point in &mut self.points {
            self.trials.push(Trial {
                position: point.position,
                velocity: point.velocity,
                velocity_change: DVec3::ZERO,
            });
            point.stopped = false;
        }
    }

    fn slope(&mut self, weight: f64, reach: f64, stride: &Stride) {
        for (point, trial) in self.points.iter_mut().zip(&mut self.trials).filter(|(point, _)| !point.fixed) {
            let (dx, dv) = (stride.h * point.velocity, stride.h * forces::acceleration(point, stride));
            point.step += weight * dx;
            trial.velocity_change += weight * dv;
            point.position = trial.position + reach * dx;
            point.velocity = trial.velocity + reach * dv;
        }
    }

    /// The pull of each rod after a stride, in N. On a polyline, the force that takes a cart's load round a curve
    /// comes as jerks at the corners; here it is spread along the curve.
    pub fn into_tensions(mut self, stride: &Stride) -> Vec<f64> {
        let between_corners = self.tensions.clone();
        self.points.iter_mut().for_each(|point| track::follow_curve(point, &mut self.pieces, stride.h / 2.0));
        self.run(Stage::Rods(Goal::Square), stride, stride.time);
        between_corners.iter().zip(&self.tensions).map(|(between, turning)| between + turning).collect()
    }

    pub fn place(&mut self, samples: impl Iterator<Item = Sample>) {
        for (point, Sample { position, velocity, piece, .. }) in self.points.iter_mut().zip(samples) {
            *point =
                Point { position, velocity, piece, force: DVec3::ZERO, step: DVec3::ZERO, stopped: false, ..*point };
        }
        self.divergence = None;
    }
}

impl Solver for Reference {
    fn retune(&mut self, scene: &Scene) -> Result<()> {
        self.take_constants(scene);
        Ok(())
    }

    fn memory(&self) -> usize {
        size_of_val(&self.points[..])
            + size_of_val(&self.trials[..])
            + size_of_val(&self.springs[..])
            + size_of_val(&self.tensions[..])
    }
}

impl OnHost for Reference {
    fn load(&mut self, _: &Scene, state: &State) {
        self.place(state.samples());
    }

    fn advance(&mut self, order: &Order) {
        self.applied = order.forces.into();
        self.observed(order.program.explicit(), &order.stride, |_, _| ());
    }

    fn read(&self, state: &mut State) {
        for &Point { position, velocity, piece, .. } in &self.points {
            state.push(Sample::new(position, velocity, piece));
        }
    }

    fn divergence(&self) -> Option<Divergence> {
        self.divergence
    }
}
