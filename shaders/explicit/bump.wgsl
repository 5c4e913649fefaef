// A course's colliders, and the velocity that follows from a corrected step. The twin of src/solver/explicit/cpu/step_rules.rs.

fn bump() {
    for (var i = 0u; i < COURSE_COLLIDER_COUNT; i++) {
        let course_collider = tables.course_colliders[i];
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
