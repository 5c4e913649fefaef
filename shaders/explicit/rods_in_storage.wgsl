// The scratch in which large linkages are solved. Each has its own share of the arrays.

#import layout::{Joint, RodTerm}
#import tables::{
    set_stored_entries_value, set_stored_joints, set_stored_joints_change, set_stored_rods, set_stored_rods_error,
    stored_entries_at, stored_joints_at, stored_rods_at,
}

fn joint_at(at: u32) -> Joint {
    return stored_joints_at(at);
}

fn set_joint(at: u32, joint: Joint) {
    set_stored_joints(at, joint);
}

fn push_joint(at: u32, impulse: vec3f) {
    set_stored_joints_change(at, stored_joints_at(at).change + impulse * stored_joints_at(at).inverse_mass);
}

fn rod_term_at(at: u32) -> RodTerm {
    return stored_rods_at(at);
}

fn set_rod_term(at: u32, rod_term: RodTerm) {
    set_stored_rods(at, rod_term);
}

fn set_error(at: u32, error: f32) {
    set_stored_rods_error(at, error);
}

fn entry_at(at: u32) -> f32 {
    return stored_entries_at(at).value;
}

fn set_entry(at: u32, value: f32) {
    set_stored_entries_value(at, value);
}
