// Part of a set of joined particles that is too long for one workgroup. Each pass is a dispatch, and neighbours meet in
// storage.

#import layout::{Joint, MAKES_TRIALS, Trial, Work}
#import common::arithmetic::rounded
#import explicit::joints::new_joint
#import explicit::particle::{Edge, load, motions, positions, present, rests, slot, trial, work}
#import explicit::segment::segment_force

@group(1) @binding(3) var<storage, read_write> works: array<Work>;
@group(1) @binding(4) var<storage, read_write> trials: array<Trial>;

fn begin_pass(workgroup: u32, invocation: u32) {
    load(workgroup, invocation);
    work = works[slot];
    if MAKES_TRIALS {
        trial = trials[slot];
    }
}

fn store_work() {
    if present {
        works[slot] = work;
        if MAKES_TRIALS {
            trials[slot] = trial;
        }
    }
}

// The end of the last dispatch has already done it.
fn share() {}

fn edge_from(near: u32, far: u32) -> Edge {
    let apart = rounded(positions[far].xyz - positions[near].xyz);
    let span = apart + (motions[far].displacement - motions[near].displacement);
    let parting = (motions[far].velocity + motions[far].kick) - (motions[near].velocity + motions[near].kick);
    return Edge(span, parting);
}

fn edge_to_next() -> Edge {
    return edge_from(slot, min(slot + 1u, arrayLength(&positions) - 1u));
}

fn edge_to(other: u32) -> Edge {
    return edge_from(slot, other);
}

fn force_to_previous(to_next: vec3f) -> vec3f {
    let previous = max(slot, 1u) - 1u;
    return select(vec3f(), segment_force(edge_from(previous, slot), rests[previous]), slot > 0u);
}

// The joints are in storage already.
fn offer_joints() {}

fn take_joints_back() {}

fn read_joint(other: u32) -> Joint {
    let motion = motions[other];
    let its = works[other];
    let velocity = motion.velocity + motion.kick;
    return new_joint(other, motion.displacement, velocity, its.step, its.stopped, positions[other].w);
}

fn write_joint(other: u32, change: vec3f, step: vec3f) {
    motions[other].kick += change;
    works[other].step = step;
}
