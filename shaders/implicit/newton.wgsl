// Newton's method. One workgroup takes one system. The twin of src/cpu/implicit/newton.rs.

// Squares, as bits: the sharpest turn and the largest change that an iteration asks for, and the longest step.
var<workgroup> sharpest: atomic<u32>;
var<workgroup> largest: atomic<u32>;
var<workgroup> longest: atomic<u32>;
var<workgroup> verdict: Progress;

fn solve(index: u32, lane: u32, most: u32) {
    let system = tables.systems[index];
    if lane == 0u {
        verdict = contacts.progress[index];
    }
    var progress = workgroupUniformLoad(&verdict);
    let last = min(progress.iterations + most, MOST_ITERATIONS);
    while progress.solved == 0u && progress.iterations < last {
        if lane == 0u {
            atomicStore(&sharpest, bitcast<u32>(TRUSTED_TURN * TRUSTED_TURN));
            atomicStore(&largest, 0u);
            atomicStore(&longest, 0u);
        }
        let braking = progress.iterations >= BRAKING_ITERATION;
        for (var node = lane; node < system.node_count; node += CREW) {
            assemble(system, node, braking);
        }
        workgroupBarrier();
        storageBarrier();
        eliminate(system, lane);
        correct(system, lane, braking);
        if lane == 0u {
            let reach = sqrt(bitcast<f32>(atomicLoad(&longest))) + fall();
            let settled = sqrt(bitcast<f32>(atomicLoad(&largest))) <= SETTLED * reach + system.rounding;
            verdict = Progress(progress.iterations + 1u, u32(settled));
            contacts.progress[index] = verdict;
        }
        progress = workgroupUniformLoad(&verdict);
    }
}

// How stiffly a node's line, or with none its particle, resists being moved.
fn scale_of(node: u32) -> f32 {
    let rest_length = attempts[seat(node)].rest_length;
    if rest_length > 0.0 {
        return fixtures[node].ballast * attempts[seat(node)].lightest + max(beads[node].tension, 0.0) / rest_length;
    }
    return fixtures[node].ballast * attempts[seat(ends_of(node).x)].inertia;
}

fn bearing_of(system: System, ends: vec2u, scale: f32, share: f32) -> Bearing {
    let stiffness = CONTACT_STIFFNESS * (scale + attempts[seat(ends.x)].inertia);
    return Bearing(step_of(ends.x) + parting(ends) * share, stiffness, RECOVERY_LOAD * system.load);
}

// A line's force on its first end, and its own equation: gradient · (b − a) + diagonal × tension = side, in changes.
struct Pull {
    load: Load,
    gradient: vec3f,
    diagonal: f32,
    side: f32,
}

// A share of the line's stiffness, its scale, goes on the particles themselves. That changes no answer, but it keeps
// each block far from singular, in whatever order they are eliminated.
fn pull_of(system: System, line: u32, ends: vec2u, scale: f32) -> Pull {
    let rest_length = attempts[seat(line)].rest_length;
    var compliance = attempts[seat(line)].compliance;
    let tension = beads[line].tension;
    let material = fixtures[line].material;
    let span = attempts[seat(line)].span + parting(ends);
    let length = sqrt(max(squared(span), SHORTEST_SQUARED));
    let direction = span / length;
    let lengthening = dot(parting(ends), attempts[seat(line)].span + span) / (attempts[seat(line)].length + length);
    let excess = attempts[seat(line)].elongation + lengthening - compliance * tension;
    let lightest = attempts[seat(line)].lightest;
    if line - system.first_node >= system.first_limited && lightest > 0.0 && rest_length > 0.0 {
        compliance = max(compliance, 1.0 / (FIRMEST * (lightest + max(tension, 0.0) / rest_length)));
    }
    let softening = 1.0 / (1.0 + compliance * scale);
    let trial = tension + softening * scale * excess;
    if rest_length == 0.0 || (tables.materials[material].pull_only != 0u && trial < 0.0) {
        return Pull(Load(), vec3f(), -1.0, tension);
    }
    let buckled = max(-attempts[seat(line)].buckling - tension, 0.0);
    let flaw = vec3f((((line - fixtures[line].first) % 256u + 1u) * vec3u(157u, 193u, 109u)) % 256u) / 256.0 - 0.5;
    let aside = (flaw - direction * dot(direction, flaw)) * (FLAW * buckled * f32(tables.materials[material].is_rope));
    let geometric = (tension + 2.0 * buckled) / max(length, rest_length);
    let load = Load(direction * trial + aside, split(direction, softening * scale, geometric));
    return Pull(load, direction * softening, -compliance * softening, -softening * excess);
}

// The row that is being assembled: its diagonal block and its right-hand side.
var<private> own_block: mat4x4f;
var<private> own_side: vec4f;

// `down` joins the row's step to the column's tension, and `along` the row's tension to the column's step.
fn add_block(system: System, block: u32, stiffness: mat3x3f, down: vec3f, along: vec3f) {
    let more = mat4x4f(
        vec4f(stiffness[0], down.x), vec4f(stiffness[1], down.y), vec4f(stiffness[2], down.z), vec4f(along, 0.0)
    );
    if block < system.node_count {
        own_block += more;
    } else if block != NONE {
        store_block(system, block, load_block(system, block) + more);
    }
}

fn assemble(system: System, row_node: u32, braking: bool) {
    let node = system.first_node + row_node;
    let row = tables.rows[fixtures[node].row];
    let inertia = attempts[seat(node)].inertia;
    let diagonal = select(1.0, inertia + select(0.0, scale_of(node), braking), inertia > 0.0);
    own_block = mat4x4f(
        vec4f(diagonal, 0.0, 0.0, 0.0), vec4f(0.0, diagonal, 0.0, 0.0), vec4f(0.0, 0.0, diagonal, 0.0), vec4f()
    );
    own_side = vec4f((attempts[seat(node)].aim - step_of(node)) * inertia, 0.0);
    for (var block = row.first_block; block < row.first_block + row.block_count; block++) {
        store_block(system, block, mat4x4f());
    }
    for (var i = 0u; i < row.share_count; i++) {
        let share = tables.shares[row.first_share + i];
        if BEND_COUNT > 0u && (share.element & BEND) != 0u {
            add_bend(system, row_node, share);
        } else {
            add_line(system, node, share);
        }
    }
    store_block(system, row_node, own_block);
    room[system.room + row_node] = own_side;
}

fn add_line(system: System, node: u32, share: Share) {
    let line = system.first_node + share.element;
    let ends = ends_of(line);
    let scale = scale_of(line);
    let pull = pull_of(system, line, ends, scale);
    // Whether this row is that of the line's first end, of its second, and of its tension.
    let role = vec3f(f32(node == ends.x), f32(node == ends.y && node != ends.x), f32(node == line));
    let sign = role.x - role.y;
    var force = pull.load.force * sign;
    var with_a = pull.load.stiffness * sign;
    var with_b = pull.load.stiffness * -sign;
    for (var slot = line * SLOTS; slot < (line + 1u) * SLOTS + tables.zero[0]; slot++) {
        if contacts.touches[slot].key != NONE {
            let touch = contacts.touches[slot];
            let weight = dot(role.xy, vec2f(1.0 - touch.share, touch.share));
            let load = contact_force(touch, bearing_of(system, ends, scale, touch.share));
            let torque = rocking(touch, parting(ends));
            force += load.force * weight - torque.force * sign;
            with_a += load.stiffness * (weight * (1.0 - touch.share)) + torque.stiffness * sign;
            with_b += load.stiffness * (weight * touch.share) - torque.stiffness * sign;
        }
    }
    if PAIRS > 0u {
        let push = contacts.pushes[line];
        force += push.on_a * role.x + push.on_b * role.y;
        with_a += even(push.stiffness_a * role.x);
        with_b += even(push.stiffness_b * role.y);
    }
    own_side += vec4f(force, pull.side * role.z);
    own_block[3].w += pull.diagonal * role.z;
    let down = pull.gradient * -sign;
    add_block(system, share.first, with_a, down * f32(line == ends.x), pull.gradient * -role.z);
    add_block(system, share.second, with_b, vec3f(), pull.gradient * role.z);
    add_block(system, share.third, mat3x3f(), down, vec3f());
}

fn add_bend(system: System, row_node: u32, share: Share) {
    let number = system.first_bend + (share.element & ~BEND);
    let flex = contacts.flexes[number];
    let own = vec3u(tables.bends[number].before, tables.bends[number].middle, tables.bends[number].after);
    let nodes = own + system.first_node;
    let turn = flex.turn + turned(flex.weights, step_of(nodes.x), step_of(nodes.y), step_of(nodes.z));
    let weight = dot(flex.weights, vec3f(own == vec3u(row_node)));
    own_side -= vec4f(turn * flex.stiffness + flex.damping * (dot(flex.damping, turn) - flex.undamped), 0.0) * weight;
    let stiffness = (even(flex.stiffness) + outer(flex.damping, 1.0)) * weight;
    add_block(system, share.first, stiffness * flex.weights.x, vec3f(), vec3f());
    add_block(system, share.second, stiffness * flex.weights.y, vec3f(), vec3f());
    add_block(system, share.third, stiffness * flex.weights.z, vec3f(), vec3f());
}

fn change_in(system: System, node: u32) -> vec4f {
    return room[system.room + node - system.first_node];
}

fn correct(system: System, lane: u32, braking: bool) {
    let end = system.first_node + system.node_count;
    var turn = 0.0;
    for (var node = system.first_node + lane; node < end; node += CREW) {
        let ends = ends_of(node);
        let rest_length = attempts[seat(node)].rest_length;
        if rest_length > 0.0 && tables.materials[fixtures[node].material].rigid != 0u {
            turn = max(turn, squared((change_in(system, ends.y).xyz - change_in(system, ends.x).xyz) / rest_length));
        }
    }
    atomicMax(&sharpest, bitcast<u32>(turn));
    workgroupBarrier();
    let trusted = min(TRUSTED_TURN * inverseSqrt(bitcast<f32>(atomicLoad(&sharpest))), 1.0);
    if SLOTS > 0u {
        for (var node = system.first_node + lane; node < end; node += CREW) {
            correct_touches(system, node, trusted, braking);
        }
        workgroupBarrier();
        storageBarrier();
    }
    var most = vec2f();
    for (var node = system.first_node + lane; node < end; node += CREW) {
        let change = change_in(system, node);
        let step = step_of(node) + change.xyz * trusted;
        attempts[seat(node)].step = step;
        beads[node].tension += change.w * trusted;
        most = max(most, vec2f(squared(change.xyz), squared(step)));
    }
    atomicMax(&largest, bitcast<u32>(most.x));
    atomicMax(&longest, bitcast<u32>(most.y));
    workgroupBarrier();
    storageBarrier();
}

fn correct_touches(system: System, node: u32, trusted: f32, braking: bool) {
    let ends = ends_of(node);
    for (var slot = node * SLOTS; slot < (node + 1u) * SLOTS + tables.zero[0]; slot++) {
        if contacts.touches[slot].key != NONE {
            let touch = contacts.touches[slot];
            let change = between(change_in(system, ends.x).xyz, change_in(system, ends.y).xyz, touch.share);
            let force = corrected_force(touch, bearing_of(system, ends, scale_of(node), touch.share), change);
            let taken = trusted * select(1.0, BRAKED_CONTACT, braking && touch.friction > JAMMING_FRICTION);
            contacts.touches[slot].force = select(between(touch.force, force, taken), force, taken > 0.9999);
        }
    }
}
