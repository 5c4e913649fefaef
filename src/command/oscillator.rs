//! What `run` says about a weight on a spring.

use serde_json::{Value, json};
use tautline::State;
use tautline::analysis::Oscillator;

use crate::frontend::failure::Outcome;

pub const HEADINGS: &str = "  time (s)  displacement (m)  velocity (m/s)  acceleration (m/s²)";

/// A line of the table under [`HEADINGS`].
pub fn row(oscillator: &Oscillator, state: &State) -> Outcome<String> {
    let [displacement, velocity, acceleration] = oscillator.motion(state)?;
    Ok(format!("{:10.4}  {displacement:16.6}  {velocity:14.6}  {acceleration:19.6}", state.time()))
}

pub fn row_as_json(oscillator: &Oscillator, state: &State) -> Outcome<Value> {
    let [displacement, velocity, acceleration] = oscillator.motion(state)?;
    let time = state.time();
    Ok(json!({ "time": time, "displacement": displacement, "velocity": velocity, "acceleration": acceleration }))
}

pub fn as_text(oscillator: &Oscillator) -> String {
    let Oscillator { sag, rest_position, frequency, damping_ratio, .. } = oscillator;
    let damped =
        oscillator.damped_period().map_or("it does not swing".into(), |period| format!("damped period {period:.6} s"));
    let (side, period) = (if *sag < 0.0 { "short of" } else { "past" }, oscillator.period());
    let mut lines = vec![
        format!(
            "rest position: m·g/k = {:.6} m {side} the rest length, at {:.6?}",
            sag.abs(),
            rest_position.to_array()
        ),
        format!("frequency {frequency:.6} Hz, period {period:.6} s; damping ratio {damping_ratio:.4}, {damped}"),
    ];
    if !oscillator.stays_linear() {
        lines.push(
            "these hold for small motion only: here the weight swings aside, goes slack or passes its anchor".into(),
        );
    }
    lines.join("\n")
}

pub fn as_json(oscillator: &Oscillator) -> Value {
    json!({
        "sag": oscillator.sag,
        "rest_position": oscillator.rest_position.to_array(),
        "frequency": oscillator.frequency,
        "period": oscillator.period(),
        "damping_ratio": oscillator.damping_ratio,
        "damped_period": oscillator.damped_period(),
        "stays_linear": oscillator.stays_linear(),
    })
}
