//! The problems of `docs/validation.md` hold on every backend.

#[path = "../../examples/validation/cusick.rs"]
mod cusick;
#[path = "../../examples/validation/problems.rs"]
mod problems;

use crate::support::*;

#[test]
fn each_classic_problem_has_its_exact_answer() {
    for options in backends() {
        for (name, problem) in problems::PROBLEMS {
            // The exact answer is for a fold with no width, and a snatch is judged by its sharpest moment. A tackle's is
            // a small difference between large forces, and its segments strike the sheaves as a chain's links do.
            let tolerance = if matches!(name, "falling-chain" | "snatch" | "tackle") { 0.02 } else { 5e-3 };
            for found in problem(&options).unwrap() {
                assert_near(found.ours / found.exact, 1.0, tolerance, (name, found.quantity, &options));
            }
        }
    }
}

#[test]
fn real_fabrics_drape_as_they_were_measured_to() {
    let miss = |sample: &cusick::Sample| {
        (cusick::drape_coefficient(sample, 20, &tautline::Backend::Cpu.into()).unwrap() - sample.measured).abs()
    };
    let misses = Vec::from_iter(cusick::SAMPLES.iter().map(miss));
    // The samples span 0.43.
    assert_near(misses.iter().sum::<f64>() / misses.len() as f64, 0.0, 0.05, "mean miss");
    misses.iter().step_by(2).for_each(|&miss| assert_near(miss, 0.0, 0.08, &misses));
}
