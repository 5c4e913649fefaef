//! The `tautline` command. It uses the library's public API alone.

mod args;
mod bench;
mod console;
mod failure;
mod info;
mod main_job;
mod render;
mod run;
mod verify;
mod viewer;

use std::process::ExitCode;

use clap::Parser;

use args::{Arguments, Command};

fn main() -> ExitCode {
    let Arguments { command, common } = Arguments::parse();
    let outcome = match command {
        None => main_job::run(&common),
        Some(Command::View(args)) => viewer::view(&args, &common),
        Some(Command::Run(args)) => run::run(&args, &common),
        Some(Command::Verify(args)) => verify::run(&args, &common),
        Some(Command::Render(args)) => render::run(&args, &common),
        Some(Command::Bench(args)) => bench::run(&args, &common),
        Some(Command::List) => info::list(&common),
        Some(Command::Show { scene }) => info::show(&scene),
        Some(Command::Devices) => info::devices(&common),
    };
    outcome.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}
