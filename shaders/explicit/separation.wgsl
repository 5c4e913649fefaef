// A course's separation of particles, and its limit on stretch. The twin of src/solver/explicit/cpu/step_rules.rs.
//
// They are always staged, with the whole scene in one page.

#import layout::{CELL_SIZE, MOST_VISITS, NONE, OVERFLOW, SHORTEST_SQUARED, Spot}
#import tables::{buckets, colours_at, limits_at, repelled_share, separation, set_spots, spots_at}
#import collision::spatial_hash::{FIRST_BUCKET, bucket_of, cell_of, empty_bucket, enter_bucket, last_in_bucket}
#import common::arithmetic::rounded
#import common::bindings::part
#import explicit::particle::{me, motions, moving, position, positions, present, report_here, rests, slot, work}
#import explicit::staged::works

// Pushes are summed as integers of two parts, each of this many levels, so that their order changes no bit.
const LEVELS: f32 = 4096.0;

fn empty_bins() {
    if present {
        for (var bucket = slot; bucket < buckets(); bucket += arrayLength(&positions)) {
            empty_bucket(FIRST_BUCKET + bucket);
        }
    }
}

fn in_cells() -> vec3f {
    return (position + (me.displacement + work.step)) / (CELL_SIZE * separation());
}

fn bin() {
    if present {
        let cell = cell_of(in_cells());
        set_spots(slot, Spot(cell, enter_bucket(bucket_of(cell), slot), me.displacement + work.step));
    }
}

fn repel() {
    if !moving() {
        return;
    }
    let distance = separation();
    let first = cell_of(in_cells() - 0.5);
    let moved = spots_at(slot).moved;
    var coarse = vec3i();
    var fine = vec3i();
    var count = 0.0;
    var visits = 0u;
    for (var corner = 0u; corner < 8u; corner++) {
        let cell = first + vec3u(corner & 1u, (corner >> 1u) & 1u, corner >> 2u);
        for (var other = last_in_bucket(bucket_of(cell)); other != NONE && visits < MOST_VISITS; visits++) {
            let its = spots_at(other);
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
        report_here(OVERFLOW);
    }
    work.step += (vec3f(coarse) + vec3f(fine) / LEVELS) * (repelled_share() * distance / (LEVELS * max(count, 1.0)));
}

// Each invocation takes one spring of the colour that `part` names.
fn limit() {
    let colour = colours_at(part.x);
    if !present || slot >= colour.y {
        return;
    }
    let spring = limits_at(colour.x + slot);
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
