//! The live graphs: of the energy, and of one particle's motion and phase.

use tautline::Measures;
use tautline::glam::DVec3;

use super::status::Status;

const AXES: [&str; 3] = ["x", "y", "z"];

#[derive(serde::Serialize)]
pub struct Graph {
    pub title: String,
    /// Each with its name.
    pub curves: Vec<(&'static str, Vec<[f64; 2]>)>,
}

/// The energy's alone, unless a particle is followed.
pub fn graphs(status: &Status) -> Vec<Graph> {
    // Only changes in the potential of gravity mean anything.
    let lowest = status.samples.iter().map(|it| it.measures.gravitational).fold(f64::INFINITY, f64::min);
    let energies = |it: &Measures| [it.kinetic, it.gravitational - lowest, it.elastic, it.energy() - lowest];
    let curves = ["kinetic", "gravity", "elastic", "total"].into_iter().enumerate().map(|(index, name)| {
        (name, status.samples.iter().map(|sample| [sample.time, energies(&sample.measures)[index]]).collect())
    });
    let energy = Graph { title: "Energy (J) against time (s)".into(), curves: curves.collect() };

    let motion: Vec<(f64, [DVec3; 2])> = status.samples.iter().filter_map(|it| Some((it.time, it.motion?))).collect();
    let (Some(particle), Some(&(_, [start, _]))) = (status.followed, motion.first()) else {
        return vec![energy];
    };
    let along =
        |axis: usize| (AXES[axis], motion.iter().map(|(time, [at, _])| [*time, at[axis] - start[axis]]).collect());
    let title = format!("Particle {particle}: displacement (m) against time (s)");
    let displacement = Graph { title, curves: (0..3).map(along).collect() };
    let axis = motion.iter().fold(DVec3::ZERO, |most, (_, [at, _])| most.max((*at - start).abs())).max_position();
    let phase = motion.iter().map(|(_, [at, velocity])| [at[axis], velocity[axis]]).collect();
    let title = "Phase: velocity (m/s) against position (m)".into();
    vec![energy, displacement, Graph { title, curves: vec![(AXES[axis], phase)] }]
}
