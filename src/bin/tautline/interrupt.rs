//! Ctrl-C, for the commands that can stop between frames and keep what they have done.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::failure::{Failure, INTERRUPTED, Outcome};

static ASKED: AtomicBool = AtomicBool::new(false);

/// From now on a first Ctrl-C only asks the command to stop, and a second ends it at once.
pub fn watch() {
    // Without a handler Ctrl-C ends it at once too, and earlier files stay whole.
    _ = ctrlc::try_set_handler(|| {
        if ASKED.swap(true, Relaxed) {
            std::process::exit(INTERRUPTED.into());
        }
    });
}

pub fn is_asked() -> bool {
    ASKED.load(Relaxed)
}

/// `kept` says what is left.
pub fn outcome(kept: impl FnOnce() -> String) -> Outcome {
    if is_asked() { Err(Failure::Interrupted(kept())) } else { Ok(()) }
}
