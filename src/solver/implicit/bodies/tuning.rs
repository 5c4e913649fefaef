//! The constants of the stages for bodies, which `docs/bodies.md` explains. All reach the shaders.

use crate::solver::implicit::tuning::shared_reals;

shared_reals! {
    /// A constraint's stiffness within one iteration, over the inertia of what it holds and of the weight that it bears.
    /// With more, the forces settle in fewer iterations, but each takes more conjugate gradients.
    BODY_STIFFNESS = 8.0;
    /// That of a contact, over the inertia of its lighter body. With less, a wall's forces never quite settle, and it rocks.
    BODY_CONTACT_STIFFNESS = 20.0;
    /// The conjugate gradients stop once the residual is down to this share of the first.
    RESIDUAL_SHARE = 0.02;
    /// They also stop once the force that is left would move no node by this share of what Newton's method counts as settled.
    SETTLED_SHARE = 0.1;
    /// For that, a step counts as at most this many times gravity's. Short substeps would else lose sight of whole forces.
    LONGEST_IN_FALLS = 100.0;
    /// The preconditioner takes a body to be this share stiffer than it is, or f32 would lose a light one's inertia.
    PRECONDITIONER_SLACK = 1e-5;
    /// The rate in 1/s at which an overlap, or a joint's drift, dies away.
    RECOVERY_RATE = 20.0;
    /// A contact's plane is taken no deeper than this share of the shapes' thickness.
    SLOP = 0.25;
    /// A segment may dip into a round shape by this many times the sag of a chord. Its particles then carry it.
    DIP = 1.25;
    /// At the limit of friction, a rope creeps by this share of the way that a turning solid carries it, as a belt does. Without
    /// that, rounding would set the tension in the turns of one that does not stretch.
    CREEP = 1e-3;
    /// A body turns by at most this many radians in a substep.
    MOST_BODY_TURN = 0.25;
    /// Nothing rebounds that strikes slower than this, in m/s.
    SLOWEST_REBOUND = 0.05;
    /// A body may sleep if it rests on this many points with this much friction, and so could neither roll nor coast.
    SLEEPING_POINTS = 3.0;
    SLEEPING_FRICTION = 0.05;
    /// Its speed must be under this share of what gravity gives in a substep, which that friction would take away at once.
    SLEEPING_SPEED = 0.02;
    /// And the forces on it must balance to within this share of its weight.
    SLEEPING_IMBALANCE = 1e-3;
    /// With a restitution above this, blows that pass from body to body are stepped one after another, as in Newton's cradle.
    LIVELY = 0.7;
    /// Two such bodies may overlap by this share of their thickness, so that even those that touch are struck in turn.
    GIVE = 2e-3;
    /// A cloth's edge or face that has grown to this many times its size has torn.
    TORN = 2.0;
}

pub const MOST_GRADIENTS: u32 = 64;
/// The halvings that find where a segment is nearest to a shape.
pub const BISECTIONS: u32 = 12;
