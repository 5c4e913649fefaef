// Rope segments: ribbons that face the eye, shaded as if they were round.

struct Cord {
    @builtin(position) clip: vec4f,
    @location(0) point: vec3f,
    @location(1) side: vec3f,
    @location(2) facing: vec3f,
    @location(3) colour: vec3f,
    // From −1 to 1 across the ribbon; less where it is too thin on screen to show its roundness.
    @location(4) across: f32,
}

fn cord(middle: vec3f, tangent: vec3f, radius: f32, edge: f32, colour: vec3f) -> Cord {
    let to_eye = normalize(view.eye - middle);
    let side = unit(cross(tangent, to_eye));
    let pixel = pixel_at(middle);
    // Lifted toward the eye, it lies on a surface as a round cord would, instead of cutting into it.
    let point = middle + side * edge * max(radius, THINNEST * pixel) + to_eye * radius;
    let roundness = smoothstep(0.5, 2.0, radius / pixel);
    return Cord(to_clip(point), point, side, cross(side, tangent), colour, edge * roundness);
}

fn unit(vector: vec3f) -> vec3f {
    return vector * inverseSqrt(max(dot(vector, vector), 1e-30));
}

// A particle with no segment to the next has a radius of zero, and its ribbon shrinks to a point.
@vertex
fn segment_vertex(@builtin(vertex_index) index: u32, start: Ball, @location(4) end: vec3f) -> Cord {
    let radius = start.radii.y;
    let span = select(vec3f(), end - start.center, radius > 0.0);
    let along = f32(index >> 1u);
    // Ribbons overlap a little, which closes the wedge at a bend.
    let middle = start.center + along * span + (along - 0.5) * radius * unit(span);
    return cord(middle, unit(span), radius, 2.0 * f32(index & 1u) - 1.0, linear(start.cord_colour));
}

@fragment
fn cord_fragment(in: Cord) -> @location(0) vec4f {
    let across = clamp(in.across, -1.0, 1.0);
    return lit(in.colour, unit(across * in.side + sqrt(1.0 - across * across) * in.facing), in.point);
}
