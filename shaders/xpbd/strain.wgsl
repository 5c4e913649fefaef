// How far threads are off their lengths at the end of a frame. The twin of `inspect` in src/solver/xpbd/cpu/indexed.rs.

fn inspect(thread: Stretch) {
    if !has_parted(thread.number) {
        let span = length(apart(thread.first, thread.second)) / winding(thread);
        let strain = abs(span - thread.rest_length) / thread.gauge_length;
        record_strain(thread.first, strain, thread.most_strain, (thread.kind & RIGID) != 0u, thread.number >= CONSTRAINT_COUNT);
    }
}

fn record_strain(particle: u32, strain: f32, most: f32, is_rigid: bool, is_thread: bool) {
    // A frame that ran out of room will be stepped again.
    if !(is_rigid || is_thread) || atomicLoad(&counters.wanted) != 0u {
        return;
    }
    let peak = select(2u, u32(is_thread), is_rigid);
    // Positive numbers have the order of their bits.
    if bitcast<u32>(strain) > atomicLoad(&counters.peaks[peak]) {
        atomicMax(&counters.peaks[peak], bitcast<u32>(strain));
    }
    if is_rigid && strain > most {
        report(particle, select(STRETCHED, STRETCHED_CLOTH, is_thread));
    }
}
