// Stands in for shaders/explicit/hooke.wgsl, and calls a user's force.

#import user
#import layout::{DAMPED, SHORTEST_SQUARED, SpringEnd}
#import explicit::particle::Edge

fn spring_force(edge: Edge, spring: SpringEnd) -> vec3f {
    let squared = dot(edge.span, edge.span);
    let parting = select(vec3f(), edge.parting, DAMPED);
    let force = user::spring_force(user::Spring(edge.span, parting, spring.rest_length, spring.stiffness, spring.damping));
    let pushes = squared <= spring.rest_length * spring.rest_length || dot(force, edge.span) < 0.0;
    return select(force, vec3f(), squared <= SHORTEST_SQUARED || (spring.pull_only != 0u && pushes));
}
