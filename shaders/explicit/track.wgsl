// A cart on a polyline. The twin of src/solver/explicit/cpu/track.rs.

#import layout::MOST_CORNERS
#import tables::pieces_at
#import common::bindings::params
#import explicit::integrate::acceleration
#import explicit::particle::{full_velocity, me, piece, position, work}
#import physics::tracks::{centrifugal, goes_on, leg_of, way_to_corner, track_reaction}

fn guide() {
    if piece < 0.0 {
        return;
    }
    let reaction = track_reaction(full_velocity(), pieces_at(u32(piece)));
    if reaction.w != 0.0 {
        set_velocity(vec3f());
    } else {
        me.kick -= reaction.xyz;
    }
}

fn turn() {
    if piece >= 0.0 {
        me.kick += centrifugal(full_velocity(), pieces_at(u32(piece))) * (0.5 * params.h);
    }
}

fn set_velocity(velocity: vec3f) {
    me.velocity = velocity;
    me.kick = vec3f();
}

fn roll() {
    if piece < 0.0 {
        return;
    }
    let forward = dot(work.step, pieces_at(u32(piece)).tangent) > 0.0;
    var leg = leg_of(u32(piece), forward);
    let first_heading = leg.heading;
    let distance = length(work.step);
    let speed = length(full_velocity());
    let pull = acceleration();

    var reached = vec3f();
    var left = distance;
    var corners = 0u;
    var kept = 1.0;
    loop {
        let to_go = max(dot(way_to_corner(leg, position, me.displacement) - reached, leg.heading), 0.0);
        if left <= to_go || corners == MOST_CORNERS {
            left = min(left, to_go);
            break;
        }
        reached = way_to_corner(leg, position, me.displacement);
        left -= to_go;
        corners++;
        let onward = leg_of(leg.next, forward);
        if !goes_on(leg, onward, speed, pull) {
            work.step = reached;
            work.stopped = 1u;
            set_velocity(vec3f());
            return;
        }
        piece = f32(leg.next);
        kept *= leg.kept;
        leg = onward;
    }
    if corners > 0u {
        let heading = leg.heading;
        work.step = reached + heading * left;
        // The two half kicks do the work of half the distance on each slope. Make up the difference.
        let missing_work = dot(pull, work.step - (first_heading + heading) * (distance / 2.0));
        set_velocity(heading * kept * sqrt(max(speed * speed + 2.0 * missing_work, 0.0)));
    }
}
