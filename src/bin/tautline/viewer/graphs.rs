//! Live graphs of the energy, and of one particle's motion and phase.

use egui::{Color32, Ui};
use egui_plot::{GridInput, Line, Plot, uniform_grid_spacer};
use tautline::Measures;
use tautline::glam::DVec3;

use super::status::Status;
use crate::console::figure;

const HEIGHT: f32 = 110.0;
const COLOURS: [Color32; 4] = [
    Color32::from_rgb(255, 122, 110),
    Color32::from_rgb(110, 214, 160),
    Color32::from_rgb(150, 190, 235),
    Color32::from_rgb(235, 235, 235),
];
const AXES: [&str; 3] = ["x", "y", "z"];

pub fn show(ui: &mut Ui, status: &Status) {
    // Only changes in the potential of gravity mean anything.
    let lowest = status.samples.iter().map(|it| it.measures.gravitational).fold(f64::INFINITY, f64::min);
    let energies = |it: &Measures| [it.kinetic, it.gravitational - lowest, it.elastic, it.energy() - lowest];
    let curves = ["kinetic", "gravity", "elastic", "total"].into_iter().enumerate().map(|(index, name)| {
        (name, status.samples.iter().map(|sample| [sample.time, energies(&sample.measures)[index]]).collect())
    });
    plot(ui, "energy", "Energy (J) against time (s)", curves.collect());

    let motion: Vec<(f64, [DVec3; 2])> = status.samples.iter().filter_map(|it| Some((it.time, it.motion?))).collect();
    let (Some(particle), Some(&(_, [start, _]))) = (status.followed, motion.first()) else {
        ui.weak("Click a particle for its motion and phase.");
        return;
    };
    let along =
        |axis: usize| (AXES[axis], motion.iter().map(|(time, [at, _])| [*time, at[axis] - start[axis]]).collect());
    plot(ui, "motion", &format!("Particle {particle}: displacement (m) against time (s)"), (0..3).map(along).collect());
    let axis = motion.iter().fold(DVec3::ZERO, |most, (_, [at, _])| most.max((*at - start).abs())).max_position();
    let phase = motion.iter().map(|(_, [at, velocity])| [at[axis], velocity[axis]]).collect();
    plot(ui, "phase", "Phase: velocity (m/s) against position (m)", vec![(AXES[axis], phase)]);
}

fn plot(ui: &mut Ui, id: &str, title: &str, curves: Vec<(&str, Vec<[f64; 2]>)>) {
    ui.label(title);
    ui.horizontal(|ui| curves.iter().zip(COLOURS).for_each(|((name, _), colour)| _ = ui.colored_label(colour, *name)));
    let fixed =
        Plot::new(id).height(HEIGHT).allow_drag(false).allow_zoom(false).allow_scroll(false).allow_boxed_zoom(false);
    fixed
        .y_grid_spacer(uniform_grid_spacer(round_steps))
        .y_axis_min_width(30.0)
        .y_axis_formatter(|mark, _| figure(mark.value))
        .show(ui, |plot| {
            curves
                .into_iter()
                .zip(COLOURS)
                .for_each(|((name, points), colour)| plot.line(Line::new(name, points).color(colour)));
        });
}

/// Powers of ten alone leave a graph this low with one number on its axis.
fn round_steps(GridInput { bounds: (low, high), .. }: GridInput) -> [f64; 3] {
    let least = (high - low).max(f64::MIN_POSITIVE) / 3.5;
    let decade = 10_f64.powf(least.log10().floor());
    [decade * [1.0, 2.0, 5.0].into_iter().find(|step| step * decade >= least).unwrap_or(10.0); 3]
}
