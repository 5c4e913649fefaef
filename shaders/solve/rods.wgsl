// RATTLE's impulses along rods, by Newton's method with a banded matrix. One invocation solves a whole linkage.
// The twin of src/cpu/rods.rs.

const AIM = 0u;
const MEND = 1u;
const SQUARE = 2u;

struct Joint {
    position: vec3f,
    displacement: vec3f,
    velocity: vec3f,
    step: vec3f,
    stopped: bool,
    inverse_mass: f32,
    // Zero unless it is a cart.
    tangent: vec3f,
    friction: f32,
    // The impulses so far, over its mass.
    change: vec3f,
}

struct Bar {
    direction: vec3f,
    length: f32,
    // How much too long it starts, over the substep.
    excess: f32,
    // The direction in which its error grows, and then the error itself, which becomes the impulse that cures it.
    gradient: vec3f,
    error: f32,
}

var<private> joints: array<Joint, MOST_JOINTS>;
var<private> bars: array<Bar, MOST_RODS>;
var<private> matrix: array<f32, MOST_ENTRIES>;

fn new_joint(other: u32, displacement: vec3f, velocity: vec3f, step: vec3f, stopped: bool, piece: f32) -> Joint {
    var joint = Joint(positions[other].xyz, displacement, velocity, step, stopped, rests[other].inverse_mass, vec3f(), 0.0, vec3f());
    if PIECE_COUNT > 0u && piece >= 0.0 {
        joint.tangent = tables.pieces[u32(piece)].tangent;
        joint.friction = tables.pieces[u32(piece)].friction;
    }
    return joint;
}

fn solve_own_linkage(goal: u32) {
    if attachment.linkage == NONE {
        return;
    }
    let linkage = tables.linkages[attachment.linkage];
    if joint_slot(linkage, 0u) != slot {
        return;
    }
    let held = iterate(linkage, goal, gather(linkage, goal));
    for (var i = 0u; i < linkage.joint_count; i++) {
        var change = joints[i].change;
        var step = joints[i].step;
        if goal == MEND {
            // If it failed, the next substep's aim restores the lengths.
            change = select(vec3f(), response(i, goal, change), held);
            step += change * params.h;
        } else if goal == AIM && !held {
            change = vec3f(FAILED_SPEED);
        }
        if rests[joint_slot(linkage, i)].inverse_mass > 0.0 {
            write_joint(joint_slot(linkage, i), change, step);
        }
    }
}

fn joint_slot(linkage: Linkage, joint: u32) -> u32 {
    return tables.joints[linkage.first_joint + joint] - page.first_particle;
}

// Returns the speed of the fastest joint.
fn gather(linkage: Linkage, goal: u32) -> f32 {
    var fastest = 0.0;
    for (var i = 0u; i < linkage.joint_count; i++) {
        var joint = read_joint(joint_slot(linkage, i));
        // When a substep takes aim, nothing has stopped in it yet.
        joint.inverse_mass = select(joint.inverse_mass, 0.0, joint.stopped && goal != AIM);
        fastest = max(fastest, dot(joint.velocity, joint.velocity));
        joints[i] = joint;
    }
    for (var i = 0u; i < linkage.rod_count; i++) {
        let rod = tables.rods[linkage.first_rod + i];
        let span = rounded(joints[rod.b].position - joints[rod.a].position) + (joints[rod.b].displacement - joints[rod.a].displacement);
        let length = sqrt(max(dot(span, span), SHORTEST_SQUARED));
        let excess = length - rod.length;
        let slack = ROD_SLACK * rod.length;
        bars[i] = Bar(span * (1.0 / length), length, (excess - clamp(excess, -slack, slack)) / params.h, vec3f(), 0.0);
    }
    return sqrt(fastest);
}

// Returns whether every rod holds its length.
fn iterate(linkage: Linkage, goal: u32, fastest: f32) -> bool {
    var held = true;
    for (var iterations = 0u; iterations <= MOST_ITERATIONS; iterations++) {
        var converged = true;
        held = true;
        for (var i = 0u; i < linkage.rod_count; i++) {
            let error = abs(measure(tables.rods[linkage.first_rod + i], i, goal));
            converged = converged && error <= CONVERGED * (fastest + abs(bars[i].excess));
            held = held && error * params.h <= FAILED_LENGTH * bars[i].length;
        }
        if converged || iterations == MOST_ITERATIONS {
            break;
        }
        assemble(linkage, goal);
        eliminate(linkage);
        for (var i = 0u; i < linkage.rod_count; i++) {
            let rod = tables.rods[linkage.first_rod + i];
            let pull = bars[i].direction * bars[i].error;
            joints[rod.a].change += pull * joints[rod.a].inverse_mass;
            joints[rod.b].change -= pull * joints[rod.b].inverse_mass;
        }
    }
    return held;
}

// A rod's error is a speed: that at which it lengthens, or must shorten to end the substep at its length.
fn measure(rod: Rod, i: u32, goal: u32) -> f32 {
    let parting = motion(rod.b, goal) - motion(rod.a, goal);
    var gradient = bars[i].direction;
    var error = dot(gradient, parting);
    if goal != SQUARE {
        let turn = parting * (params.h / bars[i].length);
        error += 0.5 * dot(turn, parting) + bars[i].excess;
        gradient += turn;
    }
    bars[i].gradient = gradient;
    bars[i].error = select(0.0, error, joints[rod.a].inverse_mass + joints[rod.b].inverse_mass > 0.0);
    return bars[i].error;
}

fn is_cart(joint: u32) -> bool {
    return PIECE_COUNT > 0u && any(joints[joint].tangent != vec3f());
}

// How fast a joint would move, given the impulses so far.
fn motion(joint: u32, goal: u32) -> vec3f {
    if goal == MEND {
        return joints[joint].step * (1.0 / params.h) + response(joint, goal, joints[joint].change);
    }
    let velocity = joints[joint].velocity + joints[joint].change;
    return select(velocity, guided(velocity, joints[joint].tangent, joints[joint].friction), is_cart(joint));
}

// How `motion` answers a further push. A cart moves only along its track, and not at all while friction holds it.
fn response(joint: u32, goal: u32, push: vec3f) -> vec3f {
    if !is_cart(joint) {
        return push;
    }
    let tangent = joints[joint].tangent;
    let friction = joints[joint].friction;
    let free = dot(tangent, push);
    if goal == MEND {
        return tangent * select(0.0, free, friction == 0.0 || any(joints[joint].velocity != vec3f()));
    }
    let velocity = joints[joint].velocity + joints[joint].change;
    let along = dot(velocity, tangent);
    let square = velocity - tangent * along;
    let pressing = sqrt(max(dot(square, square), SHORTEST_SQUARED));
    // A push also changes the normal force. Its friction can cancel the push, but never reverses it.
    let net = free - select(friction, -friction, along < 0.0) * dot(square, push) / pressing;
    let sliding = friction == 0.0 || abs(along) > friction * pressing;
    return tangent * select(0.0, net, sliding && net * free > 0.0);
}

fn entry(linkage: Linkage, row: u32, column: u32) -> u32 {
    return row * 2u * linkage.band + linkage.band + column;
}

// How much an impulse along each rod lessens the error of each other.
fn assemble(linkage: Linkage, goal: u32) {
    for (var i = 0u; i < linkage.rod_count; i++) {
        let rod = tables.rods[linkage.first_rod + i];
        for (var j = max(i, linkage.band) - linkage.band; j < min(i + linkage.band + 1u, linkage.rod_count); j++) {
            let other = tables.rods[linkage.first_rod + j];
            let at_a = (f32(rod.a == other.a) - f32(rod.a == other.b)) * joints[rod.a].inverse_mass;
            let at_b = (f32(rod.b == other.b) - f32(rod.b == other.a)) * joints[rod.b].inverse_mass;
            let answer = response(rod.a, goal, bars[j].direction * at_a) + response(rod.b, goal, bars[j].direction * at_b);
            matrix[entry(linkage, i, j)] = dot(bars[i].gradient, answer);
        }
        let mobility = joints[rod.a].inverse_mass + joints[rod.b].inverse_mass;
        matrix[entry(linkage, i, i)] += max(SOFTNESS * mobility, SHORTEST_SQUARED);
    }
}

// Gaussian elimination within the band, which turns each error into an impulse.
fn eliminate(linkage: Linkage) {
    for (var pivot = 0u; pivot < linkage.rod_count; pivot++) {
        let end = min(pivot + linkage.band + 1u, linkage.rod_count);
        for (var row = pivot + 1u; row < end; row++) {
            let factor = matrix[entry(linkage, row, pivot)] / matrix[entry(linkage, pivot, pivot)];
            for (var column = pivot + 1u; column < end; column++) {
                matrix[entry(linkage, row, column)] -= factor * matrix[entry(linkage, pivot, column)];
            }
            bars[row].error -= factor * bars[pivot].error;
        }
    }
    for (var above = linkage.rod_count; above > 0u; above--) {
        let row = above - 1u;
        var error = bars[row].error;
        for (var column = above; column < min(above + linkage.band, linkage.rod_count); column++) {
            error -= matrix[entry(linkage, row, column)] * bars[column].error;
        }
        bars[row].error = error / matrix[entry(linkage, row, row)];
    }
}
