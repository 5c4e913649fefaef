//! The structs that the explicit solver shares with its shaders.

use glam::Vec3;

use crate::gpu::layout::shared_with_shaders;

/// A share of a step that means "no strike": anything past the whole.
pub const MISSED: f32 = 2.0;

pub const SKIN: f32 = crate::scene::SKIN as f32;
/// A rod's length may wander by this share before it is corrected. Correcting mere rounding would shake the
/// linkage with forces that grow as the substep shrinks.
pub const ROD_SLACK: f32 = 3.0 * f32::EPSILON;
/// A linkage is solved once no rod is off by this share of its fastest joint's speed.
pub const CONVERGED: f32 = 4.0 * f32::EPSILON;
/// Added to the diagonal, as a share, so that redundant rods share their load instead of dividing by zero.
pub const SOFTNESS: f32 = 1e-6;

/// The edge of a cell in the search for close particles, over their distance. Eight cells then hold all of them.
pub const CELL_SIZE: f32 = 2.02;

shared_with_shaders! {
    /// A particle's state, less its position. Small changes gather in `displacement` and `kick`, where f32 can
    /// hold them; the true position is `position + displacement`, and the true velocity `velocity + kick`.
    struct Motion {
        displacement: Vec3,
        _after_displacement: u32,
        velocity: Vec3,
        _after_velocity: u32,
        kick: Vec3,
        _after_kick: u32,
    }

    /// A particle's constants, with those of the rope segment from it to the next particle.
    struct Rest {
        /// Zero for a fixed particle.
        inverse_mass: f32,
        radius: f32,
        /// Zero where there is no segment.
        rest_length: f32,
        stiffness: f32,
        damping: f32,
        /// Its row among the attachments, or `NONE`.
        attachment: u32,
    }

    /// What acts on a particle besides its rope.
    struct Attachment {
        first_spring: u32,
        spring_count: u32,
        /// Each is a row of its table, or `NONE`.
        linkage: u32,
        drive: u32,
    }

    /// A spring, seen from one of its ends.
    struct SpringEnd {
        other: u32,
        rest_length: f32,
        stiffness: f32,
        damping: f32,
        pull_only: u32,
    }

    /// Rods that are solved together. Linkages lie in the order of their first joints.
    struct Linkage {
        first_joint: u32,
        joint_count: u32,
        first_rod: u32,
        rod_count: u32,
        /// How far apart two rods can be that share a moving joint.
        band: u32,
    }

    /// Its ends count within its linkage's joints.
    struct Rod {
        a: u32,
        b: u32,
        length: f32,
    }

    /// A particle, while its linkage is solved.
    struct Joint {
        position: Vec3,
        inverse_mass: f32,
        displacement: Vec3,
        stopped: u32,
        velocity: Vec3,
        friction: f32,
        step: Vec3,
        _after_step: u32,
        /// Zero unless it is a cart.
        tangent: Vec3,
        _after_tangent: u32,
        /// The impulses so far, over its mass.
        change: Vec3,
        _after_change: u32,
    }

    /// A rod, while its linkage is solved.
    struct RodTerm {
        direction: Vec3,
        length: f32,
        /// The direction in which its error grows.
        gradient: Vec3,
        /// How much too long it starts, over the substep.
        excess: f32,
        /// Its error, which becomes the impulse that cures it.
        error: f32,
        _after_error: [u32; 3],
    }

    struct Drive {
        acceleration: Vec3,
        frequency: f32,
        /// The phase when the submission begins, in whole turns.
        turns: f32,
        _after_turns: [u32; 3],
    }



    /// What a Runge–Kutta method remembers of a particle while it makes its trials.
    struct Trial {
        displacement: Vec3,
        _after_displacement: u32,
        kick: Vec3,
        _after_kick: u32,
        summed_kick: Vec3,
        _after_summed_kick: u32,
    }


    /// A sphere as seen from its anchor; see `scene::Anchor`.
    struct Sphere {
        anchor: Vec3,
        radius: f32,
        /// What `anchor` leaves out.
        anchor_remainder: Vec3,
        /// How far the anchor lies under the surface: the radius, or nothing.
        inset: f32,
        pole: Vec3,
        extent: f32,
    }

    /// A collider that has a `step_friction`. A plane is a sphere of no radius, with a normal.
    struct CourseCollider {
        sphere: Sphere,
        /// Zero for a sphere.
        normal: Vec3,
        /// The share of a step that it keeps.
        kept: f32,
    }

    /// A spring under a stretch limit.
    struct Limit {
        a: u32,
        b: u32,
        longest: f32,
    }

    /// An entry of a linkage's matrix, where that lies in storage.
    struct Entry {
        value: f32,
        _after_value: [u32; 3],
    }

    /// The part of the scene that one bind group shows.
    struct Page {
        first_tile: u32,
        first_particle: u32,
    }

    /// Where a particle would end its step, and the one before it in its bucket of cells.
    struct Spot {
        cell: [u32; 3],
        next: u32,
        moved: Vec3,
        _after_moved: u32,
    }

    /// What one stage of a substep leaves for the next.
    struct Work {
        /// From springs, attractors and drives.
        acceleration: Vec3,
        stopped: u32,
        step: Vec3,
        _after_step: u32,
    }

    /// The particles of one workgroup.
    struct Tile {
        first: u32,
        count: u32,
        /// The linkages whose first joints are among them. Its first invocations solve one each, side by side.
        first_linkage: u32,
        linkage_count: u32,
    }





}
