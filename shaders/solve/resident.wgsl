// A tile that no link leaves. Its state stays in registers for a whole batch of substeps, and neighbours meet in
// workgroup memory.

var<workgroup> shared_displacement: array<vec3f, TILE>;
var<workgroup> shared_velocity: array<vec3f, TILE>;
var<workgroup> shared_force: array<vec3f, TILE>;

// Positions do not change within a batch, so neither does this.
var<private> apart_from_next: vec3f;

@compute @workgroup_size(TILE)
fn run_batch(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) invocation: u32) {
    load(workgroup.x, invocation);
    shared_force[lane] = position;
    workgroupBarrier();
    apart_from_next = rounded(shared_force[next_lane()] - position);

    opening();
    let end = min(cursor.x + BATCH, params.substeps);
    for (var done = cursor.x; done < end; done++) {
        substep();
    }
    settle();
    store();
}

fn next_lane() -> u32 {
    return min(lane + 1u, TILE - 1u);
}

// This barrier and the one in `force_to_previous` alternate, so each also guards the other's arrays for reuse.
fn share() {
    shared_displacement[lane] = me.displacement;
    if DAMPED {
        shared_velocity[lane] = full_velocity();
    }
    workgroupBarrier();
}

fn edge_to_next() -> Edge {
    var edge = Edge(apart_from_next + (shared_displacement[next_lane()] - me.displacement), vec3f());
    if DAMPED {
        edge.parting = shared_velocity[next_lane()] - full_velocity();
    }
    return edge;
}

fn force_to_previous(to_next: vec3f) -> vec3f {
    shared_force[lane] = to_next;
    workgroupBarrier();
    return select(vec3f(), shared_force[max(lane, 1u) - 1u], lane > 0u);
}
