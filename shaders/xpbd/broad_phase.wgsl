// Lists the pairs of primitives that may touch soon. The twin of src/solver/xpbd/cpu/broad_phase.rs.
//
// All but the first dispatch do nothing unless that one finds a particle astray.

#import layout::{
    Bounds, EASING, EASING_SPEED, HORIZON, MOST_VISITS, NONE, OVERFLOW, Pair, REST_SHARE, SweptPath, TOUCHING,
}
#import tables::{
    bounds_at, bvh_nodes_at, first_edge, first_triangle, pairs_count, primitives_at, primitives_count, roots_at,
    set_bounds, set_pairs, set_swept_paths, slack, starts_at, surfaces_at, swept_paths_at,
}
#import collision::closest_points::{clearance, from_first, gap}
#import common::arithmetic::{rounded, unit}
#import common::bindings::{counters, params, report}
#import xpbd::particles::{
    AGE, ALARM, CONTACTS, PAIRS, STALE, SUBSTEP, ask_for_slots, inverse_mass, motion_of, position, steps,
}

fn is_stale() -> bool {
    return atomicLoad(&counters.words[STALE]) != 0u;
}

fn strays(particle: u32) {
    let swept_path = swept_paths_at(particle);
    let ahead = min(f32(atomicLoad(&counters.words[AGE])) + 1.0, HORIZON);
    let astray = length(rounded(position(particle) - swept_path.anchor) + steps[particle] - ahead * swept_path.rate) > slack();
    if astray || atomicLoad(&counters.words[ALARM]) != 0u {
        atomicStore(&counters.words[STALE], 1u);
    }
}

fn anchor(particle: u32) {
    if is_stale() {
        set_swept_paths(particle, SweptPath(position(particle), motion_of(particle)));
    }
    if particle == 0u {
        atomicStore(&counters.words[AGE], select(min(atomicLoad(&counters.words[AGE]) + 1u, u32(HORIZON)), 1u, is_stale()));
        atomicStore(&counters.words[PAIRS], select(atomicLoad(&counters.words[PAIRS]), 0u, is_stale()));
        atomicAdd(&counters.words[SUBSTEP], 1u);
        atomicStore(&counters.words[CONTACTS], 0u);
        atomicStore(&counters.words[ALARM], 0u);
    }
}

fn join(a: Bounds, b: Bounds) -> Bounds {
    return Bounds(min(a.low, b.low), max(a.high, b.high));
}

fn swept(particle: u32) -> Bounds {
    let swept_path = swept_paths_at(particle);
    let later = swept_path.anchor + HORIZON * swept_path.rate;
    return Bounds(min(swept_path.anchor, later), max(swept_path.anchor, later));
}

fn is_edge(primitive: u32) -> bool {
    return primitive >= first_edge() && primitive < first_triangle();
}

fn fit(node: u32) {
    if !is_stale() {
        return;
    }
    if node < primitives_count() {
        let primitive = primitives_at(node);
        let last = select(primitive.particles.z, primitive.particles.y, is_edge(node));
        let whole = join(join(swept(primitive.particles.x), swept(primitive.particles.y)), swept(last));
        let margin = surfaces_at(primitive.surface).radius + 1.5 * slack();
        set_bounds(node, Bounds(whole.low - margin, whole.high + margin));
        return;
    }
    let bvh_node = bvh_nodes_at(node);
    var whole = bounds_at(bvh_node.first);
    for (var child = 1u; child < bvh_node.count; child++) {
        whole = join(whole, bounds_at(bvh_node.first + child));
    }
    set_bounds(node, whole);
}

fn query(primitive: u32) {
    // A run that has blown up has no neighbours left to find, and its search could take without end.
    if !is_stale() || atomicLoad(&counters.frame) != NONE {
        return;
    }
    let kind = u32(primitive >= first_edge()) + u32(primitive >= first_triangle());
    let own = bounds_at(primitive);
    var node = roots_at(2u * kind);
    var later = roots_at(2u * kind + 1u);
    for (var visits = 0u; node != NONE || later != NONE; visits++) {
        if visits == MOST_VISITS {
            report(primitives_at(primitive).particles.x, OVERFLOW);
            break;
        }
        if node == NONE {
            node = later;
            later = NONE;
        }
        let bvh_node = bvh_nodes_at(node);
        let its = bounds_at(node);
        // Each two edges are listed by the earlier.
        let hit = all(own.low <= its.high) && all(its.low <= own.high) && bvh_node.last > primitive;
        if hit && bvh_node.count == 0u {
            list_pair(select(vec2u(primitive, node), vec2u(node, primitive), kind == 2u), kind == 1u);
        }
        node = select(bvh_node.after, bvh_node.first, hit && bvh_node.count > 0u);
    }
}

fn list_pair(primitives: vec2u, edges: bool) {
    let p = primitives_at(primitives.x).particles;
    let q = primitives_at(primitives.y).particles;
    let own = select(vec4u(p.x, q), vec4u(p.xy, q.xy), edges);
    let shares_a_particle = any(own.zw == own.xx) || select(own.y == own.x, any(own.zw == own.yy), edges);
    if shares_a_particle || all(inverse_masses(own) == vec4f()) {
        return;
    }
    let first = surfaces_at(primitives_at(primitives.x).surface);
    let second = surfaces_at(primitives_at(primitives.y).surface);
    if edges && first.wraps != 0u && second.component == NONE {
        return;
    }
    let swept_paths = array(swept_paths_at(own.x), swept_paths_at(own.y), swept_paths_at(own.z), swept_paths_at(own.w));
    let start = from_first(swept_paths[0].anchor, swept_paths[1].anchor, swept_paths[2].anchor, swept_paths[3].anchor);
    let later = start + HORIZON * from_first(swept_paths[0].rate, swept_paths[1].rate, swept_paths[2].rate, swept_paths[3].rate);
    let axis = unit(gap(start, edges));
    let least = min(clearance(start, edges, axis), clearance(later, edges, axis)) - 3.0 * slack();
    var thickness = first.radius + second.radius;
    if least >= thickness {
        return;
    }
    let at_rest = from_first(starts_at(own.x).xyz, starts_at(own.y).xyz, starts_at(own.z).xyz, starts_at(own.w).xyz);
    let at_first = length(gap(at_rest, edges));
    var recovery = thickness;
    if first.component == second.component {
        thickness = min(thickness, REST_SHARE * at_first);
    } else if at_first < thickness {
        recovery = params.h * min(thickness / EASING, EASING_SPEED);
    }
    let mean = 0.5 * (first.friction + second.friction);
    let friction = select(select(mean, second.friction, second.component == NONE), first.friction, first.component == NONE);
    if least < thickness && (first.component != second.component || at_first > TOUCHING * slack()) {
        let index = atomicAdd(&counters.words[PAIRS], 1u);
        if index < pairs_count() {
            set_pairs(index, Pair(own, axis, thickness, primitives, recovery, friction));
        } else {
            ask_for_slots(index / 4u + 1u, select(own.x, own.y, first.component == NONE));
        }
    }
}

fn inverse_masses(own: vec4u) -> vec4f {
    return vec4f(inverse_mass(own.x), inverse_mass(own.y), inverse_mass(own.z), inverse_mass(own.w));
}
