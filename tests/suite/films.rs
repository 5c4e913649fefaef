//! What `render` writes, read back by other programs' decoders.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;
use std::process::Command;

use tempfile::tempdir;

use crate::machine;
use crate::support::*;

const FALL: &str = "render rope-sphere --backend cpu --size 321x200 --time 0.5";

fn read_png(path: &Path) -> ([usize; 2], Vec<[u8; 3]>) {
    let mut reader = png::Decoder::new(BufReader::new(File::open(path).unwrap())).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut bytes).unwrap();
    ([info.width as usize, info.height as usize], bytes.as_chunks().0.to_vec())
}

/// The row of the lowest amber pixel.
fn lowest(pixels: &[[u8; 3]], width: usize) -> usize {
    pixels.iter().rposition(|&pixel| is_amber(pixel)).unwrap() / width
}

#[test]
fn numbered_frames_and_a_gif_show_the_same_fall_at_its_true_pace() {
    let (Some(_), folder) = (machine::gpu(), tempdir().unwrap()) else { return };
    exits(0, &mut tautline(folder.path(), &format!("{FALL} --from 0.1 --every 8 --out new/f-###.png")));
    let frames =
        [0, 1, 2, 3].map(|number| lowest(&read_png(&folder.path().join(format!("new/f-00{number}.png"))).1, 321));
    assert!(
        frames.is_sorted_by(|a, b| a < b) && fs::read_dir(folder.path().join("new")).unwrap().count() == 4,
        "{frames:?}"
    );

    let (_, remark) =
        exits(0, &mut tautline(folder.path(), &format!("{FALL} --from 0.35 --every 8 --out new/f-###.png")));
    assert!(remark.contains("f-002.png to new/f-003.png are left from an earlier"), "{remark}");

    // No GIF has a picture for every frame at 60 fps, since browsers would slow it down.
    exits(0, &mut tautline(folder.path(), &format!("{FALL} --every 1 --out a.GIF")));
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let decoded: Vec<_> = options
        .read_info(File::open(folder.path().join("a.GIF")).unwrap())
        .unwrap()
        .into_iter()
        .map(Result::unwrap)
        .collect();
    assert_eq!((decoded.len(), decoded.iter().map(|frame| frame.delay).sum::<u16>()), (16, 53));
    let last = Vec::from_iter(decoded[15].buffer.as_chunks().0.iter().map(|&[red, green, blue, _]| [red, green, blue]));
    assert!(lowest(&last, 321).abs_diff(frames[3]) <= 1);
}

#[test]
fn an_mp4_has_every_frame_and_without_ffmpeg_is_refused() {
    let (Some(_), folder) = (machine::gpu(), tempdir().unwrap()) else { return };
    let arguments = format!("{FALL} --every 3 --out=-a:b.mp4");
    assert!(exits(2, tautline(folder.path(), &arguments).env("PATH", "")).1.contains("needs ffmpeg"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    if Command::new("ffprobe").arg("-version").output().is_err() {
        return machine::missing("ffmpeg");
    }
    exits(0, &mut tautline(folder.path(), &arguments));
    let mut probe = Command::new("ffprobe");
    probe.args("-v error -count_frames -of csv -show_entries".split(' '));
    probe.arg("stream=width,color_space,color_transfer,color_primaries,r_frame_rate,nb_read_frames");
    assert_eq!(
        exits(0, probe.arg(folder.path().join("-a:b.mp4"))).0.trim(),
        "stream,322,bt709,iec61966-2-1,bt709,20/1,11"
    );
}

#[test]
fn a_sweep_is_a_labelled_sheet_from_one_camera_that_outlives_a_blow_up() {
    let (Some(_), folder) = (machine::gpu(), tempdir().unwrap()) else { return };
    let sweep = "--time 1 --substeps 8 --sweep rope.0.spring_stiffness=100,3000,1e9 --columns 2 --size 300x200";
    let (_, warnings) = exits(0, &mut tautline(folder.path(), &format!("render rope-sphere {sweep} --out s.png")));
    assert!(warnings.contains("with rope.0.spring_stiffness = 1e9"), "{warnings}");
    let (size, pixels) = read_png(&folder.path().join("s.png"));
    assert_eq!(size, [604, 404]);
    let cell = |left: usize, top: usize| {
        Vec::from_iter(pixels.chunks(604).skip(top).take(200).flat_map(|row| row[left..left + 300].to_vec()))
    };
    let (soft, stiff, failed) = (cell(0, 0), cell(304, 0), cell(0, 204));
    assert!(lowest(&soft, 300) > lowest(&stiff, 300) + 15 && !failed.iter().any(|&pixel| is_amber(pixel)));
    assert_near(patches(&soft, 300, is_blue)[0][0], patches(&stiff, 300, is_blue)[0][0], 0.01, "one camera");
    let label_width = |cell: &[[u8; 3]]| {
        (0..300 * 26).filter(|&at| cell[at].iter().all(|&it| it > 150)).map(|at| at % 300).max().unwrap_or(0)
    };
    assert!(label_width(&soft) > 150 && label_width(&failed) > label_width(&soft) + 30);
}

#[test]
fn a_film_that_fails_leaves_the_earlier_one() {
    let (Some(_), folder) = (machine::gpu(), tempdir().unwrap()) else { return };
    fs::write(folder.path().join("a.gif"), "GIF89a, earlier").unwrap();
    for (status, more, words) in [
        (1, "--substeps 1 --set rope.0.spring_stiffness=1e7", "blew up"),
        (2, "--from 2", "--from"),
        (2, "--sweep rope.0.radius=1,,2", "none of them empty"),
        (2, "--sweep rope.0.radios=1,2", "did you mean `radius`"),
        (2, "--colour-by heat", "view.colour_by"),
    ] {
        let (_, message) = exits(status, &mut tautline(folder.path(), &format!("{FALL} --out a.gif {more}")));
        assert!(message.contains(words), "{message}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        assert_eq!(fs::read_to_string(folder.path().join("a.gif")).unwrap(), "GIF89a, earlier");
    }
}
