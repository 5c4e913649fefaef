// The wind, and its force on segments and faces.

#import layout::SHORTEST_SQUARED
#import tables::zero
#import common::arithmetic::{squared, unit}
#import common::bindings::{params, substep}
#import physics::fields::sine_of_turns

// At the start of the substep.
fn wind_at(place: vec3f) -> vec3f {
    return wind_after(place, params.h * f32(substep()));
}

// So many seconds into the stride.
fn wind_after(place: vec3f, time: f32) -> vec3f {
    var wind = params.air.velocity;
    for (var index = zero(); index < params.air.gust_count; index++) {
        let gust = params.air.gusts[index];
        wind += gust.amplitude * sine_of_turns(dot(place, gust.wave) + gust.phase - gust.frequency * time);
    }
    return wind;
}

// The part of a flow that is square to a segment, and in w the force for each m/s of that.
fn air_on_segment(flow: vec3f, span: vec3f, width: f32) -> vec4f {
    let across = flow - span * (dot(flow, span) / max(squared(span), SHORTEST_SQUARED));
    return vec4f(across, params.air.drag * width * length(span) * length(across));
}

// The force on a face, whose `area` is along its normal.
fn air_on_face(flow: vec3f, area: vec3f, draught: f32) -> vec3f {
    let normal = unit(area);
    let square = dot(flow, normal);
    let along = flow - normal * square;
    let excess = params.air.drag - params.air.lift;
    let linear = params.air.drag * max(draught - length(flow), 0.0);
    let pressure = square * ((params.air.lift * length(flow) + linear) * normal + excess * square * unit(flow));
    return (pressure + params.air.skin * length(along) * along) * length(area);
}
