// A broad phase for things of one size: cubic cells, hashed into buckets, each of which is a linked list. The counters'
// words from `FIRST_BUCKET` on hold the last item to enter each bucket, plus one.

#import tables::buckets
#import common::bindings::counters

const FIRST_BUCKET: u32 = 1u;

// Of a place whose unit is a cell's edge.
fn cell_of(place: vec3f) -> vec3u {
    return bitcast<vec3u>(vec3i(floor(clamp(place, vec3f(-1e9), vec3f(1e9)))));
}

fn bucket_of(cell: vec3u) -> u32 {
    return FIRST_BUCKET + ((cell.x + cell.y * 0x9e3779b1u + cell.z * 0x85ebca6bu) & (buckets() - 1u));
}

// Returns the item that was last there, or `NONE`.
fn enter_bucket(bucket: u32, item: u32) -> u32 {
    return atomicExchange(&counters.words[bucket], item + 1u) - 1u;
}

fn last_in_bucket(bucket: u32) -> u32 {
    return atomicLoad(&counters.words[bucket]) - 1u;
}

fn empty_bucket(bucket: u32) {
    atomicStore(&counters.words[bucket], 0u);
}
