#import common::bindings::params

// The word that is kept for a link which parts in this frame; see src/physics/breaking.rs.
fn parting_word() -> u32 {
    return params.frame + 2u;
}

// Whether a word is of a link that broke in this frame or the last.
fn is_recent(word: u32) -> bool {
    return word > max(params.frame, 1u);
}
