//! Which backend `auto` takes. It follows from the plan, the kind of adapter and the number of threads, and never from a
//! clock, so every run chooses alike.
//!
//! A GPU gets through more work than a processor, but waits at each dispatch and each barrier however little there is. The
//! times here are measured and rounded: the processor's on one thread of a Zen 4, and the GPU's on an NVIDIA H100.

use crate::error::Error;
use crate::gpu::Gpu;
use crate::gpu::device::is_software;
use crate::scene::Integrator;
use crate::simd::threads;
use crate::solver::plan::{Group, Plan};
use crate::solver::xpbd::packed::Grids;
use crate::solver::xpbd::setup::Primitives;
use crate::solver::xpbd::stage::Stage;

/// In µs: to submit a frame and hear of its end.
const SUBMISSION: f64 = 60.0;
/// What each thread after the first adds, since many of them share cores and memory.
const FURTHER_THREAD: f64 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Discrete,
    Integrated,
}

impl Kind {
    /// As a share of the H100's. These are guesses for a common card of each kind.
    fn throughput(self) -> f64 {
        match self {
            Self::Discrete => 0.5,
            Self::Integrated => 0.08,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Discrete => "a discrete GPU",
            Self::Integrated => "an integrated GPU",
        }
    }
}

/// A frame of one group, in µs.
struct Cost {
    /// Of one thread.
    work: f64,
    /// The most threads that can share it.
    pieces: f64,
    /// What a GPU takes however little there is to do.
    waiting: f64,
    /// How many threads a full H100 is worth.
    worth: f64,
}

impl Cost {
    fn of(Group { scene, schedule, islands, .. }: &Group) -> Self {
        let (particles, substeps) = (scene.particle_count() as f64, f64::from(schedule.substeps));
        // Ropes are solved side by side, but a processor cannot share out one of them.
        let ropes =
            (scene.ropes.iter().map(|rope| rope.repeat.count).sum::<usize>().max(*islands) * scene.copies.count) as f64;
        let (has_ropes, is_cloth) =
            (schedule.program.xpbd().contains(&Stage::Ropes), schedule.integrator == Integrator::Xpbd);
        // The µs of a particle's substep on one thread, the pieces, the µs that a GPU waits in a substep, and its worth.
        let (each, pieces, waiting, worth) = match schedule.integrator {
            Integrator::Implicit if scene.ropes_collide() => (1.0, *islands as f64, 500.0, 100.0),
            Integrator::Implicit if ropes >= 16.0 && !scene.colliders.is_empty() => (0.25, ropes / 16.0, 250.0, 70.0),
            Integrator::Implicit if ropes >= 16.0 => (0.02, ropes / 16.0, 300.0, 60.0),
            Integrator::Implicit if scene.ropes.iter().any(|it| it.is_network()) => {
                (2.0, ropes, 300.0 + 1.2 * particles, 30.0)
            }
            Integrator::Implicit => (0.15, ropes, (100.0 + 0.15 * particles).min(500.0), 60.0),
            _ if is_cloth && Primitives::is_needed(scene) => (0.1, particles / 2000.0, 90.0, 180.0),
            _ if is_cloth && Grids::are_alone(scene) => (0.0045, particles / 4000.0, 6.0, 50.0),
            _ if is_cloth => (0.035, particles / 2000.0, 55.0, 80.0),
            _ => (0.003, particles / 5000.0, 1.0, 200.0),
        };
        let waiting = waiting + if has_ropes { 45.0 } else { 0.0 };
        Self { work: each * particles * substeps, pieces: pieces.max(1.0), waiting: waiting * substeps, worth }
    }
}

/// How many times as fast as the CPU a kind of GPU should be.
fn gain(plan: &Plan, kind: Kind, threads: usize) -> f64 {
    let costs = Vec::from_iter(plan.groups.iter().map(Cost::of));
    let shared = |work: f64, pieces: f64| work / (1.0 + FURTHER_THREAD * (pieces.min(threads as f64) - 1.0));
    // A processor steps groups side by side, and a GPU one after another.
    let all = shared(costs.iter().map(|it| it.work).sum(), f64::INFINITY);
    let on_cpu = costs.iter().map(|it| shared(it.work, it.pieces)).fold(all, f64::max);
    on_cpu / costs.iter().map(|it| it.waiting + it.work / (kind.throughput() * it.worth)).fold(SUBMISSION, |a, b| a + b)
}

/// The device to step on, if any, and why. It looks for no adapter if even the best kind would be slower.
pub async fn choose(plan: &Plan, given: Option<Gpu>, threads: Option<usize>) -> (Option<Gpu>, String) {
    let threads = threads::allowed(threads);
    let (particles, plural) = (plan.scene.particle_count(), if threads == 1 { "" } else { "s" });
    let verdict = |amount: &str, kind: &str| {
        format!("{particles} particles are {amount} work for {kind} to beat {threads} thread{plural} of the CPU")
    };
    if gain(plan, Kind::Discrete, threads) <= 1.0 {
        return (None, verdict("too little", "a GPU"));
    }
    let adapter = if let Some(gpu) = &given { Some(gpu.adapter().clone()) } else { Gpu::best_adapter().await };
    let Some(adapter) = adapter.filter(|adapter| !is_software(adapter)) else {
        return (None, "there is no hardware GPU".into());
    };
    // A browser does not say which kind it has.
    let is_discrete = adapter.get_info().device_type == wgpu::DeviceType::DiscreteGpu;
    let kind = if is_discrete { Kind::Discrete } else { Kind::Integrated };
    if gain(plan, kind, threads) <= 1.0 {
        return (None, verdict("too little", kind.name()));
    }
    match if let Some(gpu) = given { Ok(gpu) } else { Gpu::on(adapter).await } {
        Ok(gpu) => (Some(gpu), verdict("enough", kind.name())),
        Err(refusal) => (None, after_refusal(&refusal)),
    }
}

pub fn after_refusal(refusal: &Error) -> String {
    format!("the GPU refused the scene ({})", Vec::from_iter(refusal.to_string().split_whitespace()).join(" "))
}

#[cfg(test)]
#[test]
fn small_scenes_stay_on_the_cpu_and_large_ones_go_to_a_gpu() {
    use crate::{Options, Scene};
    let gain = |name, particles: Option<usize>, kind, threads| {
        let scene = Scene::built_in(name).unwrap();
        let scene = particles.map_or(scene.clone(), |count| scene.resized(count).unwrap());
        gain(&Options::default().plan(&scene.settled().unwrap(), Default::default()).unwrap(), kind, threads)
    };
    for name in ["rope-sphere", "pendulum", "heavy-rope", "knot", "net"] {
        assert!(gain(name, None, Kind::Discrete, 1) < 1.0, "{name}");
    }
    for name in ["rope-sphere", "rope-field", "drape", "heap"] {
        let [best, slower_gpu, more_threads] = [(Kind::Discrete, 8), (Kind::Integrated, 8), (Kind::Discrete, 64)]
            .map(|(kind, threads)| gain(name, Some(250_000), kind, threads));
        assert!(best > 1.0 && slower_gpu < best && more_threads < best, "{name}");
    }
}
