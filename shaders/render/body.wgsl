// Rigid bodies. Each vertex finds its body's centre among the positions, and after that its rotation node; see
// src/scene/body/inertia.rs.

struct BodyCorner {
    // Where the centre started, and its radius of gyration.
    @location(0) home: vec4f,
    @location(2) point: vec3f,
    @location(3) normal: vec3f,
    @location(4) colour: vec4f,
    @location(5) center: u32,
}

fn turned(turn: vec4f, vector: vec3f) -> vec3f {
    return vector + 2.0 * cross(turn.xyz, cross(turn.xyz, vector) + turn.w * vector);
}

@vertex
fn body_vertex(corner: BodyCorner) -> Surface {
    let parameters = (positions[corner.center + 1u].xyz - corner.home.xyz) / corner.home.w;
    let turn = vec4f(2.0 * parameters, 1.0 - dot(parameters, parameters)) / (1.0 + dot(parameters, parameters));
    let point = positions[corner.center].xyz + turned(turn, corner.point);
    return Surface(to_clip(point), point, corner.center, turned(turn, corner.normal), linear(corner.colour), 0.0);
}
