// Particles and spheres: a mesh made from the vertex index, or where there are very many a flat dot shaded as a ball.
// Other colliders come as triangles.

override RINGS: u32 = 12u;

// See `Style` in src/render/layout.rs.
struct Ball {
    @builtin(instance_index) instance: u32,
    @location(0) center: vec3f,
    @location(1) radii: vec2f,
    @location(2) colour: vec4f,
    @location(3) cord_colour: vec4f,
    @location(4) lay: vec3f,
    @location(5) mark: u32,
}

struct Surface {
    @builtin(position) clip: vec4f,
    @location(0) point: vec3f,
    @location(1) @interpolate(flat) mark: u32,
    @location(2) normal: vec3f,
    @location(3) colour: vec3f,
    @location(4) depth: f32,
}

fn mark_of(ball: Ball) -> u32 {
    return select(ball.mark, ball.instance, ball.mark == OWN);
}

// A ball never shrinks out of sight, unless it has no radius at all.
fn visible_radius(center: vec3f, radius: f32) -> f32 {
    return select(0.0, max(radius, view.finest * pixel_at(center)), radius > 0.0);
}

// One strip winds from pole to pole, each ring's last pair of vertices lying on the next ring's first meridian.
fn on_ball(index: u32, center: vec3f, radius: f32, colour: vec4f, mark: u32) -> Surface {
    let meridians = 2u * RINGS + 1u;
    let down = PI * f32(index / 2u / meridians + index % 2u) / f32(RINGS);
    let around = PI * f32(index / 2u % meridians % (2u * RINGS)) / f32(RINGS);
    let normal = vec3f(sin(down) * cos(around), cos(down), sin(down) * sin(around));
    let point = center + normal * radius;
    return Surface(to_clip(point), point, mark, normal, dyed(colour, mark), 0.0);
}

@vertex
fn ball_vertex(@builtin(vertex_index) index: u32, ball: Ball) -> Surface {
    // One that only rounds a cord's joint must not stand out as a ball from afar.
    let radius = select(visible_radius(ball.center, ball.radii.x), ball.radii.x, ball.radii.x <= ball.radii.y);
    return on_ball(index, ball.center, radius, ball.colour, mark_of(ball));
}

// A ball on a particle that is looked up: a pin of a cloth, or one of very many.
@vertex
fn pin_vertex(@builtin(vertex_index) index: u32, pin: Link) -> Surface {
    let center = positions[pin.ends.x].xyz;
    return on_ball(index, center, visible_radius(center, pin.shape.x), pin.colour, pin.ends.x);
}

struct Corner {
    @location(2) point: vec3f,
    @location(3) normal: vec3f,
    @location(4) colour: vec4f,
    @location(5) mark: u32,
}

@vertex
fn mesh_vertex(corner: Corner) -> Surface {
    return Surface(to_clip(corner.point), corner.point, corner.mark, corner.normal, linear(corner.colour), 0.0);
}

// An open mesh is seen from both sides.
@fragment
fn mesh_fragment(in: Surface) -> @location(0) vec4f {
    let facet = cross(dpdx(in.point), dpdy(in.point));
    let is_behind = dot(in.normal, facet) * dot(view.eye - in.point, facet) < 0.0;
    return lit(in.colour, normalize(select(in.normal, -in.normal, is_behind)), in.point, 0.0, 0.1);
}

@fragment
fn surface_fragment(in: Surface) -> @location(0) vec4f {
    return lit(in.colour, normalize(in.normal), in.point, 0.0, 0.22);
}

// Here `normal` carries the place within the dot.
@vertex
fn dot_vertex(@builtin(vertex_index) index: u32, ball: Ball) -> Surface {
    let corner = corner_of(index);
    let radius = visible_radius(ball.center, ball.radii.x);
    let toward = normalize(view.eye - ball.center) * view.lift;
    let point = ball.center + radius * (corner.x * view.right + corner.y * view.up + toward);
    let mark = mark_of(ball);
    return Surface(to_clip(point), point, mark, vec3f(corner, 0.0), dyed(ball.colour, mark), 2.0 * radius);
}

@fragment
fn dot_fragment(in: Surface) -> @location(0) vec4f {
    let squared = dot(in.normal, in.normal);
    if squared > 1.0 {
        discard;
    }
    let normal = in.normal.x * view.right + in.normal.y * view.up + sqrt(1.0 - squared) * cross(view.right, view.up);
    return lit(in.colour, normal, in.point, in.depth, 0.22);
}

// What is drawn at a pixel, plus one, and the point of it.
fn picked(mark: u32, point: vec3f) -> vec4u {
    return vec4u(mark + 1u, bitcast<vec3u>(point));
}

@fragment
fn surface_pick(in: Surface) -> @location(0) vec4u {
    return picked(in.mark, in.point);
}
