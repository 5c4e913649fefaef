// Calls a user's integration step in place of `kick` and `slope`.

#import user
#import common::bindings::params
#import explicit::integrate::{acceleration, begin}
#import explicit::particle::{full_velocity, me, moving, trial, work}

// Changes the velocity, and returns the change in position from the start of the substep.
fn evaluate(index: u32, share: f32) -> vec3f {
    if index == 0u {
        begin();
    }
    var sums = user::Change(work.step, trial.summed_kick);
    let now = user::Evaluation(index, params.h, me.velocity + trial.kick, full_velocity(), acceleration() * share);
    let change = user::integrate(now, &sums);
    work.step = sums.position;
    trial.summed_kick = sums.velocity;
    me.kick = trial.kick + select(vec3f(), change.velocity, moving());
    return select(vec3f(), change.position, moving());
}

fn evaluate_and_try(index: u32) {
    let moved = evaluate(index, 1.0);
    me.displacement = trial.displacement + moved;
}

fn evaluate_and_propose(index: u32, share: f32) {
    let moved = evaluate(index, share);
    work.step = moved;
    me.displacement = trial.displacement;
}

// Verlet's second half, after the step has been taken.
fn evaluate_and_stay(index: u32) {
    _ = evaluate(index, 1.0);
    work.step = vec3f();
}
