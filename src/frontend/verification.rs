//! Which backend `verify` takes, and what it found, as text and as JSON.

use serde_json::{Value, json};
use tautline::verify::{Check, Divergence, Fault, Report};
use tautline::{Backend, Simulation};

use crate::frontend::failure::{Failure, Outcome};
use crate::frontend::headline::headline;
use crate::frontend::words::{counted, rounded, table};

/// A GPU is what most needs to be verified, even on scenes that the CPU steps faster.
pub fn backend(named: Option<Backend>, prefers_a_gpu: impl FnOnce() -> bool) -> Outcome<Backend> {
    match named.unwrap_or_else(|| if prefers_a_gpu() { Backend::Gpu } else { Backend::Cpu }) {
        Backend::Reference => {
            Err(Failure::Refused("the reference is what the others are held against; choose gpu or cpu".into()))
        }
        backend => Ok(backend),
    }
}

pub fn as_text(name: &str, simulation: &Simulation, report: &Report) -> String {
    let row = |check: &Check| {
        // A comparison's tolerance says little, since the allowance for rounding is often far more.
        let catches = match check.smallest_fault {
            Some(Fault::InAParticle(share)) => format!("{}% in one particle", rounded(100.0 * share, 2)),
            Some(Fault::InGravity(share)) => format!("{}% in gravity", rounded(100.0 * share, 2)),
            Some(_) => "none".into(),
            None => format!("any over {}", rounded(check.tolerance, 2)),
        };
        [
            check.name.into(),
            match 100.0 * check.error / check.tolerance.max(f64::MIN_POSITIVE) {
                share if share < 100.0 => format!("{share:.1}"),
                share => rounded(share, 3),
            },
            catches,
            format!("{:.3}", check.time),
            check.particle.map(|particle| particle.to_string()).unwrap_or_default(),
            if check.passed() { "ok" } else { "FAILED" }.into(),
        ]
    };
    let mut lines = vec![
        headline(name, simulation),
        format!(
            "{} beside the f64 reference, in windows of {} that cover {} of a frame's {}; and {}",
            counted(report.restarts as usize, "restart"),
            counted(report.window as usize, "substep"),
            report.substeps_covered,
            simulation.substeps(),
            counted(report.whole_frames as usize, "whole frame"),
        ),
        table(
            ["check", "worst, % of its limit", "smallest fault caught", "at t (s)", "particle", "result"],
            report.checks.iter().map(row),
        ),
    ];
    if let Some(Divergence { time, stage, particle, quantity, expected, got, .. }) = &report.divergence {
        let stage = stage.map_or("over several substeps".into(), |stage| format!("in stage `{stage}`"));
        lines.push(format!("first difference: at t = {time:.5} s, {stage}, the {quantity} of particle {particle}"));
        lines.push(format!("  expected a change of {:?}", expected.to_array()));
        lines.push(format!("  got a change of      {:?}", got.to_array()));
    }
    lines.push(format!("{name} {}\n", if report.passed() { "passes" } else { "FAILS" }));
    lines.join("\n")
}

pub fn as_json(name: &str, simulation: &Simulation, report: &Report) -> Value {
    let check = |check: &Check| {
        json!({
            "name": check.name,
            "error": check.error,
            "tolerance": check.tolerance,
            "time": check.time,
            "particle": check.particle,
            "smallest_fault": match check.smallest_fault {
                Some(Fault::InAParticle(share)) => json!({ "in": "particle", "share": share }),
                Some(Fault::InGravity(share)) => json!({ "in": "gravity", "share": share }),
                _ => json!(null),
            },
            "passed": check.passed(),
        })
    };
    let divergence = |first: &Divergence| {
        json!({
            "time": first.time,
            "stage": first.stage,
            "particle": first.particle,
            "quantity": first.quantity,
            "expected": first.expected.to_array(),
            "got": first.got.to_array(),
        })
    };
    json!({
        "scene": name,
        "backend": simulation.backend().name(),
        "hardware": simulation.hardware(),
        "passed": report.passed(),
        "restarts": report.restarts,
        "substeps": simulation.substeps(),
        "substeps_covered": report.substeps_covered,
        "whole_frames": report.whole_frames,
        "checks": report.checks.iter().map(check).collect::<Vec<_>>(),
        "divergence": report.divergence.as_ref().map(divergence),
    })
}
