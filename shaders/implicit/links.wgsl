// A constraint at the end of the substep.

#import tables::wraps_at
#import implicit::bent::{is_bent, is_wrapped, slip_gradient}
#import implicit::nodes::{ends_of, iterates, parting, slot_of, states}
#import implicit::winches::{limit_of, winding}

struct Link {
    span: vec3f,
    // Its length, less what its winch has yielded in the substep.
    length: f32,
    yielded: f32,
    paid_out: f32,
    // How much it has lengthened, beyond those.
    stretching: f32,
}

fn link_of(node: u32) -> Link {
    let before = iterates[slot_of(node)].span;
    let span = before + parting(ends_of(node));
    var size = max(length(span), 1e-30);
    var lengthening = dot(parting(ends_of(node)), before + span) / (iterates[slot_of(node)].length + size);
    if is_wrapped(node) {
        size += wraps_at(node).bent.surplus;
        lengthening += wraps_at(node).bent.surplus - wraps_at(node).start_surplus;
    }
    let tension = states[node].tension;
    let excess = iterates[slot_of(node)].elongation + lengthening - iterates[slot_of(node)].compliance * tension;
    let yielded = select(0.0, max(excess, 0.0), tension > 0.999 * limit_of(node));
    let paid_out = winding(node).paid_out;
    return Link(span, size - yielded, yielded, paid_out, lengthening - yielded - paid_out);
}

// On each of its ends.
fn forces_of(node: u32, link: Link) -> mat2x3f {
    let tension = states[node].tension;
    let direction = link.span / max(length(link.span), 1e-30);
    if !is_bent(node) {
        return mat2x3f(direction * tension, direction * -tension);
    }
    let wrap = wraps_at(node);
    let pulls = mat2x3f(wrap.bent.tangent_a, -wrap.bent.tangent_b) * (tension + wrap.support);
    return slip_gradient(wrap, wrap.friction) + pulls + mat2x3f(-direction, direction) * wrap.support;
}
