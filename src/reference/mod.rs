//! The solver that the others are held against: serial, f64, and written as the textbook has it.
//!
//! It takes the order of its stages from the schedule, and shares no arithmetic with `cpu` or `gpu`.

mod contact;
mod setup;

use glam::DVec3;

use crate::scene::{Collider, Scene};
use crate::schedule::{Program, Runaway, Stage, Stride};
use crate::state::{Sample, State};

#[derive(Clone, Debug, Default)]
pub struct Point {
    pub position: DVec3,
    pub velocity: DVec3,
    pub mass: f64,
    pub radius: f64,
    pub fixed: bool,
    /// The sum of the springs' forces.
    pub force: DVec3,
    /// The move that this substep proposes.
    pub step: DVec3,
    /// Whether a collider stopped it in this substep.
    pub stopped: bool,
}

struct Spring {
    a: usize,
    b: usize,
    rest_length: f64,
    stiffness: f64,
    damping: f64,
}

pub struct Reference {
    points: Vec<Point>,
    springs: Vec<Spring>,
    colliders: Vec<Collider>,
    pub runaway: Option<Runaway>,
}

impl Reference {
    pub fn new(scene: &Scene) -> Self {
        let (points, springs) = setup::points_and_springs(scene);
        Self { points, springs, colliders: scene.colliders.clone(), runaway: None }
    }

    /// Steps, showing the points to `observe` before each stage.
    pub fn advance(&mut self, program: &Program, stride: &Stride, mut observe: impl FnMut(Stage, &[Point])) {
        let substeps = (0..stride.substeps).flat_map(|_| &program.substep);
        for &stage in program.opening.iter().chain(substeps) {
            observe(stage, &self.points);
            self.run(stage, stride);
        }
        let too_fast = |point: &Point| !point.velocity.is_finite() || point.velocity.length() > stride.speed_limit;
        let runaway = self.points.iter().position(too_fast).map(|particle| Runaway { frame: stride.frame, particle });
        self.runaway = self.runaway.or(runaway);
    }

    fn run(&mut self, stage: Stage, stride: &Stride) {
        let h = stride.h;
        let moving = self.points.iter_mut().filter(|point| !point.fixed);
        match stage {
            Stage::Springs => self.sum_spring_forces(),
            Stage::Kick(share) => moving.for_each(|point| point.velocity += share * h * acceleration(point, stride)),
            Stage::Drift => moving.for_each(|point| point.step = h * point.velocity),
            Stage::Contact => moving.for_each(|point| contact::take_step(point, &self.colliders)),
            Stage::Hold => moving.filter(|point| point.stopped).for_each(|point| point.velocity = DVec3::ZERO),
            Stage::Reveal => moving.for_each(|point| {
                point.position += point.step;
                point.velocity += h * point.force / point.mass;
            }),
        }
    }

    /// Hooke's law with damping along the axis, equal and opposite on the two ends.
    fn sum_spring_forces(&mut self) {
        self.points.iter_mut().for_each(|point| point.force = DVec3::ZERO);
        for spring in &self.springs {
            let (a, b) = (&self.points[spring.a], &self.points[spring.b]);
            let length = a.position.distance(b.position);
            if length == 0.0 {
                continue;
            }
            let direction = (b.position - a.position) / length;
            let lengthening = (b.velocity - a.velocity).dot(direction);
            let tension = spring.stiffness * (length - spring.rest_length) + spring.damping * lengthening;
            self.points[spring.a].force += tension * direction;
            self.points[spring.b].force -= tension * direction;
        }
    }

    pub fn load(&mut self, samples: impl Iterator<Item = Sample>) {
        for (point, Sample { position, velocity }) in self.points.iter_mut().zip(samples) {
            *point = Point {
                position,
                velocity,
                mass: point.mass,
                radius: point.radius,
                fixed: point.fixed,
                ..Point::default()
            };
        }
        self.runaway = None;
    }

    pub fn read(&self, state: &mut State) {
        self.points.iter().for_each(|point| state.push(Sample { position: point.position, velocity: point.velocity }));
    }

    pub fn points(&self) -> &[Point] {
        &self.points
    }

    pub fn memory(&self) -> usize {
        size_of_val(&self.points[..]) + size_of_val(&self.springs[..])
    }
}

fn acceleration(point: &Point, stride: &Stride) -> DVec3 {
    point.force / point.mass + stride.gravity - stride.drag * point.velocity
}
