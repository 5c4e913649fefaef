// A particle's step in a plain grid, once its force is known. A tile's threads are corrected in workgroup memory.

#import layout::{
    COLLIDERS, ENDLESS, GIVING, HAS_CONTACTS, HAS_STIFF_THREADS, HAS_TETHERS, SHORTEST_SQUARED, STRETCH, TETHER, VISCOUS,
}
#import tables::{gives_at, materials_at, set_free_steps, set_gives_even, set_gives_odd}
#import common::arithmetic::rounded
#import common::bindings::substep
#import xpbd::colliders::collided
#import xpbd::grids::{X, Y, constants_at, gives, grid, pair_of_gives, post, posted}
#import xpbd::laws::{predicted, stiff_thread, tethered}
#import xpbd::particles::State
#import xpbd::stretch::has_give
#import xpbd::tiles::check_path

// What is posted. The first two have the `pull` of the threads that start there, and each colour has its own motions.
const POSITION: u32 = 0u;
const REMAINDER: u32 = 1u;
const MOTION: u32 = 2u;

// Both ends of a thread work out its correction, each for itself. `pulls` are those of the threads that start here.
fn stretched(at: vec2i, lane: u32, end: State, pulls: vec2f, motion: vec3f, axis: u32, colour: u32) -> vec3f {
    post(MOTION + colour, lane, vec4f(motion, 0.0));
    workgroupBarrier();
    let is_first = u32(at[axis] & 1) == colour;
    let way = select(-1, 1, is_first) * select(X, Y, axis == 1u);
    let other = mat2x4f(posted(POSITION, lane, way), posted(REMAINDER, lane, way));
    let apart = rounded(other[0].xyz - end.position) + rounded(other[1].xyz - end.remainder);
    let span = apart + rounded(posted(MOTION + colour, lane, way).xyz - motion);
    let size = sqrt(dot(span, span) + SHORTEST_SQUARED);
    let pull = select(other[axis].w, pulls[axis], is_first);
    var impulse = pull * (size - grid.rest[axis]);
    if GIVING && pull > 0.0 {
        let own = constants_at(min(at, at + way));
        var give = 0.0;
        if has_give(0u) {
            let pair = gives_at(pair_of_gives(min(at, at + way)));
            give = select(pair.even, pair.odd, substep() % 2u == 1u)[axis];
        }
        let is_viscous = (materials_at(grid.material).flags & VISCOUS) != 0u;
        let solved = stiff_thread(size - grid.rest[axis] - own.surplus[axis], give, 1.0 / pull, own.compliance[axis], is_viscous, -ENDLESS);
        impulse = solved.x;
        gives = select(gives, solved.yy, (vec2u(0u, 1u) == vec2u(axis)) & vec2(is_first));
    }
    return motion + span * (impulse / size * end.inverse_mass);
}

// A particle's motion under its force and its threads.
fn motion_at(at: vec2i, lane: u32, own: State, force: vec3f) -> vec3f {
    let pulls = select(constants_at(at).pull, vec2f(), grid.soft != 0u);
    var motion = rounded(predicted(own, force));
    if HAS_STIFF_THREADS && STRETCH {
        post(POSITION, lane, vec4f(own.position, pulls.x));
        post(REMAINDER, lane, vec4f(own.remainder, pulls.y));
        motion = stretched(at, lane, own, pulls, stretched(at, lane, own, pulls, motion, 0u, 0u), 0u, 1u);
        motion = stretched(at, lane, own, pulls, stretched(at, lane, own, pulls, motion, 1u, 0u), 1u, 1u);
    }
    return motion;
}

// Keeps its threads' gives, and holds it by its tethers and the solids.
fn step_at(at: vec2i, own: State, motion: vec3f) -> vec3f {
    if GIVING && has_give(0u) && substep() % 2u == 0u {
        set_gives_odd(pair_of_gives(at), gives);
    } else if GIVING && has_give(0u) {
        set_gives_even(pair_of_gives(at), gives);
    }
    var step = own.remainder + motion;
    if TETHER && HAS_TETHERS {
        step = tethered(own, step);
    }
    if COLLIDERS && HAS_CONTACTS {
        set_free_steps(own.index, vec4f(step, 0.0));
    }
    if COLLIDERS {
        step = collided(own, step, true);
    }
    if COLLIDERS && HAS_CONTACTS {
        check_path(own, step);
    }
    return step;
}
