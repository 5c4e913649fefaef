// Where a component is within a stride, and how its substeps follow their error. The twin of
// src/solver/implicit/clock.rs.

#import layout::{
    Clock, Curve, FAR_TOO_LONG, HAS_KINEMATICS, KinematicTarget, LENGTHENING, MOST_ATTEMPTS, MOST_HALVINGS, NONE, TICKS,
}
#import tables::{clocks_at, curves_at, kinematics_at, kinematics_in_a_substep}
#import common::bindings::params

const TAKE: u32 = 0u;
const RETRY: u32 = 1u;
const GIVE_UP: u32 = 2u;

// The substep that this invocation is working on.
struct Substep {
    tick: u32,
    // Its length: as a share of one of the stride's own, in s, and over that of the last.
    share: f32,
    h: f32,
    ratio: f32,
}

var<private> now: Substep;

fn halved(count: u32) -> f32 {
    return bitcast<f32>((127u - count) << 23u);
}

// Sets `now` for a component. Returns whether that has a substep left in this stride. One that ran out of dispatches
// in an earlier stride stands still until the host sends that again.
fn enter(component: u32) -> bool {
    let clock = clocks_at(component);
    let share = halved(clock.level);
    now = Substep(clock.tick, share, params.h * share, share * f32(1u << clock.last_level));
    return clock.serial == params.serial;
}

// The share that is done of the stride's present substep.
fn share_done() -> f32 {
    return f32(now.tick % TICKS) * halved(MOST_HALVINGS);
}

// From the stride's start to the substep's, in s.
fn passed() -> f32 {
    return params.h * (f32(now.tick / TICKS) + share_done());
}

// Gravity times the square of the substep, in m.
fn fall() -> f32 {
    return length(params.gravity) * now.h * now.h;
}

fn kinematic_now(index: u32) -> KinematicTarget {
    if !HAS_KINEMATICS || index == NONE {
        return KinematicTarget();
    }
    let row = now.tick / TICKS * kinematics_in_a_substep() + index;
    var own = kinematics_at(row);
    if now.share < 1.0 {
        let curve = curves_at(row);
        own.remainder += change_over(curve, own.change, 0.0, share_done());
        own.change = change_over(curve, own.change, share_done(), now.share);
    }
    return own;
}

fn change_over(curve: Curve, whole: vec3f, start: f32, span: f32) -> vec3f {
    let end = start + span;
    let chord = whole - curve.kink * (1.0 - curve.corner);
    let bent = curve.bow * (1.0 - start - end) + curve.skew * (start * (1.0 - start - end) + end * (1.0 - end));
    return (chord + bent) * span + curve.kink * clamp(end - curve.corner, 0.0, span);
}

fn end_of(own: KinematicTarget) -> vec3f {
    return own.value + (own.remainder + own.change);
}

fn judge(clock: ptr<function, Clock>, error: f32) -> u32 {
    var own = *clock;
    var verdict = TAKE;
    own.attempts++;
    if (error > 1.0 && own.level == MOST_HALVINGS) || own.attempts > MOST_ATTEMPTS {
        own = Clock((own.tick / TICKS + 1u) * TICKS, 0u, 0u, 0u, own.serial);
        verdict = GIVE_UP;
    } else if error > 1.0 {
        own.level = min(own.level + 1u + u32(error > FAR_TOO_LONG) + u32(error > FAR_TOO_LONG * FAR_TOO_LONG), MOST_HALVINGS);
        verdict = RETRY;
    } else {
        let ticks = TICKS >> own.level;
        own.tick += ticks;
        own.last_level = own.level;
        own.attempts *= u32(own.tick % TICKS != 0u);
        own.level -= u32(own.level > 0u && (own.tick & ticks) == 0u && error < LENGTHENING);
    }
    if own.tick == params.substeps * TICKS {
        own.tick = 0u;
        own.serial++;
    }
    *clock = own;
    return verdict;
}
