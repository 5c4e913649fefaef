// One pass of a substep. The module `program` calls its stages in order.

#import layout::TILE
#import program::stages
#import explicit::staged::begin_pass

@compute @workgroup_size(TILE)
fn run_pass(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) invocation: u32) {
    begin_pass(workgroup.x, invocation);
    stages();
}
