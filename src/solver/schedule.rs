//! How a frame is stepped: the method, the substeps and the stages of each. It is the same on every backend.

use glam::DVec3;

use super::program::Program;
use super::{explicit, implicit, xpbd};

use super::speed_limit::SpeedLimit;
use crate::error::Invalid;
use crate::model::topology;
use crate::scene::check::MAX_SUBSTEPS;
use crate::scene::{Integrator, Scene};

/// The f32 backends add a particle's displacement to its position at least once in this many substeps.
pub const BATCH: u32 = 32;

/// Newton's method on a linkage takes two or three iterations, and is given up after this many.
pub const MOST_ITERATIONS: usize = 10;
/// A rod that is still off by this share of its length after them has failed, and the run has blown up.
pub const FAILED_LENGTH: f64 = 1e-3;
/// One invocation solves a linkage, and all its iterations must fit in the loops that a device allows.
const COSTLIEST_LINKAGE: usize = 5400;

/// What ordering the solve takes for each particle of a single copy.
const IMPLICIT_PLANNING_BYTES: u64 = 580;

#[derive(Clone, Debug)]
pub struct Schedule {
    /// Never `Auto`.
    pub integrator: Integrator,
    pub substeps: u32,
    /// The substeps that are stable and accurate, whatever the scene asked for.
    pub substeps_needed: u32,
    /// The length of a substep, in s.
    pub h: f64,
    pub program: Program,
    pub speed_limit: SpeedLimit,
}

impl Schedule {
    /// Plans the frames of a settled scene.
    pub fn new(scene: &Scene) -> Result<Self, Invalid> {
        let one_of_each = scene.thinned(1);
        let integrator = choose(&one_of_each)?;
        if integrator == Integrator::Implicit {
            scene.check_memory(one_of_each.particle_count() as u64 * IMPLICIT_PLANNING_BYTES, "to be set up")?;
        }
        check_constraints(&one_of_each, integrator)?;
        let substeps_needed = explicit::substeps::needed(&one_of_each, integrator)?;
        let most = if integrator == Integrator::Xpbd {
            (xpbd::substeps::most(scene) / scene.fps).ceil() as u32
        } else {
            u32::MAX
        };
        let substeps = scene.substeps.unwrap_or(substeps_needed.min(most).min(MAX_SUBSTEPS));
        Ok(Self {
            integrator,
            substeps,
            substeps_needed,
            h: 1.0 / (scene.fps * f64::from(substeps)),
            program: Program::new(&one_of_each, integrator, substeps),
            speed_limit: SpeedLimit::new(&one_of_each, integrator),
        })
    }

    pub fn with_substeps(self, scene: &Scene, substeps: u32) -> Self {
        let (h, program) =
            (1.0 / (scene.fps * f64::from(substeps)), Program::new(&scene.thinned(1), self.integrator, substeps));
        Self { substeps, h, program, ..self }
    }

    /// About how many explicit substeps take as long as one of its frames.
    pub fn frame_cost(&self) -> u64 {
        u64::from(self.substeps) * self.program.cost()
    }

    /// One substep so short that nothing moves in it, but in which rods, tracks and colliders act.
    pub fn instant(&self, scene: &Scene, frame: u64) -> Stride {
        const SHARE_OF_A_SUBSTEP: f64 = 1.0 / 256.0;
        // A course's corrections are made for the substep's own length.
        let share = if scene.corrects_steps() { 1.0 } else { SHARE_OF_A_SUBSTEP };
        Stride { h: self.h * share, ..self.stride(scene, frame, 1) }
    }

    /// The order to step some substeps, starting at the end of a frame.
    pub fn stride(&self, scene: &Scene, frame: u64, substeps: u32) -> Stride {
        Stride {
            frame,
            time: frame as f64 / scene.fps,
            substeps,
            h: self.h,
            gravity: scene.gravity,
            drag: scene.drag + scene.rules.drag(self.h),
            speed_limit: self.speed_limit.at((frame + 1) as f64 / scene.fps),
            ends_frame: false,
        }
    }

    /// The order to step the whole frame that follows so many.
    pub fn frame(&self, scene: &Scene, frame: u64) -> Stride {
        Stride { ends_frame: true, ..self.stride(scene, frame, self.substeps) }
    }
}

fn choose(scene: &Scene) -> Result<Integrator, Invalid> {
    let for_implicit = implicit::substeps::needed_for(scene);
    let for_xpbd = xpbd::substeps::needed_for(scene).or_else(|| {
        let springs_beside =
            !scene.cloths.is_empty() && (for_implicit.is_some() || scene.integrator == Integrator::Implicit);
        springs_beside.then(|| for_implicit.clone().unwrap_or(("cloth.0".into(), "cloth")))
    });
    explicit::step_rules::check(scene, for_xpbd.as_ref().or(for_implicit.as_ref()))?;
    let refuse = |(key, what): (String, &str), able: Integrator| {
        Err(Invalid::new(key, format!("`{}` cannot step {what}", scene.integrator))
            .hint(format!("leave `integrator` at `auto`, or set it to `{able}`")))
    };
    match (scene.integrator, for_xpbd, for_implicit) {
        (Integrator::Xpbd, ..) | (Integrator::Auto, Some(_), _) => Ok(Integrator::Xpbd),
        (_, Some(need), _) => refuse(need, Integrator::Xpbd),
        (Integrator::Implicit, ..) | (Integrator::Auto, _, Some(_)) => Ok(Integrator::Implicit),
        (_, _, Some(need)) => refuse(need, Integrator::Implicit),
        (Integrator::Auto, ..) => {
            Ok(if implicit::substeps::pays(scene) { Integrator::Implicit } else { Integrator::Verlet })
        }
        (named, ..) => Ok(named),
    }
}

fn check_constraints(scene: &Scene, integrator: Integrator) -> Result<(), Invalid> {
    if !integrator.is_explicit() {
        return Ok(());
    }
    if integrator != Integrator::Verlet && (!scene.rods.is_empty() || scene.has_carts()) {
        let cause = format!(
            "`{integrator}` integrates forces alone, so it cannot hold a rod's length or keep a cart on a track"
        );
        let hint = "use `verlet` or `auto`, which is RATTLE here; or put a stiff [[spring]] in place of each rod";
        return Err(Invalid::new("run.integrator", cause).hint(hint));
    }
    match topology::linkages(scene).iter().find(|linkage| linkage.cost() > COSTLIEST_LINKAGE) {
        Some(linkage) => {
            let cause = format!("is one of {} joined rods, which are too many to solve together", linkage.rods.len());
            let hint = "the limit is 300 rods in a chain, or 15 at one joint; use a rope, or the `implicit` integrator";
            Err(Invalid::new(format!("rod.{}", linkage.rods[0]), cause).hint(hint))
        }
        None => Ok(()),
    }
}

/// What a backend needs to know to step once.
#[derive(Clone, Copy, Debug)]
pub struct Stride {
    /// The frames already done.
    pub frame: u64,
    /// When the first substep begins, in s.
    pub time: f64,
    pub substeps: u32,
    pub h: f64,
    pub gravity: DVec3,
    pub drag: f64,
    /// A particle faster than this, in m/s, has blown up.
    pub speed_limit: f64,
    /// Whether `xpbd` looks at its strains afterwards.
    pub ends_frame: bool,
}

/// The first particle at which a run went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Divergence {
    /// The frames that were done before the one in which it happened.
    pub frame: u64,
    pub particle: usize,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// It passed the speed limit.
    Speed,
    /// Its constraint does not stretch, and was pulled far past its length.
    Stretched,
    /// Its segment or its cloth has more contacts than there is room for.
    Overflow,
    /// The same as `Stretched`, for a thread of its cloth.
    StretchedCloth,
}

impl Cause {
    pub fn stretched(is_thread: bool) -> Self {
        if is_thread { Self::StretchedCloth } else { Self::Stretched }
    }
}

impl Divergence {
    pub fn too_fast(frame: u64, particle: usize) -> Self {
        Self { frame, particle, cause: Cause::Speed }
    }

    /// From four times the particle, plus the cause.
    pub fn unpack(frame: u64, word: u32) -> Self {
        let cause = [Cause::Speed, Cause::Stretched, Cause::Overflow, Cause::StretchedCloth][(word & 3) as usize];
        Self { frame, particle: word as usize >> 2, cause }
    }
}
