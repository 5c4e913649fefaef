//! One backend's figures on one scene.

use std::time::Duration;

use serde_json::{Value, json};
use tautline::bench::{KernelTime, Timing};

use crate::frontend::words::count;

pub const HEADINGS: [&str; 12] = [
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

pub fn milliseconds(time: Duration) -> f64 {
    1e3 * time.as_secs_f64()
}

impl Row {
    /// Its figures, under the names that they have in JSON and CSV.
    pub fn fields(&self) -> Value {
        let Self { label, timing, speedup } = self;
        let kernel =
            |it: &KernelTime| json!({ "name": it.name, "dispatches": it.dispatches, "ms": milliseconds(it.time) });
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
            "bytes_per_particle": timing.memory as f64 / timing.particles.max(1) as f64,
            "kernels": Vec::from_iter(timing.kernels.iter().map(kernel)),
        })
    }

    pub fn cells(&self) -> [String; 12] {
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
            format!("{:.0}", timing.memory as f64 / timing.particles.max(1) as f64),
            format!("{:.1e}", timing.error),
            format!("{:#010x}", timing.hash),
        ]
    }
}
