//! When each moment of a recording is. A file can leave that open, so there may be several timelines to try.

use super::Assignment;
use super::read::{Clock, Fault, Recording};

/// Of fewer moments than this, the last is too large a part to do without.
const FEWEST_IF_SHORT: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Timeline {
    /// The scene's substeps before each moment, as far as the scene's end. They are whole unless times say otherwise.
    pub steps: Vec<f64>,
    /// How many moments it lacks at the scene's end, unless that is too many to be graded. A loop that runs once too
    /// seldom leaves out one.
    pub lacks: Option<u8>,
    /// Whether what is labelled as the start is taken to be one interval after it.
    pub late: bool,
}

/// The likeliest first; never none. `every` is the frames between moments that have no labels.
pub fn timelines(recording: &Recording, assignment: &Assignment, every: Option<u64>) -> Result<Vec<Timeline>, Fault> {
    let (count, substeps) = (recording.positions.moments.len(), f64::from(assignment.schedule.substeps));
    let end = assignment.scene.frames() as f64 * substeps;
    let counted = |clock: &Clock, unit: f64| (Vec::from_iter(clock.readings.iter().map(|it| it * unit)), unit);
    let evenly = |gap: f64| (Vec::from_iter((0..count).map(|moment| moment as f64 * gap)), gap);
    // Each with what one is of its own unit.
    let mut labellings = Vec::from_iter(recording.times.iter().map(|clock| from_times(clock, assignment.schedule.h)));
    labellings.extend(recording.steps.iter().map(|clock| counted(clock, 1.0)));
    labellings.extend(recording.frames.iter().chain(&recording.steps).map(|clock| counted(clock, substeps)));
    if let (true, Some(every)) = (labellings.is_empty(), every) {
        labellings.push(evenly(every as f64 * substeps));
    } else if labellings.is_empty() {
        // Every frame; or so few, with the start or without it, that they just fill the run; or every substep.
        let filling = [count - 1, count].map(|intervals| (end / substeps / intervals.max(1) as f64).floor() * substeps);
        labellings.extend(
            [substeps, filling[0], filling[0] - substeps, filling[1], 1.0]
                .into_iter()
                .filter(|&gap| gap > 0.0)
                .map(evenly),
        );
    }
    let mut all: Vec<Timeline> = Vec::new();
    for (labels, unit) in labellings.iter().filter(|(labels, _)| labels.is_sorted_by(|a, b| a < b)) {
        let gap = labels.windows(2).map(|pair| pair[1] - pair[0]).reduce(f64::min).unwrap_or(*unit);
        let shifts = match labels[0] {
            0.0 => vec![0.0, gap],
            first if first == *unit => vec![-first, 0.0],
            _ => vec![0.0],
        };
        for shift in shifts {
            let steps = Vec::from_iter(labels.iter().map(|label| label + shift).take_while(|&step| step <= end + 0.5));
            // A gap that is no part of the scene's own is allowed, as the one fault of a wrong time step.
            let last = steps.last().copied().unwrap_or_default();
            let reaches = |more: f64| last + more > end - 0.5 || last > 0.0 && last + more + gap > end + 0.5;
            let lacks =
                if reaches(0.0) { Some(0) } else { (reaches(gap) && steps.len() >= FEWEST_IF_SHORT).then_some(1) };
            let timeline = Timeline { steps, lacks, late: shift > 0.0 };
            all.extend((!timeline.steps.is_empty() && !all.contains(&timeline)).then_some(timeline));
        }
    }
    if all.is_empty() {
        let fault = Fault::new("has no frames that follow each other within the scene's duration");
        return Err(fault.hint("if the program adds to the file, an earlier run may still be in it"));
    }
    all.sort_by_key(|timeline| timeline.lacks.unwrap_or(u8::MAX));
    Ok(all)
}

/// Times are printed short, and summed in f32 they drift. So even ones are counted off, not converted one by one.
fn from_times(clock: &Clock, h: f64) -> (Vec<f64>, f64) {
    /// Of a gap: how far summing in f32 can take one from the rest, and their mean from the truth.
    const UNEVEN: f64 = 0.05;
    const DRIFT: f64 = 0.005;
    let (times, intervals) = (&clock.readings, (clock.readings.len() - 1) as f64);
    let (mean, rounding) =
        ((times[times.len() - 1] - times[0]) / intervals, 2.0 * clock.digits.rounding(times[times.len() - 1]));
    if !(mean > 0.0 && times.windows(2).all(|pair| (pair[1] - pair[0] - mean).abs() <= rounding + UNEVEN * mean)) {
        return (times.iter().map(|time| (time / h).round()).collect(), 1.0);
    }
    let whole = (mean / h).round().max(1.0);
    let gap = if (mean - whole * h).abs() <= rounding / intervals + DRIFT * mean { whole } else { mean / h };
    let gaps_before = (times[0] / mean).round();
    let is_in_step = (times[0] - gaps_before * mean).abs() <= rounding + DRIFT * mean;
    let first = if is_in_step { gaps_before * gap } else { (times[0] / h).round() };
    ((0..times.len()).map(|moment| first + moment as f64 * gap).collect(), gap)
}
