//! Ctrl-C, SIGTERM and SIGHUP, for the commands that can stop between frames and keep what they have done.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::frontend::failure::{Failure, INTERRUPTED, Outcome};

#[cfg(unix)]
const SIGNALS: [c_int; 3] = [SIGINT, SIGTERM, signal_hook::consts::SIGHUP];
#[cfg(not(unix))]
const SIGNALS: [c_int; 2] = [SIGINT, SIGTERM];

static ASKED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on these only ask the command to stop, and a further Ctrl-C ends it at once. The others do not, since
/// shells and service managers send them twice. It is called once, before any file is started.
pub fn watch() {
    // Without a handler a signal ends it at once, and earlier files stay whole.
    for signal in SIGNALS.into_iter().filter(|&signal| !is_ignored(signal)) {
        if signal == SIGINT {
            _ = flag::register_conditional_shutdown(signal, INTERRUPTED.into(), ASKED.clone());
        }
        _ = flag::register(signal, ASKED.clone());
    }
}

/// As SIGHUP is under `nohup`, and Ctrl-C in a script's background job.
#[cfg(unix)]
#[expect(unsafe_code)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills that in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
fn is_ignored(_: c_int) -> bool {
    false
}

pub fn is_asked() -> bool {
    ASKED.load(Relaxed)
}

/// `kept` says what is left.
pub fn outcome(kept: impl FnOnce() -> String) -> Outcome {
    if is_asked() { Err(Failure::Interrupted(kept())) } else { Ok(()) }
}
