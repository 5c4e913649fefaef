// Hooke's law with damping along the axis. A user's kernel can replace it.

#import layout::{DAMPED, SHORTEST_SQUARED, SpringEnd}
#import explicit::particle::Edge

// The pull on the near end. Coincident ends give a direction of zero, and so no force.
fn spring_force(edge: Edge, spring: SpringEnd) -> vec3f {
    let squared = max(dot(edge.span, edge.span), SHORTEST_SQUARED);
    let inverse_length = inverseSqrt(squared);
    let direction = edge.span * inverse_length;
    let elongation = squared * inverse_length - spring.rest_length;
    var tension = spring.stiffness * elongation;
    if DAMPED {
        tension += spring.damping * dot(edge.parting, direction);
    }
    let slack = spring.pull_only != 0u && (elongation <= 0.0 || tension < 0.0);
    return direction * select(tension, 0.0, slack);
}
