//! A viewer's status, for the page's own controls.

use serde_json::{Value, json};
use tautline::Legend;
use tautline::frontend::viewer::input::Input;
use tautline::frontend::viewer::lens::Lens;
use tautline::frontend::viewer::status::{Rival, Status};

/// Of a legend's colours.
const STOPS: u8 = 10;

pub fn as_json(status: &Status, input: &Input, lens: &Lens) -> Value {
    let legend = |it: Legend| {
        let colours = Vec::from_iter((0..=STOPS).map(|stop| it.colour(it.top * f64::from(stop) / f64::from(STOPS))));
        json!({ "gauge": it.gauge.name(), "unit": it.gauge.unit(), "top": it.top, "colours": colours })
    };
    let look = status.appearance;
    json!({
        "name": status.name,
        "time": status.time,
        "paused": status.paused,
        "speed": status.speed,
        "particles": status.particles,
        "backend": status.backend.name(),
        "hardware": status.hardware,
        "integrator": status.integrators[0].name(),
        "substeps": status.substeps,
        "islands": status.islands,
        "frameTime": status.frame_time,
        "settings": status.settings,
        "look": {
            "colourBy": look.colour_by.map(|it| it.name()),
            "wireframe": look.wireframe,
            "trails": look.trails,
            "ground": look.ground,
            "shadows": look.shadows,
        },
        "legend": status.legend.map(legend),
        "overlay": status.comparison.rival.map(|it| if let Rival::Integrator(own) = it { own.name() } else { "reference" }),
        "tool": input.tool,
        "stroke": Vec::from_iter(input.stroke().iter().map(|point| point.to_array())),
        "marked": status.marked().and_then(|place| lens.point(place)).map(|point| point.to_array()),
        "difference": status.difference,
        "notice": status.notice,
        "error": status.error,
        "blowUp": status.blow_up,
    })
}
