//! What is written and marked over the scene.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Stroke, Ui, pos2, vec2};
use tautline::Legend;
use tautline::glam::Vec2;

use crate::frontend::viewer::input::Input;
use crate::frontend::viewer::lens::Lens;
use crate::frontend::viewer::status::Status;
use crate::frontend::words::figure;

const MOUSE: &str =
    "Drag a thing: move it · Drag elsewhere: orbit · Right-drag: pan · Wheel: zoom · Click: graph a particle";
const KEYS: &str = "Space pause · S step · R reset · +/− speed · G grab · C cut · P pin · B backend · I integrator · \
                        V verify · K colours · W wireframe · T trails · F fit · Ctrl+S save · H panel · Esc quit";

const MARGIN: f32 = 12.0;
const TEXT: Color32 = Color32::from_gray(215);
const FAINT: Color32 = Color32::from_gray(150);
const ALARM: Color32 = Color32::from_rgb(110, 26, 36);
const OVERLAY: Color32 = Color32::from_rgb(108, 255, 225);

pub fn show(ui: &Ui, status: &Status, input: &Input, lens: &Lens) {
    let (area, on_screen) = (ui.available_rect_before_wrap(), |point: Vec2| pos2(point.x, point.y));
    let (painter, inner) = (ui.painter_at(area), area.shrink(MARGIN));
    let block = |corner: Pos2, anchor: Align2, text: String, (size, colour), behind: Color32| {
        let galley = painter.layout(text, FontId::proportional(size), colour, inner.width() - MARGIN);
        let place = anchor.anchor_size(corner, galley.size() + vec2(MARGIN, MARGIN));
        painter.rect_filled(place, 4.0, behind);
        painter.galley(place.min + vec2(MARGIN, MARGIN) / 2.0, galley, colour);
        place
    };
    // A line may break only between one hint and the next.
    let help = format!("{MOUSE}\n{KEYS}").replace(' ', "\u{a0}").replace("·\u{a0}", "· ");
    let help = block(inner.left_bottom(), Align2::LEFT_BOTTOM, help, (11.5, FAINT), Color32::TRANSPARENT);
    let blow_up =
        status.blow_up.as_ref().map(|cause| format!("Paused: {cause}\nPress R, or change a setting, to start again."));
    let messages = [
        (blow_up, Color32::WHITE, ALARM),
        (status.error.clone(), Color32::WHITE, ALARM),
        (status.difference.clone(), OVERLAY, Color32::from_black_alpha(150)),
        (status.notice.clone(), TEXT, Color32::from_black_alpha(150)),
    ];
    let mut corner = inner.left_top();
    for (text, colour, behind) in
        messages.into_iter().filter_map(|(text, colour, behind)| Some((text?, colour, behind)))
    {
        corner.y = block(corner, Align2::LEFT_TOP, text, (14.0, colour), behind).bottom() + 6.0;
    }
    status.legend.iter().for_each(|it| legend(&painter, it, pos2(inner.right() - MARGIN, help.top() - 2.0 * MARGIN)));
    if let Some(point) = status.marked().and_then(|place| lens.point(place)).map(on_screen) {
        painter.circle_stroke(point, 14.0, Stroke::new(1.5, Color32::WHITE));
    }
    painter.line(input.stroke().iter().copied().map(on_screen).collect(), Stroke::new(2.0, Color32::WHITE));
}

/// `corner` is at its bottom right.
fn legend(painter: &Painter, legend: &Legend, corner: Pos2) {
    const STEPS: usize = 50;
    let (bar, font) = (Rect::from_min_max(corner - vec2(200.0, 10.0), corner), FontId::proportional(13.0));
    for share in (0..STEPS).map(|step| step as f32 / STEPS as f32) {
        let [red, green, blue] = legend.colour(f64::from(share) * legend.top);
        painter.rect_filled(bar.with_min_x(bar.left() + share * bar.width()), 0.0, Color32::from_rgb(red, green, blue));
    }
    let title = format!("{} ({})", legend.gauge, legend.gauge.unit());
    painter.text(bar.center_top() - vec2(0.0, 3.0), Align2::CENTER_BOTTOM, title, font.clone(), TEXT);
    for share in [0.0, 0.5, 1.0] {
        let place = bar.left_bottom() + vec2(share * bar.width(), 3.0);
        painter.text(place, Align2::CENTER_TOP, figure(f64::from(share) * legend.top), font.clone(), TEXT);
    }
}
