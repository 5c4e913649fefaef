//! The commands of the course kit, as a student and an instructor type them.

use std::fs;

use serde_json::Value;

use crate::step_rules::CS184;
use crate::support::*;

#[test]
fn a_class_is_graded_past_its_bad_files_and_grouped_by_cause() {
    let folder = tempfile::tempdir().unwrap();
    let command = |arguments: &str| tautline(folder.path(), arguments);
    for (name, slip) in [
        ("a.csv", "--set=world.drag=0"),
        ("b.npy", "--every=5"),
        ("=c+1.csv", "--integrator=verlet"),
        ("d.csv", "--set=world.drag=1"),
    ] {
        exits(0, &mut command(&format!("run assignment --backend cpu --out ./{name} {slip}")));
    }
    let files = "a.csv missing.csv b.npy . =c+1.csv d.csv";
    let (json, _) = exits(1, &mut command(&format!("compare assignment {files} --json --out grades.csv")));
    let rows = Vec::from_iter(json.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let summary = Vec::from_iter(
        rows.iter().map(|row| format!("{} {} {}", row["file"], row["verdict"], row["cause"]).replace('"', "")),
    );
    let expected = [
        "b.npy match null",
        "a.csv differs damping",
        "d.csv differs damping",
        "=c+1.csv differs integrator",
        "missing.csv unreadable null",
        ". unreadable null",
    ];
    assert_eq!(summary, expected);
    let table = fs::read_to_string(folder.path().join("grades.csv")).unwrap();
    assert!(table.lines().count() == 7 && table.contains("\n\"'=c+1.csv\",\"differs\",\"integrator\""), "{table}");
    assert!(
        exits(1, &mut command(&format!("compare assignment {files}")))
            .0
            .ends_with("6 files: 1 match, 2 damping, 1 integrator, 2 unreadable\n")
    );

    let (report, _) = exits(1, &mut command("compare assignment a.csv --out a.svg"));
    assert!(
        ["first at frame 2", "expected", "got", "drag is left out"].iter().all(|part| report.contains(part)),
        "{report}"
    );
    assert!(fs::read_to_string(folder.path().join("a.svg")).unwrap().contains("a.csv departs at frame 2"));
    assert_eq!(exits(0, &mut command("compare assignment b.npy")).0, "b.npy: match\n");
    exits(2, &mut command("compare assignment a.csv --out a.csv"));
    assert!(exits(2, &mut command("compare crane a.csv")).1.contains("only a textbook method can be graded"));
}

#[test]
fn our_own_runs_of_explicit_scenes_match() {
    let folder = tempfile::tempdir().unwrap();
    for scene in [
        "rope-sphere",
        "resonance",
        "double-pendulum",
        "coaster",
        "attractors",
        "mit-pendulum",
        "mit-chain",
        "mit-cloth",
    ] {
        exits(
            0,
            &mut tautline(folder.path(), &format!("run {scene} --duration 2 --backend cpu --out a.csv --out a.npy")),
        );
        exits(0, &mut tautline(folder.path(), &format!("compare {scene} --duration 2 a.csv a.npy")));
    }
}

#[test]
fn a_cs184_file_opens_in_every_command() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("Übung.json"), format!("\u{feff}{}", CS184.replace('\n', "\r\n"))).unwrap();
    let drawing = crate::machine::gpu().map(|_| "render --out a.png --size 64x48 --backend cpu");
    let commands = [
        "run --out a.csv",
        "verify --backend cpu",
        "plot --out a.svg",
        "explain",
        "bench --backend cpu --particles 35",
    ];
    for command in commands.into_iter().chain(drawing) {
        exits(0, &mut tautline(folder.path(), &format!("{command} Übung.json --duration 0.4")));
    }
    exits(0, &mut tautline(folder.path(), "compare Übung.json a.csv --duration 0.4"));
    let (toml, _) = exits(0, &mut tautline(folder.path(), "show Übung.json --toml"));
    let [own, turned] = [CS184, &toml].map(|text| tautline::SceneFile::from_text("", text).scene().unwrap());
    assert_eq!(own, turned);
}

#[test]
fn the_schema_describes_every_key_and_the_manual_names_it() {
    fn check(schema: &Value, manual: &str) {
        for (key, own) in schema["properties"].as_object().into_iter().flatten() {
            assert!(own["description"].is_string(), "{key}");
            let spellings = [format!("`{key}`"), format!("[{key}]"), format!("{key} = ")];
            assert!(spellings.iter().any(|spelt| manual.contains(spelt)), "{key}");
            [own, &own["items"]].into_iter().for_each(|inner| check(inner, manual));
        }
    }
    let schema: Value = serde_json::from_str(&exits(0, &mut tautline(".".as_ref(), "schema")).0).unwrap();
    assert_eq!(schema["properties"]["rope"]["items"]["additionalProperties"], false);
    check(&schema, include_str!("../../docs/scene-files.md"));
}

#[test]
fn completions_offer_commands_flags_and_choices() {
    for shell in ["bash", "zsh", "fish"] {
        let (script, _) = exits(0, &mut tautline(".".as_ref(), &format!("completions {shell}")));
        assert!(["compare", "until-rest", "symplectic-euler"].iter().all(|word| script.contains(word)), "{shell}");
    }
}

#[test]
fn a_run_that_fails_leaves_earlier_frames_for_paraview_whole() {
    let folder = tempfile::tempdir().unwrap();
    exits(0, &mut tautline(folder.path(), "run assignment --duration 0.02 --out a.pvd"));
    let listing = || {
        let files = fs::read_dir(folder.path().join("a-frames")).unwrap().map(|entry| entry.unwrap().path());
        std::collections::BTreeMap::from_iter(files.map(|path| (path.clone(), fs::read(path).unwrap())))
    };
    let before = listing();
    exits(1, &mut tautline(folder.path(), "run assignment --set run.fps=5 --duration 30 --out a.pvd --out b.pvd"));
    assert!(before.len() == 6 && listing() == before && !folder.path().join("b-frames").exists());
}
