// Forces into motion. The twin of src/solver/explicit/cpu/integrate.rs.

#import layout::{SPEED, Trial}
#import common::arithmetic::rounded
#import common::bindings::params
#import explicit::particle::{full_velocity, me, moving, position, present, report_here, trial, work}

fn acceleration() -> vec3f {
    let outside = params.gravity - full_velocity() * params.drag;
    return work.acceleration + select(vec3f(), outside, moving());
}

fn kick(share: f32) {
    me.kick += acceleration() * (share * params.h);
}

fn drift() {
    work.step = full_velocity() * params.h;
    work.stopped = 0u;
}

fn begin() {
    trial = Trial(me.displacement, me.kick, vec3f());
    work.stopped = 0u;
}

fn slope(weight: f32, reach: f32) {
    let step = full_velocity() * params.h;
    let kick = acceleration() * params.h;
    work.step += step * weight;
    trial.summed_kick += kick * weight;
    me.displacement = trial.displacement + step * reach;
    me.kick = trial.kick + kick * reach;
}

fn combine() {
    me.kick += trial.summed_kick;
}

fn reveal() {
    me.displacement += work.step;
    me.kick += work.acceleration * params.h;
}

// Ends a batch of substeps, and reports a particle that is past the speed limit, or not a number.
fn settle() {
    let place = fold(position, me.displacement);
    let speed = fold(me.velocity, me.kick);
    position = place[0];
    me.displacement = place[1];
    me.velocity = speed[0];
    me.kick = speed[1];
    // As bits, an infinity or a NaN is above any limit. Comparing floats would let a compiler assume them away.
    let speed_squared = bitcast<u32>(dot(me.velocity, me.velocity));
    if present && speed_squared > bitcast<u32>(params.speed_limit * params.speed_limit) {
        report_here(SPEED);
    }
}

// Moves into `whole` as much of `change` as it can hold, and keeps the rest.
fn fold(whole: vec3f, change: vec3f) -> array<vec3f, 2> {
    let after = rounded(whole + change);
    return array(after, change + rounded(whole - after));
}
