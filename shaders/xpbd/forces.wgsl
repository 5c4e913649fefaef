// Gravity, air, pressure, bending and shear. The twin of src/solver/xpbd/cpu/lists/forces.rs.
//
// Each ring finds its moments, and then each particle gathers the forces of the elements that it is in. So they need no
// colours.

#import layout::{CAN_PART, COASTS, FUSED, HOLD, Moments, OF_A_QUAD, OF_A_SPOKE, OF_ITS_RING, SHORTEST_SQUARED}
#import tables::{
    held_forces_at, incidences_at, incidences_count, incidence_starts_at, moments_at, pace_at, quad_supports_at, quads_at,
    quads_count, rings_at, rings_count, set_held_forces, set_moments, spoke_supports_at, spokes_at, triangle_supports_at,
    triangles_at, triangles_count,
}
#import common::bindings::{params, substep}
#import xpbd::laws::{moment, on_a_face, predicted}
#import xpbd::particles::{
    any_has_parted, edge, has_parted, inverse_mass, inverse_masses, material_of, particles, position, remainder, state_of,
    steps,
}

// Whether the forces of the substep before still hold.
fn is_held() -> bool {
    return is_held_after(substep());
}

fn is_held_after(substeps: u32) -> bool {
    return HOLD > 1u && (pace_at(0u).done + substeps) % HOLD != 0u;
}

// The time to the middle of the hold.
fn lead() -> f32 {
    return 0.5 * f32(HOLD - 1u) * params.h;
}

fn midway(particle: u32) -> vec3f {
    return position(particle) + lead() * particles[particle].velocity;
}

fn edge_midway(start: u32, end: u32) -> mat2x3f {
    let now = edge(start, end);
    return mat2x3f(now[0] + lead() * now[1], now[1]);
}

fn find_moments(index: u32) {
    let ring = rings_at(index);
    var along = mat2x3f();
    var across = mat2x3f();
    var twist = mat2x3f();
    var whole = 1.0;
    for (var at = ring.first_spoke; at < ring.first_spoke + ring.spokes; at++) {
        let spoke = spokes_at(at);
        let way = edge_midway(ring.centre, spoke.ends ^ ring.centre);
        along += way * spoke.weights.x;
        across += way * spoke.weights.y;
        twist += way * spoke.weights.z;
        if CAN_PART && has_parted(spoke_supports_at(at)) {
            whole = 0.0;
        }
    }
    set_moments(ring.centre, Moments(
        whole * moment(along, ring.curls.x, ring.lag),
        whole * moment(across, ring.curls.y, ring.lag),
        whole * moment(twist, ring.curls.z, ring.lag),
    ));
}

fn moments_of(centre: u32) -> mat3x3f {
    let own = moments_at(centre);
    return mat3x3f(own.along, own.across, own.twist);
}

fn of_its_ring(index: u32) -> vec3f {
    let ring = rings_at(index);
    var weights = vec3f();
    for (var at = ring.first_spoke; at < ring.first_spoke + ring.spokes; at++) {
        weights += spokes_at(at).weights;
    }
    return moments_of(ring.centre) * weights;
}

fn of_a_quad(index: u32, particle: u32, bends: bool, blows: bool) -> vec3f {
    if CAN_PART && (any_has_parted(quad_supports_at(index).xyz) || has_parted(quad_supports_at(index).w)) {
        return vec3f();
    }
    let quad = quads_at(index);
    let own = quad.particles;
    let b = edge_midway(own.x, own.y);
    let c = edge_midway(own.x, own.z);
    let d = edge_midway(own.x, own.w);
    let second = d - c;
    var force = vec3f();
    if blows {
        let masses = inverse_masses(own);
        let mean = (b + c + d) * 0.25;
        let lightest = max(max(masses.x, masses.y), max(masses.z, masses.w));
        let velocity = particles[own.x].velocity + mean[1];
        force = 0.25 * on_a_face(material_of(particle), midway(own.x) + mean[0], velocity, 0.5 * cross(second[0], b[0]), lightest);
    }
    if bends {
        let corner = select(vec4f(), vec4f(1.0), own == vec4u(particle));
        let twist = moment(b * quad.weights.x + c * quad.weights.y + d * quad.weights.z, quad.curl, quad.lag);
        let skew = dot(b[0], b[0] + 2.0 * quad.lag * b[1]) - dot(second[0], second[0] + 2.0 * quad.lag * second[1]);
        let gradient = b[0] * (corner.x - corner.y) + second[0] * (corner.w - corner.z);
        force += twist * dot(quad.weights, corner.xxx - corner.yzw) + gradient * (2.0 * quad.shear * (skew - quad.skew));
    }
    return force;
}

// The links round a triangle.
fn sides_of(triangle: u32) -> vec3u {
    let all = triangle_supports_at(triangle);
    return vec3u(all[0], all[1], all[2]);
}

// A thread's strain with its damping, along it. It is zero unless the thread is short.
fn compression(thread: mat2x3f, lag: f32) -> vec3f {
    let size = sqrt(dot(thread[0], thread[0]) + SHORTEST_SQUARED);
    let strain = min(size - 1.0, 0.0);
    return thread[0] * ((strain + clamp(lag * dot(thread[0], thread[1]) / size, strain, -strain)) / size);
}

fn of_a_triangle(index: u32, particle: u32, bends: bool, blows: bool) -> vec3f {
    if CAN_PART && any_has_parted(sides_of(index)) {
        return vec3f();
    }
    let triangle = triangles_at(index);
    let own = triangle.particles;
    let b = edge_midway(own.x, own.y);
    let c = edge_midway(own.x, own.z);
    var force = vec3f();
    if blows {
        let mean = (b + c) * (1.0 / 3.0);
        let lightest = max(inverse_mass(own.x), max(inverse_mass(own.y), inverse_mass(own.z)));
        let velocity = particles[own.x].velocity + mean[1];
        force = on_a_face(material_of(particle), midway(own.x) + mean[0], velocity, 0.5 * cross(b[0], c[0]), 2.0 * lightest) / 3.0;
    }
    if bends {
        let corner = select(vec3f(), vec3f(1.0), own == vec3u(particle));
        let warp = b * triangle.warp.x + c * triangle.warp.y;
        let weft = b * triangle.weft.x + c * triangle.weft.y;
        let skew = dot(warp[0], weft[0]) + triangle.lag * (dot(warp[0], weft[1]) + dot(warp[1], weft[0]));
        let share = material_of(particle).compression;
        let on_warp = (weft[0] * skew + share * compression(warp, triangle.lag)) * dot(triangle.warp, corner.xx - corner.yz);
        let on_weft = (warp[0] * skew + share * compression(weft, triangle.lag)) * dot(triangle.weft, corner.xx - corner.yz);
        force += (on_warp + on_weft) * triangle.shear;
    }
    return force;
}

fn predict(particle: u32, bends: bool, blows: bool) {
    let flags = material_of(particle).flags;
    if (flags & FUSED) != 0u {
        return;
    }
    var force = vec3f();
    let is_pushed = incidences_count() > 0u && inverse_mass(particle) > 0.0;
    if is_pushed && is_held() {
        force = held_forces_at(particle).xyz;
    } else if is_pushed {
        for (var at = incidence_starts_at(particle); at < incidence_starts_at(particle + 1u); at++) {
            let kind = incidences_at(at) & 3u;
            let index = incidences_at(at) >> 2u;
            if rings_count() > 0u && kind == OF_A_SPOKE {
                let spoke = spokes_at(index);
                force -= select(vec3f(), moments_of(spoke.ends ^ particle) * spoke.weights, bends);
            } else if rings_count() > 0u && kind == OF_ITS_RING {
                force += select(vec3f(), of_its_ring(index), bends);
            } else if quads_count() > 0u && kind == OF_A_QUAD {
                force += of_a_quad(index, particle, bends, blows);
            } else if triangles_count() > 0u {
                force += of_a_triangle(index, particle, bends, blows);
            }
        }
        if HOLD > 1u {
            set_held_forces(particle, vec4f(force, 0.0));
        }
    }
    let coasted = params.h * particles[particle].velocity;
    steps[particle] = remainder(particle) + select(predicted(state_of(particle), force), coasted, (flags & COASTS) != 0u);
}
