//! Runs a job (see job.py) as one Rapier soft body.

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
struct Settings {
    substeps: usize,
    iterations: usize,
    /// The threads' natural frequency.
    hertz: f32,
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
    match job.self_friction.or(job.sphere.as_ref().map(|sphere| sphere.friction)) {
        // The collider lends only its friction: the surface replaces its shape.
        Some(friction) => body
            .surface(job.triangles.clone())
            .particle_radius(job.radius)
            .surface_collider(ColliderBuilder::ball(job.radius).friction(friction)),
        None => body.no_surface_collider(),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: rapier-peer JOB.json")?;
    let job: Job = serde_json::from_slice(&fs::read(path)?)?;

    let mut world = PhysicsWorld::new();
    world.gravity = job.gravity.into();
    world.integration_parameters.dt = job.frame_time;
    world.integration_parameters.num_solver_iterations = job.settings.substeps;
    if let Some(sphere) = &job.sphere {
        let ball = ColliderBuilder::ball(sphere.radius).translation(sphere.center.into()).friction(sphere.friction);
        world.insert_collider(ball, None);
    }
    if let Some(friction) = job.floor_friction {
        let floor = ColliderBuilder::cuboid(4.0, 0.5, 4.0).translation(Vector::new(0.0, -0.5, 0.0)).friction(friction);
        world.insert_collider(floor, None);
    }
    let body = world.insert_soft_body(soft_body(&job));

    let mut out = File::create(&job.out)?;
    let mut stepping = Duration::ZERO;
    for _ in 0..job.frames {
        let start = Instant::now();
        world.step();
        stepping += start.elapsed();
        let coordinates = world.soft_bodies[body].particle_positions().flat_map(|position| position.to_array());
        out.write_all(&coordinates.flat_map(|x| f64::from(x).to_le_bytes()).collect::<Vec<u8>>())?;
    }
    println!("{}", stepping.as_secs_f64());
    Ok(())
}
