#import common::bindings::params

// The word that is kept for a link which parts in this frame; see src/physics/breaking.rs.
fn parting_word() -> u32 {
    return params.frame + 2u;
}
