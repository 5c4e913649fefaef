// Facets against facets. The twin of src/cpu/xpbd/pairs.rs; the reference's says why each step is taken.

// A pair in one substep.
struct Passage {
    start: Corners,
    end: Corners,
    remainders: Corners,
    edges: bool,
}

// What the start of a substep asks of a pair.
struct Terms {
    normal: vec3f,
    gap: f32,
    touching: bool,
    kept: f32,
    floor: f32,
}

fn steps_of(own: vec4u) -> Corners {
    return from_first(steps[own.x], steps[own.y], steps[own.z], steps[own.w]);
}

fn passage_of(pair: Pair) -> Passage {
    let own = pair.beads;
    let places = from_first(position(own.x), position(own.y), position(own.z), position(own.w));
    let remainders = from_first(remainder(own.x), remainder(own.y), remainder(own.z), remainder(own.w));
    return Passage(places + remainders, places + steps_of(own), remainders, is_edge(pair.facets.x));
}

fn terms_of(passage: Passage, pair: Pair) -> Terms {
    let weights = nearest(passage.start, passage.edges).yzw;
    let start = passage.start;
    let between = way_between(start, passage.edges, weights);
    let size = length(between);
    let blur = TOUCHING * SLACK + BLUR * max(length(start[0]), max(length(start[1]), length(start[2])));
    var normal = between / size;
    if size <= blur {
        // A collider has no body, and comes before all.
        let first = tables.skins[tables.facets[pair.facets.x].skin].body + 1u;
        let second = tables.skins[tables.facets[pair.facets.y].skin].body + 1u;
        let up = vec3f(LEAN_X, LEAN_Y, LEAN_Z) - unit(params.gravity);
        let toward = select(select(-up, up, first > second), between - passage.end * weights, first == second);
        normal = square(start, passage.edges, toward);
    }
    let kept = min(pair.thickness, max(size + pair.recovery, 4.0 * blur));
    return Terms(normal, size, size <= blur, kept, min(size, FLOOR * kept));
}

fn least_clearance(passage: Passage, axis: vec3f) -> f32 {
    return min(clearance(passage.start, passage.edges, axis), clearance(passage.end, passage.edges, axis));
}

fn separation(passage: Passage, terms: Terms, between: vec3f) -> f32 {
    return max(dot(between, terms.normal), least_clearance(passage, square(passage.end, passage.edges, between)));
}

fn is_whole(pair: Pair) -> bool {
    return !CAN_PART || (is_left(pair.facets.x) && is_left(pair.facets.y));
}

fn is_left(facet: u32) -> bool {
    return facet >= SEEKER_COUNT || is_met(tables.needs[facet]);
}

fn slot_count() -> u32 {
    return arrayLength(&scratch.slots);
}

fn pair_count() -> u32 {
    return min(atomicLoad(&tally.pairs), 4u * slot_count());
}

fn contact_count() -> u32 {
    return min(atomicLoad(&tally.contacts), slot_count());
}

fn pair_at(index: u32) -> Pair {
    return scratch.slots[index / 4u].pairs[index % 4u];
}

fn meet(index: u32) {
    let pair = pair_at(index);
    let passage = passage_of(pair);
    let edges = passage.edges;
    let clear = clearance(passage.end, edges, pair.axis) >= pair.thickness + BAND * SLACK;
    if (clear && clearance(passage.start, edges, pair.axis) > 0.0) || !is_whole(pair) {
        return;
    }
    let terms = terms_of(passage, pair);
    scratch.slots[index / 4u].pairs[index % 4u].axis = terms.normal;
    let weights = nearest(passage.end, edges);
    let between = way_between(passage.end, edges, weights.yzw);
    let own_side = !terms.touching && separation(passage, terms, between) > 0.0 && length(between) > TOUCHING * SLACK;
    let normal = select(terms.normal, between / length(between), own_side);
    if dot(between, normal) < terms.kept + BAND * SLACK {
        let depth = terms.kept - dot(passage.start * weights.yzw, normal);
        let slot = atomicAdd(&tally.contacts, 1u);
        if slot < slot_count() {
            let still = passage.remainders * weights.yzw;
            add_contact(slot, Contact(pair.beads, weights, normal, depth, still, pair.friction, 0.0), pair.facets);
        } else {
            ask_for_slots(slot + 1u, min(pair.beads.x, pair.beads.y));
        }
    }
}
