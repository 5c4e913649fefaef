// The scratch in which large linkages are solved. Each has its own share of the arrays.

struct Scratch {
    joints: array<Joint, SCRATCH_JOINTS>,
    rod_terms: array<RodTerm, SCRATCH_ROD_TERMS>,
    matrix: array<f32, SCRATCH_ENTRIES>,
}

@group(0) @binding(8) var<storage, read_write> scratch: Scratch;

fn joint_at(at: u32) -> Joint {
    return scratch.joints[at];
}

fn set_joint(at: u32, joint: Joint) {
    scratch.joints[at] = joint;
}

fn push_joint(at: u32, impulse: vec3f) {
    scratch.joints[at].change += impulse * scratch.joints[at].inverse_mass;
}

fn rod_term_at(at: u32) -> RodTerm {
    return scratch.rod_terms[at];
}

fn set_rod_term(at: u32, rod_term: RodTerm) {
    scratch.rod_terms[at] = rod_term;
}

fn set_error(at: u32, error: f32) {
    scratch.rod_terms[at].error = error;
}

fn entry_at(at: u32) -> f32 {
    return scratch.matrix[at];
}

fn set_entry(at: u32, value: f32) {
    scratch.matrix[at] = value;
}
