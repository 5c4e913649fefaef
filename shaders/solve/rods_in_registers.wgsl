// The room in which an invocation solves a small linkage. The arrays stand apart, since FXC unrolls every loop that
// indexes an array inside a private struct.

var<private> room_joints: array<Joint, ROOM_JOINTS>;
var<private> room_bars: array<Bar, ROOM_BARS>;
var<private> room_matrix: array<f32, ROOM_ENTRIES>;

fn joint_at(at: u32) -> Joint {
    return room_joints[at];
}

fn set_joint(at: u32, joint: Joint) {
    room_joints[at] = joint;
}

fn push_joint(at: u32, impulse: vec3f) {
    room_joints[at].change += impulse * room_joints[at].inverse_mass;
}

fn bar_at(at: u32) -> Bar {
    return room_bars[at];
}

fn set_bar(at: u32, bar: Bar) {
    room_bars[at] = bar;
}

fn set_error(at: u32, error: f32) {
    room_bars[at].error = error;
}

fn entry_at(at: u32) -> f32 {
    return room_matrix[at];
}

fn set_entry(at: u32, value: f32) {
    room_matrix[at] = value;
}
