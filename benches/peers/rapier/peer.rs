//! Runs a job (see job.py) as one Rapier soft body, among any rigid bodies.

use std::error::Error;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rapier3d::prelude::*;
use serde::Deserialize;

#[derive(Deserialize)]
struct Job {
    frames: usize,
    frame_time: f32,
    gravity: [f32; 3],
    positions: Vec<[f32; 3]>,
    masses: Vec<f32>,
    pinned: Vec<u32>,
    threads: Vec<[u32; 2]>,
    diagonals: Vec<[u32; 2]>,
    triangles: Vec<[u32; 3]>,
    shear_stiffness: f32,
    radius: f32,
    drag: f32,
    sphere: Option<Sphere>,
    floor_friction: Option<f32>,
    self_friction: Option<f32>,
    bodies: Vec<Body>,
    settings: Settings,
    out: PathBuf,
}

#[derive(Deserialize)]
struct Sphere {
    center: [f32; 3],
    radius: f32,
    friction: f32,
}

#[derive(Deserialize)]
struct Body {
    shapes: Vec<Shape>,
    density: f32,
    friction: f32,
    hinge: Option<Hinge>,
    holds: Option<usize>,
}

#[derive(Deserialize)]
struct Shape {
    center: [f32; 3],
    half_size: [f32; 3],
    axis: Option<[f32; 3]>,
}

#[derive(Deserialize)]
struct Hinge {
    point: [f32; 3],
    axis: [f32; 3],
    to: Option<usize>,
}

#[derive(Deserialize)]
struct Settings {
    substeps: usize,
    iterations: usize,
    /// The threads' natural frequency.
    hertz: f32,
    /// That of contacts, in place of the default.
    contact_hertz: Option<f32>,
    /// In m: what its tolerances are scaled by.
    length_unit: Option<f32>,
    /// Into how many steps a frame is cut, each of which finds contacts anew.
    steps: Option<usize>,
}

const ROPE: Group = Group::GROUP_1;
const SHEAVE: Group = Group::GROUP_2;
const LOAD: Group = Group::GROUP_3;

fn meeting(own: Group, other: Group) -> InteractionGroups {
    InteractionGroups::all().with_memberships(own).with_filter(other)
}

/// Rapier takes a spring's stiffness as the frequency at which its two ends would ring.
fn diagonal_softness(job: &Job, ends: [u32; 2]) -> SpringCoefficients<f32> {
    let inverse_mass: f32 = ends.iter().map(|&end| job.masses[end as usize].recip()).sum();
    SpringCoefficients::new((job.shear_stiffness * inverse_mass).sqrt() / std::f32::consts::TAU, 1.0)
}

fn soft_body(job: &Job) -> SoftBodyBuilder {
    let mut body = SoftBodyBuilder::new(job.positions.iter().copied().map(Vector::from).collect())
        .masses(job.masses.clone())
        .pinned_particles(job.pinned.iter().copied())
        .edges(job.threads.clone())
        .add_edges(job.diagonals.iter().copied())
        .softness(SpringCoefficients::new(job.settings.hertz, 1.0))
        .additional_pgs_iterations(job.settings.iterations - 1)
        .linear_damping(job.drag)
        .self_contacts(job.self_friction.is_some())
        .can_sleep(false);
    let diagonals = (job.threads.len() as u32..).zip(&job.diagonals);
    body.edge_softness = diagonals.map(|(edge, &ends)| (edge, diagonal_softness(job, ends))).collect();
    if let Some(friction) = job.bodies.iter().map(|it| it.friction).reduce(f32::max) {
        let surface = ColliderBuilder::ball(job.radius).friction(friction).collision_groups(meeting(ROPE, SHEAVE));
        return body.wire(job.threads.clone()).particle_radius(job.radius).surface_collider(surface);
    }
    match job.self_friction.or(job.sphere.as_ref().map(|sphere| sphere.friction)) {
        // The collider lends only its friction: the surface replaces its shape.
        Some(friction) => body
            .surface(job.triangles.clone())
            .particle_radius(job.radius)
            .surface_collider(ColliderBuilder::ball(job.radius).friction(friction)),
        None => body.no_surface_collider(),
    }
}

/// Each has the world's origin for its own. Only those with a hinge touch the rope.
fn add_bodies(world: &mut PhysicsWorld, job: &Job, rope: SoftBodyHandle) {
    let (ground, mut handles) = (world.insert_body(RigidBodyBuilder::fixed()), Vec::new());
    for body in &job.bodies {
        let own = world.insert_body(RigidBodyBuilder::dynamic().can_sleep(false));
        for &Shape { center, half_size: [x, y, z], axis } in &body.shapes {
            let shape = axis.map_or(ColliderBuilder::cuboid(x, y, z), |axis| {
                ColliderBuilder::cylinder(y, x)
                    .rotation(Rotation::from_rotation_arc(Vector::Y, axis.into()).to_scaled_axis())
            });
            let groups = if body.hinge.is_some() { meeting(SHEAVE, ROPE) } else { meeting(LOAD, LOAD) };
            let shape = shape.translation(center.into()).density(body.density).friction(body.friction);
            world.insert_collider(shape.collision_groups(groups), Some(own));
        }
        if let Some(Hinge { point, axis, to }) = body.hinge {
            let joint = RevoluteJointBuilder::new(axis.into()).local_anchor1(point.into()).local_anchor2(point.into());
            world.insert_impulse_joint(to.map_or(ground, |it| handles[it]), own, joint);
        }
        body.holds.iter().for_each(|&particle| world.soft_bodies[rope].attach_particle(particle, own, &world.bodies));
        handles.push(own);
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: rapier-peer JOB.json")?;
    let job: Job = serde_json::from_slice(&fs::read(path)?)?;

    let (mut world, steps) = (PhysicsWorld::new(), job.settings.steps.unwrap_or(1));
    world.gravity = job.gravity.into();
    world.integration_parameters.dt = job.frame_time / steps as f32;
    world.integration_parameters.num_solver_iterations = job.settings.substeps / steps;
    world.integration_parameters.length_unit = job.settings.length_unit.unwrap_or(1.0);
    if let Some(hertz) = job.settings.contact_hertz {
        world.integration_parameters.contact_softness.natural_frequency = hertz;
    }
    if let Some(sphere) = &job.sphere {
        let ball = ColliderBuilder::ball(sphere.radius).translation(sphere.center.into()).friction(sphere.friction);
        world.insert_collider(ball, None);
    }
    if let Some(friction) = job.floor_friction {
        let floor = ColliderBuilder::cuboid(4.0, 0.5, 4.0).translation(Vector::new(0.0, -0.5, 0.0)).friction(friction);
        world.insert_collider(floor, None);
    }
    let body = world.insert_soft_body(soft_body(&job));
    add_bodies(&mut world, &job, body);

    let mut out = File::create(&job.out)?;
    let mut stepping = Duration::ZERO;
    for _ in 0..job.frames {
        let start = Instant::now();
        (0..steps).for_each(|_| world.step());
        stepping += start.elapsed();
        let coordinates = world.soft_bodies[body].particle_positions().flat_map(|position| position.to_array());
        out.write_all(&coordinates.flat_map(|x| f64::from(x).to_le_bytes()).collect::<Vec<u8>>())?;
    }
    println!("{}", stepping.as_secs_f64());
    Ok(())
}
