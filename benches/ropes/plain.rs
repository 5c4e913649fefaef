//! The rival: scalar position-based substepping, with even links and then odd ones corrected once in each substep.

use tautline::glam::Vec3;

pub struct Plain {
    positions: Vec<Vec3>,
    /// Kept apart from the positions, or f32 would lose gravity in so short a substep.
    steps: Vec<Vec3>,
    inverse_masses: Vec<f32>,
    rest_length: f32,
    substeps: u32,
}

impl Plain {
    /// 10 m of 0.1 kg/m, level, pinned at its start and loaded at its end.
    pub fn new(links: usize, load: f32, substeps: u32) -> Self {
        let (rest_length, mass) = (10.0 / links as f32, 1.0 / links as f32);
        let mut inverse_masses = vec![1.0 / mass; links + 1];
        (inverse_masses[0], inverse_masses[links]) = (0.0, 1.0 / (mass / 2.0 + load));
        let positions = (0..=links).map(|index| Vec3::X * index as f32 * rest_length).collect();
        Self { positions, steps: vec![Vec3::ZERO; links + 1], inverse_masses, rest_length, substeps }
    }

    pub fn frame(&mut self) {
        let fall = Vec3::NEG_Y * 9.81 / (60.0 * self.substeps as f32).powi(2);
        let Self { positions, steps, inverse_masses, rest_length, substeps } = self;
        for _ in 0..*substeps {
            steps[1..].iter_mut().for_each(|step| *step += fall);
            for colour in 0..2 {
                let ends = positions[colour..].chunks_exact(2).zip(inverse_masses[colour..].chunks_exact(2));
                for ((at, weights), steps) in ends.zip(steps[colour..].chunks_exact_mut(2)) {
                    let span = (at[1] - at[0]) + (steps[1] - steps[0]);
                    let length = span.length();
                    let pull = span * ((length - *rest_length) / (length * (weights[0] + weights[1])));
                    steps[0] += pull * weights[0];
                    steps[1] -= pull * weights[1];
                }
            }
            positions.iter_mut().zip(&*steps).for_each(|(position, step)| *position += *step);
        }
    }

    pub fn length(&self) -> f64 {
        self.positions.windows(2).map(|pair| f64::from(pair[0].distance(pair[1]))).sum()
    }
}
