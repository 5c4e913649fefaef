// Lists the pairs that may touch: a body's piece or a probe, and a piece or one of its triangles. The twin of the first part of
// src/solver/implicit/bodies/contacts.rs.

#import layout::{BodyBounds, MOST_VISITS, NONE, SLOP}
#import tables::{
    body_bounds_at, body_pairs_count, body_pieces_at, body_pieces_count, body_probes_at, body_solids_at, body_tree_at,
    body_triangles_count, ignored_at, moving_pieces, set_body_bounds, set_body_pairs,
}
#import bodies::lists::{PAIRS, add_to_tally, fastest, note_travel, report_overflow}
#import bodies::poses::{moving_of, shape_at}
#import collision::convex::extent
#import implicit::clock::fall
#import implicit::nodes::{states, step_of}

// Boxes grow by this share of their distance from the origin, which is far more than f32 rounds.
const SLACK: f32 = 1e-6;

fn bound_piece(index: u32) {
    let own = moving_of(index, NONE, index, mat2x3f());
    let end = shape_at(own, 1.0);
    let slack = SLACK * length(own.start.center);
    let low = min(own.start.center - extent(own.start), end.center - extent(end));
    let high = max(own.start.center + extent(own.start), end.center + extent(end));
    set_body_bounds(index, BodyBounds(low - slack, high + slack));
    note_travel(length(own.step) + own.swing);
}

// How near a piece of some thickness, or a probe, must come to be a contact.
fn leeway_of_piece(thickness: f32) -> f32 {
    return min(fastest(), SLOP * thickness) + 2.0 * fall();
}

fn leeway_of_probe(index: u32) -> f32 {
    let probe = body_probes_at(index);
    return length(step_of(probe.nodes.x)) + fastest() + 2.0 * fall() + 0.5 * probe.radius;
}

fn ignores(solid: u32, other: u32) -> bool {
    var range = body_solids_at(solid).ignored;
    while range.x < range.y {
        let middle = (range.x + range.y) / 2u;
        if ignored_at(middle) == other {
            return true;
        }
        range = select(vec2u(range.x, middle), vec2u(middle + 1u, range.y), ignored_at(middle) < other);
    }
    return false;
}

// `source` is a piece, or after those a probe.
fn find_pairs(source: u32) {
    let is_probe = source >= body_pieces_count();
    var around: BodyBounds;
    var owner: u32;
    var holders = vec2u(NONE);
    if is_probe {
        let probe = body_probes_at(source - body_pieces_count());
        let reach = probe.radius + leeway_of_probe(source - body_pieces_count());
        around = BodyBounds(states[probe.nodes.x].position, states[probe.nodes.x].position);
        for (var at = 0u; at < probe.count; at++) {
            let place = states[probe.nodes[at]].position;
            let step = step_of(probe.nodes[at]);
            around = BodyBounds(min(around.low, place + min(step, vec3f())), max(around.high, place + max(step, vec3f())));
        }
        around = BodyBounds(around.low - reach, around.high + reach);
        owner = probe.owner;
        holders = probe.holders;
    } else if source < moving_pieces() {
        let reach = leeway_of_piece(body_pieces_at(source).thickness);
        around = BodyBounds(body_bounds_at(source).low - reach, body_bounds_at(source).high + reach);
        owner = body_pieces_at(source).solid;
        holders.x = owner;
    } else {
        return;
    }
    for (var index = select(source + 1u, 0u, is_probe); index < body_pieces_count(); index++) {
        let piece = body_pieces_at(index);
        let reach = select(0.0, leeway_of_piece(piece.thickness), !is_probe && index < moving_pieces());
        let is_near = all((around.low <= body_bounds_at(index).high + reach) & (body_bounds_at(index).low - reach <= around.high));
        if is_near && (!is_probe || piece.is_probed != 0u) && all(holders != vec2u(piece.solid)) && !ignores(piece.solid, owner) {
            if piece.is_mesh == 0u {
                add_pair(source, index, NONE);
            } else if body_triangles_count() > 0u && piece.root != NONE {
                add_triangles(source, index, around);
            }
        }
    }
}

fn add_pair(source: u32, piece: u32, triangle: u32) {
    let place = add_to_tally(PAIRS, 1u);
    if place < body_pairs_count() {
        set_body_pairs(place, vec4u(source, piece, triangle, 0u));
    } else {
        report_overflow();
    }
}

fn add_triangles(source: u32, piece: u32, around: BodyBounds) {
    let own = moving_of(piece, NONE, piece, mat2x3f());
    let axes = own.start.axes;
    let middle = (0.5 * (around.low + around.high) - own.start.center) * axes;
    let reach = 0.5 * (around.high - around.low) * mat3x3f(abs(axes[0]), abs(axes[1]), abs(axes[2])) + length(own.step) + own.swing;
    var index = body_pieces_at(piece).root;
    let end = body_tree_at(index).after;
    for (var visits = 0u; index < end; visits++) {
        if visits > 8u * MOST_VISITS {
            report_overflow();
            return;
        }
        let node = body_tree_at(index);
        let is_hit = all((middle - reach <= node.high) & (node.low <= middle + reach));
        if is_hit && node.after == index + 1u {
            add_pair(source, piece, node.last);
        }
        index = select(node.after, index + 1u, is_hit);
    }
}
