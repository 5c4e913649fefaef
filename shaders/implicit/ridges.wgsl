// Finds the ridges of colliders and lines that a segment bends round. Places count from its first end. The twin of `Approach` in
// src/scene/wrap.rs.

#import layout::{ALONG_A_RIDGE, FLAT_RADIUS, HAS_LINES, Hook, MOST_VISITS, NONE, NO_STOP, OVERFLOW, WRAPPED_RADIUS, Wrap}
#import tables::{materials_at, primitive_tree_at, ridges_at, ridges_count, seats_at, solids_at, solids_count}
#import collision::closest_points::closest_on_segments
#import collision::shapes::own_surface
#import collision::tree::next_collider
#import common::arithmetic::{squared, unit, unit_or}
#import implicit::bent::{EIGHTH_TURN, is_line, tangent, turned_about}
#import implicit::clock::kinematic_now
#import implicit::colliders::{next_in_tree, reach_of}
#import implicit::nodes::{between, constants, ends_of, iterates, report_node, slot_of, states, step_of}
#import physics::friction::tangential
#import physics::kinematics::from_solid

// A ridge in the world's axes, and the search that has come to it.
struct Found {
    start: vec3f,
    radius: f32,
    span: vec3f,
    // A seat's key, if it is a line's.
    solid: u32,
    has_ended: bool,
    outward: vec3f,
    has_free_ends: bool,
    moved: vec3f,
    travel: f32,
    // The segment's first end in the solid's own axes; and the nodes of its tree that are left, and that were visited.
    place: vec3f,
    walk: vec3u,
}

fn before_the_first() -> Found {
    var found = Found();
    found.solid = NONE;
    return found;
}

fn next_ridge(node: u32, last: Found) -> Found {
    let ends = ends_of(node);
    let thickness = materials_at(constants[node].material).radius;
    let half = 0.5 * max(iterates[slot_of(node)].length, iterates[slot_of(node)].rest_length);
    var found = last;
    // A segment that has a seat looks no further.
    if HAS_LINES && seats_at(node).key != NONE {
        let seat = seats_at(node);
        let travel = max(distance(step_of(ends.x), seat.moved), distance(step_of(ends.y), seat.moved));
        return Found(
            seat.point - seat.along, WRAPPED_RADIUS * seat.thickness, 2.0 * seat.along, seat.key, last.solid != NONE, vec3f(),
            false, seat.moved, travel, vec3f(), vec3u(),
        );
    }
    found.has_ended = true;
    while ridges_count() > 0u {
        let opens = found.walk.x >= found.walk.y;
        if opens {
            found.solid = next_collider(found.solid + 1u, states[ends.x].position, reach_of(node));
        }
        if found.solid >= solids_count() {
            break;
        }
        let solid = solids_at(found.solid);
        let axes = mat3x3f(solid.x_axis, solid.y_axis, solid.z_axis);
        if opens {
            let kinematic = kinematic_now(solid.kinematic);
            found.moved = kinematic.change;
            found.travel = max(distance(step_of(ends.x), found.moved), distance(step_of(ends.y), found.moved));
            found.place = from_solid(solid, kinematic, states[ends.x].position, states[ends.x].remainder) * axes;
        }
        let middle = found.place + (0.5 * iterates[slot_of(node)].span) * axes;
        let reach = half + 2.0 * (thickness + found.travel);
        if opens && solid.ridges != NONE && own_surface(solid, middle).w <= reach {
            found.walk = vec3u(solid.ridges, primitive_tree_at(solid.ridges).after, found.walk.z);
        }
        var walk = found.walk;
        let at = next_in_tree(&walk, middle, reach);
        found.walk = walk;
        if walk.z > MOST_VISITS {
            report_node(constants[node].component, constants[node].a, OVERFLOW);
            break;
        }
        if at != NONE {
            let ridge = ridges_at(at);
            found.start = axes * (ridge.start - found.place);
            found.span = axes * ridge.span;
            found.outward = axes * ridge.outward;
            found.radius = solid.radius + WRAPPED_RADIUS * thickness;
            found.has_free_ends = ridge.has_free_ends != 0u;
            found.has_ended = false;
            break;
        }
    }
    return found;
}

// Its key is `NONE` if there is none. So is the hook's, if the segment was straight.
fn nearest_ridge(node: u32, hook: Hook) -> Wrap {
    let span = iterates[slot_of(node)].span;
    let rest_length = iterates[slot_of(node)].rest_length;
    let is_hooked = hook.key != NONE && (!is_line(hook.key) || seats_at(node).key != NONE);
    let probe = select(vec3f(), 0.5 * span + hook.apex, is_hooked);
    let probed = select(span, vec3f(), is_hooked);
    var best = before_the_first();
    var least = 1e38;
    var share = 0.0;
    var normal = vec3f();
    var found = before_the_first();
    loop {
        found = next_ridge(node, found);
        if found.has_ended {
            break;
        }
        let shares = closest_on_segments(probed, found.span, probe - found.start, ALONG_A_RIDGE);
        let way = (probe - found.start) + probed * shares.x - found.span * shares.y;
        let sideways = cross(unit(found.span), found.outward);
        let faces = mat2x3f(found.outward + sideways, found.outward - sideways);
        let least_height = vec2f(-found.radius);
        let cuts = any((-found.start * faces > least_height) & (((span - found.start) * faces).yx > least_height));
        let side = select(1.0, -1.0, !is_hooked && dot(unit(way), found.outward) < -0.71 && cuts);
        let step = between(step_of(ends_of(node).x), step_of(ends_of(node).y), shares.x) - found.moved;
        let gap = side * (length(way) + select(dot(unit(way), step), 0.0, is_hooked)) - found.radius;
        let slack = 0.5 * found.travel + select(rest_length / 50.0, found.radius, is_hooked);
        if gap < min(slack, least) && found.radius < FLAT_RADIUS * rest_length {
            best = found;
            least = gap;
            share = shares.y;
            normal = unit(way) * side;
        }
    }
    var wrap = Wrap();
    wrap.key = NONE;
    wrap.pivot = best.start + best.span * share;
    wrap.radius = best.radius;
    wrap.angle = select(0.0, hook.angle, is_hooked);
    normal = select(normal, hook.normal, is_hooked);
    let is_inside = share > 0.0 && share < 1.0 && any(best.span != vec3f());
    let onward = select(cross(normal, span), hook.axis, wrap.angle > 2.0 * EIGHTH_TURN);
    let legs = mat2x3f(-wrap.pivot, span - wrap.pivot);
    let plane = cross(legs[0], legs[1]);
    let is_opposite = dot(legs[0], legs[1]) < 0.0 && length(plane) < 0.05 * length(legs[0]) * length(legs[1]);
    let slips_off = !is_inside && best.has_free_ends && is_hooked && dot(plane, onward) < 0.0;
    let axis = select(select(plane, cross(normal, span), is_opposite || !is_hooked), best.span, is_inside);
    wrap.axis = unit_or(select(axis, -axis, dot(axis, onward) < 0.0), vec3f());
    normal = unit_or(tangential(normal, wrap.axis), vec3f());
    if best.solid == NONE || slips_off || all(wrap.axis == vec3f()) || all(normal == vec3f()) {
        return wrap;
    }
    wrap = hull(node, wrap, normal, best);
    wrap.key = best.solid;
    wrap.moved = best.moved;
    if is_line(best.solid) {
        wrap.coefficient = seats_at(node).friction;
    } else {
        wrap.coefficient = solids_at(best.solid).friction;
    }
    wrap.reach_a = sqrt(0.5 * wrap.radius * (1.0 - WRAPPED_RADIUS) * materials_at(constants[node].material).radius);
    wrap.reach_b = wrap.reach_a;
    wrap.stops = vec2f(NO_STOP);
    return wrap;
}

// How far a tangent from an end would turn inward to touch a cylinder. It grows with the angle.
fn lateness(end: vec3f, normal: vec3f, axis: vec3f, point: vec3f, radius: f32) -> f32 {
    let own = tangent(tangential(end - point, axis), axis, radius).xyz;
    let sine = dot(axis, cross(normal, own));
    return select(2.0 - sine, sine, dot(own, normal) > 0.0);
}

fn hull(node: u32, one: Wrap, normal: vec3f, nearest: Found) -> Wrap {
    let span = iterates[slot_of(node)].span;
    let axis = one.axis;
    let sideways = unit_or(cross(span, normal), axis);
    let normals = mat2x3f(turned_about(normal, axis, -0.5 * one.angle), turned_about(normal, axis, 0.5 * one.angle));
    let steps = mat2x3f(step_of(ends_of(node).x) - nearest.moved, step_of(ends_of(node).y) - nearest.moved);
    let first = select(vec3f(), steps[0], dot(cross(axis, normals[0]), steps[0]) < 0.0);
    let second = span + select(vec3f(), steps[1], dot(cross(axis, normals[1]), steps[1]) > 0.0);
    let longest = iterates[slot_of(node)].rest_length + 2.0 * (nearest.travel + one.radius);
    var pivots = mat2x3f(one.pivot, one.pivot);
    var top = one.pivot;
    var earliest =
        vec2f(lateness(first, normals[0], axis, top, one.radius), lateness(second, normals[1], -axis, top, one.radius));
    var found = before_the_first();
    loop {
        found = next_ridge(node, found);
        if found.has_ended {
            break;
        }
        let slope = dot(found.span, sideways);
        let share = -dot(found.start, sideways) / select(slope, 1.0, slope == 0.0);
        let point = found.start + found.span * share;
        if found.radius == one.radius && slope != 0.0 && share >= 0.0 && share <= 1.0
            && length(point) + distance(point, span) < longest && dot(point, normals[0]) < 0.0
            && dot(point - span, normals[1]) < 0.0 && dot(point - one.pivot, normal) < 0.5 * one.radius {
            let own = vec2f(
                lateness(first, normals[0], axis, point, one.radius), lateness(second, normals[1], -axis, point, one.radius)
            );
            pivots = mat2x3f(select(pivots[0], point, own.x < earliest.x), select(pivots[1], point, own.y < earliest.y));
            earliest = min(earliest, own);
            top = select(top, point, dot(point - top, normal) > 0.0);
        }
    }
    var wrap = one;
    let across = tangential(pivots[1] - pivots[0], axis);
    if dot(across, cross(axis, normal)) < 0.01 * one.radius {
        wrap.pivot = select(one.pivot, pivots[0], all(pivots[0] == pivots[1]));
        return wrap;
    }
    let up = tangential(top - pivots[0], axis);
    let area = dot(axis, cross(up, across));
    let sides = vec2f(length(up), distance(up, across));
    wrap.pivot = pivots[0];
    if area < 1e-3 * one.radius * length(across) || min(sides.x, sides.y) < 0.25 * max(sides.x, sides.y) {
        wrap.between = across;
        return wrap;
    }
    let centre = cross(axis, across * squared(up) - up * squared(across)) * (-0.5 / area);
    wrap.pivot += centre;
    wrap.radius += length(centre);
    return wrap;
}
