// What passes between the cloth's solver and the implicit one. One invocation takes one of the latter's nodes. The twin
// of src/solver/xpbd/cpu/ropes.rs.

#import layout::{CAN_PART, Iterate, NONE, NodeState, Particle, RopeNode, TILE}

@group(0) @binding(0) var<storage, read> nodes: array<RopeNode>;
@group(0) @binding(1) var<storage, read_write> positions: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> particles: array<Particle>;
@group(0) @binding(3) var<storage, read_write> steps: array<vec3f>;
// The cloth's scratch, which starts with a vector for each link's `Parted`.
@group(0) @binding(4) var<storage, read_write> parted: array<vec4u>;
@group(0) @binding(5) var<storage, read_write> states: array<NodeState>;
@group(0) @binding(6) var<storage, read_write> iterates: array<Iterate>;

fn node_of(id: vec3u, size: vec3u) -> RopeNode {
    let index = index_of(id, size);
    if index < arrayLength(&nodes) {
        return nodes[index];
    }
    return RopeNode(NONE, NONE, 0u, 0u, 0.0);
}

fn index_of(id: vec3u, size: vec3u) -> u32 {
    return id.y * size.x * TILE + id.x;
}

@compute @workgroup_size(TILE)
fn hand_over_ties(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    let node = node_of(id, size);
    let index = index_of(id, size);
    if node.is_tie != 0u {
        let particle = particles[node.particle];
        states[index].position = positions[node.particle].xyz;
        states[index].remainder = particle.remainder;
        states[index].velocity = particle.velocity;
        iterates[index].aim = steps[node.particle] - particle.remainder;
    }
}

// It also ends a stride, so that what is drawn is the implicit solver's own.
@compute @workgroup_size(TILE)
fn take_steps(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    let node = node_of(id, size);
    let index = index_of(id, size);
    if CAN_PART && node.link != NONE {
        parted[node.link].x = states[index].parted;
    }
    if node.particle == NONE {
        return;
    }
    if node.is_tie == 0u {
        let mass = iterates[index].inertia * node.h * node.h;
        positions[node.particle] = vec4f(states[index].position, select(0.0, 1.0 / mass, mass > 0.0));
        particles[node.particle].remainder = states[index].remainder;
        particles[node.particle].velocity = states[index].velocity;
    }
    steps[node.particle] = particles[node.particle].remainder + iterates[index].step;
}

@compute @workgroup_size(TILE)
fn hand_back_steps(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    let node = node_of(id, size);
    let index = index_of(id, size);
    if node.particle != NONE && node.is_body == 0u {
        let whole = positions[node.particle].xyz - states[index].position;
        let rest = particles[node.particle].remainder - states[index].remainder;
        // No compiler can regroup a sum across this, which changes nothing.
        let zero = vec3u(node.is_tie >> 1u);
        iterates[index].step = bitcast<vec3f>(bitcast<vec3u>(whole) ^ zero) + bitcast<vec3f>(bitcast<vec3u>(rest) ^ zero);
    }
}
