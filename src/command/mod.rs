//! The `tautline` command. It uses the library's public API alone.

mod args;
mod bench;
mod chart_file;
mod commands;
mod compare;
mod console;
mod explain;
pub mod image;
mod info;
mod interrupt;
mod ledger;
mod main_job;
mod oscillator;
mod plot;
mod render;
mod run;
mod verify;
mod viewer;

use std::ffi::OsString;

use clap::Parser;

use commands::{Arguments, Command};

/// Takes the program's name and its arguments, and returns its exit status. Bad usage ends the process.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Arguments { command, common } = Arguments::parse_from(arguments);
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
    console::report(outcome)
}
