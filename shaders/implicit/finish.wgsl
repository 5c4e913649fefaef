// Takes the step, and leaves the history for the next. One workgroup takes one system. The twin of
// src/cpu/implicit/finish.rs.

// What each invocation found among its nodes.
struct Findings {
    roughness: f32,
    // The furthest that a line is over its rating, and its node.
    overload: f32,
    weakest: u32,
    struck: u32,
}

var<workgroup> findings: array<Findings, CREW>;

fn finish(index: u32, lane: u32) {
    let system = tables.systems[index];
    let end = system.first_node + system.node_count;
    var found = Findings(0.0, 1.0, NONE, 0u);
    for (var node = system.first_node + lane; node < end; node += CREW) {
        found = together(found, inspect(system, node));
    }
    findings[lane] = found;
    for (var half = CREW / 2u + tables.zero[0]; half > 0u; half /= 2u) {
        workgroupBarrier();
        if lane < half {
            findings[lane] = together(findings[lane], findings[lane + half]);
        }
    }
    workgroupBarrier();
    storageBarrier();
    found = findings[0];
    let jolted = found.roughness > 0.0 || found.weakest != NONE || found.struck != 0u;
    if lane == 0u && found.weakest != NONE {
        beads[found.weakest].parted = 1u;
        beads[found.weakest].tension = 0.0;
    }
    for (var node = lane; node < system.particle_count; node += CREW) {
        take_step(system, node, jolted);
    }
}

fn together(a: Findings, b: Findings) -> Findings {
    let weaker = b.overload > a.overload || (b.overload == a.overload && b.weakest < a.weakest && b.overload > 1.0);
    let weakest = select(a.weakest, b.weakest, weaker);
    return Findings(a.roughness + b.roughness, max(a.overload, b.overload), weakest, a.struck | b.struck);
}

fn kick_of(node: u32) -> vec3f {
    let course = course_of(node);
    let carried = select(vec3f(), beads[node].kick * (1.0 / 3.0), beads[node].gait == SMOOTH);
    let kick = rounded(step_of(node) - rounded(course.coast)) / (course.gamma * params.h) + carried;
    return select(vec3f(), kick, fixtures[node].mass > 0.0);
}

fn inspect(system: System, node: u32) -> Findings {
    let fixture = fixtures[node];
    let before = beads[node].kick;
    let steady = system.acceleration * params.h;
    let allowed = select(CALM, JOLT, beads[node].gait < JOLTED) * squared(before) + JOLT * steady * steady;
    let roughness = fixture.mass * (squared(kick_of(node) - before) - allowed);
    var struck = false;
    for (var slot = node * SLOTS; slot < (node + 1u) * SLOTS; slot++) {
        let strikes = contacts.touches[slot].key != NONE && contacts.touches[slot].strikes != 0u;
        struck = struck || (strikes && any(contacts.touches[slot].force != vec3f()));
    }
    if PAIRS > 0u {
        struck = struck || contacts.pushes[node].stiffness_a + contacts.pushes[node].stiffness_b > 0.0;
        leave_grid(node);
    }
    let rest_length = attempts[seat(node)].rest_length;
    let loaded = beads[node].tension > OVERSTRETCHED * fixture.stiffness * fixture.rest_length;
    let span = attempts[seat(node)].span + parting(ends_of(node));
    if tables.materials[fixture.material].rigid != 0u && rest_length > 0.0 {
        let strain = max(length(span) - rest_length, 0.0) / rest_length;
        // Positive numbers have the order of their bits.
        if bitcast<u32>(strain) > atomicLoad(&tally.peak) {
            atomicMax(&tally.peak, bitcast<u32>(strain));
        }
        if strain > select(1.0, OVERSTRETCHED, loaded) {
            report(fixture.system, fixture.a, STRETCHED);
        }
    }
    return Findings(roughness, beads[node].tension * tables.materials[fixture.material].frailty, node, u32(struck));
}

fn take_step(system: System, own: u32, jolted: bool) {
    let node = system.first_node + own;
    let step = step_of(node);
    let kick = kick_of(node);
    let moved = rounded(beads[node].remainder + step);
    let position = rounded(beads[node].position + moved);
    let gait = select(select(SMOOTH, CALMING, beads[node].gait == JOLTED), JOLTED, jolted);
    var velocity = select(beads[node].velocity + kick, step / params.h + 0.5 * kick, beads[node].gait == CALMING);
    velocity = select(velocity, step / params.h, gait != SMOOTH || fixtures[node].mass == 0.0);
    beads[node].remainder = moved + rounded(beads[node].position - position);
    beads[node].position = position;
    beads[node].velocity = velocity;
    beads[node].last_step = step;
    beads[node].kick = kick;
    beads[node].gait = gait;
    positions[system.first_particle + own] = vec4f(
        position, select(f32(beads[node].piece), -1.0, beads[node].piece == NONE)
    );
    // As bits, an infinity or a NaN is above any limit. Comparing floats would let a compiler assume them away.
    if bitcast<u32>(squared(velocity)) > bitcast<u32>(params.speed_limit * params.speed_limit) {
        report(fixtures[node].system, own, SPEED);
    }
}
