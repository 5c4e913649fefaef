//! Draws the live graphs.

use egui::{Color32, Ui};
use egui_plot::{GridInput, Line, Plot, uniform_grid_spacer};

use crate::frontend::viewer::graphs::{Graph, graphs};
use crate::frontend::viewer::status::Status;
use crate::frontend::words::figure;

const HEIGHT: f32 = 110.0;
const COLOURS: [Color32; 4] = [
    Color32::from_rgb(255, 122, 110),
    Color32::from_rgb(110, 214, 160),
    Color32::from_rgb(150, 190, 235),
    Color32::from_rgb(235, 235, 235),
];

pub fn show(ui: &mut Ui, status: &Status) {
    let all = graphs(status);
    let is_following = all.len() > 1;
    all.into_iter().enumerate().for_each(|(id, graph)| plot(ui, id, graph));
    if !is_following {
        ui.weak("Click a particle for its motion and phase.");
    }
}

fn plot(ui: &mut Ui, id: usize, Graph { title, curves }: Graph) {
    ui.label(title);
    ui.horizontal(|ui| curves.iter().zip(COLOURS).for_each(|((name, _), colour)| _ = ui.colored_label(colour, *name)));
    let fixed = Plot::new(("graph", id))
        .height(HEIGHT)
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false);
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
