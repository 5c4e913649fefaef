// Reads a tension, a stretch or a speed at each particle from a solver's own buffers, and counts what has parted.

// See src/render/gauge.rs.
struct Tie {
    other: u32,
    word: u32,
    rest_length: f32,
    factor: f32,
}

@group(0) @binding(0) var<storage, read> positions: array<vec4f>;
@group(0) @binding(1) var<storage, read> words: array<u32>;
// For each particle, and one more: its first tie, and the word at which its velocity starts if that is to be read.
@group(0) @binding(2) var<storage, read> sites: array<vec2u>;
@group(0) @binding(3) var<storage, read> ties: array<Tie>;
@group(0) @binding(4) var<storage, read_write> readings: array<f32>;
// How many readings have each value of their exponent and their first two bits.
@group(0) @binding(5) var<storage, read_write> counts: array<atomic<u32>, 1024>;
// For `gauge`, the particles; for `count_parted`, a column's rows, first word and stride.
@group(0) @binding(6) var<uniform> extent: vec4u;

const NONE = 0xffffffffu;
// Only about this many readings are counted, so that they do not queue for the same few counters.
const COUNTED = 32768u;

fn real(word: u32) -> f32 {
    return bitcast<f32>(words[word]);
}

@compute @workgroup_size(256)
fn gauge(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    let particle = id.y * size.x * 256u + id.x;
    if particle >= extent.x {
        return;
    }
    let velocity = sites[particle].y;
    var reading = 0.0;
    if velocity != NONE {
        reading = length(vec3f(real(velocity), real(velocity + 1u), real(velocity + 2u)));
    }
    for (var at = sites[particle].x; at < sites[particle + 1u].x; at++) {
        let tie = ties[at];
        var value = tie.factor * (distance(positions[particle].xyz, positions[tie.other].xyz) - tie.rest_length);
        if tie.word != NONE {
            value = real(tie.word);
        }
        // A negative rest length marks a band, which cannot push.
        if tie.rest_length < 0.0 && tie.word == NONE {
            value = max(value + 2.0 * tie.factor * tie.rest_length, 0.0);
        }
        reading = max(reading, abs(value));
    }
    readings[particle] = reading;
    if particle % ((extent.x / COUNTED) | 1u) == 0u {
        atomicAdd(&counts[(bitcast<u32>(reading) >> 21u) & 1023u], 1u);
    }
}

@compute @workgroup_size(256)
fn count_parted(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    let row = id.y * size.x * 256u + id.x;
    if row < extent.x && words[extent.y + row * extent.z] != 0u {
        atomicAdd(&counts[0], 1u);
    }
}
