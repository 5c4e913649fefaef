// A sparse symmetric matrix of 4×4 blocks, which one workgroup solves by LDLᵀ. The nodes of a round do not touch, so
// each has an invocation; along a chain that is cyclic reduction. The twin of src/solver/implicit/cpu/matrix.rs.
//
// A `mat4x4f` holds a block's rows. Each block gathers what earlier rounds take from it, so sums have a fixed order;
// src/solver/implicit/gpu/updates.rs says when.

#import layout::{Component, MATRIX_ROWS, Update, WORKGROUP}
#import tables::{columns_at, rounds_at, set_stored_rows, stored_rows_at, terms_at, updates_at}

// The matrices are workgroup memory if they can be.
#ifdef RESIDENT_MATRIX
var<workgroup> matrix_rows: array<vec4f, MATRIX_ROWS>;

fn matrix_row(at: u32) -> vec4f {
    return matrix_rows[at];
}

fn set_matrix_row(at: u32, row: vec4f) {
    matrix_rows[at] = row;
}

fn matrix_barrier() {
    workgroupBarrier();
}
#else
fn matrix_row(at: u32) -> vec4f {
    return stored_rows_at(at);
}

fn set_matrix_row(at: u32, row: vec4f) {
    set_stored_rows(at, row);
}

fn matrix_barrier() {
    storageBarrier();
}
#endif

fn load_block(component: Component, block: u32) -> mat4x4f {
    let at = component.matrices + component.node_count + 4u * block;
    return mat4x4f(matrix_row(at), matrix_row(at + 1u), matrix_row(at + 2u), matrix_row(at + 3u));
}

fn store_block(component: Component, block: u32, rows: mat4x4f) {
    let at = component.matrices + component.node_count + 4u * block;
    set_matrix_row(at, rows[0]);
    set_matrix_row(at + 1u, rows[1]);
    set_matrix_row(at + 2u, rows[2]);
    set_matrix_row(at + 3u, rows[3]);
}

// From a block's upper triangle: one over D on the diagonal, and Lᵀ above it.
fn factor(block: mat4x4f) -> mat4x4f {
    let x = block[0] / block[0].x;
    let second = block[1] - x.y * block[0];
    let y = second / second.y;
    let third = block[2] - x.z * block[0] - y.z * second;
    let z = third.w / third.z;
    let last = block[3].w - x.w * block[0].w - y.w * second.w - z * third.w;
    return mat4x4f(
        vec4f(1.0 / block[0].x, x.yzw),
        vec4f(0.0, 1.0 / second.y, y.zw),
        vec4f(0.0, 0.0, 1.0 / third.z, z),
        vec4f(0.0, 0.0, 0.0, 1.0 / last),
    );
}

fn inverse_diagonal(pivot: mat4x4f) -> vec4f {
    return vec4f(pivot[0].x, pivot[1].y, pivot[2].z, pivot[3].w);
}

// L⁻¹ times a block.
fn lowered(pivot: mat4x4f, block: mat4x4f) -> mat4x4f {
    let y = block[1] - pivot[0].y * block[0];
    let z = block[2] - pivot[0].z * block[0] - pivot[1].z * y;
    return mat4x4f(block[0], y, z, block[3] - pivot[0].w * block[0] - pivot[1].w * y - pivot[2].w * z);
}

// D⁻¹L⁻¹ times a vector.
fn forward(pivot: mat4x4f, side: vec4f) -> vec4f {
    let y = side.y - pivot[0].y * side.x;
    let z = side.z - pivot[0].z * side.x - pivot[1].z * y;
    return vec4f(side.x, y, z, side.w - pivot[0].w * side.x - pivot[1].w * y - pivot[2].w * z)
        * inverse_diagonal(pivot);
}

// Takes some products from a block. After its last, one on the diagonal is factored, with its right-hand side.
fn reduce(component: Component, update: Update) {
    var sum = load_block(component, update.block);
    var taken = vec4f();
    for (var at = update.first; at < update.first + update.count; at++) {
        let term = terms_at(at);
        let pivot = load_block(component, term.pivot);
        let left = lowered(pivot, load_block(component, term.left));
        let right = lowered(pivot, load_block(component, term.right));
        let scale = inverse_diagonal(pivot);
        sum -=
            mat4x4f(right[0] * scale.x, right[1] * scale.y, right[2] * scale.z, right[3] * scale.w) * transpose(left);
        taken += left * matrix_row(component.matrices + term.pivot);
    }
    if update.block < component.node_count {
        var side = matrix_row(component.matrices + update.block) - taken;
        if update.is_last != 0u {
            sum = factor(sum);
            side = forward(sum, side);
        }
        set_matrix_row(component.matrices + update.block, side);
    }
    store_block(component, update.block, sum);
}

// Takes some known changes from a node's right-hand side. After its last, that becomes its own change.
fn substitute(component: Component, update: Update) {
    let pivot = load_block(component, update.block);
    var known = vec4f();
    for (var block = update.first; block < update.first + update.count; block++) {
        known += matrix_row(component.matrices + columns_at(component.first_block + block)) * load_block(component, block);
    }
    var side = matrix_row(component.matrices + update.block) - forward(pivot, known);
    if update.is_last != 0u {
        side.z -= pivot[2].w * side.w;
        side.y = side.y - pivot[1].w * side.w - pivot[1].z * side.z;
        side.x = side.x - pivot[0].w * side.w - pivot[0].z * side.z - pivot[0].y * side.y;
    }
    set_matrix_row(component.matrices + update.block, side);
}

// `rounds` is a range of the component's own.
fn eliminate(component: Component, rounds: vec2u, lane: u32) {
    for (var round = rounds.x; round < rounds.y; round++) {
        let own = rounds_at(component.first_round + round).forward;
        for (var at = own.x + lane; at < own.y; at += WORKGROUP) {
            reduce(component, updates_at(at));
        }
        matrix_barrier();
    }
}

// The same for another right-hand side, with the factors that `eliminate` has left.
fn eliminate_again(component: Component, lane: u32) {
    for (var round = 0u; round < component.round_count; round++) {
        let own = rounds_at(component.first_round + round).forward;
        for (var at = own.x + lane; at < own.y; at += WORKGROUP) {
            let update = updates_at(at);
            if update.block < component.node_count {
                reduce_side(component, update);
            }
        }
        matrix_barrier();
    }
}

fn reduce_side(component: Component, update: Update) {
    var side = matrix_row(component.matrices + update.block);
    for (var at = update.first; at < update.first + update.count; at++) {
        let term = terms_at(at);
        side -= lowered(load_block(component, term.pivot), load_block(component, term.left)) * matrix_row(component.matrices + term.pivot);
    }
    if update.is_last != 0u {
        side = forward(load_block(component, update.block), side);
    }
    set_matrix_row(component.matrices + update.block, side);
}

fn substitute_back(component: Component, rounds: vec2u, lane: u32) {
    for (var left = rounds.y; left > rounds.x; left--) {
        let own = rounds_at(component.first_round + left - 1u).back;
        for (var at = own.x + lane; at < own.y; at += WORKGROUP) {
            substitute(component, updates_at(at));
        }
        matrix_barrier();
    }
}
