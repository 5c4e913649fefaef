//! Which earlier files an output may replace.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use tautline::StagedFile;
use tempfile::tempdir;

use crate::faults::files;
use crate::machine;
use crate::support::*;

#[test]
fn no_output_replaces_an_input_a_read_only_file_or_one_of_another_kind() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let scene = "[run]\nduration = 0.1\n[[cloth]]\nmesh = 'sheet.obj'\narea_density = 0.2\n\
                 [[collider]]\nshape = 'mesh'\nmesh = 'floor.obj'\n";
    let triangle = |height: i32| format!("v 0 {height} 0\nv 0 {height} 1\nv 1 {height} 0\nf 1 2 3\n");
    for (name, text) in [
        ("a.toml", scene),
        ("sheet.obj", &triangle(1)),
        ("floor.obj", &triangle(0)),
        ("kept.csv", "a,b\n"),
        ("notes.txt", "mine"),
        ("notes.npy", "mine"),
        ("photo.csv", "GIF89a"),
    ] {
        fs::write(at(name), text).unwrap();
    }
    fs::set_permissions(at("kept.csv"), fs::Permissions::from_mode(0o444)).unwrap();
    symlink("sheet.obj", at("soft.obj"))
        .and(symlink("notes.txt", at("soft.csv")))
        .and(fs::hard_link(at("floor.obj"), at("hard.obj")))
        .unwrap();
    let before = files(folder.path());
    for (flags, cause) in [
        ("--out sheet.obj", "files to read"),
        ("--out ./floor.obj", "files to read"),
        ("--out soft.obj", "files to read"),
        ("--out hard.obj", "files to read"),
        ("--save a.toml", "files to read"),
        ("--out kept.csv", "read-only"),
        ("--pins kept.csv", "read-only"),
        ("--save notes.txt", "not a saved state"),
        ("--out notes.npy", "not a .npy file"),
        ("--links photo.csv", "not a .csv file"),
        ("--out soft.csv", "not a .csv file"),
    ] {
        let (_, error) = exits(2, &mut tautline(folder.path(), &format!("run a.toml --backend cpu {flags}")));
        assert!(error.contains(cause) && files(folder.path()) == before, "{flags}: {error}");
    }
    for _ in 0..2 {
        exits(0, &mut tautline(folder.path(), "run a.toml --backend cpu --out b.obj --out b.npy --out b.csv --save b"));
    }
}

#[test]
fn a_result_whose_place_is_taken_in_the_end_is_kept_beside_it() {
    let folder = tempdir().unwrap();
    let mut file = StagedFile::create(folder.path().join("a.csv")).unwrap();
    file.fill(|out| out.write_all(b"result")).unwrap();
    fs::create_dir(folder.path().join("a.csv")).unwrap();
    let error = file.commit().unwrap_err().to_string();
    assert!(error.contains("kept as") && error.ends_with("a-1.csv"), "{error}");
    assert_eq!(fs::read(folder.path().join("a-1.csv")).unwrap(), b"result");
}

#[test]
fn a_shorter_series_remarks_on_what_is_left_of_a_longer_one() {
    let folder = tempdir().unwrap();
    let run = |duration| {
        exits(0, &mut tautline(folder.path(), &format!("run spring --backend cpu --out a.pvd --duration {duration}"))).1
    };
    assert!(run(0.1).is_empty() && run(0.2).is_empty() && run(0.1).contains("left from an earlier, longer run"));
}

#[test]
fn bench_replaces_only_what_it_wrote() {
    let folder = tempdir().unwrap();
    let bench = |status, more: &str| {
        exits(
            status,
            &mut tautline(folder.path(), &format!("bench spring --backend cpu --threads 1 --particles 100 {more}")),
        )
        .1
    };
    let (usual, next) = (folder.path().join("tautline-bench"), folder.path().join("tautline-bench-1"));
    [0, 0].into_iter().for_each(|status| _ = bench(status, ""));
    assert!(!next.exists());
    fs::write(usual.join("report.md"), "# My remarks").unwrap();
    let before = files(&usual);
    assert!(bench(2, "--out tautline-bench").contains("report.md was not written by `bench`"));
    bench(0, "");
    assert!(files(&usual) == before && files(&next).len() == before.len());
}

#[test]
fn the_bare_command_replaces_only_its_own_picture() {
    let (Some(_), folder) = (machine::gpu(), tempdir().unwrap()) else { return };
    exits(0, &mut tautline(folder.path(), "render spring --size 32x32 --out rope-sphere.png"));
    let before = files(folder.path());
    (0..2).for_each(|_| _ = exits(0, &mut tautline(folder.path(), "")));
    let after = files(folder.path());
    assert!(after.len() == 2 && after[0].0 == "rope-sphere-1.png" && after[1..] == before);
}
