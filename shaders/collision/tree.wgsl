// The broad phase for colliders. The twin of src/collision/tree.rs.

#import layout::{HAS_COLLIDER_TREE, NONE}
#import tables::{collider_tree_at, collider_tree_count}

// Whether it is cheaper to try the rest of this search's colliders in turn.
var<private> scans: bool;

// The lowest collider from `first` on that may come within some reach of a place; past the last if there is none.
fn next_collider(first: u32, place: vec3f, reach: f32) -> u32 {
    if !HAS_COLLIDER_TREE || (scans && first > 0u) {
        return first;
    }
    var found = NONE;
    var index = 0u;
    var visits = 0u;
    var hits = 0u;
    while index < collider_tree_count() {
        let node = collider_tree_at(index);
        let is_hit = node.last >= first && all((place - reach <= node.high) & (node.low <= place + reach));
        let is_found = is_hit && node.after == index + 1u;
        found = select(found, min(found, node.last), is_found);
        hits += u32(is_found);
        visits++;
        index = select(node.after, index + 1u, is_hit);
    }
    // Each hit would take another such walk.
    scans = hits > collider_tree_count() / visits;
    return found;
}
