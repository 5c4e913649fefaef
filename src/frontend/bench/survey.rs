//! Takes each backend through ever larger scenes, for as long as time and memory allow.

use tautline::bench::{self, Workload};
use tautline::{Backend, Error, Gpu, Scene};
use web_time::{Duration, Instant};

use super::contenders::{Contender, REFERENCE, THREADED};
use super::machine::Machine;
use super::report::Report;
use super::row::Row;
use crate::frontend::failure::Outcome;
use crate::frontend::words::count;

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

struct Entrant {
    contender: Contender,
    /// How long its last size took in all, and a frame of that.
    last: Duration,
    frame_time: Duration,
}

pub struct Survey {
    pub name: String,
    pub scene: Scene,
    /// Whether the scene is taken through all sizes, and not only its own.
    pub resizes: bool,
    /// What to call it, where the system does not say.
    pub processor: Option<String>,
    pub contenders: Vec<Contender>,
    pub gpu: Option<Gpu>,
    pub budget: Duration,
}

impl Survey {
    /// `progress` is shown the report after each size, with how many are done of how many there may be.
    pub async fn run(self, mut progress: impl FnMut(&Report, [usize; 2])) -> Outcome<Report> {
        let (Self { name, scene, resizes, processor, contenders: all, gpu, budget }, began) = (self, Instant::now());
        let entrant = |contender| Entrant { contender, last: Duration::ZERO, frame_time: Duration::ZERO };
        let (mut contenders, free) = (Vec::from_iter(all.iter().cloned().map(entrant)), bench::available_memory());
        let mut report = Report { scene: name, machine: Machine::measure(gpu.as_ref()).await?, ..Report::default() };
        processor.into_iter().for_each(|name| report.machine.processor = name);
        // A scene whose parts are tied has only its own size.
        let sized =
            resizes && scene.resized(SIZES[1]).inspect_err(|error| report.notes.push(error.to_string())).is_ok();
        let sizes = &SIZES[..if sized { SIZES.len() } else { 1 }];
        let (mut staged, mut last, mut lead_in) = (None, 0, Duration::ZERO);
        for (done, &size) in (1..).zip(sizes) {
            let scene = if sized { scene.resized(size)? } else { scene.clone() };
            let (particles, room) = (scene.particle_count(), report.rows.last().map_or(0, |row| row.timing.memory));
            if last > 0 {
                // A finer cloth also takes more substeps.
                let growth = (particles as f64 / last as f64).powf(if scene.handles::<tautline::Cloth>().len() > 0 {
                    1.5
                } else {
                    1.0
                });
                let needed = (BYTES_BESIDES + COPIES_OF_THE_SOLVER * room.div_ceil(last)) as u64 * particles as u64;
                if particles <= last {
                    continue;
                } else if needed > free {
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
            let news = Vec::from_iter(workload.warnings().iter().filter(|it| !report.warnings.contains(it)).cloned());
            report.warnings.extend(news);
            (lead_in, last) = (clock.elapsed(), particles);
            time_each(&workload, &mut contenders, &mut report).await?;
            let brief = contenders.len() == all.len()
                && contenders.iter().all(|it| it.contender.label == REFERENCE || it.last <= BRIEF);
            staged = if brief || staged.is_none() { Some((particles, workload)) } else { staged };
            progress(&report, [done, sizes.len()]);
        }
        if let Some((particles, workload)) = staged {
            let timed = all.into_iter().filter(|it| report.rows.iter().any(|row| row.label == it.label));
            let chosen: Vec<_> = timed.filter(|it| ![REFERENCE, THREADED].contains(&it.label)).collect();
            for Contender { label, options } in chosen.into_iter().take_while(|_| began.elapsed() < budget) {
                report.stages.push((label, particles, workload.stages_async(options).await?));
            }
        }
        Ok(report)
    }
}

/// Drops the slowest until the rest would be done in time. So none drops out while a slower one goes on.
fn keep_affordable(
    contenders: &mut Vec<Entrant>,
    growth: f64,
    left: Duration,
    budget: Duration,
    mut dropped: impl FnMut(&str),
) {
    let cost = |it: &Entrant| OVERHEAD + it.last.saturating_sub(OVERHEAD).mul_f64(growth);
    let is_dear = |it: &Entrant| it.contender.label == REFERENCE && cost(it) > budget.mul_f64(FOR_THE_REFERENCE);
    while contenders.iter().any(is_dear) || contenders.iter().map(cost).sum::<Duration>() > left {
        let slowest = (0..contenders.len()).max_by_key(|&at| contenders[at].frame_time);
        dropped(contenders.remove(slowest.unwrap_or_default()).contender.label);
    }
}

async fn time_each(workload: &Workload, contenders: &mut Vec<Entrant>, report: &mut Report) -> Outcome {
    let mut reference = None;
    for Entrant { contender, .. } in std::mem::take(contenders) {
        let (clock, label) = (Instant::now(), contender.label);
        match workload.time_async(contender.options.clone()).await {
            Err(refusal @ Error::TooLarge(_)) if report.rows.iter().any(|row| row.label == label) => {
                report.notes.push(format!("{label} can hold no more: {refusal}"));
            }
            timed => {
                let timing = timed?;
                reference = reference.or((timing.backend == Backend::Reference).then(|| timing.rate()));
                contenders.push(Entrant { contender, last: clock.elapsed(), frame_time: timing.frame_time });
                report.rows.push(Row { label, speedup: reference.map(|rate| timing.rate() / rate), timing });
            }
        }
    }
    Ok(())
}

#[cfg(test)]
#[test]
fn a_backend_that_is_slow_to_set_up_outlasts_those_that_are_slow_to_step() {
    let entrant = |label, last, frame_time| Entrant {
        contender: Contender { label, options: Backend::Cpu.into() },
        last: Duration::from_secs(last),
        frame_time: Duration::from_millis(frame_time),
    };
    let (mut all, mut dropped) =
        (vec![entrant("quick", 5, 1), entrant("slow", 2, 90), entrant("middling", 1, 40)], Vec::new());
    keep_affordable(&mut all, 2.0, Duration::from_secs(10), Duration::from_secs(100), |it| {
        dropped.push(it.to_string())
    });
    assert_eq!(dropped, ["slow", "middling"]);
}
