// Cloth: each particle's normal is the mean of those of its triangles, and the two sides have their own colours.

// For each particle in turn, the other two corners of each of its triangles.
@group(0) @binding(3) var<storage, read> fans: array<vec2u>;

struct Woven {
    @builtin(position) clip: vec4f,
    @location(0) point: vec3f,
    @location(1) normal: vec3f,
    @location(2) front: vec3f,
    @location(3) back: vec3f,
    @location(4) @interpolate(flat) place: vec3u,
}

// `place` is its particle, and its first and last row in `fans`.
@vertex
fn cloth_vertex(@location(0) place: vec3u, @location(1) front: vec4f, @location(2) back: vec4f) -> Woven {
    let point = positions[place.x].xyz;
    var normal = vec3f();
    for (var row = place.y; row < place.z; row++) {
        normal += unit(cross(positions[fans[row].x].xyz - point, positions[fans[row].y].xyz - point));
    }
    // A thin cloth lies closer to a solid than depths can tell apart, so it is drawn a little toward the eye.
    let lifted = point + normalize(view.eye - point) * (2.0 * view.lift * pixel_at(point));
    return Woven(to_clip(lifted), point, unit(normal), dyed(front, place.x), dyed(back, place.x), place);
}

@fragment
fn cloth_fragment(in: Woven, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let normal = unit(select(-in.normal, in.normal, is_front));
    let colour = select(in.back, in.front, is_front);
    // Some of the light on its other side comes through.
    let through = 0.16 * max(-dot(normal, view.to_light), 0.0) * sunlight(in.point, -normal, 2.0 * view.texel);
    return lit(colour, normal, in.point, 2.0 * view.texel, 0.03) + vec4f(colour * through, 0.0);
}

// A triangle knows only its first corner, and the other two are among that one's neighbours.
@fragment
fn cloth_pick(in: Woven) -> @location(0) vec4u {
    var nearest = in.place.x;
    for (var at = 2u * in.place.y; at < 2u * in.place.z; at++) {
        let other = fans[at / 2u][at % 2u];
        if distance(positions[other].xyz, in.point) < distance(positions[nearest].xyz, in.point) {
            nearest = other;
        }
    }
    return picked(nearest, in.point);
}
