//! The constants of the `xpbd` solver, which every backend shares. `docs/xpbd.md` says how they are used.

/// The square of the most radians by which forces may swing a particle in a substep: those of threads, and again
/// those of bending elements. With damping they stay within 4, where a step becomes unstable.
pub const FASTEST_SWING: f64 = 1.6;
/// Damping takes at most this share of a relative velocity in a substep.
pub const MOST_DAMPING: f64 = 0.2;
/// The air takes at most this share of it.
pub const MOST_DRAG: f64 = 0.5;
/// Twice the strain for which the substeps are chosen. A jerk or a wedge that takes a rod this far off its length gets
/// no further.
pub const STRAIN_LIMIT: f64 = 0.006;

/// A run is wrong once a frame ends with something that does not stretch this far off its length. The substeps are
/// chosen to keep even the whip of a cloth's border well within it.
pub const OVERSTRETCHED: f64 = 0.25;

/// How many times a particle is followed toward a solid, each time as far as the plane of the nearest surface.
pub const ADVANCES: u32 = 3;
/// In s. What starts too close to something is eased out over about this long, so that it is not thrown.
pub const EASING: f64 = 0.05;
/// In m/s. However deep it is, it comes out no faster.
pub const EASING_SPEED: f64 = 0.3;

/// The rounds in which contacts between primitives are corrected. Solids get their turn before them, and after every
/// second one.
pub const ROUNDS: usize = 8;
/// After these, contacts that share a particle push `OVERSHOOT` times as hard as is safe, which brings a load through
/// a pile sooner. Done from the first, that would make cloth bounce.
pub const GENTLE_ROUNDS: usize = 2;
pub const OVERSHOOT: f64 = 1.5;
/// The slack, over the finest spacing: how far a particle may stray from its swept path before pairs are sought again.
pub const SLACK: f64 = 0.08;
/// The substeps ahead for which they are sought.
pub const HORIZON: f64 = 8.0;
/// Primitives have no direction between them if they are closer than this many slacks, plus this share of their size.
pub const TOUCHING: f64 = 1e-4;
pub const BLUR: f64 = 1e-6;
/// Of two components that touch so, the later goes up. This lean decides it for upright ones, and where nothing has
/// weight.
pub const LEAN: [f64; 3] = [0.011, 0.037, 0.023];
/// In slacks: the least radius of a particle's primitive, and how far beyond touching a pair still joins the rounds.
pub const THINNEST: f64 = 0.05;
pub const BAND: f64 = 0.1;
/// Primitives of one component are kept apart by at most this share of their distance at the start, so that neighbours
/// on a thick cloth leave each other alone.
pub const REST_SHARE: f64 = 0.6;
/// The CCD clamp lets no pair come closer than this share of its thickness.
pub const FLOOR: f64 = 0.1;
/// In radians: how far the CCD clamp allows for rounding to have tilted its plane. Sliding would else wear a gap away.
pub const TILT: f64 = 0.01;
/// It stops a pair that is closer than this share of its thickness, where f32 cannot find a plane between them.
pub const FROZEN: f64 = 0.025;
/// In slacks: the unit in which a device sums pushes, as integers so that their order does not matter.
pub const QUANTUM: f64 = 1.0 / (1 << 21) as f64;
/// A sphere or a capsule could poke between particles if its radius is under this many spacings.
pub const SHARP: f64 = 2.0;

/// Those that shaders need, by name.
pub const SHARED_REALS: [(&str, f64); 18] = [
    ("BAND", BAND),
    ("BLUR", BLUR),
    ("EASING", EASING),
    ("EASING_SPEED", EASING_SPEED),
    ("FLOOR", FLOOR),
    ("FROZEN", FROZEN),
    ("HORIZON", HORIZON),
    ("LEAN_X", LEAN[0]),
    ("LEAN_Y", LEAN[1]),
    ("LEAN_Z", LEAN[2]),
    ("MOST_DRAG", MOST_DRAG),
    ("OVERSHOOT", OVERSHOOT),
    ("OVERSTRETCHED", OVERSTRETCHED),
    ("QUANTUM", QUANTUM),
    ("REST_SHARE", REST_SHARE),
    ("STRAIN_LIMIT", STRAIN_LIMIT),
    ("TILT", TILT),
    ("TOUCHING", TOUCHING),
];
