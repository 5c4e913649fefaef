// Carts: one mesh, stood on the piece of track that each is on.

// For each piece of track, the direction along it and then the one across it.
@group(0) @binding(2) var<storage, read> piece_axes: array<vec4f>;

struct Cart {
    @location(0) particle: u32,
    @location(1) size: f32,
    @location(2) point: vec3f,
    @location(3) normal: vec3f,
    @location(4) colour: vec4f,
}

@vertex
fn cart_vertex(cart: Cart) -> Surface {
    let place = positions[cart.particle];
    let along = piece_axes[2u * u32(place.w)].xyz;
    let across = piece_axes[2u * u32(place.w) + 1u].xyz;
    let axes = mat3x3f(along, cross(across, along), across);
    let point = place.xyz + axes * cart.point * cart.size;
    return Surface(to_clip(point), point, cart.particle, axes * cart.normal, linear(cart.colour), 0.0);
}
