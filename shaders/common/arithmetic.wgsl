// Arithmetic that every solver needs to be exact.

#import layout::SHORTEST_SQUARED
#import common::bindings::params

// Keeps the compiler from regrouping a sum, which it cannot do across an XOR with a zero that it does not know.
fn rounded(value: vec3f) -> vec3f {
    return bitcast<vec3f>(bitcast<vec3u>(value) ^ vec3u(params.zero));
}

fn squared(vector: vec3f) -> f32 {
    return dot(vector, vector);
}

fn unit_or(vector: vec3f, otherwise: vec3f) -> vec3f {
    return select(otherwise, vector * inverseSqrt(squared(vector)), squared(vector) > SHORTEST_SQUARED);
}

// Zero for a vector of no length.
fn unit(vector: vec3f) -> vec3f {
    return vector / sqrt(max(dot(vector, vector), SHORTEST_SQUARED));
}
