// Attractors and driving forces. The twin of src/solver/explicit/cpu/fields.rs.

fn fields(share: f32) {
    var pull = vec3f();
    for (var i = 0u; i < ATTRACTOR_COUNT; i++) {
        let attractor = tables.attractors[i];
        let toward = rounded(attractor.position - position) + (attractor.position_remainder - me.displacement);
        let squared = dot(toward, toward) + attractor.softening * attractor.softening;
        let size = attractor.strength / squared;
        pull += select(vec3f(), toward * inverseSqrt(squared) * size, squared > SHORTEST_SQUARED);
    }
    if DRIVE_COUNT > 0u && attachment.drive != NONE {
        let drive = tables.drives[attachment.drive];
        pull += drive.acceleration * sine_of_turns(drive.turns + drive.frequency * params.h * (f32(done) + share));
    }
    work.acceleration += select(vec3f(), pull, moving());
}
