//! What `bench` found for one scene at many sizes, as text, as a page, as JSON and as a chart.

use std::time::Duration;

use serde_json::{Value, json};
use tautline::Backend;

use super::machine::Machine;
use super::markdown::{self, METHOD};
use super::row::{HEADINGS, Row, milliseconds};
use crate::frontend::chart::{Chart, Curve, Role};
use crate::frontend::words::{count, table};

type Stages = Vec<(&'static str, Duration)>;

#[derive(Default)]
pub struct Report {
    pub scene: String,
    pub rows: Vec<Row>,
    /// For some backends: the particles, and each stage's time.
    pub stages: Vec<(&'static str, usize, Stages)>,
    pub machine: Machine,
    /// Why it stopped where it did.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// Where the GPU's time falls below the CPU's best for good.
#[derive(Debug, PartialEq)]
enum Crossover {
    Always,
    At(f64),
    Never,
}

impl Report {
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
    pub fn findings(&self) -> Vec<String> {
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
        if let Some(Row { label, timing, .. }) = self.rows.iter().rfind(|row| !row.timing.kernels.is_empty()) {
            let times =
                Vec::from_iter(timing.kernels.iter().map(|it| format!("{} {:.4}", it.name, milliseconds(it.time))));
            lines.push(format!(
                "ms/frame by kernel on {label}, at {} particles: {}",
                count(timing.particles),
                times.join(", ")
            ));
        }
        lines.extend(self.machine.lines(self.rows.iter()));
        lines.extend(self.notes.iter().map(|note| note.replace('\n', " ")));
        lines
    }

    pub fn as_text(&self) -> String {
        let title = format!("{}: the median time for the same frames on each backend", self.scene);
        [vec![title, table(HEADINGS, self.rows.iter().map(Row::cells))], self.findings()].concat().join("\n")
    }

    pub fn as_markdown(&self) -> String {
        let rows = markdown::table(&HEADINGS, &["backend"], self.rows.iter().map(|row| row.cells().into()));
        let (scene, findings) = (markdown::escaped(&self.scene), markdown::list(&self.findings()));
        let stages = "- A **stage**'s time is what it adds to a substep that stops just before it.\n";
        format!("# {scene}: GPU against CPU\n\n![Time against size](chart.svg)\n\n{rows}\n{findings}\n{METHOD}{stages}")
    }

    pub fn as_json(&self) -> Value {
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
        let [processor, adapter] = self.machine.as_json();
        json!({
            "scene": self.scene,
            "version": env!("CARGO_PKG_VERSION"),
            "processor": processor,
            "adapter": adapter,
            "rows": self.rows.iter().map(Row::fields).collect::<Vec<_>>(),
            "stages": self.stages.iter().map(stages).collect::<Vec<_>>(),
            "gpu_overtakes_at": overtakes,
            "notes": self.notes,
            "warnings": self.warnings,
        })
    }

    pub fn chart(&self) -> Chart {
        let mut curves: Vec<Curve> = Vec::new();
        for row in &self.rows {
            let point =
                ((row.timing.particles.max(1) as f64).log10(), milliseconds(row.timing.frame_time).max(1e-6).log10());
            match curves.iter_mut().find(|curve| curve.label == row.label) {
                Some(curve) => curve.points.push(point),
                None => curves.push(Curve { label: row.label.into(), points: vec![point], role: Role::Measured }),
            }
        }
        let labels = ["particles", "time for a frame (ms)"].map(String::from);
        Chart { title: format!("{}: time against size", self.scene), labels, logarithmic: true, curves }
    }
}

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
