//! `tautline render`

mod film;

mod takes;

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use tautline::{Gpu, Simulation, StagedFile};

use crate::command::args::{self, Common, LookArgs};
use crate::command::console::{say, take_warnings};
use crate::command::image::Image;
use crate::frontend::failure::{Failure, Outcome};
use crate::frontend::words::counted;
use film::Film;

use takes::{Take, shoot};

const MOST_FRAMES: f64 = 1e9;
const MOST_CELLS: usize = 64;
/// Along each side of a sheet, in pixels.
const LONGEST_SHEET: usize = 16_384;

#[derive(Args)]
pub struct RenderArgs {
    /// A built-in scene's name, or a file
    scene: PathBuf,
    /// A .png for one picture, a name such as frames/####.png for each frame, a .gif, or an .mp4 (needs ffmpeg)
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The moment to draw, or at which a film ends [default: the end of the run]
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    time: Option<f64>,
    /// The moment at which a film begins
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, allow_negative_numbers = true)]
    from: f64,
    /// Film every Nth frame; a GIF has at most 50 a second [default: each]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    every: Option<u64>,
    /// Width and height, in pixels [default: 1280x720, or 480x360 for each picture of a sweep]
    #[arg(long, value_name = "WxH", value_parser = args::size)]
    size: Option<[u32; 2]>,
    /// Draw one labelled picture for each value of a key, from one camera, as in cloth.0.shear_stiffness=1,10,100
    #[arg(long, value_name = "KEY=A,B,C", value_parser = sweep)]
    sweep: Option<(String, Vec<String>)>,
    /// The pictures in each row of a sweep [default: up to 4]
    #[arg(long, value_name = "N", requires = "sweep", value_parser = clap::value_parser!(u8).range(1..))]
    columns: Option<u8>,
    #[command(flatten)]
    look: LookArgs,
}

fn sweep(text: &str) -> Result<(String, Vec<String>), String> {
    let (key, list) = text.split_once('=').ok_or("write KEY=A,B,C, as in cloth.0.shear_stiffness=1,10,100")?;
    // Only the commas outside brackets part the values.
    let mut depth = 0;
    let values = list.split(|letter| {
        depth += i32::from("[{".contains(letter)) - i32::from("]}".contains(letter));
        letter == ',' && depth == 0
    });
    let values: Vec<String> = values.map(|value| value.trim().into()).collect();
    if values.len() > MOST_CELLS || values.contains(&String::new()) {
        return Err(format!("give from 1 to {MOST_CELLS} values, none of them empty"));
    }
    Ok((key.trim().into(), values))
}

pub fn run(args: &RenderArgs, common: &Common) -> Outcome {
    let file = args::open(&args.scene)?;
    let swept = match &args.sweep {
        Some((key, values)) => values.iter().map(|value| Some((key.clone(), value.clone()))).collect(),
        None => vec![None],
    };
    let scene = |swept: &Option<_>| {
        args::scene(&file, [common.settings(), args.look.settings(), Vec::from_iter(swept.clone())].concat())
    };
    let scenes: Vec<_> = swept.iter().map(scene).collect::<Outcome<_>>()?;
    let (fps, end) = (scenes[0].fps(), args.time.unwrap_or(scenes[0].duration()));
    for (flag, time, most) in [("--time", end, MOST_FRAMES / fps), ("--from", args.from, end)] {
        if !(0.0..=most).contains(&time) {
            return Err(Failure::Refused(format!(
                "{flag} {time}: give seconds from 0 to {}",
                (most * 1e3).round() / 1e3
            )));
        }
    }
    let size = args.size.unwrap_or(if args.sweep.is_some() { [480, 360] } else { [1280, 720] });
    let columns = args.columns.map_or(scenes.len().div_ceil(scenes.len().div_ceil(4)), usize::from).min(scenes.len());
    if (columns * size[0] as usize).max(scenes.len().div_ceil(columns) * size[1] as usize) > LONGEST_SHEET {
        return Err(Failure::Refused(format!(
            "the sheet would be over {LONGEST_SHEET} pixels long; give a smaller `--size`"
        )));
    }
    crate::command::interrupt::watch();
    let (film, gpu) = (Film::create(&args.out)?, Gpu::open()?);
    let take = |(scene, swept): (_, &Option<(String, String)>)| {
        Take::new(
            &gpu,
            args::start(scene, common.options()?.gpu(&gpu))?,
            swept.as_ref().map(|(key, value)| format!("{key} = {value}")),
        )
    };
    let mut takes: Vec<Take> = scenes.iter().zip(&swept).map(take).collect::<Outcome<_>>()?;
    let (every, [first, last]) =
        (args.every.unwrap_or(1).max(film.least_spacing(fps)), [args.from, end].map(|it| (it * fps).round() as u64));
    let frames = (if film.is_still() { last } else { first }..=last).step_by(every as usize);
    let count = frames.size_hint().0;
    shoot(&mut takes, film, (frames, last), (size, columns), fps / every as f64)?;
    let (time, backend) = (last as f64 / fps, takes[0].simulation.backend().name());
    if common.json {
        let out = args.out.to_string_lossy();
        return say(
            json!({ "out": out, "time": time, "pictures": count, "backend": backend, "drawn_on": gpu.to_string(), "warnings": take_warnings() }),
        );
    }
    let pictures = if count > 1 { format!("{} up to ", counted(count, "picture")) } else { String::new() };
    say(format_args!("wrote {} ({pictures}t = {time:.3} s)", args.out.display()))
}

/// Steps to the frame nearest a time, and saves its picture. It takes the next name if a file is there that this did
/// not write, and returns the name.
pub fn draw(gpu: &Gpu, simulation: Simulation, time: f64, size: [u32; 2], path: &Path) -> Outcome<PathBuf> {
    let is_ours = |path: &Path| Image::is_signed(path) && StagedFile::create(path).is_ok();
    let free = StagedFile::names_like(path).find(|path| path.symlink_metadata().is_err() || is_ours(path));
    let (path, frame) = (free.unwrap_or_default(), (time * simulation.scene().fps()).round() as u64);
    crate::command::interrupt::watch();
    let film = Film::Signed(StagedFile::create(&path)?);
    shoot(&mut [Take::new(gpu, simulation, None)?], film, (frame..=frame, frame), (size, 1), 1.0)?;
    Ok(path)
}
