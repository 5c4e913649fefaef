//! `tautline render`

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use tautline::{Camera, Gpu, Renderer, Simulation, StagedFile};

use crate::args::{self, Common};
use crate::console::{self, say};
use crate::failure::{Failure, Outcome};

#[derive(Args)]
pub struct RenderArgs {
    /// A built-in scene's name, or a file
    scene: PathBuf,
    /// The PNG file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The moment to draw [default: the end of the run]
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    time: Option<f64>,
    /// Width and height, in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = args::size)]
    size: [u32; 2],
}

pub fn run(args: &RenderArgs, common: &Common) -> Outcome {
    const MOST_FRAMES: f64 = 1e9;
    let scene = common.scene(&args::open(&args.scene)?)?;
    let time = args.time.unwrap_or(scene.duration());
    if !(0.0..=MOST_FRAMES).contains(&(time * scene.fps())) {
        return Err(Failure::Refused(format!(
            "--time {time}: give seconds from 0 to {:.0}",
            MOST_FRAMES / scene.fps()
        )));
    }
    let file = png_file(&args.out)?;
    let gpu = Gpu::open()?;
    let mut simulation = args::start(&scene, common.options().gpu(&gpu))?;
    draw(&gpu, &mut simulation, time, args.size, file)?;
    if common.json {
        let (out, backend) = (args.out.to_string_lossy(), simulation.backend().name());
        return say(json!({ "out": out, "time": simulation.time(), "backend": backend, "drawn_on": gpu.to_string() }));
    }
    say(format_args!("wrote {} (t = {:.3} s)", args.out.display(), simulation.time()))
}

/// Steps to the frame nearest a time, and saves its picture.
pub fn draw(gpu: &Gpu, simulation: &mut Simulation, time: f64, size: [u32; 2], mut file: StagedFile) -> Outcome {
    let frames = (time * simulation.scene().fps()).round() as u64;
    let bar = console::progress("stepping", frames);
    while simulation.frame() < frames {
        simulation.step()?;
        bar.inc(1);
    }
    let mut camera = Camera::framing(simulation.scene())?;
    camera.include(&simulation.read()?);
    let picture = Renderer::new(gpu, simulation)?.picture(simulation, &camera, size)?;
    file.fill(|out| picture.write_png(out))?;
    Ok(file.commit()?)
}

pub fn png_file(path: &Path) -> Outcome<StagedFile> {
    StagedFile::format(path, &[("png", ())])?;
    Ok(StagedFile::create(path)?)
}
