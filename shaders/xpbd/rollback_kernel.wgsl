// Copies part of the state at the start of a frame, unless an earlier frame has gone wrong. It is a shader by itself.

@group(0) @binding(0) var<storage, read> first_fault: u32;
@group(0) @binding(1) var<storage, read> state: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> kept: array<vec4u>;

@compute @workgroup_size(256)
fn keep(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) size: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let index = (group.y * size.x + group.x) * 256u + lane;
    if index < arrayLength(&kept) && first_fault == 0xffffffffu {
        kept[index] = state[index];
    }
}
