// A cart on a polyline. The twin of src/solver/explicit/cpu/track.rs.

// The part of a velocity that is square to the track is the normal impulse over the mass. Friction takes up to μ
// times that from the rest.
fn guide() {
    if piece < 0.0 {
        return;
    }
    let under = tables.pieces[u32(piece)];
    let along = dot(full_velocity(), under.tangent);
    var square = rounded(full_velocity() - under.tangent * along);
    // An f32 tangent is not quite of unit length. Projecting only once would scale the speed in every substep.
    square -= under.tangent * dot(square, under.tangent);
    let friction_limit = under.friction * length(square);
    if abs(along) <= friction_limit {
        set_velocity(vec3f());
    } else {
        me.kick -= square + under.tangent * (sign(along) * friction_limit);
    }
}

// What `guide` would leave of a velocity.
fn guided(velocity: vec3f, tangent: vec3f, friction: f32) -> vec3f {
    let along = dot(velocity, tangent);
    let friction_limit = friction * length(velocity - tangent * along);
    return tangent * (along - clamp(along, -friction_limit, friction_limit));
}

fn set_velocity(velocity: vec3f) {
    me.velocity = velocity;
    me.kick = vec3f();
}

// The way from the particle to the corner that a piece leads to.
fn to_corner(under: Piece, forward: bool) -> vec3f {
    let corner = select(under.start, under.end, forward);
    return rounded(corner - position) + (select(under.start_remainder, under.end_remainder, forward) - me.displacement);
}

fn roll() {
    if piece < 0.0 {
        return;
    }
    var under = tables.pieces[u32(piece)];
    let forward = dot(work.step, under.tangent) > 0.0;
    let sign = select(-1.0, 1.0, forward);
    let first_heading = under.tangent * sign;
    let distance = length(work.step);
    let speed = length(full_velocity());
    let pull = acceleration();

    var reached = vec3f();
    var left = distance;
    var corners = 0u;
    loop {
        let to_go = max(dot(to_corner(under, forward) - reached, under.tangent * sign), 0.0);
        if left <= to_go || corners == MOST_CORNERS {
            left = min(left, to_go);
            break;
        }
        reached = to_corner(under, forward);
        left -= to_go;
        corners++;
        // It stops at an end, and at the bottom of a valley that it is too slow to leave for even one substep.
        let number = select(under.previous, under.next, forward);
        let next = tables.pieces[select(number, 0u, number == NONE)];
        let before = dot(pull, under.tangent * sign);
        let after = dot(pull, next.tangent * sign);
        if number == NONE || (before >= 0.0 && after < 0.0 && speed <= params.h * (before - after)) {
            work.step = reached;
            work.stopped = 1u;
            set_velocity(vec3f());
            return;
        }
        piece = f32(number);
        under = next;
    }
    if corners > 0u {
        let heading = under.tangent * sign;
        work.step = reached + heading * left;
        // The two half kicks do the work of half the distance on each slope. Make up the difference.
        let missing_work = dot(pull, work.step - (first_heading + heading) * (distance / 2.0));
        set_velocity(heading * sqrt(max(speed * speed + 2.0 * missing_work, 0.0)));
    }
}
