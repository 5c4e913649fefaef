// What is known before the solve. One invocation takes one node. The twin of src/cpu/implicit/predict.rs.

fn steer(node: u32) {
    var cart = beads[node];
    if cart.piece == NONE {
        return;
    }
    for (var corners = tables.zero[0]; corners < MOST_CORNERS; corners++) {
        let under = tables.pieces[cart.piece];
        let speed = dot(cart.velocity, under.tangent);
        let corner = select(under.start, under.end, speed > 0.0);
        let remainder = select(under.start_remainder, under.end_remainder, speed > 0.0);
        let next = select(under.previous, under.next, speed > 0.0);
        let past = dot(rounded(cart.position - corner) + (cart.remainder - remainder), under.tangent);
        if next == NONE || (past + speed * params.h) * select(-1.0, 1.0, speed > 0.0) <= 0.0 {
            break;
        }
        let tangent = tables.pieces[next].tangent;
        cart.position = corner;
        cart.remainder = remainder + tangent * past;
        cart.last_step = tangent * dot(cart.last_step, under.tangent);
        cart.kick = tangent * dot(cart.kick, under.tangent);
        cart.velocity = tangent * speed;
        cart.piece = next;
    }
    beads[node] = cart;
}

// What a line's rest length is multiplied by at the end of the substep, and how much of that is new.
fn winding(material: u32) -> vec2f {
    let winch = tables.materials[material].winch;
    let cue = cue_of(winch);
    return select(vec2f(cue.value.x + cue.change.x, cue.change.x), vec2f(1.0, 0.0), CUE_COUNT == 0u || winch == NONE);
}

fn guess(node: u32) -> vec3f {
    return select(cue_of(fixtures[node].cue).change, course_of(node).guess, fixtures[node].mass > 0.0);
}

fn predict(node: u32) {
    let fixture = fixtures[node];
    if node == fixture.first {
        contacts.progress[fixture.system] = Progress();
    }
    if PAIRS > 0u {
        measure_segment(node);
    }
    attempts[seat(node)].step = guess(node);
    if fixture.mass == 0.0 {
        attempts[seat(node)].aim = vec3f();
        attempts[seat(node)].inertia = 0.0;
        return;
    }
    let course = course_of(node);
    var borne = vec4f(vec3f(), fixture.mass);
    if LOOKS_AT_LINES {
        borne = wind_and_mass(node, course);
    }
    let drive = cue_of(fixture.cue);
    var acceleration = params.gravity + (borne.xyz + drive.value + drive.change) / borne.w;
    for (var i = 0u; i < ATTRACTOR_COUNT; i++) {
        let attractor = tables.attractors[i];
        let toward = rounded(attractor.position - beads[node].position)
            + (attractor.position_remainder - beads[node].remainder - course.guess);
        let softened = squared(toward) + attractor.softening * attractor.softening;
        let pull = toward * inverseSqrt(softened) * (attractor.strength / softened);
        acceleration += select(vec3f(), pull, softened > SHORTEST_SQUARED);
    }
    let reach = course.beta * params.h * params.h;
    let drag = params.drag * course.beta * params.h / course.gamma;
    let gain = acceleration * reach - (course.coast - still(course)) * drag;
    attempts[seat(node)].aim = course.coast + gain / (1.0 + drag);
    attempts[seat(node)].inertia = borne.w * (1.0 + drag) / reach;
}

// The air's force on a particle through half of each of its segments, and its mass after winching.
fn wind_and_mass(node: u32, course: Course) -> vec4f {
    let fixture = fixtures[node];
    let row = tables.rows[fixture.row];
    let air = tables.wind[0].xyz - (course.guess - still(course)) / (course.gamma * params.h);
    var mass = fixture.mass;
    var force = vec3f();
    for (var i = 0u; i < row.share_count; i++) {
        let element = tables.shares[row.first_share + i].element;
        if (element & BEND) != 0u {
            continue;
        }
        let line = fixture.first + element;
        let material = fixtures[line].material;
        mass += 0.5 * tables.materials[material].density * fixtures[line].rest_length * (winding(material).x - 1.0);
        let ends = ends_of(line);
        let span = apart(ends.x, ends.y) + (guess(ends.y) - guess(ends.x));
        let square = air - span * (dot(air, span) / max(squared(span), SHORTEST_SQUARED));
        let drag = tables.wind[0].w * tables.materials[material].radius * length(span) * length(square);
        force += square * select(0.0, min(drag, MOST_AIR_DRAG * fixture.mass / params.h), beads[line].parted == 0u);
    }
    return vec4f(force, mass);
}

// A system's nodes share out its own bends, since another system may be in another phase.
fn prepare(node: u32) {
    prepare_line(node);
    if BEND_COUNT > 0u {
        let system = tables.systems[fixtures[node].system];
        var bend = system.first_bend + node - system.first_node;
        for (; bend < BEND_COUNT && tables.bends[bend].first == system.first_node; bend += system.node_count) {
            contacts.flexes[bend] = flex(tables.bends[bend]);
        }
    }
    if PAIRS > 0u {
        enter_grid(node);
    }
}

fn prepare_line(node: u32) {
    let fixture = fixtures[node];
    let material = tables.materials[fixture.material];
    let ends = ends_of(node);
    let span = apart(ends.x, ends.y);
    let wound = winding(fixture.material);
    let rest = fixture.rest_length * wound.x;
    let stiffness = fixture.stiffness / wound.x;
    let course = course_of(ends.x);
    let rate = 1.0 / (course.gamma * params.h);
    let settling =
        select(0.0, max(tables.systems[fixture.system].settling * rate, LEAST_SETTLING), material.rigid != 0u);
    let damping =
        select(material.damping * rate + stiffness * settling, 0.0, material.pull_only != 0u && length(span) < rest);
    let moved = rounded(course_of(ends.y).last_step - course.last_step);
    let paid_out = fixture.rest_length * wound.y;
    // A difference of squares keeps the digits that a difference of lengths would lose.
    let lengthened = dot(moved, 2.0 * span - moved) / max(length(span) + length(span - moved), 1e-30);
    let stretch = rounded(vec3f(length(span) - rest)).x;
    let carried = select(course.carried, 0.0, material.rigid != 0u && beads[node].gait == FRESH);
    let elongation =
        (stiffness * stretch - damping * (paid_out + carried * (lengthened - paid_out))) / (stiffness + damping);
    let inertias = vec2f(attempts[seat(ends.x)].inertia, attempts[seat(ends.y)].inertia);
    let lightest = select(min(inertias.x, inertias.y), inertias.x + inertias.y, any(inertias == vec2f()));
    let bending = material.bending_stiffness / max(rest, 1e-18);
    let present = fixture.rest_length > 0.0 && beads[node].parted == 0u;
    attempts[seat(node)].span = span;
    attempts[seat(node)].lightest = lightest;
    attempts[seat(node)].buckling =
        max(BUCKLING * lightest * rest, min(sqrt(bending * lightest), 2.0 * bending / max(rest, 1e-18)));
    attempts[seat(node)].length = length(span);
    attempts[seat(node)].elongation = select(0.0, elongation, present);
    attempts[seat(node)].rest_length = select(0.0, rest, present);
    attempts[seat(node)].compliance = select(1.0, 1.0 / (stiffness + damping), present);
}

// The change in a bend's turn when its particles take these steps.
fn turned(weights: vec3f, a: vec3f, b: vec3f, c: vec3f) -> vec3f {
    return rounded(c - b) * weights.z - rounded(b - a) * weights.x;
}

fn flex(bend: Bend) -> Flex {
    let nodes = vec3u(bend.before, bend.middle, bend.after) + bend.first;
    let lines = vec2u(bend.line_before, bend.line_after) + bend.first;
    if beads[lines.x].parted != 0u || beads[lines.y].parted != 0u {
        return Flex();
    }
    let material = fixtures[lines.y].material;
    let lengths = vec2f(fixtures[lines.x].rest_length, fixtures[lines.y].rest_length) * winding(material).x;
    let clamped = nodes.x == nodes.y;
    let spread = 0.5 * (select(lengths.x, 0.0, clamped) + lengths.y);
    let before = select(1.0 / lengths.x, 0.0, clamped);
    let weights = vec3f(before, -before - 1.0 / lengths.y, 1.0 / lengths.y);
    let turn = apart(nodes.y, nodes.z) * weights.z - apart(nodes.x, nodes.y) * weights.x - bend.clamp;
    let guessed = turn + turned(weights, step_of(nodes.x), step_of(nodes.y), step_of(nodes.z));
    let course = course_of(nodes.y);
    let strength = tables.materials[material].bending_damping / (spread * course.gamma * params.h);
    let damping = guessed * sqrt(strength / (squared(guessed) + STRAIGHT * STRAIGHT));
    let undamped = turn + turned(weights, still(course_of(nodes.x)), still(course), still(course_of(nodes.z)));
    return Flex(turn, tables.materials[material].bending_stiffness / spread, weights, dot(damping, undamped), damping);
}
