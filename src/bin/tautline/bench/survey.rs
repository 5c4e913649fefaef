//! Takes each backend through ever larger scenes, for as long as time and memory allow.

use std::time::{Duration, Instant};

use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};
use tautline::bench::{self, Workload};
use tautline::{Backend, Error, Gpu, Options, Scene};

use super::report::{Report, Row};
use crate::args::Common;
use crate::console::{self, count, note};
use crate::failure::{Failure, Outcome};

/// The last three close in on what a large device holds.
const SIZES: [usize; 9] = [100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 20_000_000, 40_000_000, 80_000_000];
/// The host also holds the reference and several states: this many bytes a particle, and the solver's own this often.
const BYTES_BESIDES: usize = 400;
const COPIES_OF_THE_SOLVER: usize = 3;
/// The stages are timed at the largest size at which no backend but the reference took longer than this.
const BRIEF: Duration = Duration::from_secs(3);
/// Of the budget: what the stages may take, and what the reference may.
const FOR_STAGES: f64 = 0.15;
const FOR_THE_REFERENCE: f64 = 0.15;
/// What a backend spends on any size, however small.
const OVERHEAD: Duration = Duration::from_millis(500);

struct Contender {
    label: &'static str,
    options: Options,
    /// How long its last size took.
    last: Duration,
}

pub fn run(name: &str, scene: &Scene, common: &Common, budget: Duration) -> Outcome<Report> {
    let (began, (mut contenders, gpu)) = (Instant::now(), contenders(common)?);
    let wanted =
        RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()).with_memory(MemoryRefreshKind::everything());
    let system = System::new_with_specifics(wanted).ok();
    let free = bench::available_memory();
    let mut report = Report::new(name, system.as_ref(), gpu.as_ref());
    (report.host_copy, report.device_copy) =
        (bench::host_bandwidth(), gpu.as_ref().map(bench::device_bandwidth).transpose()?);
    // A scene whose parts are tied has only its own size.
    let sized = common.particles.is_none()
        && scene.resized(SIZES[1]).inspect_err(|error| report.notes.push(error.to_string())).is_ok();
    let all: Vec<_> = contenders.iter().map(|it| (it.label, it.options.clone())).collect();
    let bar = console::progress("timing", if sized { SIZES.len() as u64 } else { 1 });
    let (mut staged, mut last, mut lead_in) = (None, 0, Duration::ZERO);
    for &size in &SIZES[..if sized { SIZES.len() } else { 1 }] {
        let scene = if sized { scene.resized(size)? } else { scene.clone() };
        let (particles, room) = (scene.particle_count(), report.rows.last().map_or(0, |row| row.timing.memory));
        if last > 0 {
            // A finer cloth also takes more substeps.
            let growth = (particles as f64 / last as f64).powf(if scene.handles::<tautline::Cloth>().len() > 0 {
                1.5
            } else {
                1.0
            });
            let needed = (BYTES_BESIDES + COPIES_OF_THE_SOLVER * room / last) * particles;
            if particles <= last {
                continue;
            } else if needed as u64 > free {
                report.notes.push(format!(
                    "{} particles would need about {} MB of the host's {}",
                    count(particles),
                    needed >> 20,
                    free >> 20
                ));
                break;
            }
            let left =
                budget.mul_f64(1.0 - FOR_STAGES).saturating_sub(began.elapsed() + lead_in.mul_f64(growth.min(3.0)));
            keep_affordable(&mut contenders, growth, left, budget, |label| {
                report.notes.push(format!("{label} stops at {} particles, to keep within `--budget`", count(last)));
            });
        }
        if contenders.is_empty() {
            break;
        }
        let clock = Instant::now();
        let workload = match Workload::new(&scene) {
            // A finer cloth may need more substeps than it was given, and a wrong run's time is worth nothing.
            Err(wrong @ Error::Rope(_)) if last > 0 => {
                report.notes.push(format!("it stops before {} particles: {wrong}", count(particles)));
                break;
            }
            started => started?,
        };
        workload.warnings().iter().for_each(console::warn);
        (lead_in, last) = (clock.elapsed(), particles);
        time_each(&workload, &mut contenders, &mut report)?;
        let brief =
            contenders.len() == all.len() && contenders.iter().all(|it| it.label == "reference" || it.last <= BRIEF);
        staged = if brief || staged.is_none() { Some((particles, workload)) } else { staged };
        bar.inc(1);
    }
    if let Some((particles, workload)) = staged {
        let timed = all.into_iter().filter(|(label, _)| report.rows.iter().any(|row| row.label == *label));
        let chosen: Vec<_> = timed.filter(|(label, _)| !["reference", THREADED].contains(label)).collect();
        for (label, options) in chosen.into_iter().take_while(|_| began.elapsed() < budget) {
            report.stages.push((label, particles, workload.stages(options)?));
        }
    }
    Ok(report)
}

/// Drops those that would not be done in time, the slowest first.
fn keep_affordable(
    contenders: &mut Vec<Contender>,
    growth: f64,
    left: Duration,
    budget: Duration,
    mut dropped: impl FnMut(&str),
) {
    let cost = |it: &Contender| OVERHEAD + it.last.saturating_sub(OVERHEAD).mul_f64(growth);
    let is_dear = |it: &Contender| it.label == "reference" && cost(it) > budget.mul_f64(FOR_THE_REFERENCE);
    while contenders.iter().any(is_dear) || contenders.iter().map(cost).sum::<Duration>() > left {
        let slowest = (0..contenders.len()).max_by_key(|&at| (is_dear(&contenders[at]), cost(&contenders[at])));
        dropped(contenders.remove(slowest.unwrap_or_default()).label);
    }
}

fn time_each(workload: &Workload, contenders: &mut Vec<Contender>, report: &mut Report) -> Outcome {
    let mut reference = None;
    for mut contender in std::mem::take(contenders) {
        let (clock, label) = (Instant::now(), contender.label);
        match workload.time(contender.options.clone()) {
            Err(refusal @ Error::TooLarge(_)) if report.rows.iter().any(|row| row.label == label) => {
                report.notes.push(format!("{label} can hold no more: {refusal}"));
            }
            timed => {
                let timing = timed?;
                reference = reference.or((timing.backend == Backend::Reference).then(|| timing.rate()));
                report.rows.push(Row { label, speedup: reference.map(|rate| timing.rate() / rate), timing });
                contender.last = clock.elapsed();
                contenders.push(contender);
            }
        }
    }
    Ok(())
}

const THREADED: &str = "cpu, threaded";

fn contenders(common: &Common) -> Outcome<(Vec<Contender>, Option<Gpu>)> {
    let named = common.backend.filter(|&backend| backend != Backend::Auto);
    let wanted = |backend: Backend| named.is_none_or(|named| named == backend);
    let mut all = Vec::from_iter(wanted(Backend::Reference).then(|| ("reference", Options::new(Backend::Reference))));
    if wanted(Backend::Cpu) {
        all.push(("cpu, 1 thread", Options::new(Backend::Cpu).threads(1)));
        all.extend((common.threads != Some(1)).then(|| (THREADED, Options::new(Backend::Cpu).threads(common.threads))));
    }
    let kernel = common.own_kernel()?;
    if kernel.is_some() && !wanted(Backend::Gpu) {
        return Err(Failure::Refused("a kernel is a shader, which only the `gpu` backend runs".into()));
    }
    let gpu = match wanted(Backend::Gpu).then(Gpu::open).transpose() {
        Err(missing @ Error::NoAdapter) if named.is_none() && kernel.is_none() => {
            note(format_args!("leaving out gpu: {missing}"));
            None
        }
        opened => opened?,
    };
    all.extend(gpu.iter().map(|gpu| {
        (
            if gpu.is_software() { "gpu (software)" } else { "gpu" },
            Options::new(Backend::Gpu).gpu(gpu).kernel(kernel.clone()),
        )
    }));
    Ok((all.into_iter().map(|(label, options)| Contender { label, options, last: Duration::ZERO }).collect(), gpu))
}
