// The broad phase for colliders. The twin of src/collision/tree.rs.

#import layout::NONE
#import tables::{collider_tree_at, collider_tree_count}

// The lowest collider from `first` on that may come within some reach of a place; past the last if there is none.
fn next_collider(first: u32, place: vec3f, reach: f32) -> u32 {
    if collider_tree_count() == 0u {
        return first;
    }
    var found = NONE;
    var index = 0u;
    while index < collider_tree_count() {
        let node = collider_tree_at(index);
        let is_hit = node.last >= first && all((place - reach <= node.high) & (node.low <= place + reach));
        found = select(found, min(found, node.last), is_hit && node.after == index + 1u);
        index = select(node.after, index + 1u, is_hit);
    }
    return found;
}
