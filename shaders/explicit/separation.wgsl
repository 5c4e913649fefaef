// A course's separation of particles, and its limit on stretch. The twin of src/solver/explicit/cpu/step_rules.rs.
//
// They are always staged, with the whole scene in one page. A scene that has them has no rods, whose scratch they take.

struct Bins {
    // The last particle in each bucket of cells.
    heads: array<atomic<u32>, BUCKETS>,
    spots: array<Spot>,
}

@group(0) @binding(8) var<storage, read_write> bins: Bins;

// Pushes are summed as integers of two parts, each of this many levels, so that their order changes no bit.
const LEVELS = 4096.0;

fn empty_bins() {
    if present {
        for (var head = slot; head < BUCKETS; head += arrayLength(&positions)) {
            atomicStore(&bins.heads[head], NONE);
        }
    }
}

fn in_cells(distance: f32) -> vec3f {
    return clamp((position + (me.displacement + work.step)) / (CELL_SIZE * distance), vec3f(-1e9), vec3f(1e9));
}

fn cell_of(place: vec3f) -> vec3u {
    return bitcast<vec3u>(vec3i(floor(place)));
}

fn bucket(cell: vec3u) -> u32 {
    return (cell.x + cell.y * 0x9e3779b1u + cell.z * 0x85ebca6bu) & (BUCKETS - 1u);
}

fn bin(distance: f32) {
    if present {
        let cell = cell_of(in_cells(distance));
        bins.spots[slot] = Spot(cell, atomicExchange(&bins.heads[bucket(cell)], slot), me.displacement + work.step);
    }
}

fn repel(distance: f32, share: f32) {
    if !moving() {
        return;
    }
    let first = cell_of(in_cells(distance) - 0.5);
    let moved = bins.spots[slot].moved;
    var coarse = vec3i();
    var fine = vec3i();
    var count = 0.0;
    var visits = 0u;
    for (var corner = 0u; corner < 8u; corner++) {
        let cell = first + vec3u(corner & 1u, (corner >> 1u) & 1u, corner >> 2u);
        for (var other = atomicLoad(&bins.heads[bucket(cell)]); other != NONE && visits < MOST_VISITS; visits++) {
            let its = bins.spots[other];
            let away = rounded(position - positions[other].xyz) + (moved - its.moved);
            if dot(away, away) < distance * distance && all(its.cell == cell) && other != slot {
                let length = sqrt(max(dot(away, away), SHORTEST_SQUARED));
                let push = away / length * ((distance - length) * (LEVELS / distance));
                coarse += vec3i(trunc(push));
                fine += vec3i(round((push - trunc(push)) * LEVELS));
                count += 1.0;
            }
            other = its.next;
        }
    }
    if visits == MOST_VISITS {
        report(OVERFLOW);
    }
    work.step += (vec3f(coarse) + vec3f(fine) / LEVELS) * (share * distance / (LEVELS * max(count, 1.0)));
}

// Each invocation takes one spring of a colour.
fn limit(first: u32, count: u32) {
    if !present || slot >= count {
        return;
    }
    let spring = tables.limits[first + slot];
    let moved = (motions[spring.b].displacement + works[spring.b].step)
        - (motions[spring.a].displacement + works[spring.a].step);
    let span = rounded(positions[spring.b].xyz - positions[spring.a].xyz) + rounded(moved);
    if dot(span, span) > spring.longest * spring.longest {
        let shares = vec2f(rests[spring.a].inverse_mass, rests[spring.b].inverse_mass);
        let correction = span * ((length(span) - spring.longest) / (length(span) * (shares.x + shares.y)));
        works[spring.a].step += correction * shares.x;
        works[spring.b].step -= correction * shares.y;
    }
}
