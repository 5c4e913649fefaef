// Particles and spheres: a mesh made from the vertex index, or for a crowd a flat dot shaded as a ball. Other
// colliders come as triangles.

override RINGS: u32 = 12u;

const PI = 3.14159265;

struct Ball {
    @location(0) center: vec3f,
    @location(1) radii: vec2f,
    @location(2) colour: vec4f,
    @location(3) cord_colour: vec4f,
}

struct Surface {
    @builtin(position) clip: vec4f,
    @location(0) point: vec3f,
    @location(1) normal: vec3f,
    @location(2) colour: vec3f,
}

// A ball never shrinks out of sight, unless it has no radius at all.
fn visible_radius(ball: Ball) -> f32 {
    return select(0.0, max(ball.radii.x, 2.0 * THINNEST * pixel_at(ball.center)), ball.radii.x > 0.0);
}

// One strip winds from pole to pole, each ring's last pair of vertices lying on the next ring's first meridian.
@vertex
fn ball_vertex(@builtin(vertex_index) index: u32, ball: Ball) -> Surface {
    let meridians = 2u * RINGS + 1u;
    let down = PI * f32(index / 2u / meridians + index % 2u) / f32(RINGS);
    let around = PI * f32(index / 2u % meridians % (2u * RINGS)) / f32(RINGS);
    let normal = vec3f(sin(down) * cos(around), cos(down), sin(down) * sin(around));
    let point = ball.center + normal * visible_radius(ball);
    return Surface(to_clip(point), point, normal, linear(ball.colour));
}

@vertex
fn mesh_vertex(@location(2) point: vec3f, @location(3) normal: vec3f, @location(4) colour: vec4f) -> Surface {
    return Surface(to_clip(point), point, normal, linear(colour));
}

// An open mesh is seen from both sides.
@fragment
fn mesh_fragment(in: Surface) -> @location(0) vec4f {
    let facet = cross(dpdx(in.point), dpdy(in.point));
    let is_behind = dot(in.normal, facet) * dot(view.eye - in.point, facet) < 0.0;
    return lit(in.colour, normalize(select(in.normal, -in.normal, is_behind)), in.point);
}

@fragment
fn surface_fragment(in: Surface) -> @location(0) vec4f {
    return lit(in.colour, normalize(in.normal), in.point);
}

// Here `normal` carries the place within the dot.
@vertex
fn dot_vertex(@builtin(vertex_index) index: u32, ball: Ball) -> Surface {
    let corner = 2.0 * vec2f(f32(index & 1u), f32(index >> 1u)) - 1.0;
    let radius = visible_radius(ball);
    let point = ball.center + radius * (corner.x * view.right + corner.y * view.up + normalize(view.eye - ball.center));
    return Surface(to_clip(point), point, vec3f(corner, 0.0), linear(ball.colour));
}

@fragment
fn dot_fragment(in: Surface) -> @location(0) vec4f {
    let squared = dot(in.normal, in.normal);
    if squared > 1.0 {
        discard;
    }
    let normal = in.normal.x * view.right + in.normal.y * view.up + sqrt(1.0 - squared) * cross(view.right, view.up);
    return lit(in.colour, normal, in.point);
}
