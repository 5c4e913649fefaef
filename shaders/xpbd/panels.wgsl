// A whole substep of plain grids in one dispatch. The twin of src/cpu/xpbd/panels/.
//
// Each invocation gathers the forces on one particle, and a workgroup corrects the threads of its tile in shared
// memory. Tiles overlap by two, since the outermost particles lack their second colour. The result goes to the spare
// buffers.

@group(1) @binding(0) var<storage, read_write> next_positions: array<vec4f>;
@group(1) @binding(1) var<storage, read_write> next_beads: array<Bead>;

var<workgroup> motions: array<array<vec3f, SIDE * SIDE>, 2>;
var<private> panel: Panel;

// The way from one particle to another, and how fast that changes.
alias Edge = mat2x3f;

fn is_on_panel(at: vec2i) -> bool {
    return all(vec2u(at) < panel.counts);
}

fn nearest_place(at: vec2i) -> vec2u {
    return vec2u(clamp(at, vec2i(), vec2i(panel.counts) - 1));
}

fn bead_at(at: vec2i) -> u32 {
    return panel.first + nearest_place(at).y * panel.counts.x + nearest_place(at).x;
}

// What is missing at a border has constants of zero.
fn stitch_at(at: vec2i) -> Stitch {
    if is_on_panel(at) {
        return tables.stitches[tables.rows[panel.first_row + u32(at.y)] + u32(at.x)];
    }
    return Stitch();
}

fn edge(start: vec2i, end: vec2i) -> Edge {
    return Edge(apart(bead_at(start), bead_at(end)), beads[bead_at(end)].velocity - beads[bead_at(start)].velocity);
}

fn moment(turn: Edge, bending: f32, lag: f32) -> vec3f {
    return turn[0] * (bending * (1.0 + lag * dot(turn[0], turn[1]) / (dot(turn[0], turn[0]) + SHORTEST_SQUARED)));
}

// From the three bends along one thread that a particle is part of.
fn bends_on(at: vec2i, way: vec2i, kind: u32) -> vec3f {
    let before = edge(at - way, at);
    let after = edge(at, at + way);
    let last = stitch_at(at - way);
    let own = stitch_at(at);
    let next = stitch_at(at + way);
    return 2.0 * moment(after - before, own.bending[kind], own.lag[kind])
        - moment(before - edge(at - 2 * way, at - way), last.bending[kind], last.lag[kind])
        - moment(edge(at + way, at + 2 * way) - after, next.bending[kind], next.lag[kind]);
}

// From the cell that lies diagonally from a particle.
fn cell_on(at: vec2i, way: vec2i) -> vec3f {
    let own = stitch_at(min(at, at + way));
    let beside = at + vec2i(way.x, 0);
    let under = at + vec2i(0, way.y);
    let near = edge(at, beside);
    let far = edge(under, at + way);
    let across = near + far;
    let upright = edge(at, under) + edge(beside, at + way);
    let skewing = dot(across[1], upright[0]) + dot(upright[1], across[0]);
    let shear = own.shear * (dot(across[0], upright[0]) - f32(way.x * way.y) * panel.rest.z + own.lag.z * skewing);
    var push = select(vec3f(), (across[0] + upright[0]) * shear - moment(far - near, own.bending.z, own.lag.z), FLEX);
    if BLOW && is_on_panel(at + way) {
        // Where the cell's diagonal ends at this particle, it is in both triangles; else it is the apex of one.
        if ((at.x + at.y) & 1) == 0 {
            push += 0.25 * air_impulse(Sail(vec3u(bead_at(at), bead_at(at + way), bead_at(beside)), 0.5));
            push += 0.25 * air_impulse(Sail(vec3u(bead_at(at), bead_at(at + way), bead_at(under)), 0.5));
        } else {
            push += 0.5 * air_impulse(Sail(vec3u(bead_at(beside), bead_at(under), bead_at(at)), 0.5));
        }
    }
    return push;
}

// From the soft thread to a neighbour.
fn stretch_on(at: vec2i, way: vec2i, axis: u32) -> vec3f {
    let own = stitch_at(min(at, at + way));
    let thread = edge(at, at + way);
    let direction = unit(thread[0]);
    let elastic = own.pull[axis] * (length(thread[0]) - panel.rest[axis]);
    return direction * (elastic + own.damping[axis] * dot(direction, thread[1]));
}

// Both ends of a thread work out its correction, each for itself.
fn pulled(at: vec2i, lane: u32, motion: vec3f, axis: u32, colour: u32) -> vec3f {
    motions[colour][lane] = motion;
    workgroupBarrier();
    let sign = select(-1, 1, u32(at[axis] & 1) == colour);
    let way = sign * select(vec2i(1, 0), vec2i(0, 1), axis == 1u);
    let other = u32(i32(lane) + way.x + i32(SIDE) * way.y) % (SIDE * SIDE);
    let span = apart(bead_at(at), bead_at(at + way)) + rounded(motions[colour][other] - motion);
    let size = sqrt(dot(span, span) + SHORTEST_SQUARED);
    let pull = select(stitch_at(min(at, at + way)).pull[axis], 0.0, panel.soft != 0u);
    return motion + span * (pull * (size - panel.rest[axis]) / size * inverse_mass(bead_at(at)));
}

@compute @workgroup_size(SIDE, SIDE)
fn main(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_id) own: vec3u) {
    if any(tile.xy * (SIDE - 2u) > tables.panels[tile.z].counts) {
        return;
    }
    panel = tables.panels[tile.z];
    let at = vec2i(tile.xy * (SIDE - 2u) + own.xy) - 2;
    let bead = bead_at(at);
    let x = vec2i(1, 0);
    let y = vec2i(0, 1);
    var push = vec3f();
    if FLEX {
        push = bends_on(at, x, 0u) + bends_on(at, y, 1u);
    }
    push += cell_on(at, x + y) + cell_on(at, x - y) + cell_on(at, y - x) + cell_on(at, -x - y);
    if HAS_SOFT_THREADS && PULL && panel.soft != 0u {
        push += stretch_on(at, x, 0u) + stretch_on(at, -x, 0u) + stretch_on(at, y, 1u) + stretch_on(at, -y, 1u);
    }
    var motion = rounded(predicted(bead) + push * inverse_mass(bead));
    if HAS_STIFF_THREADS && PULL {
        let lane = own.y * SIDE + own.x;
        motion = pulled(at, lane, pulled(at, lane, motion, 0u, 0u), 0u, 1u);
        motion = pulled(at, lane, pulled(at, lane, motion, 1u, 0u), 1u, 1u);
    }
    if is_on_panel(at) && all(own.xy - 1u < vec2u(SIDE - 2u)) {
        var step = remainder(bead) + motion;
        if TETHER && HAS_TETHERS {
            step = tethered(bead, step);
        }
        if TOUCH {
            step = touched(bead, step, true);
        }
        let after = finished(bead, step, step - remainder(bead));
        next_positions[bead] = after.position;
        next_beads[bead] = after.bead;
    }
}

// At the end of a frame.
@compute @workgroup_size(SIDE, SIDE)
fn inspect_panel(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_id) own: vec3u) {
    panel = tables.panels[tile.z];
    let at = vec2i(tile.xy * SIDE + own.xy);
    let spans = vec2f(length(edge(at, at + vec2i(1, 0))[0]), length(edge(at, at + vec2i(0, 1))[0]));
    // A thread that is missing, or joins two pins, pulls nothing.
    let strains = select(vec2f(), abs(spans - panel.rest.xy) / panel.gauge_lengths, stitch_at(at).pull > vec2f());
    record_strain(bead_at(at), max(strains.x, strains.y), OVERSTRETCHED, panel.is_rigid != 0u, true);
}
