//! `plot`, and what `run` prints about mechanisms.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::tempdir;

use crate::support::*;

fn json(folder: &Path, arguments: &str) -> Value {
    serde_json::from_str(&exits(0, &mut tautline(folder, &format!("{arguments} --json"))).0).unwrap()
}

fn points(curve: &Value) -> Vec<[f64; 2]> {
    serde_json::from_value(curve["points"].clone()).unwrap()
}

#[test]
fn a_plot_has_units_on_its_axes_and_the_exact_solution_beside_the_run() {
    let folder = tempdir().unwrap();
    let plot = json(folder.path(), "plot spring --set spring.0.damping_ratio=0 --out a.svg");
    for curve in plot["curves"].as_array().unwrap() {
        points(curve).into_iter().for_each(|[t, x]| assert_near(x, 0.3 * (5.0 * t).cos(), 2e-4, &curve["label"]));
    }
    let svg = fs::read_to_string(folder.path().join("a.svg")).unwrap();
    assert!(svg.starts_with(r#"<svg width="960" height="540""#));
    ["time (s)", "displacement (m)", "verlet", "exact"]
        .iter()
        .for_each(|words| assert!(svg.contains(words), "{words}"));
}

#[test]
fn a_phase_portrait_of_a_pendulum_over_the_top_goes_on_past_a_half_turn() {
    let plot = json(
        tempdir().unwrap().path(),
        "plot pendulum --phase --set rod.0.angle=0 --set rod.0.push=7 --duration 3 --out a.png",
    );
    assert_eq!(plot["axes"], serde_json::json!(["angle (°)", "angular velocity (°/s)"]));
    let points = points(&plot["curves"][0]);
    assert!(points[180][0] > 720.0);
    for [angle, rate] in points.into_iter().map(|point| point.map(f64::to_radians)) {
        assert_near(rate * rate, 49.0 - 2.0 * G * (1.0 - angle.cos()), 0.01, angle);
    }
}

#[test]
fn overlaid_integrators_each_get_a_colour_in_the_png() {
    let folder = tempdir().unwrap();
    let arguments = "plot spring --quantity energy --integrators euler,rk4 --substeps 1 --set spring.0.damping_ratio=0 --duration 3";
    let plot = json(folder.path(), &format!("{arguments} --size 640x400 --out a.png"));
    let gain = |curve: usize| points(&plot["curves"][curve])[180][1] - points(&plot["curves"][curve])[0][1];
    assert!(gain(0) > 2.0 && gain(1).abs() < 1e-4, "{} and {}", gain(0), gain(1));

    let mut reader =
        png::Decoder::new(std::io::Cursor::new(fs::read(folder.path().join("a.png")).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; 640 * 400 * 3];
    assert_eq!(reader.next_frame(&mut pixels).unwrap().width, 640);
    let euler = patches(pixels.as_chunks().0, 640, |[red, _, blue]| red < 90 && blue > 150);
    let rk4 = patches(pixels.as_chunks().0, 640, |[red, _, blue]| red > 190 && blue < 150);
    assert!(euler[0][1] < rk4[0][1] - 0.15, "Euler's curve climbs above the other: {euler:?} {rk4:?}");
}

#[test]
fn the_convergence_plot_finds_each_order_with_or_without_an_exact_solution() {
    let folder = tempdir().unwrap();
    for (scene, orders) in
        [("spring --set spring.0.damping_ratio=0", &[1.0, 1.0, 2.0, 2.0, 2.0, 4.0][..]), ("double-pendulum", &[2.0])]
    {
        let plot = json(folder.path(), &format!("plot {scene} --convergence --duration 1 --out a.svg"));
        let curves = plot["curves"].as_array().unwrap();
        assert_eq!(curves.len(), orders.len());
        for (curve, &order) in curves.iter().zip(orders) {
            assert_near(
                curve["label"].as_str().unwrap().rsplit(' ').next().unwrap().parse().unwrap(),
                order,
                0.05,
                &curve["label"],
            );
        }
    }
}

#[cfg(unix)]
#[test]
fn a_files_name_stays_text_in_an_svg() {
    let (folder, name) = (tempdir().unwrap(), "<b>&\"\u{1}.toml");
    fs::write(folder.path().join(name), exits(0, &mut tautline(folder.path(), "show cart")).0).unwrap();
    exits(0, tautline(folder.path(), "plot --out a.svg").arg(name));
    let svg = fs::read_to_string(folder.path().join("a.svg")).unwrap();
    assert!(svg.contains("&lt;b&gt;&amp;") && !svg.contains("<b>") && !svg.contains('\u{1}'));
}

#[test]
fn a_plot_that_makes_no_sense_is_refused() {
    let folder = tempdir().unwrap();
    for (arguments, words) in [
        ("spring --quantity x,energy", "different units"),
        ("spring --quantity energy --phase", "--phase takes"),
        ("spring --particle wieght", "did you mean `weight`"),
        ("spring --particle 2", "0 to 1"),
        ("cart --quantity angle", "no rod"),
        ("pendulum --integrators verlet,rk4", "cannot hold a rod"),
        ("spring --size 10x10", "at least"),
    ] {
        assert!(
            exits(2, &mut tautline(folder.path(), &format!("plot {arguments} --out a.png"))).1.contains(words),
            "{arguments}"
        );
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn run_reports_a_weights_numbers_and_prints_its_table() {
    let folder = tempdir().unwrap();
    let (text, _) = exits(0, &mut tautline(folder.path(), "run spring --table --every 300"));
    assert_eq!(
        text.lines().nth(1).unwrap().split_whitespace().collect::<Vec<_>>(),
        ["0.0000", "0.300000", "0.000000", "-7.500000"]
    );
    assert!(
        text.contains("m·g/k = 0.392400 m") && text.contains("0.795775 Hz") && text.contains("1.256637 s"),
        "{text}"
    );
    assert_eq!(json(folder.path(), "run spring --table --every 300")["table"].as_array().unwrap().len(), 3);
    assert!(exits(2, &mut tautline(folder.path(), "run pendulum --table")).1.contains("one weight on one spring"));
}

#[test]
fn until_rest_ends_early_with_whole_files_or_else_at_the_duration() {
    let folder = tempdir().unwrap();
    let rested =
        json(folder.path(), "run spring --until-rest --set spring.0.damping_ratio=1 --out a.npy --links b.csv");
    let frames = rested["frames"].as_u64().unwrap();
    assert!(rested["at_rest"] == true && (60..200).contains(&frames), "{rested}");
    let npy = npyz::NpyFile::new(fs::File::open(folder.path().join("a.npy")).unwrap()).unwrap();
    assert_eq!(npy.shape(), [frames + 1, 2, 3]);
    let links = fs::read_to_string(folder.path().join("b.csv")).unwrap();
    assert_eq!((links.lines().next(), links.lines().count() as u64), (Some("frame,t,a,b,tension,peak"), frames + 2));
    assert_near(links.lines().last().unwrap().rsplit(',').next().unwrap().parse().unwrap(), G, 0.01, "the weight");

    let restless = json(folder.path(), "run pendulum --until-rest");
    assert!(restless["at_rest"] == false && restless["frames"] == 600, "{restless}");
}

#[test]
fn a_curve_that_runs_away_leaves_the_axes_to_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    // The highest number up the side. Those are the labels that end at their place.
    let top = |integrators: &str| {
        let flags = format!("--substeps 1 --duration 20 --set run.fps=20 --integrators {integrators}");
        exits(0, &mut tautline(folder.path(), &format!("plot spring {flags} --out a.svg")));
        let svg = std::fs::read_to_string(folder.path().join("a.svg")).unwrap();
        let labels = svg.split("<text").filter(|it| it.contains(r#"text-anchor="end""#));
        labels.filter_map(|it| it.split(['>', '<']).nth(1)?.trim().parse::<f64>().ok()).fold(0.0, f64::max)
    };
    let (alone, beside_euler) = (top("verlet,rk4"), top("euler,verlet,rk4"));
    assert!(alone > 0.0 && (alone..=4.0 * alone).contains(&beside_euler), "{alone}, {beside_euler}");
}
