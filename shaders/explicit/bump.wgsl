// A course's colliders, and the velocity that follows from a corrected step. The twin of
// src/solver/explicit/cpu/step_rules.rs.

#import layout::{PLANE_GAP, SHORTEST_SQUARED}
#import tables::{course_colliders_at, course_colliders_count}
#import common::arithmetic::rounded
#import common::bindings::params
#import explicit::contact::{from_anchor, power}
#import explicit::particle::{full_velocity, me, moving, rest, work}

fn bump() {
    for (var i = 0u; i < course_colliders_count(); i++) {
        let course_collider = course_colliders_at(i);
        let offset = from_anchor(course_collider.sphere);
        let end = rounded(offset + work.step);
        let outward = end + course_collider.sphere.pole;
        let length = sqrt(max(dot(outward, outward), SHORTEST_SQUARED));
        var way_out = outward / length;
        var depth = -power(course_collider.sphere, end) / (length + rest.radius + course_collider.sphere.radius);
        if any(course_collider.normal != vec3f()) {
            way_out = course_collider.normal * select(-1.0, 1.0, dot(offset, course_collider.normal) >= 0.0);
            depth = rest.radius + PLANE_GAP - dot(end, way_out);
        }
        work.step = select(work.step, (work.step + way_out * depth) * course_collider.kept, depth > 0.0 && moving());
    }
}

fn pace() {
    me.kick += (work.step - rounded(full_velocity() * params.h)) / params.h;
}
