// A tile that no link leaves. Its state stays in registers for a whole batch of substeps, and neighbours meet in
// workgroup memory.

#import layout::{DAMPED, Joint, NONE, TILE}
#import common::arithmetic::rounded
#import explicit::joints::new_joint
#import explicit::particle::{Edge, attachment, full_velocity, lane, me, piece, position, positions, slot, work}

// For rods, the fourth numbers say whether the particle has stopped, and its piece of track.
var<workgroup> shared_displacement: array<vec4f, TILE>;
var<workgroup> shared_velocity: array<vec4f, TILE>;
var<workgroup> shared_force: array<vec3f, TILE>;

// Positions do not change within a batch, so neither does this.
var<private> apart_from_next: vec3f;

fn meet_neighbours() {
    shared_force[lane] = position;
    workgroupBarrier();
    apart_from_next = rounded(shared_force[next_lane()] - position);
}

fn next_lane() -> u32 {
    return min(lane + 1u, TILE - 1u);
}

// This barrier and the one in `force_to_previous` alternate, so each also guards the other's arrays for reuse.
fn share() {
    shared_displacement[lane] = vec4f(me.displacement, 0.0);
    if DAMPED {
        shared_velocity[lane] = vec4f(full_velocity(), 0.0);
    }
    workgroupBarrier();
}

fn edge_across(apart: vec3f, other_lane: u32) -> Edge {
    var edge = Edge(apart + (shared_displacement[other_lane].xyz - me.displacement), vec3f());
    if DAMPED {
        edge.parting = shared_velocity[other_lane].xyz - full_velocity();
    }
    return edge;
}

fn edge_to_next() -> Edge {
    return edge_across(apart_from_next, next_lane());
}

fn edge_to(other: u32) -> Edge {
    return edge_across(rounded(positions[other].xyz - position), lane + other - slot);
}

fn force_to_previous(to_next: vec3f) -> vec3f {
    shared_force[lane] = to_next;
    workgroupBarrier();
    return select(vec3f(), shared_force[max(lane, 1u) - 1u], lane > 0u);
}

fn offer_joints() {
    // The last stage may still be reading these arrays.
    workgroupBarrier();
    shared_displacement[lane] = vec4f(me.displacement, f32(work.stopped));
    shared_velocity[lane] = vec4f(full_velocity(), piece);
    shared_force[lane] = work.step;
    workgroupBarrier();
}

fn take_joints_back() {
    workgroupBarrier();
    if attachment.linkage != NONE {
        me.kick += shared_velocity[lane].xyz;
        work.step = shared_force[lane];
    }
}

fn read_joint(other: u32) -> Joint {
    let at = lane + other - slot;
    let displacement = shared_displacement[at];
    let velocity = shared_velocity[at];
    return new_joint(other, displacement.xyz, velocity.xyz, shared_force[at], u32(displacement.w), velocity.w);
}

fn write_joint(other: u32, change: vec3f, step: vec3f) {
    shared_velocity[lane + other - slot] = vec4f(change, 0.0);
    shared_force[lane + other - slot] = step;
}
