// The law of a contact within Newton's method. The twin of src/cpu/implicit/contact.rs.

// What the law needs beside the contact.
struct Bearing {
    // The step of the point of contact.
    step: vec3f,
    stiffness: f32,
    // The most force with which it is lifted out.
    most_lift: f32,
}

// A force, and the stiffness with which it falls.
struct Load {
    force: vec3f,
    stiffness: mat3x3f,
}

fn is_rail(touch: Touch) -> bool {
    return PIECE_COUNT > 0u && touch.key == RAIL;
}

// The part of a vector in the directions in which it holds outright.
fn hard_part(touch: Touch, vector: vec3f) -> vec3f {
    let along = touch.normal * dot(touch.normal, vector);
    return select(along, vector - along, is_rail(touch));
}

// `hard` in those directions, and `soft` in the ones in which it holds by friction.
fn hard_and_soft(touch: Touch, hard: f32, soft: f32) -> mat3x3f {
    return split(touch.normal, select(hard, soft, is_rail(touch)), select(soft, hard, is_rail(touch)));
}

// The normal force after a change in the step. It pulls if the contact should open.
fn normal_force(touch: Touch, bearing: Bearing, change: vec3f) -> vec3f {
    // The change stays apart from the step, or rounding their sum would shake the force in every iteration.
    let strain = rounded(bearing.step - touch.anchor) * bearing.stiffness;
    let more = change * bearing.stiffness;
    let before = rounded(vec3f(max(dot(touch.force, touch.normal), 0.0) - dot(strain, touch.normal))).x;
    let holding = before - dot(more, touch.normal);
    let pressing = max(holding, min(holding + bearing.stiffness * touch.lift, bearing.most_lift));
    let on_rail = rounded(hard_part(touch, touch.force - strain)) - hard_part(touch, more);
    return select(touch.normal * pressing, on_rail, is_rail(touch));
}

fn is_closed(touch: Touch, pressing: vec3f) -> bool {
    return is_rail(touch) || squared(touch.force) > 0.0 || dot(pressing, touch.normal) > 0.0;
}

fn friction_force(touch: Touch, bearing: Bearing) -> Load {
    let limit = touch.friction * length(hard_part(touch, touch.force));
    var trial = touch.force - rounded(bearing.step - touch.anchor) * bearing.stiffness;
    trial -= hard_part(touch, trial);
    let size = sqrt(max(squared(trial), SHORTEST_SQUARED));
    let way = trial / size;
    let kept = min(limit / size, 1.0);
    let agreement = select(0.0, saturate(dot(touch.force, way) / limit), size > limit && limit > 0.0);
    let gripping = bearing.stiffness * kept;
    return Load(trial * kept, hard_and_soft(touch, 0.0, gripping) - outer(way, agreement * gripping));
}

fn contact_force(touch: Touch, bearing: Bearing) -> Load {
    let pressing = normal_force(touch, bearing, vec3f());
    let closed = f32(is_closed(touch, pressing));
    let friction = friction_force(touch, bearing);
    return Load(
        pressing * closed + friction.force, hard_and_soft(touch, bearing.stiffness * closed, 0.0) + friction.stiffness
    );
}

// On a tilting segment's second end.
fn rocking(touch: Touch, parted_by: vec3f) -> Load {
    let stiffness = touch.roundness * max(dot(touch.force, touch.normal), 0.0);
    return Load(
        touch.normal * (stiffness * (touch.tilt - dot(touch.normal, parted_by))), outer(touch.normal, stiffness)
    );
}

fn corrected_force(touch: Touch, bearing: Bearing, change: vec3f) -> vec3f {
    let closed = is_closed(touch, normal_force(touch, bearing, vec3f()));
    var pressing = normal_force(touch, bearing, change);
    pressing = select(vec3f(), pressing, closed && (is_rail(touch) || dot(pressing, touch.normal) > 0.0));
    let friction = friction_force(touch, bearing);
    return pressing + no_longer_than(friction.force - friction.stiffness * change, touch.friction * length(pressing));
}
