// The scratch in which an invocation solves a small linkage. The arrays stand apart, since FXC unrolls every loop that
// indexes an array inside a private struct.

#import layout::{Joint, MOST_ENTRIES, MOST_JOINTS, MOST_RODS, RodTerm}

var<private> scratch_joints: array<Joint, MOST_JOINTS>;
var<private> scratch_rod_terms: array<RodTerm, MOST_RODS>;
var<private> scratch_matrix: array<f32, MOST_ENTRIES>;

fn joint_at(at: u32) -> Joint {
    return scratch_joints[at];
}

fn set_joint(at: u32, joint: Joint) {
    scratch_joints[at] = joint;
}

fn push_joint(at: u32, impulse: vec3f) {
    scratch_joints[at].change += impulse * scratch_joints[at].inverse_mass;
}

fn rod_term_at(at: u32) -> RodTerm {
    return scratch_rod_terms[at];
}

fn set_rod_term(at: u32, rod_term: RodTerm) {
    scratch_rod_terms[at] = rod_term;
}

fn set_error(at: u32, error: f32) {
    scratch_rod_terms[at].error = error;
}

fn entry_at(at: u32) -> f32 {
    return scratch_matrix[at];
}

fn set_entry(at: u32, value: f32) {
    scratch_matrix[at] = value;
}
