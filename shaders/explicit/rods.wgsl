// RATTLE's impulses along rods, by Newton's method with a banded matrix. One invocation solves a whole linkage.
// The twin of src/solver/explicit/cpu/rods.rs.
//
// Its joints, rods and matrix lie in registers where linkages are small, and otherwise in storage, because compilers
// take minutes over large private arrays.

#import layout::{
    CONVERGED, FAILED_LENGTH, Joint, Linkage, MOST_ITERATIONS, MOST_JOINTS, MOST_RODS, ONE_SHAPE, ROD_SLACK, Rod,
    RodTerm, SCRATCH_IS_STORED, SHAPE, SHORTEST_SQUARED, SOFTNESS, WIDEST_BAND,
}
#import tables::{joints_at, linkages_at, most_entries, most_joints, most_rods, pieces_count, rods_at, zero}
#import common::arithmetic::rounded
#import common::bindings::params
#import explicit::particle::{lane, page, rests, tile}
#import physics::tracks::guided
#ifdef RESIDENT
#import explicit::resident::{offer_joints, read_joint, take_joints_back, write_joint}
#else
#import explicit::staged::{offer_joints, read_joint, take_joints_back, write_joint}
#endif
#ifdef LINKAGES_IN_STORAGE
#import explicit::rods_in_storage::{
    entry_at, joint_at, push_joint, rod_term_at, set_entry, set_error, set_joint, set_rod_term,
}
#else
#import explicit::rods_in_registers::{
    entry_at, joint_at, push_joint, rod_term_at, set_entry, set_error, set_joint, set_rod_term,
}
#endif

const AIM: u32 = 0u;
const MEND: u32 = 1u;
const SQUARE: u32 = 2u;

// A linkage being solved, and where its share of each of the scratch's arrays begins.
struct Solve {
    linkage: Linkage,
    goal: u32,
    joints: u32,
    rod_terms: u32,
    matrix: u32,
}

fn rods(goal: u32) {
    offer_joints();
    solve_own_linkage(goal);
    take_joints_back();
}

fn solve_own_linkage(goal: u32) {
    if lane >= tile.linkage_count {
        return;
    }
    let share = select(0u, tile.first_linkage + lane, SCRATCH_IS_STORED);
    let linkage = linkages_at(tile.first_linkage + lane);
    var s = Solve(linkage, goal, share * most_joints(), share * most_rods(), share * most_entries());
    if ONE_SHAPE {
        s.linkage = Linkage(s.linkage.first_joint, MOST_JOINTS, s.linkage.first_rod, MOST_RODS, WIDEST_BAND);
    }
    let held = iterate(s, gather(s));
    for (var i = 0u; i < s.linkage.joint_count; i++) {
        let joint = joint_at(s.joints + i);
        var change = joint.change;
        var step = joint.step;
        if goal == MEND {
            // If it failed, the next substep's aim restores the lengths.
            change = select(vec3f(), response(joint, goal, change), held);
            step += change * params.h;
        } else if goal == AIM && !held {
            // A NaN, which `settle` reports as a blow-up.
            change = vec3f(bitcast<f32>(0x7fc00000u | params.zero));
        }
        if rests[joint_slot(s, i)].inverse_mass > 0.0 {
            write_joint(joint_slot(s, i), change, step);
        }
    }
}

// Where all linkages are small and alike, their shape is a constant, and loops over it unroll. Its ends come back
// as places in the scratch.
fn rod_of(s: Solve, index: u32) -> Rod {
    let rod = rods_at(s.linkage.first_rod + index);
    if ONE_SHAPE {
        return Rod((SHAPE >> (8u * index)) & 15u, (SHAPE >> (8u * index + 4u)) & 15u, rod.length);
    }
    return Rod(s.joints + rod.a, s.joints + rod.b, rod.length);
}

fn joint_slot(s: Solve, joint: u32) -> u32 {
    return joints_at(s.linkage.first_joint + joint) - page.first_particle;
}

// Returns the speed of the fastest joint.
fn gather(s: Solve) -> f32 {
    var fastest = 0.0;
    for (var i = 0u; i < s.linkage.joint_count; i++) {
        var joint = read_joint(joint_slot(s, i));
        // When a substep takes aim, nothing has stopped in it yet.
        joint.inverse_mass = select(joint.inverse_mass, 0.0, joint.stopped != 0u && s.goal != AIM);
        fastest = max(fastest, dot(joint.velocity, joint.velocity));
        set_joint(s.joints + i, joint);
    }
    for (var i = 0u; i < s.linkage.rod_count; i++) {
        let rod = rod_of(s, i);
        let apart = rounded(joint_at(rod.b).position - joint_at(rod.a).position);
        let span = apart + (joint_at(rod.b).displacement - joint_at(rod.a).displacement);
        let length = sqrt(max(dot(span, span), SHORTEST_SQUARED));
        let excess = length - rod.length;
        let slack = ROD_SLACK * rod.length;
        let direction = span * (1.0 / length);
        let to_cure = excess - clamp(excess, -slack, slack);
        set_rod_term(s.rod_terms + i, RodTerm(direction, length, direction, to_cure / params.h, 0.0));
    }
    return sqrt(fastest);
}

// Returns whether every rod holds its length.
fn iterate(s: Solve, fastest: f32) -> bool {
    var held = true;
    // With a bound that it can see, a compiler unrolls this loop and takes seconds over it.
    let most = MOST_ITERATIONS + zero();
    for (var iterations = 0u; iterations <= most; iterations++) {
        var converged = true;
        held = true;
        for (var i = 0u; i < s.linkage.rod_count; i++) {
            let rod = rod_of(s, i);
            let rod_term = measure(rod_term_at(s.rod_terms + i), joint_at(rod.a), joint_at(rod.b), s.goal);
            set_rod_term(s.rod_terms + i, rod_term);
            converged = converged && abs(rod_term.error) <= CONVERGED * (fastest + abs(rod_term.excess));
            held = held && abs(rod_term.error) * params.h <= FAILED_LENGTH * rod_term.length;
        }
        if converged || iterations == most {
            break;
        }
        assemble(s);
        eliminate(s);
        for (var i = 0u; i < s.linkage.rod_count; i++) {
            let rod = rod_of(s, i);
            let pull = rod_term_at(s.rod_terms + i).direction * rod_term_at(s.rod_terms + i).error;
            push_joint(rod.a, pull);
            push_joint(rod.b, -pull);
        }
    }
    return held;
}

// A rod's error is a speed: that at which it lengthens, or must shorten to end the substep at its length.
fn measure(before: RodTerm, a: Joint, b: Joint, goal: u32) -> RodTerm {
    var rod_term = before;
    let parting = motion(b, goal) - motion(a, goal);
    var error = dot(rod_term.direction, parting);
    if goal != SQUARE {
        let turn = parting * (params.h / rod_term.length);
        error += 0.5 * dot(turn, parting) + rod_term.excess;
        rod_term.gradient = rod_term.direction + turn;
    }
    rod_term.error = select(0.0, error, a.inverse_mass + b.inverse_mass > 0.0);
    return rod_term;
}

fn is_cart(joint: Joint) -> bool {
    return pieces_count() > 0u && any(joint.tangent != vec3f());
}

// How fast a joint would move, given the impulses so far.
fn motion(joint: Joint, goal: u32) -> vec3f {
    if goal == MEND {
        return joint.step * (1.0 / params.h) + response(joint, goal, joint.change);
    }
    let velocity = joint.velocity + joint.change;
    return select(velocity, guided(velocity, joint.tangent, joint.friction), is_cart(joint));
}

// How `motion` answers a further push. A cart moves only along its track, and not at all while friction holds it.
fn response(joint: Joint, goal: u32, push: vec3f) -> vec3f {
    if !is_cart(joint) {
        return push;
    }
    let free = dot(joint.tangent, push);
    if goal == MEND {
        return joint.tangent * select(0.0, free, joint.friction == 0.0 || any(joint.velocity != vec3f()));
    }
    let velocity = joint.velocity + joint.change;
    let along = dot(velocity, joint.tangent);
    let square = velocity - joint.tangent * along;
    let pressing = sqrt(max(dot(square, square), SHORTEST_SQUARED));
    // A push also changes the normal force. Its friction can cancel the push, but never reverses it.
    let net = free - select(joint.friction, -joint.friction, along < 0.0) * dot(square, push) / pressing;
    let sliding = joint.friction == 0.0 || abs(along) > joint.friction * pressing;
    return joint.tangent * select(0.0, net, sliding && net * free > 0.0);
}

fn entry(s: Solve, row: u32, column: u32) -> u32 {
    return s.matrix + (2u * row + 1u) * s.linkage.band + column;
}

// How much an impulse along each rod lessens the error of each other.
fn assemble(s: Solve) {
    let band = s.linkage.band;
    for (var i = 0u; i < s.linkage.rod_count; i++) {
        let rod = rod_of(s, i);
        let a = joint_at(rod.a);
        let b = joint_at(rod.b);
        for (var j = max(i, band) - band; j < min(i + band + 1u, s.linkage.rod_count); j++) {
            let other = rod_of(s, j);
            let direction = rod_term_at(s.rod_terms + j).direction;
            let at_a = (f32(rod.a == other.a) - f32(rod.a == other.b)) * a.inverse_mass;
            let at_b = (f32(rod.b == other.b) - f32(rod.b == other.a)) * b.inverse_mass;
            let answer = response(a, s.goal, direction * at_a) + response(b, s.goal, direction * at_b);
            set_entry(entry(s, i, j), dot(rod_term_at(s.rod_terms + i).gradient, answer));
        }
        let softness = max(SOFTNESS * (a.inverse_mass + b.inverse_mass), SHORTEST_SQUARED);
        set_entry(entry(s, i, i), entry_at(entry(s, i, i)) + softness);
    }
}

// Gaussian elimination within the band, which turns each error into an impulse.
fn eliminate(s: Solve) {
    let count = s.linkage.rod_count;
    for (var pivot = 0u; pivot < count; pivot++) {
        let end = min(pivot + s.linkage.band + 1u, count);
        for (var row = pivot + 1u; row < end; row++) {
            let factor = entry_at(entry(s, row, pivot)) / entry_at(entry(s, pivot, pivot));
            for (var column = pivot + 1u; column < end; column++) {
                let own = entry(s, row, column);
                set_entry(own, entry_at(own) - factor * entry_at(entry(s, pivot, column)));
            }
            set_error(s.rod_terms + row, rod_term_at(s.rod_terms + row).error - factor * rod_term_at(s.rod_terms + pivot).error);
        }
    }
    for (var below = 0u; below < count; below++) {
        let row = count - 1u - below;
        var error = rod_term_at(s.rod_terms + row).error;
        for (var column = row + 1u; column < min(row + s.linkage.band + 1u, count); column++) {
            error -= entry_at(entry(s, row, column)) * rod_term_at(s.rod_terms + column).error;
        }
        set_error(s.rod_terms + row, error / entry_at(entry(s, row, row)));
    }
}
