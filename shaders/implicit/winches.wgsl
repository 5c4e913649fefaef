// Rope that is paid out or taken in. The twin of src/solver/implicit/cpu/winches.rs.

#import layout::{HAS_KINEMATICS, Material, NONE}
#import tables::{guides_at, guides_count, materials_at, slips_at, slips_count}
#import common::arithmetic::unit_or
#import implicit::clock::{end_of, kinematic_now, now}
#import implicit::nodes::{apart, constants, predictor_of, still}

const NO_LIMIT: f32 = 1e38;

// What a winch does to one constraint in a substep.
struct Winding {
    // What its rest length is multiplied by at the end, and how much length is new.
    scale: f32,
    paid_out: f32,
}

fn winding(node: u32) -> Winding {
    let material = materials_at(constants[node].material);
    if !HAS_KINEMATICS || material.winch == NONE {
        return Winding(1.0, 0.0);
    }
    let winch = kinematic_now(material.winch);
    let rest_length = constants[node].rest_length;
    if slips_count() == 0u || material.drum == NONE {
        return Winding(end_of(winch).x, rest_length * winch.change.x);
    }
    let drum = slips_at(material.drum);
    let spread = drum.yielded * now.share / material.length;
    let yielded = select(0.0, drum.yielded, node == material.drum);
    let scale = end_of(winch).x + (drum.slipped + spread + yielded * (1.0 - now.share) / rest_length);
    return Winding(scale, rest_length * (winch.change.x + spread) - yielded * now.share);
}

// The most that a constraint pulls.
fn limit_of(node: u32) -> f32 {
    let material = constants[node].material;
    return select(NO_LIMIT, materials_at(material).limit, slips_count() > 0u && materials_at(material).drum == node);
}

// How much a rope's scale grows in the substep, by its winch and by what that slips; and how much the rate of that does.
fn feed_of(material: Material) -> vec2f {
    let change = kinematic_now(material.winch).change.xy;
    if slips_count() == 0u || material.drum == NONE {
        return change;
    }
    let drum = slips_at(material.drum);
    let spread = drum.yielded * now.share / material.length;
    return change + vec2f(spread, spread / now.h - drum.slipping);
}

// How far the material flows past a particle in the substep, and by how much the speed of that changes.
fn flow_at(node: u32) -> mat2x3f {
    if guides_count() == 0u || guides_at(node).material == NONE {
        return mat2x3f();
    }
    let guide = guides_at(node);
    let neighbours = guide.neighbours + constants[node].first;
    let along = unit_or(apart(neighbours.x, neighbours.y), vec3f()) * guide.flow;
    let change = feed_of(materials_at(guide.material));
    return mat2x3f(along * change.x, along * change.y);
}

// The step after which the material at a particle would be at rest.
fn resting(node: u32) -> vec3f {
    let predictor = predictor_of(node);
    return still(predictor) - flow_at(node)[0] * predictor.gamma;
}
