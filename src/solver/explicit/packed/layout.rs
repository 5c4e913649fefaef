//! The structs of `shaders/common/layout.wgsl`, field for field. A test holds the two together.

use glam::Vec3;

use crate::solver::schedule::Stride;

/// In m². Stands in for a squared length of zero, so that nothing is divided by it.
pub const SHORTEST_SQUARED: f32 = 1e-36;
/// A share of a step that means "no strike": anything past the whole.
pub const MISSED: f32 = 2.0;

pub const SKIN: f32 = crate::scene::SKIN as f32;
/// An index that points at nothing.
pub const NONE: u32 = u32::MAX;
/// A rod's length may wander by this share before it is corrected. Correcting mere rounding would shake the
/// linkage with forces that grow as the substep shrinks.
pub const ROD_SLACK: f32 = 3.0 * f32::EPSILON;
/// A linkage is solved once no rod is off by this share of its fastest joint's speed.
pub const CONVERGED: f32 = 4.0 * f32::EPSILON;
/// Added to the diagonal, as a share, so that redundant rods share their load instead of dividing by zero.
pub const SOFTNESS: f32 = 1e-6;

/// The edge of a cell in the search for close particles, over their distance. Eight cells then hold all of them.
pub const CELL_SIZE: f32 = 2.02;

/// Declares structs that a shader has too, and lists their layouts for the test that compares them.
macro_rules! shared_with_shaders {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $kind:ty,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
            #[repr(C)]
            pub struct $name { $($(#[$field_doc])* pub $field: $kind,)* }
        )*

        #[cfg(test)]
        pub const LAYOUTS: &[$crate::model::layout::Layout] = &[$($crate::model::layout::Layout {
            name: stringify!($name),
            size: size_of::<$name>(),
            fields: &[$((stringify!($field), stringify!($kind), std::mem::offset_of!($name, $field)),)*],
        },)*];
    };
}
pub(crate) use shared_with_shaders;

#[cfg(test)]
pub struct Layout {
    pub name: &'static str,
    pub size: usize,
    /// Each field's name, type and offset. Padding starts with `_`.
    pub fields: &'static [(&'static str, &'static str, usize)],
}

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

    struct Attractor {
        position: Vec3,
        strength: f32,
        position_remainder: Vec3,
        softening: f32,
    }

    /// A straight piece of track.
    struct Piece {
        start: Vec3,
        /// The adjoining piece, or `NONE`.
        previous: u32,
        start_remainder: Vec3,
        next: u32,
        end: Vec3,
        friction: f32,
        end_remainder: Vec3,
        _after_end_remainder: u32,
        tangent: Vec3,
        _after_tangent: u32,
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

    /// A collider, or a sphere around several. Nodes lie in depth-first order.
    struct Node {
        sphere: Sphere,
        /// See `scene::Anchor`.
        extent: f32,
        /// The first node that is not inside this one. For a collider, that is the next.
        after: u32,
        _after_after: [u32; 2],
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
        _after_pole: u32,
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

    /// The part of the scene that one bind group shows.
    struct Page {
        first_tile: u32,
        first_particle: u32,
    }

    /// A box grown by `radius`, as seen from its anchor; see `scene::Anchor`.
    struct Solid {
        anchor: Vec3,
        radius: f32,
        anchor_remainder: Vec3,
        friction: f32,
        /// In its own axes: the anchor's pole, and that box's corners from the foot of the pole.
        pole: Vec3,
        kinematic: u32,
        low: Vec3,
        _after_low: u32,
        high: Vec3,
        _after_high: u32,
        x_axis: Vec3,
        is_plane: u32,
        y_axis: Vec3,
        _after_y_axis: u32,
        z_axis: Vec3,
        _after_z_axis: u32,
    }

    /// See `setup::KinematicTarget`.
    struct KinematicTarget {
        value: Vec3,
        _after_value: u32,
        remainder: Vec3,
        _after_remainder: u32,
        change: Vec3,
        _after_change: u32,
    }

    /// What changes from one submission to the next.
    struct Params {
        gravity: Vec3,
        drag: f32,
        h: f32,
        substeps: u32,
        frame: u32,
        speed_limit: f32,
        /// Zero, which the shader compiler cannot know.
        zero: u32,
        _after_zero: [u32; 3],
    }

    /// The first fault; all ones until there is one.
    struct Status {
        frame: u32,
        /// Times four, plus the cause.
        particle: u32,
    }
}

impl Params {
    pub fn new(stride: &Stride) -> Self {
        Self {
            gravity: stride.gravity.as_vec3(),
            drag: stride.drag as f32,
            h: stride.h as f32,
            substeps: stride.substeps,
            frame: stride.frame.min(u64::from(u32::MAX - 1)) as u32,
            speed_limit: stride.speed_limit as f32,
            ..Self::default()
        }
    }
}

#[cfg(test)]
impl Layout {
    /// Panics unless the shader has a struct of this name, size and fields.
    pub fn assert_matches(&self, source: &str) {
        use naga::{Scalar, TypeInner, VectorSize};
        let module = naga::front::wgsl::parse_str(source).unwrap_or_else(|e| panic!("{}", e.emit_to_string(source)));
        let found = module.types.iter().find(|(_, kind)| kind.name.as_deref() == Some(self.name));
        let Some(TypeInner::Struct { members, span }) = found.map(|(_, kind)| &kind.inner) else {
            panic!("the shader has no struct {}", self.name);
        };
        fn rust_name(module: &naga::Module, kind: naga::Handle<naga::Type>) -> String {
            let name = match module.types[kind].inner {
                TypeInner::Scalar(Scalar::F32) => "f32",
                TypeInner::Scalar(Scalar::U32) | TypeInner::Atomic(Scalar::U32) => "u32",
                TypeInner::Vector { size: VectorSize::Bi, scalar: Scalar::F32 } => "Vec2",
                TypeInner::Vector { size: VectorSize::Tri, scalar: Scalar::F32 } => "Vec3",
                TypeInner::Vector { size: VectorSize::Quad, scalar: Scalar::F32 } => "Vec4",
                TypeInner::Vector { size, scalar: Scalar::U32 } => return format!("[u32; {}]", size as u8),
                TypeInner::Matrix { columns: VectorSize::Quad, rows: VectorSize::Quad, .. } => "Mat4",
                TypeInner::Array { base, size: naga::ArraySize::Constant(count), .. } => {
                    return format!("[{}; {count}]", rust_name(module, base));
                }
                TypeInner::Struct { .. } => module.types[kind].name.as_deref().unwrap_or(""),
                _ => "a type with no Rust twin",
            };
            name.into()
        }
        let theirs: Vec<_> = members
            .iter()
            .map(|m| (m.name.as_deref().unwrap_or(""), rust_name(&module, m.ty), m.offset as usize))
            .collect();
        let ours = self.fields.iter().filter(|(name, ..)| !name.starts_with('_'));
        let ours: Vec<_> = ours.map(|&(name, kind, offset)| (name, kind.to_string(), offset)).collect();
        assert_eq!((theirs, *span as usize), (ours, self.size), "struct {}", self.name);
    }
}
