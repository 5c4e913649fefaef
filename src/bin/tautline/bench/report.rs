//! What `bench` found, as text and as JSON.

use std::time::Duration;

use serde_json::{Value, json};
use sysinfo::System;
use tautline::bench::Timing;
use tautline::{Backend, Gpu};

use crate::console::{count, table};

const HEADINGS: [&str; 12] = [
    "particles",
    "backend",
    "substeps",
    "ms/frame",
    "± %",
    "× reference",
    "GB/s",
    "set-up, ms",
    "read, ms",
    "bytes/particle",
    "error",
    "hash",
];

pub struct Row {
    pub label: &'static str,
    pub timing: Timing,
    /// How many times as fast as the reference, if that ran.
    pub speedup: Option<f64>,
}

type Stages = Vec<(&'static str, Duration)>;

#[derive(Default)]
pub struct Report {
    pub scene: String,
    pub rows: Vec<Row>,
    /// For some backends: the particles, and each stage's time.
    pub stages: Vec<(&'static str, usize, Stages)>,
    /// In bytes a second.
    pub host_copy: f64,
    pub device_copy: Option<f64>,
    /// Why it stopped where it did.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    processor: String,
    /// Its description, and whether it is software.
    adapter: Option<(String, bool)>,
}

/// Where the GPU's time falls below the CPU's best for good.
#[derive(Debug, PartialEq)]
enum Crossover {
    Always,
    At(f64),
    Never,
}

pub fn milliseconds(time: Duration) -> f64 {
    1e3 * time.as_secs_f64()
}

impl Row {
    /// Its figures, under the names that they have in JSON and CSV.
    pub fn fields(&self) -> Value {
        let Self { label, timing, speedup } = self;
        json!({
            "particles": timing.particles,
            "label": label,
            "backend": timing.backend.name(),
            "hardware": timing.hardware,
            "substeps": timing.substeps,
            "ms_per_frame": milliseconds(timing.frame_time),
            "ms_lower_quartile": milliseconds(timing.quartiles[0]),
            "ms_upper_quartile": milliseconds(timing.quartiles[1]),
            "ms_setup": milliseconds(timing.setup_time),
            "ms_read": milliseconds(timing.read_time),
            "particle_substeps_per_second": timing.rate(),
            "bytes_per_second": timing.bandwidth(),
            "speedup": speedup,
            "error": timing.error,
            "hash": format!("{:#010x}", timing.hash),
            "bytes_per_particle": timing.memory as f64 / timing.particles as f64,
        })
    }

    fn cells(&self) -> [String; 12] {
        let (Self { label, timing, speedup }, [lower, upper]) = (self, self.timing.quartiles);
        [
            count(timing.particles),
            label.to_string(),
            timing.substeps.to_string(),
            format!("{:.4}", milliseconds(timing.frame_time)),
            format!("{:.1}", 50.0 * (upper - lower).div_duration_f64(timing.frame_time)),
            speedup.map(|speedup| format!("{speedup:.1}")).unwrap_or_default(),
            format!("{:.2}", timing.bandwidth() / 1e9),
            format!("{:.1}", milliseconds(timing.setup_time)),
            format!("{:.2}", milliseconds(timing.read_time)),
            format!("{:.0}", timing.memory as f64 / timing.particles as f64),
            format!("{:.1e}", timing.error),
            format!("{:#010x}", timing.hash),
        ]
    }
}

impl Report {
    pub fn new(scene: &str, system: Option<&System>, gpu: Option<&Gpu>) -> Self {
        let brand = system.and_then(|it| it.cpus().first()).map_or("an unknown processor", |cpu| cpu.brand().trim());
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let processor =
            format!("{brand}, {threads} hardware threads, {}", System::long_os_version().unwrap_or_default());
        let adapter = gpu.map(|gpu| (gpu.to_string(), gpu.is_software()));
        Self { scene: scene.into(), processor, adapter, ..Self::default() }
    }

    fn crossover(&self) -> Option<Crossover> {
        let against_cpu = |gpu: &Row| {
            let rivals = self
                .rows
                .iter()
                .filter(|row| row.timing.backend == Backend::Cpu && row.timing.particles == gpu.timing.particles);
            Some((
                gpu.timing.particles,
                gpu.timing.frame_time.div_duration_f64(rivals.map(|row| row.timing.frame_time).min()?),
            ))
        };
        crossover(&Vec::from_iter(
            self.rows.iter().filter(|row| row.timing.backend == Backend::Gpu).filter_map(against_cpu),
        ))
    }

    /// One sentence each.
    fn findings(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(self.crossover().map(|crossover| match crossover {
            Crossover::Always => "The GPU is faster than the CPU at every size that both ran".into(),
            Crossover::At(size) => format!("The GPU overtakes the CPU at about {} particles", count(size as usize)),
            Crossover::Never => "The GPU does not overtake the CPU at any size that both ran".into(),
        }));
        for (label, particles, stages) in &self.stages {
            let times: Vec<_> =
                stages.iter().map(|&(name, time)| format!("{name} {:.4}", milliseconds(time))).collect();
            lines.push(format!(
                "ms/frame by stage on {label}, at {} particles: {}",
                count(*particles),
                times.join(", ")
            ));
        }
        let cpu = self.rows.iter().rfind(|row| row.timing.backend == Backend::Cpu);
        let used = cpu.map_or(String::new(), |row| format!("; using {}", row.timing.hardware));
        lines.push(format!("cpu: {}{used}; it copies at {:.1} GB/s", self.processor, self.host_copy / 1e9));
        if let (Some((adapter, software)), Some(copy)) = (&self.adapter, self.device_copy) {
            lines.push(format!("gpu: {adapter}; it copies at {:.1} GB/s", copy / 1e9));
            let caution = "A software adapter runs shaders on the CPU: its times say nothing about a real GPU";
            lines.extend(software.then(|| caution.into()));
        }
        lines.extend(self.notes.iter().map(|note| note.replace('\n', " ")));
        lines
    }

    pub fn as_text(&self) -> String {
        let title = format!("{}: the median time for the same frames on each backend", self.scene);
        [vec![title, table(HEADINGS, self.rows.iter().map(Row::cells))], self.findings()].concat().join("\n")
    }

    pub fn as_markdown(&self) -> String {
        let line = |cells: &[String]| format!("| {} |\n", cells.join(" | "));
        let rules = HEADINGS.map(|heading| if heading == "backend" { "---" } else { "---:" }.to_string());
        let rows: String = [HEADINGS.map(String::from), rules]
            .into_iter()
            .chain(self.rows.iter().map(Row::cells))
            .map(|cells| line(&cells))
            .collect();
        let escaped = |text: &str| -> String {
            let marked = |letter: char| "\\`*_[]<>&|".contains(letter).then_some('\\').into_iter().chain([letter]);
            text.chars().filter(|letter| !letter.is_control()).flat_map(marked).collect()
        };
        let findings: String = self.findings().iter().map(|finding| format!("- {}\n", escaped(finding))).collect();
        let (scene, version) = (escaped(&self.scene), env!("CARGO_PKG_VERSION"));
        format!(
            "# {scene}: GPU against CPU\n\n![Time against size](chart.svg)\n\n{rows}\n{findings}\n## Method\n\nTautline {version}. {METHOD}"
        )
    }

    pub fn as_json(&self) -> serde_json::Value {
        let stages = |(label, particles, stages): &(&str, usize, Stages)| {
            let times: serde_json::Map<_, _> =
                stages.iter().map(|&(name, time)| (name.into(), milliseconds(time).into())).collect();
            json!({ "label": label, "particles": particles, "ms_per_frame": times })
        };
        let overtakes = self.crossover().and_then(|crossover| match crossover {
            Crossover::Always => self.rows.first().map(|row| row.timing.particles),
            Crossover::At(size) => Some(size as usize),
            Crossover::Never => None,
        });
        let adapter = |(name, software): &(String, bool)| json!({ "name": name, "software": software, "copy_bytes_per_second": self.device_copy });
        json!({
            "scene": self.scene,
            "version": env!("CARGO_PKG_VERSION"),
            "processor": { "name": self.processor, "copy_bytes_per_second": self.host_copy },
            "adapter": self.adapter.as_ref().map(adapter),
            "rows": self.rows.iter().map(Row::fields).collect::<Vec<_>>(),
            "stages": self.stages.iter().map(stages).collect::<Vec<_>>(),
            "gpu_overtakes_at": overtakes,
            "notes": self.notes,
            "warnings": self.warnings,
        })
    }
}

const METHOD: &str = "\
At each size, every backend steps the same frames from the same state, at least three times.
The clock stops only when the device has finished.

- **ms/frame** is the median, and **±** half of the distance between the quartiles. Set-up and reading a state back are timed apart.
- **GB/s** counts 48 bytes for each particle in each substep: a position and a velocity, read and written.
  A backend that keeps them in registers or in its cache can beat a plain copy by this measure.
- **error** is the worst particle's, against the f64 reference and relative to its change. Up to 1e-4 is rounding.
- **hash** is of the state after the timed frames. It is the same for any number of threads.
- A **stage**'s time is what it adds to a substep that stops just before it.
";

/// From each size in order, with the GPU's time over the CPU's. Between sizes, times are taken to follow a power.
fn crossover(ratios: &[(usize, f64)]) -> Option<Crossover> {
    let Some(behind) = ratios.iter().rposition(|&(_, ratio)| ratio >= 1.0) else {
        return ratios.first().map(|_| Crossover::Always);
    };
    let ((small, before), Some(&(large, after))) = (ratios[behind], ratios.get(behind + 1)) else {
        return Some(Crossover::Never);
    };
    let size = small as f64 * (large as f64 / small as f64).powf(before.ln() / (before.ln() - after.ln()));
    let unit = 10_f64.powf(size.log10().floor() - 1.0);
    Some(Crossover::At((size / unit).round() * unit))
}

#[cfg(test)]
#[test]
fn the_crossover_is_where_the_gpu_gets_ahead_for_good() {
    assert_eq!(crossover(&[(100, 0.5), (1000, 4.0), (10_000, 0.25), (100_000, 0.1)]), Some(Crossover::At(3200.0)));
    assert_eq!(crossover(&[(100, 0.5), (1000, 2.0)]), Some(Crossover::Never));
    assert_eq!((crossover(&[(100, 0.5)]), crossover(&[])), (Some(Crossover::Always), None));
}
