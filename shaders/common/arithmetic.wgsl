// Arithmetic that every solver needs to be exact.

// Keeps the compiler from regrouping a sum, which it cannot do across an XOR with a zero that it does not know.
fn rounded(value: vec3f) -> vec3f {
    return bitcast<vec3f>(bitcast<vec3u>(value) ^ vec3u(params.zero));
}

// WGSL's own sine may be off by 2⁻¹¹. This is Taylor's series within a quarter turn of zero.
fn sine_of_turns(turns: f32) -> f32 {
    let x = 6.2831853 * (abs(fract(turns - 0.25) - 0.5) - 0.25);
    let s = x * x;
    return x * (1.0 - s / 6.0 * (1.0 - s / 20.0 * (1.0 - s / 42.0 * (1.0 - s / 72.0 * (1.0 - s / 110.0)))));
}
