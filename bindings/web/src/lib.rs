//! What `api/` calls. Values cross as plain objects, whose types are in `api/types.ts`.

#![cfg(target_family = "wasm")]

mod controls;
mod edits;
mod jobs;
mod scene;
mod simulation;
mod status;
mod surface;
mod viewer;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tautline::frontend::chart::Chart;
use tautline::frontend::failure::Failure;
use tautline::{Backend, Gauge, Gpu, Integrator, Kernel, Options, SceneFile, wgpu};
use wasm_bindgen::prelude::*;

/// It is thrown as an `Error`.
pub struct Thrown(String);

type Answer<T = JsValue> = Result<T, Thrown>;

impl From<Thrown> for JsValue {
    fn from(Thrown(message): Thrown) -> Self {
        JsError::new(&message).into()
    }
}

impl From<Failure> for Thrown {
    fn from(failure: Failure) -> Self {
        Self(failure.message().into())
    }
}

macro_rules! thrown_from {
    ($($error:ty),*) => {$(
        impl From<$error> for Thrown {
            fn from(error: $error) -> Self {
                Self(error.to_string())
            }
        }
    )*};
}

thrown_from!(tautline::Error, tautline::Invalid, std::io::Error, serde_wasm_bindgen::Error, wgpu::CreateSurfaceError);

fn to_js(value: &impl Serialize) -> Answer {
    Ok(value.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
}

fn from_js<T: DeserializeOwned>(value: JsValue) -> Answer<T> {
    Ok(serde_wasm_bindgen::from_value(value)?)
}

fn instance() -> wgpu::Instance {
    wgpu::Instance::new(Gpu::instance_descriptor())
}

/// `adapter` is what the browser calls it, if it has one.
async fn open_gpu(instance: &wgpu::Instance, adapter: Option<String>) -> Answer<Gpu> {
    let name = adapter.ok_or_else(|| Thrown("this needs WebGPU, which this browser does not offer".into()))?;
    let gpu = Gpu::request(instance, None).await?;
    gpu.set_name(name);
    Ok(gpu)
}

async fn options(backend: &str, adapter: Option<String>, kernel: Option<Kernel>) -> Answer<Options> {
    let backend = match backend.parse()? {
        Backend::Auto if kernel.is_some() => Backend::Gpu,
        Backend::Auto if adapter.is_none() => Backend::Cpu,
        named => named,
    };
    let options = Options::new(backend).threads(1).kernel(kernel);
    if matches!(backend, Backend::Cpu | Backend::Reference) {
        return Ok(options);
    }
    Ok(options.gpu(&open_gpu(&instance(), adapter).await?))
}

#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}

#[wasm_bindgen]
pub fn catalog() -> Answer {
    let scene = |file: SceneFile| json!({ "name": file.name(), "summary": file.summary(), "text": file.text() });
    to_js(&json!({
        "scenes": Vec::from_iter(SceneFile::catalog().map(scene)),
        "integrators": Vec::from_iter(Integrator::ALL.iter().map(|it| it.name())),
        "gauges": Vec::from_iter(Gauge::ALL.iter().map(|it| it.name())),
        "kernel": Kernel::TEMPLATE,
    }))
}

/// The text of a scene or a kernel, however its file was saved.
#[wasm_bindgen]
pub fn decode(bytes: &[u8]) -> String {
    SceneFile::from_bytes("", bytes).text().into()
}

/// It measures its text on the page, so a worker cannot call it.
#[wasm_bindgen]
pub fn draw(chart: JsValue, width: u32, height: u32) -> Answer<String> {
    Ok(from_js::<Chart>(chart)?.as_svg([width, height])?)
}
