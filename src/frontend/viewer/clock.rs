//! Turns the wall clock into whole frames of simulation, so that motion does not depend on the display's rate.

use std::time::Duration;

/// A redraw that comes later than this means that the scene is too heavy for real time. It then takes a single
/// frame and forgets the rest, so that the scene slows down and the window still answers.
const LONGEST_CATCH_UP: Duration = Duration::from_millis(100);

const SLOWEST: f64 = 1.0 / 64.0;
const FASTEST: f64 = 64.0;

pub fn parse_speed(text: &str) -> Result<f64, String> {
    let speed = text.parse().ok().filter(|speed| (SLOWEST..=FASTEST).contains(speed));
    speed.ok_or_else(|| format!("give a number from {SLOWEST} to {FASTEST}"))
}

pub struct Clock {
    fps: f64,
    /// Seconds of the scene in a second of the wall clock.
    speed: f64,
    /// Frames that are due and not yet taken; less than one between calls.
    owed: f64,
}

impl Clock {
    pub fn new(fps: f64, speed: f64) -> Self {
        Self { fps, speed, owed: 0.0 }
    }

    pub fn speed(&self) -> f64 {
        self.speed
    }

    pub fn scale_speed(&mut self, factor: f64) {
        self.speed = (self.speed * factor).clamp(SLOWEST, FASTEST);
    }

    /// The frames to step, now that this much more time has passed.
    pub fn frames_due(&mut self, elapsed: Duration) -> u64 {
        self.owed += elapsed.as_secs_f64() * self.fps * self.speed;
        let due = self.owed.floor();
        self.owed -= due;
        if elapsed > LONGEST_CATCH_UP { due.min(1.0) as u64 } else { due as u64 }
    }

    pub fn until_next_frame(&self) -> Duration {
        Duration::from_secs_f64((1.0 - self.owed) / (self.fps * self.speed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_seconds_are_600_frames_at_any_display_rate() {
        for hertz in [24, 30, 60, 75, 144, 240] {
            let mut clock = Clock::new(60.0, 1.0);
            let frames: u64 = (0..10 * hertz).map(|_| clock.frames_due(Duration::from_secs(1) / hertz)).sum();
            assert!((599..=600).contains(&frames), "{frames} frames at {hertz} Hz");
        }
    }

    #[test]
    fn speed_scales_the_frames_and_has_limits() {
        let mut clock = Clock::new(64.0, 1.0);
        for (factor, frames) in [(0.25, 1), (16.0, 16), (1e9, 256)] {
            clock.scale_speed(factor);
            assert_eq!(clock.frames_due(Duration::from_secs(1) / 16), frames);
        }
    }

    #[test]
    fn a_stall_is_not_made_up_for() {
        let mut clock = Clock::new(60.0, 1.0);
        assert_eq!(clock.frames_due(Duration::from_secs(5)), 1);
        assert_eq!(clock.frames_due(Duration::from_millis(1)), 0);
    }
}
