// The bindings, and the one particle that an invocation steps. Names in capitals come from src/solver/explicit/gpu/shader.rs.

struct Tables {
    drives: array<Drive, max(DRIVE_COUNT, 1u)>,
    attractors: array<Attractor, max(ATTRACTOR_COUNT, 1u)>,
    colliders: array<Node, max(NODE_COUNT, 1u)>,
    pieces: array<Piece, max(PIECE_COUNT, 1u)>,
    course_colliders: array<CourseCollider, max(COURSE_COLLIDER_COUNT, 1u)>,
    springs: array<SpringEnd, max(SPRING_COUNT, 1u)>,
    attachments: array<Attachment, max(ATTACHMENT_COUNT, 1u)>,
    linkages: array<Linkage, max(LINKAGE_COUNT, 1u)>,
    joints: array<u32, max(JOINT_COUNT, 1u)>,
    rods: array<Rod, max(ROD_COUNT, 1u)>,
    limits: array<Limit, max(LIMIT_COUNT, 1u)>,
    tiles: array<Tile>,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<uniform> page: Page;
// In x, the substeps of this submission that are done when the dispatch begins.
@group(0) @binding(2) var<uniform> cursor: vec4u;
@group(0) @binding(3) var<storage, read_write> positions: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> motions: array<Motion>;
@group(0) @binding(5) var<storage, read> rests: array<Rest>;
@group(0) @binding(6) var<storage, read> tables: Tables;
@group(0) @binding(7) var<storage, read_write> status: Status;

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
// The substeps of this submission that are done.
var<private> done: u32;

fn load(workgroup: u32, invocation: u32) {
    tile = tables.tiles[page.first_tile + workgroup];
    lane = invocation;
    present = lane < tile.count;
    slot = tile.first - page.first_particle + min(lane, tile.count - 1u);
    position = positions[slot].xyz;
    me = motions[slot];
    done = cursor.x;
    piece = -1.0;
    attachment = Attachment(0u, 0u, NONE, NONE);
    if present {
        piece = positions[slot].w;
        rest = rests[slot];
        if ATTACHMENT_COUNT > 0u && rest.attachment != NONE {
            attachment = tables.attachments[rest.attachment];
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
fn report(cause: u32) {
    if atomicMin(&status.frame, params.frame) >= params.frame {
        atomicMin(&status.particle, ((page.first_particle + slot) << 2u) | cause);
    }
}

fn moving() -> bool {
    return rest.inverse_mass > 0.0;
}

fn full_velocity() -> vec3f {
    return me.velocity + me.kick;
}
