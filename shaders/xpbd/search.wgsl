// Lists the pairs of facets that may touch soon. The twin of src/cpu/xpbd/search.rs.
//
// All but the first dispatch do nothing unless that one finds a bead astray.

fn is_stale() -> bool {
    return atomicLoad(&tally.stale) != 0u;
}

fn strays(bead: u32) {
    let course = scratch.courses[bead];
    let ahead = min(f32(atomicLoad(&tally.age)) + 1.0, HORIZON);
    let astray = length(rounded(position(bead) - course.anchor) + steps[bead] - ahead * course.rate) > SLACK;
    if astray || atomicLoad(&tally.alarm) != 0u {
        atomicStore(&tally.stale, 1u);
    }
}

fn anchor(bead: u32) {
    if is_stale() {
        scratch.courses[bead] = Course(position(bead), motion_of(bead));
    }
    if bead == 0u {
        atomicStore(&tally.age, select(min(atomicLoad(&tally.age) + 1u, u32(HORIZON)), 1u, is_stale()));
        atomicStore(&tally.pairs, select(atomicLoad(&tally.pairs), 0u, is_stale()));
        atomicAdd(&tally.substep, 1u);
        atomicStore(&tally.contacts, 0u);
        atomicStore(&tally.alarm, 0u);
    }
}

fn join(a: Bounds, b: Bounds) -> Bounds {
    return Bounds(min(a.low, b.low), max(a.high, b.high));
}

fn swept(bead: u32) -> Bounds {
    let course = scratch.courses[bead];
    let later = course.anchor + HORIZON * course.rate;
    return Bounds(min(course.anchor, later), max(course.anchor, later));
}

fn is_edge(facet: u32) -> bool {
    return facet >= FIRST_EDGE && facet < FIRST_TRIANGLE;
}

fn fit(node: u32) {
    if !is_stale() {
        return;
    }
    if node < FACET_COUNT {
        let facet = tables.facets[node];
        let last = select(facet.beads.z, facet.beads.y, is_edge(node));
        let whole = join(join(swept(facet.beads.x), swept(facet.beads.y)), swept(last));
        let margin = tables.skins[facet.skin].radius + 1.5 * SLACK;
        scratch.bounds[node] = Bounds(whole.low - margin, whole.high + margin);
        return;
    }
    let branch = tables.branches[node];
    var whole = scratch.bounds[branch.first];
    for (var child = 1u; child < branch.count; child++) {
        whole = join(whole, scratch.bounds[branch.first + child]);
    }
    scratch.bounds[node] = whole;
}

fn seek(facet: u32) {
    // A run that has blown up has no neighbours left to find, and its search could take without end.
    if !is_stale() || atomicLoad(&tally.frame) != NONE {
        return;
    }
    let kind = u32(facet >= FIRST_EDGE) + u32(facet >= FIRST_TRIANGLE);
    let own = scratch.bounds[facet];
    var node = tables.roots[2u * kind];
    var later = tables.roots[2u * kind + 1u];
    for (var visits = 0u; node != NONE || later != NONE; visits++) {
        if visits == MOST_VISITS {
            report(tables.facets[facet].beads.x, CROWDED);
            break;
        }
        if node == NONE {
            node = later;
            later = NONE;
        }
        let branch = tables.branches[node];
        let its = scratch.bounds[node];
        // Each two edges are listed by the earlier.
        let hit = all(own.low <= its.high) && all(its.low <= own.high) && branch.last > facet;
        if hit && branch.count == 0u {
            list_pair(select(vec2u(facet, node), vec2u(node, facet), kind == 2u), kind == 1u);
        }
        node = select(branch.after, branch.first, hit && branch.count > 0u);
    }
}

fn list_pair(facets: vec2u, edges: bool) {
    let p = tables.facets[facets.x].beads;
    let q = tables.facets[facets.y].beads;
    let own = select(vec4u(p.x, q), vec4u(p.xy, q.xy), edges);
    let shares_a_bead = any(own.zw == own.xx) || select(own.y == own.x, any(own.zw == own.yy), edges);
    if shares_a_bead || all(inverse_masses(own) == vec4f()) {
        return;
    }
    let first = tables.skins[tables.facets[facets.x].skin];
    let second = tables.skins[tables.facets[facets.y].skin];
    let courses = array(scratch.courses[own.x], scratch.courses[own.y], scratch.courses[own.z], scratch.courses[own.w]);
    let start = from_first(courses[0].anchor, courses[1].anchor, courses[2].anchor, courses[3].anchor);
    let later = start + HORIZON * from_first(courses[0].rate, courses[1].rate, courses[2].rate, courses[3].rate);
    let axis = unit(gap(start, edges));
    let least = min(clearance(start, edges, axis), clearance(later, edges, axis)) - 3.0 * SLACK;
    var thickness = first.radius + second.radius;
    if least >= thickness {
        return;
    }
    let at_rest = from_first(tables.starts[own.x], tables.starts[own.y], tables.starts[own.z], tables.starts[own.w]);
    let at_first = length(gap(at_rest, edges));
    var recovery = thickness;
    if first.body == second.body {
        thickness = min(thickness, KIN * at_first);
    } else if at_first < thickness {
        recovery = params.h * min(thickness / EASING, EASING_SPEED);
    }
    let mean = 0.5 * (first.friction + second.friction);
    let friction = select(select(mean, second.friction, second.body == NONE), first.friction, first.body == NONE);
    if least < thickness && (first.body != second.body || at_first > TOUCHING * SLACK) {
        let index = atomicAdd(&tally.pairs, 1u);
        if index / 4u < slot_count() {
            scratch.slots[index / 4u].pairs[index % 4u] = Pair(own, axis, thickness, facets, recovery, friction);
        } else {
            ask_for_slots(index / 4u + 1u, select(own.x, own.y, first.body == NONE));
        }
    }
}

fn inverse_masses(own: vec4u) -> vec4f {
    return vec4f(inverse_mass(own.x), inverse_mass(own.y), inverse_mass(own.z), inverse_mass(own.w));
}
