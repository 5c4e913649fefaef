// How far threads are off their lengths at the end of a frame. The twin of src/solver/xpbd/cpu/strain.rs.

#import layout::{
    CAN_PART, COUNTER_WORDS, GAUGE_UNITS, Material, NONE, OVERSTRETCHED, SEAM, SOFT, STRETCHED, STRETCHED_CLOTH, Stretch,
    VISCOUS, WORST_STRAIN,
}
#import tables::{first_thread, gauges_at, pace_at, set_gives_even, triangles_at}
#import common::bindings::{counters, params}
#import xpbd::forces::sides_of
#import xpbd::particles::{DEMAND, FORCED, STRAINS, any_has_parted, apart, has_parted, inverse_mass, material_of}
#import xpbd::stretch::{compliance_of, corner_weights, gives_of, has_give, set_give}

// A thread or a link, as in the reference.
struct Reading {
    particle: u32,
    excess: f32,
    to_strain: f32,
    to_metres: f32,
    to_visible: f32,
    is_soft: bool,
    is_thread: bool,
    compliance: f32,
    inverse_effective_mass: f32,
    // `NONE` unless it is watched.
    yarn: u32,
}

// Positive numbers have the order of their bits.
fn raise(word: u32, value: f32) {
    if bitcast<u32>(value) > atomicLoad(&counters.words[word]) {
        atomicMax(&counters.words[word], bitcast<u32>(value));
    }
}

fn add_to_gauge(gauge: u32, metres: f32) {
    let units = u32(min(metres * gauges_at(gauge), 16.0) * GAUGE_UNITS + 0.5);
    if units > 0u {
        atomicAdd(&counters.words[COUNTER_WORDS + gauge], units);
    }
}

// Returns its new give. While threads take up their stretch, that is all that it does.
fn record(own: Reading, material: Material, give: f32) -> f32 {
    let is_rigid = !own.is_soft && own.compliance == 0.0;
    let is_viscous = (material.flags & VISCOUS) != 0u;
    let held = 2.0 * own.compliance / (params.h * params.h * own.inverse_effective_mass);
    let of_elastic = select(max(1.0 - held, 0.0), 0.25 / max(held, 0.5), held > 0.5 && pace_at(0u).level > 0u && pace_at(0u).taken_up == 0.0);
    let shortfall = select(select(of_elastic, 1.0, is_viscous), 0.0, own.is_soft || own.yarn == NONE);
    let taken_up = pace_at(0u).taken_up;
    if taken_up == 0.0 && (is_rigid || own.is_thread) {
        raise(STRAINS + select(2u, u32(own.is_thread), is_rigid), abs(own.excess) * own.to_strain);
        if abs(own.excess) * own.to_visible > select(OVERSTRETCHED, material.most_strain, own.is_thread) {
            atomicMax(&counters.words[FORCED], ~((own.particle << 3u) | select(STRETCHED, STRETCHED_CLOTH, own.is_thread)));
        }
        let error = max(own.excess - select(0.0, give, is_viscous), 0.0) * shortfall;
        if error > 0.0 {
            raise(DEMAND, error * own.to_visible / WORST_STRAIN);
            add_to_gauge(own.yarn, error * own.to_metres);
            add_to_gauge(material.gauge, error * own.to_metres);
        }
    }
    return give + taken_up * shortfall * max(own.excess - give, 0.0);
}

fn inspect(thread: Stretch) {
    if has_parted(thread.number) || (thread.kind & SEAM) != 0u {
        return;
    }
    let material = material_of(thread.first);
    let is_thread = thread.number >= first_thread();
    let own = Reading(
        thread.first,
        length(apart(thread.first, thread.second)) - thread.rest_length,
        1.0 / thread.gauge_length,
        1.0,
        1.0 / max(thread.gauge_length, select(0.0, material.spacing, is_thread)),
        (thread.kind & SOFT) != 0u,
        is_thread,
        compliance_of(thread),
        inverse_mass(thread.first) + inverse_mass(thread.second),
        thread.yarn,
    );
    set_give(thread.give, record(own, material, gives_of(thread.give)[thread.give % 2u]));
}

fn inspect_triangle(index: u32) {
    let triangle = triangles_at(index);
    if triangle.give == NONE || (CAN_PART && any_has_parted(sides_of(index))) {
        return;
    }
    let own = triangle.particles;
    let material = material_of(own.x);
    var gives = gives_of(triangle.give);
    for (var axis = 0u; axis < 2u; axis++) {
        let sides = select(triangle.warp, triangle.weft, axis == 1u);
        let squares = corner_weights(sides) * corner_weights(sides);
        let inverse_effective_mass = dot(squares, vec3f(inverse_mass(own.x), inverse_mass(own.y), inverse_mass(own.z)));
        let gauge = min(sqrt(2.0 / dot(squares, vec3f(1.0))) / material.spacing, 1.0);
        let excess = max(length(apart(own.x, own.y) * sides.x + apart(own.x, own.z) * sides.y) - 1.0, 0.0);
        let stiffness = material.stiffness[axis] * triangle.measure;
        let compliance = select(0.0, 1.0 / stiffness, stiffness > 0.0);
        let is_soft = (triangle.kind & SOFT) != 0u;
        if inverse_effective_mass > 0.0 {
            let yarn = triangle.yarns[axis];
            let reading = Reading(own.x, excess, gauge, triangle.length, gauge, is_soft, true, compliance, inverse_effective_mass, yarn);
            gives = select(gives, vec2f(record(reading, material, gives[axis])), vec2u(0u, 1u) == vec2u(axis));
        }
    }
    if has_give(triangle.give) {
        set_gives_even(triangle.give / 2u, gives);
    }
}
