// The sky, the key light and its shadows, the backdrop and the ground.

@group(1) @binding(0) var shadows: texture_depth_2d;
@group(1) @binding(1) var nearer: sampler_comparison;

// The share of the key light that reaches a point. Whatever is within `depth` of it is taken to be its own surface.
fn sunlight(point: vec3f, normal: vec3f, depth: f32) -> f32 {
    if view.texel == 0.0 {
        return 1.0;
    }
    let clear = point + normal * (2.5 * view.texel) + view.to_light * (depth + 2.0 * view.texel);
    let seen = view.light_from_scene * vec4f(clear, 1.0);
    if any(abs(seen.xy) >= vec2f(1.0)) {
        return 1.0;
    }
    let middle = 0.5 + vec2f(0.5, -0.5) * seen.xy;
    let step = 1.0 / f32(SHADOW_TEXELS);
    let height = max(seen.z, 0.0);
    return 0.25 * (
        textureSampleCompareLevel(shadows, nearer, middle + step * vec2f(1.2, 0.5), height)
        + textureSampleCompareLevel(shadows, nearer, middle + step * vec2f(-0.5, 1.2), height)
        + textureSampleCompareLevel(shadows, nearer, middle + step * vec2f(-1.2, -0.5), height)
        + textureSampleCompareLevel(shadows, nearer, middle + step * vec2f(0.5, -1.2), height)
    );
}

// A cool sky, a warm key light, a weak lamp at the eye so that no side is ever black, a highlight and a rim.
fn lit(colour: vec3f, normal: vec3f, point: vec3f, depth: f32, gloss: f32) -> vec4f {
    if view.tint.a > 0.0 {
        return vec4f(view.tint.rgb, 1.0);
    }
    let to_eye = normalize(view.eye - point);
    let facing = clamp(dot(normal, to_eye), 0.0, 1.0);
    let sky = mix(vec3f(0.07, 0.07, 0.085), vec3f(0.19, 0.21, 0.26), 0.5 + 0.5 * normal.y) + 0.13 * facing;
    let sun = sunlight(point, normal, depth);
    let key = vec3f(0.82, 0.77, 0.68) * max(dot(normal, view.to_light), 0.0) * sun;
    let highlight = gloss * sun * pow(max(dot(normal, normalize(view.to_light + to_eye)), 0.0), 48.0);
    let rim = vec3f(0.04, 0.055, 0.08) * pow(1.0 - facing, 3.0);
    return vec4f(colour * (sky + key) + highlight + rim, 1.0);
}

struct Backdrop {
    @builtin(position) clip: vec4f,
    @location(0) point: vec3f,
}

fn corner_of(index: u32) -> vec2f {
    return 2.0 * vec2f(f32(index & 1u), f32(index >> 1u)) - 1.0;
}

@vertex
fn backdrop_vertex(@builtin(vertex_index) index: u32) -> Backdrop {
    return Backdrop(vec4f(corner_of(index), 0.0, 1.0), vec3f(corner_of(index), 0.0));
}

@fragment
fn backdrop_fragment(in: Backdrop) -> @location(0) vec4f {
    return vec4f(mix(vec3f(0.008, 0.01, 0.016), vec3f(0.018, 0.024, 0.04), 0.5 + 0.5 * in.point.y), 1.0);
}

// The ground has faded out by this many times the scene's reach.
const HORIZON = 3.5;

@vertex
fn ground_vertex(@builtin(vertex_index) index: u32) -> Backdrop {
    let corner = corner_of(index) * select(0.0, HORIZON * view.reach, view.eye.y > view.ground.y);
    let point = view.ground + vec3f(corner.x, 0.0, corner.y);
    return Backdrop(to_clip(point), point);
}

@fragment
fn ground_fragment(in: Backdrop) -> @location(0) vec4f {
    let cells = in.point.xz / view.grid;
    let width = fwidth(cells);
    // Lines fade before they run together.
    let sparse = 1.0 - smoothstep(vec2f(0.03), vec2f(0.25), width);
    let lines = max(1.0 - abs(fract(cells + 0.5) - 0.5) / width, vec2f()) * sparse;
    let shade = (0.42 + 0.58 * sunlight(in.point, vec3f(), 0.0)) * (1.0 + 0.4 * max(lines.x, lines.y));
    let near = 1.0 - smoothstep(0.6, HORIZON, distance(in.point, view.ground) / view.reach);
    return vec4f(vec3f(0.05, 0.056, 0.07) * shade, near * near);
}

// Colours are stored in sRGB and lit in linear light.
fn linear(colour: vec4f) -> vec3f {
    return pow(colour.rgb, vec3f(2.2));
}

// A particle's colour: its own, or its reading's. What has no fourth number keeps its own.
fn dyed(colour: vec4f, particle: u32) -> vec3f {
    if view.top == 0.0 || colour.a == 0.0 {
        return linear(colour);
    }
    var stops = PALETTE;
    let place = clamp(readings[particle] / view.top, 0.0, 0.9999) * f32(STOPS - 1u);
    return linear(vec4f(mix(stops[u32(place)], stops[u32(place) + 1u], fract(place)), 1.0));
}
