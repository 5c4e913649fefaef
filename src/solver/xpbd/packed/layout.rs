//! The structs that `xpbd` shares with its shaders.
//!
//! Those that share a name with one in `setup` or `scene` are explained there.

use glam::{Vec2, Vec3, Vec4};

use crate::gpu::layout::shared_with_shaders;

/// The flags in `Stretch::kind`.
pub const SOFT: u32 = 1;
pub const PULL_ONLY: u32 = 2;
pub const RIGID: u32 = 4;

shared_with_shaders! {
    /// A particle is at its position plus `remainder`. Its step counts from the position alone, and so starts as that.
    struct Particle {
        remainder: Vec3,
        radius: f32,
        velocity: Vec3,
        kinematic: u32,
    }

    struct Stretch {
        first: u32,
        second: u32,
        rest_length: f32,
        kind: u32,
        /// For a soft thread, each times h². Any other has its compliance over h² in `softness`.
        stiffness: f32,
        damping: f32,
        softness: f32,
        /// Times h².
        strength: f32,
        number: u32,
        gauge_length: f32,
        most_strain: f32,
        _after_most_strain: u32,
    }

    struct Rod {
        a: u32,
        b: u32,
        length: f32,
        _after_length: u32,
    }

    struct BendingElement {
        particles: [u32; 4],
        /// Of all particles but the first.
        weights: Vec3,
        curl: f32,
        /// Each times h².
        bending: f32,
        shear: f32,
        skew: f32,
        lag: f32,
    }

    struct Face {
        particles: [u32; 3],
        apex_share: f32,
    }

    /// A grid that needs no lists.
    struct Grid {
        /// The rest lengths of its threads along a row and down, and the skew of a cell at rest.
        rest: Vec3,
        /// Whether its threads are all soft; else none is.
        soft: u32,
        counts: [u32; 2],
        /// Its first particle, and its first place among all grids' rows.
        first: u32,
        first_row: u32,
        /// Those of its threads along a row and down.
        gauge_lengths: Vec2,
        is_rigid: u32,
        _after_is_rigid: u32,
    }

    /// The constants at one particle of a grid. Stiffnesses are times h².
    struct Coefficients {
        /// Of the bends along the row and down that are centred on it, and of the twist of the cell that starts at it.
        /// They act on differences of edges, so the squares of their weights are in them.
        bending: Vec3,
        shear: f32,
        lag: Vec3,
        inverse_mass: f32,
        /// Of the two threads that start at it: a soft one's stiffness, or the mass that a stiff one corrects.
        pull: Vec2,
        damping: Vec2,
    }

    struct Tether {
        pin: u32,
        reach: f32,
    }

    struct Cart {
        particle: u32,
        piece: u32,
        _after_piece: [u32; 2],
    }

    /// One of the implicit solver's nodes: its particle and its link, either of which may be `NONE`.
    struct RopeNode {
        particle: u32,
        link: u32,
        is_tie: u32,
        /// The length of a substep, in s.
        h: f32,
    }

    struct Primitive {
        particles: [u32; 3],
        surface: u32,
    }

    struct Surface {
        radius: f32,
        friction: f32,
        component: u32,
        wraps: u32,
    }

    struct BvhNode {
        first: u32,
        count: u32,
        last: u32,
        after: u32,
    }

    struct Bounds {
        low: Vec3,
        _after_low: u32,
        high: Vec3,
        _after_high: u32,
    }

    /// Where a particle was when pairs were last sought, and its step then.
    struct SweptPath {
        anchor: Vec3,
        _after_anchor: u32,
        rate: Vec3,
        _after_rate: u32,
    }

    /// Two primitives that may touch before the next search.
    struct Pair {
        particles: [u32; 4],
        /// A direction that lately lay between them.
        axis: Vec3,
        thickness: f32,
        primitives: [u32; 2],
        /// The most by which their gap is opened in a substep.
        recovery: f32,
        friction: f32,
    }

    struct Contact {
        particles: [u32; 4],
        weights: Vec4,
        normal: Vec3,
        /// How deep it is if nothing moves.
        depth: f32,
        /// The weighted sum of the particles' steps if nothing moves.
        still: Vec3,
        friction: f32,
        /// The most friction that it could have had in the last substep.
        inherited: f32,
        _after_inherited: [u32; 3],
    }

    /// What a contact has done so far in a substep, as changes in its two sides' relative motion.
    struct Impulse {
        friction: Vec3,
        push: f32,
    }

    /// A contact's impulse, with what the next substep needs to take it over.
    struct CachedImpulse {
        impulse: Impulse,
        primitives: [u32; 2],
        /// How far a unit of impulse moves its two sides apart.
        inverse_effective_mass: f32,
        /// On a device, the next cached impulse in its bucket.
        next: u32,
    }

    /// See `breaking::word`.
    struct Parted {
        word: u32,
        _after_word: [u32; 3],
    }

    /// The impulse of the first solid to push a particle in a substep.
    struct ColliderImpulse {
        impulse: Impulse,
        solid: u32,
        _after_solid: [u32; 3],
    }
}
