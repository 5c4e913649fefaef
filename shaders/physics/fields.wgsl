// Attractors, and the sine that drives and gusts need.

#import layout::SHORTEST_SQUARED
#import tables::{attractors_at, attractors_count}
#import common::arithmetic::rounded

// The acceleration at `place + rest`.
fn attraction(place: vec3f, rest: vec3f) -> vec3f {
    var pull = vec3f();
    for (var index = 0u; index < attractors_count(); index++) {
        let attractor = attractors_at(index);
        let toward = rounded(attractor.position - place) + (attractor.position_remainder - rest);
        let softened = dot(toward, toward) + attractor.softening * attractor.softening;
        let size = attractor.strength / softened;
        pull += select(vec3f(), toward * inverseSqrt(softened) * size, softened > SHORTEST_SQUARED);
    }
    return pull;
}

// WGSL's own sine may be off by 2⁻¹¹. This is Taylor's series within a quarter turn of zero.
fn sine_of_turns(turns: f32) -> f32 {
    let x = 6.2831853 * (abs(fract(turns - 0.25) - 0.5) - 0.25);
    let s = x * x;
    return x * (1.0 - s / 6.0 * (1.0 - s / 20.0 * (1.0 - s / 42.0 * (1.0 - s / 72.0 * (1.0 - s / 110.0)))));
}
