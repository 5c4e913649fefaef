//! Contact with colliders and tracks, by an augmented Lagrangian. Each is a plane for one substep, and a force **f**
//! that starts warm and that each iteration corrects. With **d** the step of its point, and ρ a penalty:
//!
//! ```text
//! trial = f − ρ (d − anchor)
//! N = max(0, trial·n)          f = N n + the part of trial in the plane, limited to μ N
//! ```

use glam::{DMat3, DVec3};

use super::matrix::outer;
use super::{Implicit, Predictor};
use crate::model::stride::Stride;
use crate::physics::reference::friction::coulomb;
use crate::solver::implicit::setup::WarmStart;
use crate::solver::implicit::tuning::*;

#[derive(Clone, Default)]
pub struct Contact {
    pub key: u32,
    /// How far along its node's constraint it is.
    pub share: f64,
    /// The way out of the collider; for a rail, the way along it.
    normal: DVec3,
    /// The step of that point after which it touches and has not slipped.
    anchor: DVec3,
    /// How much further out it should come, if that takes little force.
    lift: f64,
    pub friction: f64,
    /// The surface's radius along a segment, over the segment's length squared; and the difference of its ends'
    /// steps along the normal at which it touches at `share`.
    roundness: f64,
    tilt: f64,
    /// The gap that is expected at the end of the substep.
    clearance: f64,
    /// Whether it is new, and closing fast.
    pub strikes: bool,
    pub force: DVec3,
}

impl Contact {
    pub fn remembered(warm_start: &WarmStart) -> Self {
        Self { key: warm_start.key, force: warm_start.force, ..Self::default() }
    }

    /// Projections onto the directions in which it holds outright, and in which it holds by friction.
    pub fn directions(&self) -> (DMat3, DMat3) {
        let along = outer(self.normal, self.normal);
        if self.key == RAIL { (DMat3::IDENTITY - along, along) } else { (along, DMat3::IDENTITY - along) }
    }

    /// The normal force after a step, which pulls if the contact should open. `None` if it is open already.
    fn normal_force(&self, before: DVec3, after: DVec3, stiffness: f64, load: f64) -> Option<DVec3> {
        if self.key == RAIL {
            return Some(self.directions().0 * (self.force - stiffness * (after - self.anchor)));
        }
        let pressed = self.force.dot(self.normal).max(0.0);
        let trial = |step: DVec3| {
            let holding = pressed - stiffness * (step - self.anchor).dot(self.normal);
            holding.max((holding + stiffness * self.lift).min(RECOVERY_LOAD * load))
        };
        (self.force != DVec3::ZERO || trial(before) > 0.0).then(|| trial(after) * self.normal)
    }

    /// Coulomb's friction after a step, and its stiffness. The stiffness along a slip vanishes only as the force
    /// comes round to it, or Newton's method would leap from slipping one way to slipping the other.
    fn friction_force(&self, step: DVec3, stiffness: f64) -> (DVec3, DMat3) {
        let (hard, soft) = self.directions();
        let limit = self.friction * (hard * self.force).length();
        let trial = soft * (self.force - stiffness * (step - self.anchor));
        if limit == 0.0 {
            return (DVec3::ZERO, DMat3::ZERO);
        }
        if trial.length() <= limit {
            return (trial, soft * stiffness);
        }
        let (way, size) = trial.normalize_and_length();
        let agreement = (self.force.dot(way) / limit).clamp(0.0, 1.0);
        (limit * way, (soft - outer(way, way) * agreement) * (stiffness * limit / size))
    }

    pub fn force(&self, step: DVec3, stiffness: f64, load: f64) -> (DVec3, DMat3) {
        let Some(normal) = self.normal_force(step, step, stiffness, load) else { return (DVec3::ZERO, DMat3::ZERO) };
        let (friction, friction_stiffness) = self.friction_force(step, stiffness);
        (normal + friction, self.directions().0 * stiffness + friction_stiffness)
    }

    /// A segment that tilts on a round surface touches it further along, which tilts it back. This is that force on
    /// its second end, and the stiffness, given that end's step less the first's.
    pub fn rocking(&self, parting: DVec3) -> (DVec3, DMat3) {
        let stiffness = self.roundness * self.force.dot(self.normal).max(0.0);
        (stiffness * (self.tilt - self.normal.dot(parting)) * self.normal, outer(self.normal, self.normal) * stiffness)
    }

    pub fn correct(&mut self, step: DVec3, change: DVec3, stiffness: f64, load: f64) {
        let holds = |force: &DVec3| self.key == RAIL || force.dot(self.normal) > 0.0;
        let normal = self.normal_force(step, step + change, stiffness, load).filter(holds).unwrap_or_default();
        let (friction, friction_stiffness) = self.friction_force(step, stiffness);
        self.force =
            normal + coulomb(friction - friction_stiffness * change, DVec3::ZERO, self.friction * normal.length());
    }
}

/// The point of a segment that is nearest to a collider.
#[derive(Clone, Copy)]
struct Nearest {
    share: f64,
    distance: f64,
    normal: DVec3,
}

/// A convex solid's distance is convex along a segment, so halving finds where it stops falling.
fn nearest(surface: &impl Fn(DVec3) -> (f64, DVec3), [a, b]: [DVec3; 2]) -> Nearest {
    let probe = |share: f64| {
        let (distance, normal) = surface(a.lerp(b, share));
        (Nearest { share, distance, normal }, normal.dot((b - a).normalize_or_zero()) + CENTRING * (share - 0.5))
    };
    let (mut low, mut high) = (probe(0.0), probe(1.0));
    if a == b || low.1 >= 0.0 {
        return low.0;
    }
    if high.1 <= 0.0 {
        return high.0;
    }
    for _ in 0..HALVINGS {
        let middle = probe(low.0.share.midpoint(high.0.share));
        *(if middle.1 < 0.0 { &mut low } else { &mut high }) = middle;
    }
    let (blend, low, high) = (low.1 / (low.1 - high.1), low.0, high.0);
    Nearest {
        share: low.share + blend * (high.share - low.share),
        distance: low.distance + blend * (high.distance - low.distance),
        normal: low.normal.lerp(high.normal, blend).normalize_or((b - a).normalize().any_orthonormal_vector()),
    }
}

impl Implicit {
    pub(super) fn colliders(&mut self, index: usize, stride: &Stride) {
        let component = self.setup.components[index].clone();
        for node in component.nodes.clone() {
            let ends = self.ends(index, node);
            let moves = node - component.nodes.start < component.particles.len() && !self.particles[ends[0]].fixed;
            let rope = self.intact_constraint(node).and_then(|constraint| self.setup.constraints[constraint].rope);
            let thickness = rope.map(|rope| self.scene.ropes[rope].radius).filter(|&radius| radius > 0.0);
            let thickness = thickness.filter(|_| ends.iter().any(|&end| !self.particles[end].fixed));
            let mut contacts = Vec::new();
            for collider in (0..self.scene.colliders.len()).filter(|&it| self.is_near(ends, it, stride)) {
                let of_particle = moves.then(|| ([ends[0]; 2], self.setup.radii[ends[0]]));
                for (ends, radius) in of_particle.into_iter().chain(
                    thickness
                        .filter(|_| !self.scene.colliders[collider].is_plane())
                        .map(|radius| (ends, SEGMENT_RADIUS * radius)),
                ) {
                    contacts.extend(self.plane(node, ends, radius, collider, stride));
                }
            }
            contacts.sort_by(|a, b| a.clearance.total_cmp(&b.clearance));
            contacts.truncate(MOST_CONTACTS);
            contacts.extend(moves.then(|| self.track_contacts(node, ends[0], stride)).into_iter().flatten());
            self.contacts[node] = contacts;
        }
    }

    /// A collider's centre, and its step.
    pub(super) fn pose(&self, collider: usize) -> (DVec3, DVec3) {
        let (center, kinematic) = (self.scene.colliders[collider].center, self.animation.colliders[collider]);
        kinematic.map_or((center, DVec3::ZERO), |kinematic| {
            (center + self.kinematics[kinematic].value, self.kinematics[kinematic].change)
        })
    }

    fn is_near(&self, ends: [usize; 2], collider: usize, stride: &Stride) -> bool {
        let ((center, moved), [a, b]) = (self.pose(collider), ends.map(|end| &self.particles[end]));
        let motion = a.step.distance(moved) + b.step.distance(moved) + 4.0 * stride.gravity.length() * stride.h.powi(2);
        let reach = 2.0 * (self.setup.radii[ends[0]] + a.position.distance(b.position) + motion);
        self.scene.colliders[collider].surface()(a.position - center).0 <= reach
    }

    fn remembered(&self, node: usize, key: u32) -> DVec3 {
        self.contacts[node].iter().find(|contact| contact.key == key).map_or(DVec3::ZERO, |contact| contact.force)
    }

    /// Follows a particle or a segment along its guessed step until it is a little way inside a collider, or to the
    /// end, and takes the surface's plane there.
    fn plane(&self, node: usize, ends: [usize; 2], radius: f64, collider: usize, stride: &Stride) -> Option<Contact> {
        let (solid, (center, moved)) = (&self.scene.colliders[collider], self.pose(collider));
        let (surface, particles) = (solid.surface(), ends.map(|end| &self.particles[end]));
        let steps = particles.map(|particle| particle.step - moved);
        let at = |time: f64| nearest(&surface, [0, 1].map(|end| particles[end].position - center + time * steps[end]));
        let closing = |found: Nearest| -found.normal.dot(steps[0].lerp(steps[1], found.share));
        let (mut time, mut found) = (0.0, at(0.0));
        let (depth, graze) = ((radius - found.distance).max(0.0), 1e-3 * steps[0].length().max(steps[1].length()));
        // If the surface cannot curve away within the step, the plane at the start is the same and has no rounding.
        let from_anchor = particles[0].position.distance(center + solid.anchor_offset());
        let skin = SKIN * from_anchor;
        let flat =
            solid.is_plane() || steps[0].length().max(steps[1].length()).powi(2) < skin * (radius + solid.radius);
        for _ in 0..if flat { 0 } else { ADVANCES } {
            let ahead = (found.distance - SEGMENT_RADIUS * radius + depth).max(0.0);
            time = if closing(found) > 0.0 { (time + ahead / closing(found)).min(1.0) } else { 1.0 };
            found = at(time);
        }
        let is_segment = ends[0] != ends[1];
        if is_segment && (found.share == 0.0 || found.share == 1.0) {
            return None;
        }
        let key = 2 * collider as u32 + u32::from(is_segment);
        let (force, predictors) =
            (self.remembered(node, key), particles.map(|particle| Predictor::of(particle, stride)));
        let blur = self.trial.map_or(0.0, |seed| 2.0 * ROUNDING * imperfection(31 * seed + 7 * node + key as usize).x);
        let clear_way = found.distance - radius + time * closing(found) + depth + blur * from_anchor;
        // A new contact slides freely until it strikes.
        let gentle = 2.0 * stride.gravity.length() * stride.h.powi(2) + graze;
        let free = if force == DVec3::ZERO {
            (clear_way / closing(found).max(gentle).max(1e-30)).clamp(0.0, 1.0)
        } else {
            0.0
        };
        let stuck = predictors[0].still().lerp(predictors[1].still(), found.share) + predictors[0].gamma * moved;
        let strikes = force == DVec3::ZERO && closing(found) > gentle;
        let slid =
            if strikes { moved } else { stuck }.lerp(particles[0].step.lerp(particles[1].step, found.share), free);
        let span = self.span(ends);
        let point = particles[0].position.lerp(particles[1].position, found.share) - center
            + time * steps[0].lerp(steps[1], found.share);
        let curvature = solid.curvature(point, span.normalize_or_zero());
        Some(Contact {
            key,
            roundness: if is_segment { 1.0 / (span.length() * (curvature * span.length() + CENTRING)) } else { 0.0 },
            tilt: time * found.normal.dot(steps[1] - steps[0]),
            share: found.share,
            normal: found.normal,
            anchor: slid + found.normal * (found.normal.dot(moved - slid) - clear_way),
            lift: (RECOVERY * (depth - skin).max(0.0)).min(RECOVERY_SPEED * stride.h),
            // Friction would wedge what has to be drawn out from deep inside.
            friction: if depth > radius + RECOVERY_SPEED * stride.h { 0.0 } else { solid.coulomb_friction() },
            clearance: clear_way - depth - closing(found),
            strikes,
            force,
        })
    }

    /// A cart's rail, and the buffer at the nearer end of its piece if the track ends there.
    fn track_contacts(&self, node: usize, cart: usize, stride: &Stride) -> Vec<Contact> {
        let cart = &self.particles[cart];
        let Some(piece) = cart.piece.map(|number| &self.pieces[number as usize]) else { return Vec::new() };
        let (tangent, still) = (piece.tangent(), Predictor::of(cart, stride).still());
        let off = (cart.position - piece.corners[0]).reject_from_normalized(tangent);
        let (anchor, force) = (still.project_onto_normalized(tangent) - RECOVERY * off, self.remembered(node, RAIL));
        let mut contacts =
            vec![Contact { key: RAIL, normal: tangent, anchor, friction: piece.friction, force, ..Contact::default() }];
        let middle = piece.corners[0].midpoint(piece.corners[1]);
        let side = usize::from((cart.position + cart.step - middle).dot(tangent) > 0.0);
        if piece.neighbours[side].is_none() {
            let (normal, force) = (tangent * [1.0, -1.0][side], self.remembered(node, BUFFER));
            let clear_way = (cart.position - piece.corners[side]).dot(normal);
            let anchor = -normal * clear_way.max(RECOVERY * clear_way);
            contacts.push(Contact {
                key: BUFFER,
                normal,
                anchor,
                force,
                strikes: force == DVec3::ZERO,
                ..Contact::default()
            });
        }
        contacts
    }
}
