//! The `tautline` command. It uses the library's public API alone.

mod args;
mod axis;
mod bench;
mod chart;
mod commands;
mod compare;
mod console;
mod explain;
mod failure;
mod headline;
mod image;
mod info;
mod interrupt;
mod ledger;
mod main_job;
mod oscillator;
mod plot;
mod render;
mod run;
mod strain;
mod verify;
mod viewer;

use std::process::ExitCode;

use clap::Parser;

use commands::{Arguments, Command};

fn main() -> ExitCode {
    quiet_mesa();
    let Arguments { command, common } = Arguments::parse();
    let outcome = match command {
        None => main_job::run(&common),
        Some(Command::View(args)) => viewer::view(&args, &common),
        Some(Command::Run(args)) => run::run(&args, &common),
        Some(Command::Verify(args)) => verify::run(&args, &common),
        Some(Command::Render(args)) => render::run(&args, &common),
        Some(Command::Plot(args)) => plot::run(&args, &common),
        Some(Command::Bench(args)) => bench::run(&args, &common),
        Some(Command::Compare(args)) => compare::run(&args, &common),
        Some(Command::Explain(args)) => explain::run(&args, &common),
        Some(Command::List) => info::list(&common),
        Some(Command::Show { scene, toml }) => info::show(&scene, toml, &common),
        Some(Command::Devices) => info::devices(&common),
        Some(Command::Template) => console::say(tautline::Kernel::TEMPLATE.trim_end()),
        Some(Command::Schema) => console::say(tautline::SceneFile::schema()),
        Some(Command::Completions { shell }) => info::completions(shell),
    };
    console::report(outcome).into()
}

/// Outside a desktop session, Mesa's layer for ordering adapters prints a false "error: XDG_RUNTIME_DIR is
/// invalid" whenever Vulkan starts. We order adapters ourselves.
#[expect(unsafe_code)]
fn quiet_mesa() {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread has started yet.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}
