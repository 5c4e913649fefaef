// Hooke springs with damping along their axes. The twin of src/cpu/springs.rs.

fn springs() {
    share();
    let to_next = segment_force(edge_to_next(), rest);
    let to_previous = force_to_previous(to_next);
    work.acceleration = select(vec3f(), (to_next - to_previous) * rest.inverse_mass, moving());
}

// How the far end of a spring lies and moves, seen from the near end.
struct Edge {
    span: vec3f,
    parting: vec3f,
}

// The pull on the near end. Coincident ends give a direction of zero, and so no force.
fn segment_force(edge: Edge, segment: Rest) -> vec3f {
    let squared = max(dot(edge.span, edge.span), SHORTEST_SQUARED);
    let inverse_length = inverseSqrt(squared);
    let direction = edge.span * inverse_length;
    var tension = segment.stiffness * (squared * inverse_length - segment.rest_length);
    if DAMPED {
        tension += segment.damping * dot(edge.parting, direction);
    }
    return select(vec3f(), direction * tension, segment.rest_length > 0.0);
}
