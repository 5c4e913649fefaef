// Lists the pairs of primitives that may touch soon. The twin of src/solver/xpbd/cpu/broad_phase.rs.
//
// All but the first dispatch do nothing unless that one finds a particle astray.

fn is_stale() -> bool {
    return atomicLoad(&counters.stale) != 0u;
}

fn strays(particle: u32) {
    let swept_path = scratch.swept_paths[particle];
    let ahead = min(f32(atomicLoad(&counters.age)) + 1.0, HORIZON);
    let astray = length(rounded(position(particle) - swept_path.anchor) + steps[particle] - ahead * swept_path.rate) > SLACK;
    if astray || atomicLoad(&counters.alarm) != 0u {
        atomicStore(&counters.stale, 1u);
    }
}

fn anchor(particle: u32) {
    if is_stale() {
        scratch.swept_paths[particle] = SweptPath(position(particle), motion_of(particle));
    }
    if particle == 0u {
        atomicStore(&counters.age, select(min(atomicLoad(&counters.age) + 1u, u32(HORIZON)), 1u, is_stale()));
        atomicStore(&counters.pairs, select(atomicLoad(&counters.pairs), 0u, is_stale()));
        atomicAdd(&counters.substep, 1u);
        atomicStore(&counters.contacts, 0u);
        atomicStore(&counters.alarm, 0u);
    }
}

fn join(a: Bounds, b: Bounds) -> Bounds {
    return Bounds(min(a.low, b.low), max(a.high, b.high));
}

fn swept(particle: u32) -> Bounds {
    let swept_path = scratch.swept_paths[particle];
    let later = swept_path.anchor + HORIZON * swept_path.rate;
    return Bounds(min(swept_path.anchor, later), max(swept_path.anchor, later));
}

fn is_edge(primitive: u32) -> bool {
    return primitive >= FIRST_EDGE && primitive < FIRST_TRIANGLE;
}

fn fit(node: u32) {
    if !is_stale() {
        return;
    }
    if node < PRIMITIVE_COUNT {
        let primitive = tables.primitives[node];
        let last = select(primitive.particles.z, primitive.particles.y, is_edge(node));
        let whole = join(join(swept(primitive.particles.x), swept(primitive.particles.y)), swept(last));
        let margin = tables.surfaces[primitive.surface].radius + 1.5 * SLACK;
        scratch.bounds[node] = Bounds(whole.low - margin, whole.high + margin);
        return;
    }
    let bvh_node = tables.bvh_nodes[node];
    var whole = scratch.bounds[bvh_node.first];
    for (var child = 1u; child < bvh_node.count; child++) {
        whole = join(whole, scratch.bounds[bvh_node.first + child]);
    }
    scratch.bounds[node] = whole;
}

fn query(primitive: u32) {
    // A run that has blown up has no neighbours left to find, and its search could take without end.
    if !is_stale() || atomicLoad(&counters.frame) != NONE {
        return;
    }
    let kind = u32(primitive >= FIRST_EDGE) + u32(primitive >= FIRST_TRIANGLE);
    let own = scratch.bounds[primitive];
    var node = tables.roots[2u * kind];
    var later = tables.roots[2u * kind + 1u];
    for (var visits = 0u; node != NONE || later != NONE; visits++) {
        if visits == MOST_VISITS {
            report(tables.primitives[primitive].particles.x, OVERFLOW);
            break;
        }
        if node == NONE {
            node = later;
            later = NONE;
        }
        let bvh_node = tables.bvh_nodes[node];
        let its = scratch.bounds[node];
        // Each two edges are listed by the earlier.
        let hit = all(own.low <= its.high) && all(its.low <= own.high) && bvh_node.last > primitive;
        if hit && bvh_node.count == 0u {
            list_pair(select(vec2u(primitive, node), vec2u(node, primitive), kind == 2u), kind == 1u);
        }
        node = select(bvh_node.after, bvh_node.first, hit && bvh_node.count > 0u);
    }
}

fn list_pair(primitives: vec2u, edges: bool) {
    let p = tables.primitives[primitives.x].particles;
    let q = tables.primitives[primitives.y].particles;
    let own = select(vec4u(p.x, q), vec4u(p.xy, q.xy), edges);
    let shares_a_particle = any(own.zw == own.xx) || select(own.y == own.x, any(own.zw == own.yy), edges);
    if shares_a_particle || all(inverse_masses(own) == vec4f()) {
        return;
    }
    let first = tables.surfaces[tables.primitives[primitives.x].surface];
    let second = tables.surfaces[tables.primitives[primitives.y].surface];
    let swept_paths = array(scratch.swept_paths[own.x], scratch.swept_paths[own.y], scratch.swept_paths[own.z], scratch.swept_paths[own.w]);
    let start = from_first(swept_paths[0].anchor, swept_paths[1].anchor, swept_paths[2].anchor, swept_paths[3].anchor);
    let later = start + HORIZON * from_first(swept_paths[0].rate, swept_paths[1].rate, swept_paths[2].rate, swept_paths[3].rate);
    let axis = unit(gap(start, edges));
    let least = min(clearance(start, edges, axis), clearance(later, edges, axis)) - 3.0 * SLACK;
    var thickness = first.radius + second.radius;
    if least >= thickness {
        return;
    }
    let at_rest = from_first(tables.starts[own.x], tables.starts[own.y], tables.starts[own.z], tables.starts[own.w]);
    let at_first = length(gap(at_rest, edges));
    var recovery = thickness;
    if first.component == second.component {
        thickness = min(thickness, REST_SHARE * at_first);
    } else if at_first < thickness {
        recovery = params.h * min(thickness / EASING, EASING_SPEED);
    }
    let mean = 0.5 * (first.friction + second.friction);
    let friction = select(select(mean, second.friction, second.component == NONE), first.friction, first.component == NONE);
    if least < thickness && (first.component != second.component || at_first > TOUCHING * SLACK) {
        let index = atomicAdd(&counters.pairs, 1u);
        if index / 4u < slot_count() {
            scratch.slots[index / 4u].pairs[index % 4u] = Pair(own, axis, thickness, primitives, recovery, friction);
        } else {
            ask_for_slots(index / 4u + 1u, select(own.x, own.y, first.component == NONE));
        }
    }
}

fn inverse_masses(own: vec4u) -> vec4f {
    return vec4f(inverse_mass(own.x), inverse_mass(own.y), inverse_mass(own.z), inverse_mass(own.w));
}
