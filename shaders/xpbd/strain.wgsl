// How far threads are off their lengths at the end of a frame. The twin of `inspect` in src/solver/xpbd/cpu/indexed.rs.

#import layout::{NONE, RIGID, STRETCHED, STRETCHED_CLOTH, Stretch}
#import tables::first_thread
#import common::bindings::{counters, record_peak, report}
#import xpbd::particles::{apart, has_parted}

fn inspect(thread: Stretch) {
    if !has_parted(thread.number) {
        let span = length(apart(thread.first, thread.second));
        let strain = abs(span - thread.rest_length) / thread.gauge_length;
        record_strain(thread.first, strain, thread.most_strain, (thread.kind & RIGID) != 0u, thread.number >= first_thread());
    }
}

fn record_strain(particle: u32, strain: f32, most: f32, is_rigid: bool, is_thread: bool) {
    // A frame that ran out of slots will be stepped again.
    if !(is_rigid || is_thread) || atomicLoad(&counters.wanted) != NONE {
        return;
    }
    record_peak(select(2u, u32(is_thread), is_rigid), strain);
    if is_rigid && strain > most {
        report(particle, select(STRETCHED, STRETCHED_CLOTH, is_thread));
    }
}
