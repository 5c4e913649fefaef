// The components that take their substeps together. Unless ropes collide, each is an island by itself.

#import layout::ROPES_COLLIDE
#import tables::{buckets, first_members_at, members_at}
#import common::bindings::counters
#import implicit::clock::enter

var<workgroup> is_due: u32;

// A barrier may stand only under a condition that is known to be the same for the whole workgroup.
fn all_enter(component: u32, lane: u32) -> bool {
    let own = enter(component);
    if lane == 0u {
        is_due = u32(own);
    }
    return workgroupUniformLoad(&is_due) != 0u;
}

fn member_count(island: u32) -> u32 {
    if ROPES_COLLIDE {
        return first_members_at(island + 1u) - first_members_at(island);
    }
    return 1u;
}

fn member_of(island: u32, index: u32) -> u32 {
    if ROPES_COLLIDE {
        return members_at(first_members_at(island) + index);
    }
    return island;
}

// Each island's largest error is a word of the counters, after the grid's.
fn error_word(island: u32) -> u32 {
    return 1u + buckets() + island;
}

fn forget_error(island: u32) {
    atomicStore(&counters.words[error_word(island)], 0u);
}

fn share_error(island: u32, error: f32) {
    atomicMax(&counters.words[error_word(island)], bitcast<u32>(error));
}

fn worst_error(island: u32) -> f32 {
    return bitcast<f32>(atomicLoad(&counters.words[error_word(island)]));
}
