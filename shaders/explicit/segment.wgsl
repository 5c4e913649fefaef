// The spring between a rope's particle and the next.

#import layout::{Rest, SpringEnd}
#import explicit::particle::Edge
#ifdef OWN_FORCE
#import kernel::force::spring_force
#else
#import explicit::hooke::spring_force
#endif

fn segment_force(edge: Edge, segment: Rest) -> vec3f {
    let spring = SpringEnd(0u, segment.rest_length, segment.stiffness, segment.damping, 0u);
    return select(vec3f(), spring_force(edge, spring), segment.rest_length > 0.0);
}
