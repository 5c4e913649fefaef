//! The problems of `docs/validation.md` hold on every backend.

#[path = "../../examples/validation/problems.rs"]
mod problems;

use crate::support::*;

#[test]
fn each_classic_problem_is_right_to_half_a_percent() {
    for options in backends() {
        for (name, problem) in problems::PROBLEMS {
            for found in problem(&options).unwrap() {
                assert_near(found.ours / found.exact, 1.0, 5e-3, (name, found.quantity, &options));
            }
        }
    }
}
