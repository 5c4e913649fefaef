// Shortens steps that would take one primitive through another. The twin of `ccd_clamp` in
// src/solver/xpbd/cpu/narrow_phase.rs.

#import layout::{FLOOR, FROZEN, TILT}
#import tables::{pairs_at, slack}
#import collision::closest_points::{clearance, extents, gap, square}
#import common::bindings::counters
#import xpbd::broad_phase::inverse_masses
#import xpbd::narrow_phase::{Terms, is_whole, least_clearance, listed_pairs, separation, swept_pair_of, terms_of}
#import xpbd::particles::{ALARM, HELD, motion_of, word_of}

fn ccd_clamp(index: u32) {
    let pair = pairs_at(index);
    let swept_pair = swept_pair_of(pair);
    if least_clearance(swept_pair, pair.axis) < FLOOR * pair.thickness && is_whole(pair) {
        let terms = terms_of(swept_pair, pair);
        if !terms.touching && separation(swept_pair, terms, gap(swept_pair.end, swept_pair.edges)) < terms.floor {
            atomicStore(&counters.words[ALARM], 1u);
        }
    }
}

fn alarmed_pairs() -> u32 {
    return listed_pairs() * atomicLoad(&counters.words[ALARM]);
}

fn most_among(values: vec4f, among: vec4<bool>) -> f32 {
    let own = select(vec4f(), values, among);
    return max(max(max(own.x, own.y), max(own.z, own.w)), 0.0);
}

fn clamp_steps(index: u32) {
    let pair = pairs_at(index);
    let swept_pair = swept_pair_of(pair);
    let terms = terms_of(swept_pair, pair);
    if is_whole(pair) && !terms.touching && terms.gap < terms.kept + 2.0 * slack() {
        // Positive numbers have the order of their bits.
        let held = bitcast<vec4u>(shares_held(pair.particles, swept_pair.start, swept_pair.edges, terms));
        atomicMax(&counters.words[word_of(pair.particles.x, HELD)], held.x);
        atomicMax(&counters.words[word_of(pair.particles.y, HELD)], held.y);
        atomicMax(&counters.words[word_of(pair.particles.z, HELD)], held.z);
        atomicMax(&counters.words[word_of(pair.particles.w, HELD)], held.w);
    }
}

fn shares_held(own: vec4u, start: mat3x3f, edges: bool, terms: Terms) -> vec4f {
    let across = square(start, edges, terms.normal);
    let normal = select(terms.normal, across, clearance(start, edges, across) > clearance(start, edges, terms.normal));
    let fixed = inverse_masses(own) == vec4f();
    let first = vec4(true, edges, false, false);
    let fronts = extents(start, edges, normal);
    if fronts.x - fronts.y < FROZEN * terms.kept && !any(fixed) {
        return vec4f(1.0);
    }
    let behind = abs(vec4f(0.0, normal * start) - select(fronts.yyyy, fronts.xxxx, first));
    let motions = mat4x3f(motion_of(own.x), motion_of(own.y), motion_of(own.z), motion_of(own.w));
    let lengths = vec4f(length(motions[0]), length(motions[1]), length(motions[2]), length(motions[3]));
    let advances = select(normal * motions, -(normal * motions), first) + TILT * lengths;
    let wanted = advances - behind;
    let clear_way = max(fronts.x - fronts.y - terms.floor, 0.0);
    let both = most_among(wanted, first) + most_among(wanted, !first);
    if both <= clear_way {
        return vec4f();
    }
    let fair = max(clear_way * most_among(wanted, first) / both, most_among(wanted, first & fixed));
    let part = min(fair, clear_way - most_among(wanted, !first & fixed));
    let ways = max(behind + select(vec4f(clear_way - part), vec4f(part), first), vec4f());
    // Not 1 − ways / advances, which an inexact division can make negative.
    return select(vec4f(), min((advances - ways) / advances, vec4f(1.0)), !fixed & (advances > ways));
}
