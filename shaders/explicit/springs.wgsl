// Sums the springs' forces. With hooke.wgsl, the twin of src/solver/explicit/cpu/springs.rs.

fn springs() {
    share();
    let to_next = segment_force(edge_to_next(), rest);
    var force = to_next;
    if SPRING_COUNT > 0u {
        for (var i = 0u; i < attachment.spring_count; i++) {
            let spring = tables.springs[attachment.first_spring + i];
            force += spring_force(edge_to(spring.other - page.first_particle), spring);
        }
    }
    force -= force_to_previous(to_next);
    work.acceleration = select(vec3f(), force * rest.inverse_mass, moving());
}

// How the far end of a spring lies and moves, seen from the near end.
struct Edge {
    span: vec3f,
    parting: vec3f,
}

fn segment_force(edge: Edge, segment: Rest) -> vec3f {
    let spring = SpringEnd(0u, segment.rest_length, segment.stiffness, segment.damping, 0u);
    return select(vec3f(), spring_force(edge, spring), segment.rest_length > 0.0);
}
