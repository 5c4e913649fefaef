//! Long work. Each is run by a worker of its own, which is ended to stop it.

use std::time::Duration;

use js_sys::{Array, Function, Uint8Array};
use serde_json::{Value, json};
use tautline::frontend::bench::contenders::contenders;
use tautline::frontend::bench::report::Report;
use tautline::frontend::bench::row::{HEADINGS, Row};
use tautline::frontend::bench::survey::Survey;
use tautline::frontend::words::count;
use tautline::frontend::{grades, verification};
use tautline::grade::Grader;
use tautline::verify::{DEFAULT_TOLERANCE, Verifier};
use tautline::{Simulation, State};
use wasm_bindgen::prelude::*;

use crate::scene::Given;
use crate::{Answer, Thrown, instance, open_gpu, options, to_js};

/// Of a trajectory. They take about 400 MB.
const MOST_ROWS: u64 = 3_000_000;

fn tell(progress: &Function, share: f64, so_far: &Value) {
    _ = progress.call2(&JsValue::NULL, &share.into(), &to_js(so_far).unwrap_or_default());
}

async fn start(scene: JsValue, backend: &str, adapter: Option<String>) -> Answer<(String, Simulation)> {
    let Given { source, scene } = Given::new(scene)?;
    Ok((
        source.file.name().into(),
        Simulation::new_async(&scene, options(backend, adapter, source.kernel).await?).await?,
    ))
}

#[wasm_bindgen]
pub fn check(scene: JsValue) -> Answer {
    let Given { source, scene } = Given::new(scene)?;
    to_js(&json!({ "particles": scene.particle_count(), "frames": scene.frames(), "warnings": source.file.warnings() }))
}

#[wasm_bindgen]
pub async fn verify(scene: JsValue, backend: String, adapter: Option<String>, progress: Function) -> Answer {
    let backend = verification::backend(Some(backend.parse()?), || false)?;
    let (name, mut simulation) = start(scene, backend.name(), adapter).await?;
    let (frames, mut done) = (simulation.scene().frames() as f64, 0.0);
    let mut verifier = Verifier::new(&mut simulation, DEFAULT_TOLERANCE).await?;
    while verifier.advance().await? {
        done += 1.0;
        tell(&progress, done / frames, &Value::Null);
    }
    let report = verifier.report();
    let mut object = verification::as_json(&name, &simulation, &report);
    object["text"] = verification::as_text(&name, &simulation, &report).into();
    to_js(&object)
}

#[wasm_bindgen]
pub async fn bench(
    scene: JsValue,
    seconds: u32,
    adapter: Option<String>,
    processor: String,
    progress: Function,
) -> Answer {
    let Given { source, scene } = Given::new(scene)?;
    let gpu = if adapter.is_some() { Some(open_gpu(&instance(), adapter).await?) } else { None };
    let name = source.file.name().to_string() + if source.kernel.is_some() { ", with your kernel on gpu" } else { "" };
    let (contenders, budget) =
        (contenders(|_| true, Some(1), gpu.as_ref(), source.kernel), Duration::from_secs(seconds.into()));
    let survey = Survey { name, scene, resizes: true, processor: Some(processor), contenders, gpu, budget };
    let began = web_time::Instant::now();
    let report =
        survey.run(|report, _| tell(&progress, began.elapsed().div_duration_f64(budget).min(1.0), &shown(report)));
    to_js(&shown(&report.await?))
}

fn shown(report: &Report) -> Value {
    json!({
        "headings": HEADINGS,
        "cells": Vec::from_iter(report.rows.iter().map(Row::cells)),
        "findings": report.findings(),
        "agrees": report.rows.iter().all(|row| row.timing.error <= DEFAULT_TOLERANCE),
        "chart": report.chart(),
        "markdown": report.as_markdown(),
        "json": report.as_json(),
    })
}

#[wasm_bindgen]
pub fn grade(scene: JsValue, name: String, bytes: &[u8]) -> Answer {
    let row = grades::Row::new(name.clone(), Grader::new(&Given::new(scene)?.scene)?.trace_bytes(&name, bytes));
    let mut object = grades::as_object(&row);
    object["chart"] = json!((!row.trace.scene.is_empty()).then(|| grades::departure(&row)));
    object["text"] = grades::as_text(&[row]).into();
    to_js(&object)
}

/// The parts of a CSV file.
#[wasm_bindgen]
pub async fn trajectory(scene: JsValue, backend: String, adapter: Option<String>, progress: Function) -> Answer<Array> {
    let (_, mut simulation) = start(scene, &backend, adapter).await?;
    let frames = simulation.scene().frames();
    let rows = (frames + 1).saturating_mul(simulation.scene().particle_count() as u64);
    if rows > MOST_ROWS {
        let most = count(MOST_ROWS as usize);
        return Err(Thrown(format!(
            "its trajectory has more than {most} rows\n  hint: shorten `duration` under [run]"
        )));
    }
    let parts = Array::of1(&format!("{}\n", State::CSV_HEADER).into());
    loop {
        let mut text = Vec::new();
        simulation.read_async().await?.write_csv(&mut text)?;
        parts.push(&Uint8Array::from(&text[..]));
        if simulation.frame() == frames {
            return Ok(parts);
        }
        simulation.step_async().await?;
        tell(&progress, simulation.frame() as f64 / frames as f64, &Value::Null);
    }
}
