//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::command::args::Common;

/// A rope solver in real units, on any GPU, verified on the CPU.
///
/// With no command, a rope falls on a sphere in a window. SCENE is a file, or a name from `tautline list`.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 done; 1 a check failed or the run went wrong; 2 bad input or usage; 130 Ctrl-C, SIGTERM or SIGHUP."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum Command {
    /// Play with a scene in a window
    View(crate::command::viewer::ViewArgs),
    /// Simulate a scene without a window, and write its motion to files
    Run(crate::command::run::RunArgs),
    /// Hold a backend against the f64 reference
    Verify(crate::command::verify::VerifyArgs),
    /// Draw a scene to a picture, a film or a contact sheet, without a window
    Render(crate::command::render::RenderArgs),
    /// Draw graphs of a scene's motion to a PNG or SVG file
    Plot(crate::command::plot::PlotArgs),
    /// Time each backend on a scene from a hundred particles up, or on the standard scenes, and write a report
    Bench(crate::command::bench::BenchArgs),
    /// Grade trajectories that other programs wrote, and name their mistakes
    Compare(crate::command::compare::CompareArgs),
    /// Spell out one step of one particle, and give the largest stable time step
    Explain(crate::command::explain::ExplainArgs),
    /// List the built-in scenes
    List,
    /// Print a scene's text, to start your own from
    Show {
        /// A built-in scene's name, or a file
        scene: PathBuf,
        /// Print it as TOML without comments, whatever it is written in
        #[arg(long)]
        toml: bool,
    },
    /// List the graphics adapters and their limits
    Devices,
    /// Print a commented WGSL kernel, to start your own from
    Template,
    /// Print the JSON Schema of scene files, for an editor
    Schema,
    /// Print a script that completes commands and flags in a shell
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}
