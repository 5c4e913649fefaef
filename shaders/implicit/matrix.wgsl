// A sparse symmetric matrix of 4×4 blocks, which one workgroup solves by LDLᵀ. The nodes of a round do not touch, so
// each has an invocation; along a chain that is cyclic reduction. The twin of src/solver/implicit/cpu/matrix.rs.
//
// A `mat4x4f` holds a block's rows. Each block gathers what earlier rounds take from it, so sums have a fixed order.

#import layout::{Component, MATRIX_ROWS, Round, WORKGROUP}
#import tables::{blocks_at, order_at, rounds_at, rows_at, set_stored_rows, stored_rows_at, terms_at}
#import implicit::nodes::constants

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

// Takes the products of earlier levels from a block, or those of its own subtree. After the second, one on the diagonal
// is factored, with its right-hand side.
fn reduce(component: Component, number: u32, is_own: bool) {
    let block = blocks_at(component.first_block + number);
    let terms = select(vec2u(0u, block.outer_count), vec2u(block.outer_count, block.term_count), is_own);
    let on_diagonal = number < component.node_count;
    var sum = load_block(component, number);
    var taken = vec4f();
    for (var i = terms.x; i < terms.y; i++) {
        let term = terms_at(block.first_term + i);
        let pivot = load_block(component, term.pivot);
        let left = lowered(pivot, load_block(component, term.left));
        let right = lowered(pivot, load_block(component, term.right));
        let scale = inverse_diagonal(pivot);
        sum -=
            mat4x4f(right[0] * scale.x, right[1] * scale.y, right[2] * scale.z, right[3] * scale.w) * transpose(left);
        taken += left * matrix_row(component.matrices + term.pivot);
    }
    if on_diagonal {
        var side = matrix_row(component.matrices + number) - taken;
        if is_own {
            sum = factor(sum);
            side = forward(sum, side);
        }
        set_matrix_row(component.matrices + number, side);
    }
    store_block(component, number, sum);
}

fn substitute(component: Component, node: u32) {
    let row = rows_at(constants[component.first_node + node].row);
    var known = vec4f();
    for (var block = row.first_block; block < row.first_block + row.block_count; block++) {
        known += matrix_row(component.matrices + blocks_at(component.first_block + block).column) * load_block(component, block);
    }
    let pivot = load_block(component, node);
    let side = matrix_row(component.matrices + node) - forward(pivot, known);
    let z = side.z - pivot[2].w * side.w;
    let y = side.y - pivot[1].w * side.w - pivot[1].z * z;
    set_matrix_row(component.matrices + node, vec4f(side.x - pivot[0].w * side.w - pivot[0].z * z - pivot[0].y * y, y, z, side.w));
}

fn size_of(round: Round) -> u32 {
    return round.end_node - round.first_node + round.end_block - round.first_block;
}

// A round's blocks on the diagonal come first.
fn block_in(round: Round, index: u32) -> u32 {
    let nodes = round.end_node - round.first_node;
    return select(round.first_block + index - nodes, order_at(round.first_node + min(index, nodes - 1u)), index < nodes);
}

// `rounds` is a range of the component's own.
fn eliminate(component: Component, rounds: vec2u, lane: u32) {
    for (var index = rounds.x; index < rounds.y; index++) {
        let round = rounds_at(component.first_round + index);
        for (var i = lane; i < size_of(round); i += WORKGROUP) {
            reduce(component, block_in(round, i), true);
        }
        matrix_barrier();
    }
}

fn substitute_back(component: Component, rounds: vec2u, lane: u32) {
    for (var left = rounds.y; left > rounds.x; left--) {
        let round = rounds_at(component.first_round + left - 1u);
        for (var i = round.first_node + lane; i < round.end_node; i += WORKGROUP) {
            substitute(component, order_at(i));
        }
        matrix_barrier();
    }
}
