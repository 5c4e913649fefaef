//! Where the pictures go: one PNG, numbered ones, a GIF, or an MP4 by way of ffmpeg.

use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tautline::{NumberedFiles, StagedFile};

use crate::command::console::warn;
use crate::command::image::Image;
use crate::frontend::failure::{Failure, Outcome};

/// Browsers slow down a GIF that is any faster.
const FASTEST_GIF: f64 = 50.0;
/// The palette is fitted to one pixel in this many.
const GIF_SAMPLING: i32 = 10;

#[derive(Clone, Copy)]
enum Format {
    Png,
    Gif,
    Mp4,
}

pub enum Film {
    Still(StagedFile),
    /// One that [`Image::is_signed`] knows again.
    Signed(StagedFile),
    Numbered(NumberedFiles),
    Gif(StagedFile),
    Mp4(StagedFile),
}

impl Film {
    /// Fails here if it cannot be written.
    pub fn create(path: &Path) -> Outcome<Self> {
        match StagedFile::format(path, &[("png", Format::Png), ("gif", Format::Gif), ("mp4", Format::Mp4)])? {
            Format::Png if numbered(path, 0) != path => {
                let made = path.parent().map_or(Ok(()), std::fs::create_dir_all);
                made.map_err(|error| Failure::Refused(format!("{}: {error}", path.display())))?;
                let pattern = path.to_path_buf();
                Ok(Self::Numbered(NumberedFiles::create(move |number| numbered(&pattern, number))?))
            }
            Format::Png => Ok(Self::Still(StagedFile::create(path)?)),
            Format::Gif => Ok(Self::Gif(StagedFile::create(path)?)),
            Format::Mp4 => {
                let hint = "install it and put it on your PATH, or end the name in .gif, or in ####.png for frames";
                let missing = |error| {
                    format!("{}: an MP4 needs ffmpeg, which did not start: {error}\n  hint: {hint}", path.display())
                };
                Command::new("ffmpeg").arg("-version").output().map_err(|error| Failure::Refused(missing(error)))?;
                Ok(Self::Mp4(StagedFile::create(path)?))
            }
        }
    }

    pub fn is_still(&self) -> bool {
        matches!(self, Self::Still(_) | Self::Signed(_))
    }

    /// The fewest frames from one picture to the next.
    pub fn least_spacing(&self, fps: f64) -> u64 {
        if let Self::Gif(_) = self { (fps / FASTEST_GIF).ceil() as u64 } else { 1 }
    }

    /// `rate` is in pictures a second.
    pub fn record(self, rate: f64, mut pictures: impl Iterator<Item = Outcome<Image>>) -> Outcome {
        match self {
            Self::Still(file) => save(file, pictures.last(), Image::write_png),
            Self::Signed(file) => save(file, pictures.last(), Image::write_signed_png),
            Self::Numbered(mut files) => {
                pictures.try_for_each(|image| {
                    image.and_then(|image| Ok(files.add(|out| image.write_png(out)).map(drop)?))
                })?;
                files.leftovers().iter().for_each(warn);
                Ok(files.commit()?)
            }
            Self::Gif(mut file) => {
                let mut failure = None;
                file.fill(|out| {
                    gif(out, rate, pictures.map_while(|image| image.map_err(|it| failure = Some(it)).ok()))
                })?;
                failure.map_or_else(|| Ok(file.commit()?), Err)
            }
            Self::Mp4(mut file) => {
                let mut ffmpeg = None;
                let failed = |error| Failure::Failed(format!("ffmpeg failed: {error}"));
                pictures.try_for_each(|image| {
                    let image = image?;
                    let running = ffmpeg.take().map_or_else(|| Ffmpeg::start(image.size, rate), Ok).map_err(failed)?;
                    ffmpeg.insert(running).feed(&image).map_err(failed)
                })?;
                let mut film = ffmpeg.map(Ffmpeg::finish).transpose().map_err(failed)?;
                file.fill(|out| film.iter_mut().try_for_each(|film| io::copy(film, out).map(drop)))?;
                Ok(file.commit()?)
            }
        }
    }
}

fn save(
    mut file: StagedFile,
    image: Option<Outcome<Image>>,
    write: fn(&Image, &mut dyn Write) -> io::Result<()>,
) -> Outcome {
    let Some(image) = image.transpose()? else { return Ok(()) };
    file.fill(|out| write(&image, out))?;
    Ok(file.commit()?)
}

/// With the last run of two or more `#`s in its name as a number.
fn numbered(path: &Path, number: usize) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some((before, after)) = name.rsplit_once("##") else { return path.into() };
    let start = before.trim_end_matches('#');
    path.with_file_name(format!("{start}{number:0digits$}{after}", digits = 2 + before.len() - start.len()))
}

fn gif(out: &mut dyn Write, rate: f64, pictures: impl Iterator<Item = Image>) -> io::Result<()> {
    let mut pictures = pictures.peekable();
    let Some([width, height]) = pictures.peek().map(|first| first.size.map(|side| side as u16)) else { return Ok(()) };
    let mut encoder = gif::Encoder::new(out, width, height, &[]).map_err(io::Error::other)?;
    encoder.set_repeat(gif::Repeat::Infinite).map_err(io::Error::other)?;
    // Delays are whole hundredths of a second, and their sum keeps to the true time.
    let hundredths = |pictures: u32| (100.0 * f64::from(pictures) / rate).round();
    for (index, image) in (0..).zip(pictures) {
        let frame = gif::Frame::from_rgb_speed(width, height, &image.bytes, GIF_SAMPLING);
        let delay = (hundredths(index + 1) - hundredths(index)) as u16;
        encoder.write_frame(&gif::Frame { delay, ..frame }).map_err(io::Error::other)?;
    }
    encoder.into_inner().map(drop).map_err(io::Error::other)
}

/// It writes in a folder of our own, so it never sees the user's name for the file.
struct Ffmpeg {
    child: Child,
    folder: tempfile::TempDir,
    messages: std::fs::File,
}

impl Ffmpeg {
    fn start([width, height]: [u32; 2], rate: f64) -> io::Result<Self> {
        let (folder, messages, mut command) = (tempfile::tempdir()?, tempfile::tempfile()?, Command::new("ffmpeg"));
        command.args(["-loglevel", "error", "-f", "rawvideo", "-pixel_format", "rgb24"]);
        command.args(["-video_size", &format!("{width}x{height}"), "-framerate", &rate.to_string(), "-i", "-"]);
        // Most players take only this layout of colours, which needs even sides.
        let layout = "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:out_range=tv,format=yuv420p";
        // Without tags, each player guesses at how the colours were converted.
        let tags = "setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1:range=tv";
        command.args(["-vf", &format!("{layout},{tags}"), "-movflags", "+faststart+write_colr", "film.mp4"]);
        command.current_dir(folder.path()).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(messages.try_clone()?);
        // Ctrl-C is for us alone, so that the film can be finished.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        {
            const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
            std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NEW_PROCESS_GROUP);
        }
        Ok(Self { child: command.spawn()?, folder, messages })
    }

    fn feed(&mut self, image: &Image) -> io::Result<()> {
        let fed = self.child.stdin.iter_mut().try_for_each(|input| input.write_all(&image.bytes));
        fed.or_else(|error| self.wait().and(Err(error)))
    }

    fn wait(&mut self) -> io::Result<()> {
        let (status, mut said) = (self.child.wait()?, String::new());
        self.messages.rewind().and_then(|()| self.messages.read_to_string(&mut said))?;
        if status.success() { Ok(()) } else { Err(io::Error::other(format!("{status}: {}", said.trim()))) }
    }

    fn finish(mut self) -> io::Result<std::fs::File> {
        self.wait()?;
        std::fs::File::open(self.folder.path().join("film.mp4"))
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
