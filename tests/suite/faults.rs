//! A closed pipe, a full disk, signals and a kill, each brought about for real.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::machine;
use crate::support::*;

const ENDLESS: &str = "run rope-sphere --backend cpu --duration 1e6 --out a.csv --out a.npy --save a.state";

/// The command, after some lines of shell.
pub fn within(limits: &str, folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{limits}; exec \"$0\" \"$@\""), env!("CARGO_BIN_EXE_tautline")]);
    command.current_dir(folder).args(arguments.split_whitespace());
    command
}

pub fn files(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let file = |entry: fs::DirEntry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap());
    let mut all = Vec::from_iter(fs::read_dir(folder).unwrap().map(Result::unwrap).map(file));
    all.sort();
    all
}

/// Starts a command, and returns once it is writing.
pub fn writing(folder: &Path, arguments: &str) -> Child {
    // A job in the background inherits Ctrl-C as ignored, and the command would rightly leave it so.
    let mut command = Command::new("env");
    command
        .args(cfg!(target_os = "linux").then_some("--default-signal=INT,HUP,TERM"))
        .arg(env!("CARGO_BIN_EXE_tautline"));
    let mut child = command
        .current_dir(folder)
        .args(arguments.split_whitespace())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let is_growing = |entry: fs::DirEntry| {
        entry.path().extension() == Some("part".as_ref()) && entry.metadata().is_ok_and(|it| it.len() > 0)
    };
    while !fs::read_dir(folder).unwrap().flatten().any(is_growing) {
        assert!(child.try_wait().unwrap().is_none(), "it ended by itself");
        std::thread::sleep(Duration::from_millis(5));
    }
    child
}

fn signalled(signal: &str, folder: &Path, arguments: &str) -> Child {
    let child = writing(folder, arguments);
    exits(0, Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]));
    child
}

#[test]
fn a_closed_pipe_is_reported_and_the_files_are_still_written() {
    let folder = tempfile::tempdir().unwrap();
    for arguments in
        ["list", "schema", "run spring --table --duration 1e6", "run spring --table --duration 1 --out a.csv"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let (_, error) = exits(1, tautline(folder.path(), arguments).stdout(writer));
        assert_eq!(error, "error: standard output: the pipe was closed before all was printed\n");
    }
    assert_eq!(fs::read_to_string(folder.path().join("a.csv")).unwrap().lines().count(), 1 + 2 * 61);
}

#[test]
fn a_signal_leaves_whole_files_from_which_the_run_goes_on() {
    ["INT", "TERM", "HUP"].into_iter().for_each(interrupt_and_go_on);
}

fn interrupt_and_go_on(signal: &str) {
    let folder = tempfile::tempdir().unwrap();
    let output = signalled(signal, folder.path(), ENDLESS).wait_with_output().unwrap();
    assert!(
        output.status.code() == Some(130) && output.stderr.starts_with(b"interrupted: the run ends at frame"),
        "{output:?}"
    );
    let [(_, csv), (_, npy), _] = <[_; 3]>::try_from(files(folder.path())).unwrap();
    let frames = npyz::NpyFile::new(&npy[..]).unwrap().into_vec::<f64>().unwrap().len() / 63;
    assert!(frames > 1 && String::from_utf8(csv).unwrap().lines().count() == 1 + 21 * frames);
    for arguments in ["--out whole.obj", "--out rest.obj --resume a.state"] {
        exits(
            0,
            &mut tautline(
                folder.path(),
                &format!("run rope-sphere --backend cpu --duration {} {arguments}", frames / 60 + 1),
            ),
        );
    }
    assert_eq!(fs::read(folder.path().join("whole.obj")).unwrap(), fs::read(folder.path().join("rest.obj")).unwrap());
}

#[test]
fn ctrl_c_leaves_a_film_that_plays() {
    let (Some(_), folder) = (machine::gpu(), tempfile::tempdir().unwrap()) else { return };
    let mut child =
        signalled("INT", folder.path(), "render rope-sphere --backend cpu --time 1e5 --size 160x120 --out a.gif");
    assert_eq!(child.wait().unwrap().code(), Some(130));
    let mut film = gif::DecodeOptions::new().read_info(fs::File::open(folder.path().join("a.gif")).unwrap()).unwrap();
    assert!(std::iter::from_fn(|| film.read_next_frame().unwrap().map(drop)).count() > 1);
}

#[test]
fn a_kill_or_a_full_disk_leaves_earlier_files_whole() {
    let folder = tempfile::tempdir().unwrap();
    exits(0, &mut tautline(folder.path(), &ENDLESS.replace("1e6", "0.1")));
    let before = files(folder.path());
    // Past this size a write fails, as it does on a full disk. With no frames, it is the state that does not fit.
    for arguments in [ENDLESS, "run rope-sphere --backend cpu --duration 0 --particles 2000 --save a.state"] {
        let (_, error) = exits(2, &mut within("trap '' XFSZ; ulimit -f 100", folder.path(), arguments));
        assert!(error.starts_with("error: a.") && files(folder.path()) == before, "{error}");
    }
    assert_eq!(signalled("KILL", folder.path(), ENDLESS).wait().unwrap().code(), None);
    assert!(files(folder.path()).ends_with(&before));
}
