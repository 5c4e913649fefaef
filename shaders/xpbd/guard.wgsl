// Shortens steps that would take one facet through another. The twin of `guard` in src/cpu/xpbd/pairs.rs.

fn guard(index: u32) {
    let pair = pair_at(index);
    let passage = passage_of(pair);
    if least_clearance(passage, pair.axis) < FLOOR * pair.thickness && is_whole(pair) {
        let terms = terms_of(passage, pair);
        if !terms.touching && separation(passage, terms, gap(passage.end, passage.edges)) < terms.floor {
            atomicStore(&tally.alarm, 1u);
        }
    }
}

fn alarmed_count() -> u32 {
    return pair_count() * atomicLoad(&tally.alarm);
}

fn most_among(values: vec4f, among: vec4<bool>) -> f32 {
    let own = select(vec4f(), values, among);
    return max(max(max(own.x, own.y), max(own.z, own.w)), 0.0);
}

fn hold(index: u32) {
    let pair = pair_at(index);
    let passage = passage_of(pair);
    let terms = terms_of(passage, pair);
    if is_whole(pair) && !terms.touching && terms.gap < terms.kept + 2.0 * SLACK {
        // Positive numbers have the order of their bits.
        let held = bitcast<vec4u>(shares_held(pair.beads, passage.start, passage.edges, terms));
        atomicMax(&tally.loads[pair.beads.x].held, held.x);
        atomicMax(&tally.loads[pair.beads.y].held, held.y);
        atomicMax(&tally.loads[pair.beads.z].held, held.z);
        atomicMax(&tally.loads[pair.beads.w].held, held.w);
    }
}

fn shares_held(own: vec4u, start: Corners, edges: bool, terms: Terms) -> vec4f {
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
    let room = max(fronts.x - fronts.y - terms.floor, 0.0);
    let both = most_among(wanted, first) + most_among(wanted, !first);
    if both <= room {
        return vec4f();
    }
    let fair = max(room * most_among(wanted, first) / both, most_among(wanted, first & fixed));
    let part = min(fair, room - most_among(wanted, !first & fixed));
    let ways = max(behind + select(vec4f(room - part), vec4f(part), first), vec4f());
    // Not 1 − ways / advances, which an inexact division can make negative.
    return select(vec4f(), min((advances - ways) / advances, vec4f(1.0)), !fixed & (advances > ways));
}
