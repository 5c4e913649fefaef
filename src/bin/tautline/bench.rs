//! `tautline bench`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use tautline::bench::{Timing, Workload};
use tautline::verify::DEFAULT_TOLERANCE;
use tautline::{Backend, Error, Gpu, Options};

use crate::args::{self, Common};
use crate::console::{self, count, note, say, table};
use crate::failure::{Failure, Outcome};

const SIZES: [usize; 4] = [1_000, 10_000, 100_000, 1_000_000];

#[derive(Args)]
pub struct BenchArgs {
    /// A built-in scene's name, or a file
    #[arg(default_value = "rope-sphere")]
    scene: PathBuf,
}

struct Row {
    label: &'static str,
    timing: Timing,
    /// How many times as fast as the reference, if that ran.
    speedup: Option<f64>,
}

pub fn run(args: &BenchArgs, common: &Common) -> Outcome {
    let file = args::open(&args.scene)?;
    let scene = common.scene(&file)?;
    let scenes = match common.particles {
        Some(_) => vec![scene],
        None => SIZES.iter().map(|&size| scene.resized(size)).collect::<Result<_, _>>()?,
    };
    let (contenders, adapter) = contenders(common)?;

    let bar = console::progress("timing", (scenes.len() * contenders.len()) as u64);
    let mut rows = Vec::new();
    for scene in &scenes {
        let (workload, mut reference) = (Workload::new(scene)?, None);
        for (label, options) in &contenders {
            let timing = workload.time(options.clone())?;
            reference = reference.or((timing.backend == Backend::Reference).then(|| timing.rate()));
            rows.push(Row { label, speedup: reference.map(|rate| timing.rate() / rate), timing });
            bar.inc(1);
        }
    }
    drop(bar);

    say(if common.json {
        as_json(file.name(), adapter.as_ref(), &rows)
    } else {
        as_text(file.name(), adapter.as_ref(), &rows)
    })?;
    match rows.iter().find(|row| row.timing.error > DEFAULT_TOLERANCE) {
        Some(row) => {
            Err(Failure::Failed(format!("{} differs from the reference; `tautline verify` says where", row.label)))
        }
        None => Ok(()),
    }
}

type Contender = (&'static str, Options);

fn contenders(common: &Common) -> Outcome<(Vec<Contender>, Option<Gpu>)> {
    let named = common.backend.filter(|&backend| backend != Backend::Auto);
    let wanted = |backend: Backend| named.is_none_or(|named| named == backend);
    let mut contenders = Vec::new();
    if wanted(Backend::Reference) {
        contenders.push(("reference", Options::new(Backend::Reference)));
    }
    if wanted(Backend::Cpu) {
        contenders.push(("cpu, 1 thread", Options::new(Backend::Cpu).threads(1)));
        if common.threads != Some(1) {
            contenders.push(("cpu, threaded", Options::new(Backend::Cpu).threads(common.threads)));
        }
    }
    let gpu = match wanted(Backend::Gpu).then(Gpu::open).transpose() {
        Err(missing @ Error::NoAdapter) if named.is_none() => {
            note(format_args!("leaving out gpu: {missing}"));
            None
        }
        opened => opened?,
    };
    if let Some(gpu) = &gpu {
        contenders
            .push((if gpu.is_software() { "gpu (software)" } else { "gpu" }, Options::new(Backend::Gpu).gpu(gpu)));
    }
    Ok((contenders, gpu))
}

fn as_text(name: &str, adapter: Option<&Gpu>, rows: &[Row]) -> String {
    let cells = |Row { label, timing, speedup }: &Row| {
        [
            count(timing.particles),
            label.to_string(),
            timing.substeps.to_string(),
            format!("{:.4}", 1e3 * timing.frame_time.as_secs_f64()),
            format!("{:.2e}", timing.rate()),
            speedup.map(|speedup| format!("{speedup:.1}")).unwrap_or_default(),
            format!("{:.1e}", timing.error),
            format!("{:.0}", timing.memory as f64 / timing.particles as f64),
        ]
    };
    let headings = [
        "particles",
        "backend",
        "substeps",
        "ms/frame",
        "particle-substeps/s",
        "× reference",
        "error",
        "bytes/particle",
    ];
    let mut lines = vec![
        format!("{name}: the median time for the same frames on each backend"),
        table(headings, rows.iter().map(cells)),
    ];
    lines.extend(
        rows.iter().rfind(|row| row.timing.backend == Backend::Cpu).map(|row| format!("cpu: {}", row.timing.hardware)),
    );
    lines.extend(adapter.map(|gpu| format!("gpu: {gpu}")));
    if adapter.is_some_and(Gpu::is_software) {
        lines.push("A software adapter runs shaders on the CPU: its times say nothing about a real GPU.".into());
    }
    lines.join("\n")
}

fn as_json(name: &str, adapter: Option<&Gpu>, rows: &[Row]) -> String {
    let row = |Row { label, timing, speedup }: &Row| {
        json!({
            "particles": timing.particles,
            "label": label,
            "backend": timing.backend.name(),
            "hardware": timing.hardware,
            "substeps": timing.substeps,
            "ms_per_frame": 1e3 * timing.frame_time.as_secs_f64(),
            "particle_substeps_per_second": timing.rate(),
            "speedup": speedup,
            "error": timing.error,
            "bytes_per_particle": timing.memory as f64 / timing.particles as f64,
        })
    };
    let adapter = adapter.map(|gpu| json!({ "name": gpu.to_string(), "software": gpu.is_software() }));
    json!({ "scene": name, "adapter": adapter, "rows": rows.iter().map(row).collect::<Vec<_>>() }).to_string()
}
