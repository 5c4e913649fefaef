//! `tautline list`, `show`, `completions` and `devices`

use std::path::Path;

use clap::CommandFactory;
use clap::builder::PossibleValuesParser;
use serde_json::{Value, json};
use tautline::{Backend, Error, Gpu, Integrator, SceneFile, wgpu};

use crate::command::args::{self, Common};
use crate::command::commands::Arguments;
use crate::command::console::{note, say};
use crate::frontend::failure::{Failure, Outcome};
use crate::frontend::words::table;

pub fn list(common: &Common) -> Outcome {
    let rows = SceneFile::catalog().map(|file| {
        let summary = file.summary();
        [file.name().to_string(), summary.to_string()]
    });
    if common.json {
        return say(rows.map(|[name, summary]| json!({ "name": name, "summary": summary })).collect::<Value>());
    }
    say(table(["scene", "what happens"], rows))
}

pub fn show(scene: &Path, as_toml: bool, common: &Common) -> Outcome {
    if common.changes_the_scene() {
        return Err(Failure::Refused("`show` prints a scene's text as it is; save it and edit that".into()));
    }
    let file = args::open(scene)?;
    let text = if as_toml { file.flattened()? } else { file.text().into() };
    if common.json { say(json!({ "name": file.name(), "text": text })) } else { say(text.trim_end()) }
}

pub fn completions(shell: clap_complete::Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut with_choices(Arguments::command()), "tautline", &mut script);
    say(String::from_utf8_lossy(&script).trim_end())
}

/// The real parsers take more spellings than a list can hold, so only the shell is given these.
fn with_choices(command: clap::Command) -> clap::Command {
    let offer = |argument: clap::Arg| match argument.get_id().as_str() {
        "backend" => argument.value_parser(PossibleValuesParser::new(Backend::ALL.iter().map(|it| it.name()))),
        "integrator" | "integrators" => {
            argument.value_parser(PossibleValuesParser::new(Integrator::ALL.iter().map(|it| it.name())))
        }
        _ => argument,
    };
    command.mut_args(offer).mut_subcommands(with_choices)
}

pub fn devices(common: &Common) -> Outcome {
    let adapters: Vec<Value> = Gpu::adapters().iter().map(facts).collect();
    if adapters.is_empty() {
        note(format_args!("{}\nThe cpu and reference backends work without one.", Error::NoAdapter));
    }
    if common.json {
        return say(Value::from(adapters));
    }
    for (rank, adapter) in adapters.iter().enumerate() {
        say(format_args!("adapter {rank}{}", if rank == 0 { " (the one that gpu uses)" } else { "" }))?;
        for (key, value) in adapter.as_object().into_iter().flatten() {
            say(format_args!(
                "  {:24}{}",
                key.replace('_', " "),
                value.as_str().map_or_else(|| value.to_string(), String::from)
            ))?;
        }
    }
    Ok(())
}

fn facts(adapter: &wgpu::Adapter) -> Value {
    let (info, limits) = (adapter.get_info(), adapter.limits());
    json!({
        "name": info.name,
        "kind": match info.device_type {
            wgpu::DeviceType::DiscreteGpu => "discrete GPU",
            wgpu::DeviceType::IntegratedGpu => "integrated GPU",
            wgpu::DeviceType::VirtualGpu => "virtual GPU",
            wgpu::DeviceType::Cpu => "software adapter",
            wgpu::DeviceType::Other => "GPU",
        },
        "api": format!("{:?}", info.backend),
        "driver": format!("{} {}", info.driver, info.driver_info).trim(),
        "buffer_bytes": limits.max_buffer_size,
        "binding_bytes": limits.max_storage_buffer_binding_size,
        "workgroup_bytes": limits.max_compute_workgroup_storage_size,
        "workgroup_invocations": limits.max_compute_invocations_per_workgroup,
    })
}
