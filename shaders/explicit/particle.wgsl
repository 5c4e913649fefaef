// The solver's own bindings, and the one particle that an invocation steps.

#import layout::{Attachment, Motion, NONE, Page, Rest, Tile, Trial, Work}
#import tables::{attachments_at, attachments_count, pages_at, tiles_at}
#import common::bindings::{cursor, part, report}
#import physics::controls::force_row

@group(1) @binding(0) var<storage, read_write> positions: array<vec4f>;
@group(1) @binding(1) var<storage, read_write> motions: array<Motion>;
@group(1) @binding(2) var<storage, read> rests: array<Rest>;

// How the far end of a spring lies and moves, seen from the near end.
struct Edge {
    span: vec3f,
    parting: vec3f,
}

var<private> page: Page;
var<private> tile: Tile;
// The particle's index within the page, and within the workgroup.
var<private> slot: u32;
var<private> lane: u32;
// Spare invocations act as fixed particles and store nothing. They never return early: barriers need them.
var<private> present: bool;
var<private> position: vec3f;
// The piece of track that a cart is on, or −1.
var<private> piece: f32;
var<private> me: Motion;
var<private> rest: Rest;
var<private> attachment: Attachment;
var<private> work: Work;
var<private> trial: Trial;
// The substeps of this stride that are done.
var<private> done: u32;
// The row of the force that a program puts on it, or `NONE`.
var<private> control: u32;

fn load(workgroup: u32, invocation: u32) {
    page = pages_at(part.x);
    tile = tiles_at(page.first_tile + workgroup);
    lane = invocation;
    present = lane < tile.count;
    slot = tile.first - page.first_particle + min(lane, tile.count - 1u);
    position = positions[slot].xyz;
    me = motions[slot];
    done = cursor.x;
    piece = -1.0;
    control = force_row(page.first_particle + slot);
    attachment = Attachment(0u, 0u, NONE, NONE);
    if present {
        piece = positions[slot].w;
        rest = rests[slot];
        if attachments_count() > 0u && rest.attachment != NONE {
            attachment = attachments_at(rest.attachment);
        }
    }
}

fn store() {
    if present {
        positions[slot] = vec4f(position, piece);
        motions[slot] = me;
    }
}

// Tells the host that the run has gone wrong at this particle.
fn report_here(cause: u32) {
    report(page.first_particle + slot, cause);
}

fn moving() -> bool {
    return rest.inverse_mass > 0.0;
}

fn full_velocity() -> vec3f {
    return me.velocity + me.kick;
}
