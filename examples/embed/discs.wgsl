// Vertices 0 to 2 are a triangle around a particle's disc, and 3 to 5 one around the ball's.

struct View {
    // Where the solver's positions count from, and a particle's radius.
    origin: vec4f,
    ball: vec4f,
    scale: vec4f,
}

struct Corner {
    @builtin(position) place: vec4f,
    @location(0) offset: vec2f,
    @location(1) colour: vec3f,
}

@group(0) @binding(0) var<uniform> view: View;

@vertex
fn corner(@builtin(vertex_index) index: u32, @location(0) position: vec3f) -> Corner {
    let angle = 2.0943951 * f32(index);
    let offset = 2.0 * vec2f(cos(angle), sin(angle));
    let disc = select(vec4f(view.origin.xyz + position, view.origin.w), view.ball, index >= 3u);
    let colour = select(vec3f(1.0, 0.45, 0.05), vec3f(0.05, 0.2, 0.6), index >= 3u);
    return Corner(vec4f((disc.xy + disc.w * offset) * view.scale.xy, 0.0, 1.0), offset, colour);
}

@fragment
fn paint(corner: Corner) -> @location(0) vec4f {
    if length(corner.offset) > 1.0 {
        discard;
    }
    return vec4f(corner.colour, 1.0);
}
