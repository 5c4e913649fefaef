// A course's colliders, and the velocity that follows from a corrected step. The twin of src/cpu/step_rules.rs.

fn bump() {
    for (var i = 0u; i < BUMPER_COUNT; i++) {
        let bumper = tables.bumpers[i];
        let offset = from_anchor(bumper.sphere);
        let end = rounded(offset + work.step);
        let outward = end + bumper.sphere.pole;
        let length = sqrt(max(dot(outward, outward), SHORTEST_SQUARED));
        var way_out = outward / length;
        var depth = -power(bumper.sphere, end) / (length + rest.radius + bumper.sphere.radius);
        if any(bumper.normal != vec3f()) {
            way_out = bumper.normal * select(-1.0, 1.0, dot(offset, bumper.normal) >= 0.0);
            depth = rest.radius + PLANE_GAP - dot(end, way_out);
        }
        work.step = select(work.step, (work.step + way_out * depth) * bumper.kept, depth > 0.0 && moving());
    }
}

fn pace() {
    me.kick += (work.step - rounded(full_velocity() * params.h)) / params.h;
}
