//! What `run` says about a weight on a spring.

use serde_json::{Value, json};
use tautline::State;
use tautline::analysis::Oscillator;

use crate::failure::Outcome;

pub const HEADINGS: &str = "  time (s)  displacement (m)  velocity (m/s)  acceleration (m/s²)";

/// A line of the table under [`HEADINGS`].
pub fn row(oscillator: &Oscillator, state: &State) -> Outcome<String> {
    let [displacement, velocity, acceleration] = oscillator.motion(state)?;
    Ok(format!("{:10.4}  {displacement:16.6}  {velocity:14.6}  {acceleration:19.6}", state.time()))
}

pub fn row_as_json(oscillator: &Oscillator, state: &State) -> Outcome<Value> {
    let [displacement, velocity, acceleration] = oscillator.motion(state)?;
    Ok(
        json!({ "time": state.time(), "displacement": displacement, "velocity": velocity, "acceleration": acceleration }),
    )
}

pub fn as_text(oscillator: &Oscillator) -> String {
    let Oscillator { sag, rest_position, frequency, damping_ratio, .. } = oscillator;
    let damped =
        oscillator.damped_period().map_or("it does not swing".into(), |period| format!("damped period {period:.6} s"));
    format!(
        "rest position: m·g/k = {sag:.6} m past the rest length, at {:.6?}\n\
         frequency {frequency:.6} Hz, period {:.6} s; damping ratio {damping_ratio:.4}, {damped}",
        rest_position.to_array(),
        oscillator.period(),
    )
}

pub fn as_json(oscillator: &Oscillator) -> Value {
    json!({
        "sag": oscillator.sag,
        "rest_position": oscillator.rest_position.to_array(),
        "frequency": oscillator.frequency,
        "period": oscillator.period(),
        "damping_ratio": oscillator.damping_ratio,
        "damped_period": oscillator.damped_period(),
    })
}
