// Forces into motion. The twin of src/cpu/integrate.rs.

fn kick(share: f32) {
    let outside = params.gravity - full_velocity() * params.drag;
    let acceleration = work.acceleration + select(vec3f(), outside, moving());
    me.kick += acceleration * (share * params.h);
}

fn drift() {
    work.step = full_velocity() * params.h;
}

fn reveal() {
    me.displacement += work.step;
    me.kick += work.acceleration * params.h;
}

// Ends a batch of substeps, and reports a particle that is past the speed limit, or not a number.
fn settle() {
    let place = fold(position, me.displacement);
    let speed = fold(me.velocity, me.kick);
    position = place[0];
    me.displacement = place[1];
    me.velocity = speed[0];
    me.kick = speed[1];
    // As bits, an infinity or a NaN is above any limit. Comparing floats would let a compiler assume them away.
    let speed_squared = bitcast<u32>(dot(me.velocity, me.velocity));
    if present && speed_squared > bitcast<u32>(params.speed_limit * params.speed_limit) {
        if atomicMin(&status.frame, params.frame) >= params.frame {
            atomicMin(&status.particle, page.first_particle + slot);
        }
    }
}

// Moves into `whole` as much of `change` as it can hold, and keeps the rest.
fn fold(whole: vec3f, change: vec3f) -> array<vec3f, 2> {
    let after = rounded(whole + change);
    return array(after, change + rounded(whole - after));
}
