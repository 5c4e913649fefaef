// The room in which large linkages are solved. Each has its own share of the arrays.

struct Room {
    joints: array<Joint, ROOM_JOINTS>,
    bars: array<Bar, ROOM_BARS>,
    matrix: array<f32, ROOM_ENTRIES>,
}

@group(0) @binding(8) var<storage, read_write> room: Room;

fn joint_at(at: u32) -> Joint {
    return room.joints[at];
}

fn set_joint(at: u32, joint: Joint) {
    room.joints[at] = joint;
}

fn push_joint(at: u32, impulse: vec3f) {
    room.joints[at].change += impulse * room.joints[at].inverse_mass;
}

fn bar_at(at: u32) -> Bar {
    return room.bars[at];
}

fn set_bar(at: u32, bar: Bar) {
    room.bars[at] = bar;
}

fn set_error(at: u32, error: f32) {
    room.bars[at].error = error;
}

fn entry_at(at: u32) -> f32 {
    return room.matrix[at];
}

fn set_entry(at: u32, value: f32) {
    room.matrix[at] = value;
}
