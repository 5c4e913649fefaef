// Gravity, air, bending, shear and threads. The twin of src/solver/xpbd/cpu/forces.rs.

#import layout::{
    BendingElement, CAN_PART, Face, HAS_SOFT_THREADS, MOST_DRAG, NONE, PULL_ONLY, Rod, SHORTEST_SQUARED, SOFT,
    STRAIN_LIMIT, Stretch, Tether,
}
#import tables::{first_thread, forces_at, set_parted_word, tethers_at}
#import common::arithmetic::{rounded, unit}
#import common::bindings::{cursor, params}
#import physics::air::{air_on_triangle, wind_at}
#import physics::breaking::parting_word
#import physics::controls::{applied_force, force_row}
#import physics::fields::attraction
#import physics::kinematics::kinematic_of
#import xpbd::particles::{apart, has_parted, inverse_mass, particles, position, remainder, steps}

fn predict(particle: u32) {
    steps[particle] = remainder(particle) + predicted(particle);
}

// A particle's motion if nothing holds it.
fn predicted(particle: u32) -> vec3f {
    let own = particles[particle];
    let kinematic = kinematic_of(own.kinematic);
    var force = kinematic.value;
    let row = force_row(particle);
    if row != NONE {
        force += applied_force(forces_at(row), position(particle), own.remainder, own.velocity, cursor.x);
    }
    let acceleration = params.gravity + force * inverse_mass(particle) + attraction(position(particle), own.remainder);
    let kick = acceleration * params.h - own.velocity * min(params.drag * params.h, 1.0);
    return select(kinematic.change, params.h * rounded(own.velocity + kick), inverse_mass(particle) > 0.0);
}

fn shares_of(face: Face) -> vec3f {
    return vec3f(vec2f(0.5 * (1.0 - face.apex_share)), face.apex_share);
}

fn aerodynamics(face: Face) {
    let impulse = air_impulse(face);
    steps[face.particles.x] += impulse * (shares_of(face).x * inverse_mass(face.particles.x));
    steps[face.particles.y] += impulse * (shares_of(face).y * inverse_mass(face.particles.y));
    steps[face.particles.z] += impulse * (shares_of(face).z * inverse_mass(face.particles.z));
}

fn air_impulse(face: Face) -> vec3f {
    let a = face.particles.x;
    let b = face.particles.y;
    let c = face.particles.z;
    let shares = shares_of(face);
    let first = apart(a, b);
    let second = apart(a, c);
    let middle = position(a) + shares.y * first + shares.z * second;
    let flow = wind_at(middle) - mat3x3f(particles[a].velocity, particles[b].velocity, particles[c].velocity) * shares;
    let force = air_on_triangle(flow, cross(first, second));
    let taken = 2.0 * max(inverse_mass(a), max(inverse_mass(b), inverse_mass(c))) * params.h * length(force);
    let most = MOST_DRAG * length(flow);
    return force * (params.h * params.h * select(1.0, most / taken, taken > most));
}

fn bend(own: BendingElement) {
    let a = own.particles.x;
    let b = own.particles.y;
    let c = own.particles.z;
    let d = own.particles.w;
    let spans = mat3x3f(apart(a, b), apart(a, c), apart(a, d));
    let velocity = particles[a].velocity;
    let rates = mat3x3f(particles[b].velocity - velocity, particles[c].velocity - velocity, particles[d].velocity - velocity);
    let turn = spans * own.weights;
    let direction = unit(turn);
    let moment = direction * (own.bending * (dot(direction, turn + own.lag * (rates * own.weights)) - own.curl));
    let first = spans[0];
    let second = spans[2] - spans[1];
    let lag = 2.0 * own.lag;
    let skew = dot(first, first + lag * rates[0]) - dot(second, second + lag * (rates[2] - rates[1]));
    let shear = 2.0 * own.shear * (skew - own.skew);
    steps[a] += (moment * (own.weights.x + own.weights.y + own.weights.z) + first * shear) * inverse_mass(a);
    steps[b] -= (moment * own.weights.x + first * shear) * inverse_mass(b);
    steps[c] -= (moment * own.weights.y + second * shear) * inverse_mass(c);
    steps[d] -= (moment * own.weights.z - second * shear) * inverse_mass(d);
}

fn stretch(thread: Stretch) {
    if has_parted(thread.number) {
        return;
    }
    let a = thread.first;
    let b = thread.second;
    let soft = HAS_SOFT_THREADS && (thread.kind & SOFT) != 0u;
    var span = rounded(position(b) - position(a)) + rounded(steps[b] - steps[a]);
    if soft {
        span = apart(a, b);
    }
    let size = sqrt(max(dot(span, span), SHORTEST_SQUARED));
    let direction = span / size;
    let excess = size - thread.rest_length;
    var elastic = excess / (inverse_mass(a) + inverse_mass(b) + thread.softness);
    var viscous = 0.0;
    if soft {
        elastic = thread.stiffness * excess;
        viscous = thread.damping * dot(direction, particles[b].velocity - particles[a].velocity);
    }
    if CAN_PART && elastic + select(0.0, viscous, thread.number < first_thread()) > thread.strength {
        set_parted_word(thread.number, parting_word());
    } else if (thread.kind & PULL_ONLY) == 0u || (excess > 0.0 && elastic + viscous >= 0.0) {
        let impulse = direction * (elastic + viscous);
        steps[a] += impulse * inverse_mass(a);
        steps[b] -= impulse * inverse_mass(b);
    }
}

fn tether(particle: u32) {
    steps[particle] = tethered(particle, steps[particle]);
}

fn tethered(particle: u32, step: vec3f) -> vec3f {
    return within_reach(particle, within_reach(particle, step, tethers_at(2u * particle)), tethers_at(2u * particle + 1u));
}

fn within_reach(particle: u32, step: vec3f, own: Tether) -> vec3f {
    if own.pin == NONE {
        return step;
    }
    let step_of_pin = remainder(own.pin) + kinematic_of(particles[own.pin].kinematic).change;
    let span = rounded(position(particle) - position(own.pin)) + rounded(step - step_of_pin);
    return select(step, step - span * ((length(span) - own.reach) / length(span)), length(span) > own.reach);
}

fn limit(rod: Rod) {
    let span = rounded(position(rod.b) - position(rod.a)) + rounded(steps[rod.b] - steps[rod.a]);
    let excess = length(span) - rod.length;
    let beyond = excess - clamp(excess, -STRAIN_LIMIT * rod.length, STRAIN_LIMIT * rod.length);
    let impulse = unit(span) * (beyond / (inverse_mass(rod.a) + inverse_mass(rod.b)));
    steps[rod.a] += impulse * inverse_mass(rod.a);
    steps[rod.b] -= impulse * inverse_mass(rod.b);
}
