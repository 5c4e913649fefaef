// Attractors and driving forces. The twin of src/solver/explicit/cpu/fields.rs.

#import layout::NONE
#import tables::{drives_at, drives_count}
#import common::bindings::params
#import explicit::particle::{attachment, done, me, moving, position, work}
#import physics::fields::{attraction, sine_of_turns}

fn fields(share: f32) {
    var pull = attraction(position, me.displacement);
    if drives_count() > 0u && attachment.drive != NONE {
        let drive = drives_at(attachment.drive);
        pull += drive.acceleration * sine_of_turns(drive.turns + drive.frequency * params.h * (f32(done) + share));
    }
    work.acceleration += select(vec3f(), pull, moving());
}
