//! The real window, on a virtual X server, driven by real keys and judged by what is on the screen.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::machine;
use crate::support::*;

const WIDTH: usize = 1280;
/// Only a hung window waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

struct Desktop {
    viewer: Running,
    _server: Running,
    display: String,
    window: String,
}

impl Desktop {
    fn open(arguments: &str) -> Option<Self> {
        machine::gpu()?;
        if ["Xvfb", "xdotool", "xwd"].iter().any(|tool| Command::new(tool).arg("-help").output().is_err()) {
            machine::missing("Xvfb, xdotool and xwd");
            return None;
        }
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "1280x720x24"]);
        let mut server = Running(xvfb.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let display =
            format!(":{}", BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap());
        let mut viewer = tautline(&std::env::temp_dir(), arguments);
        viewer.env("DISPLAY", &display).env("WINIT_X11_SCALE_FACTOR", "1").stderr(Stdio::null());
        let mut desktop =
            Self { viewer: Running(viewer.spawn().unwrap()), _server: server, display, window: String::new() };
        desktop.window =
            until("a window", || Some(desktop.xdotool("search --name Tautline.*t.=")).filter(|id| !id.is_empty()));
        desktop.xdotool(&format!("windowfocus --sync {}", desktop.window));
        Some(desktop)
    }

    fn xdotool(&self, arguments: &str) -> String {
        let output = Command::new("xdotool").args(arguments.split(' ')).env("DISPLAY", &self.display).output();
        String::from_utf8_lossy(&output.unwrap().stdout).trim().into()
    }

    fn title(&self) -> String {
        self.xdotool(&format!("getwindowname {}", self.window))
    }

    fn wait_for_title(&self, words: &str) {
        until(words, || self.title().contains(words).then_some(()));
    }

    /// The middles of the patches of a colour on the screen.
    fn see(&self, colour: fn([u8; 3]) -> bool) -> Vec<[f64; 2]> {
        let dump =
            Command::new("xwd").args(["-root", "-silent"]).env("DISPLAY", &self.display).output().unwrap().stdout;
        // The dump ends with its pixels: blue, green, red and a spare byte.
        let pixels = dump[dump.len() - 4 * WIDTH * 720..].as_chunks().0.iter().map(|&[b, g, r, _]| [r, g, b]);
        patches(&pixels.collect::<Vec<_>>(), WIDTH, colour)
    }

    fn wait_for_beads(&self, what: &str, hold: impl Fn(&[[f64; 2]]) -> bool) -> Vec<[f64; 2]> {
        until(what, || Some(self.see(is_amber)).filter(|beads| hold(beads)))
    }
}

fn until<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(30));
    }
}

fn sag(beads: &[[f64; 2]]) -> f64 {
    let heights = || beads.iter().map(|bead| bead[1]);
    heights().fold(0.0, f64::max) - heights().fold(1.0, f64::min)
}

#[test]
fn the_main_job_shows_a_rope_falling_on_a_sphere_and_obeys_keys_and_mouse() {
    let Some(mut desktop) = Desktop::open("") else { return };
    assert!(desktop.title().contains("gpu"), "{}", desktop.title());
    desktop.wait_for_beads("a fallen rope", |beads| beads.len() == 19 && sag(beads) > 0.15);
    assert_eq!(desktop.see(is_blue).len(), 1);

    desktop.xdotool("key space r");
    desktop.wait_for_title("t = 0.000 s · paused");
    let level = desktop.wait_for_beads("a level rope", |beads| beads.len() == 19 && sag(beads) < 0.03);
    assert!(level[9][1] < desktop.see(is_blue)[0][1] - 0.2, "the sphere waits below");

    desktop.xdotool("key --repeat 15 s");
    desktop.wait_for_title("t = 0.250 s · paused");
    let stepped = desktop
        .wait_for_beads("a rope that has dropped", |beads| beads.len() == 19 && beads[9][1] > level[9][1] + 0.03);

    let width = |beads: &[[f64; 2]]| beads[beads.len() - 1][0] - beads[0][0];
    desktop.xdotool("mousemove 600 600 click --repeat 2 5");
    let small =
        desktop.wait_for_beads("a smaller rope", |beads| beads.len() == 19 && width(beads) < 0.8 * width(&stepped));
    desktop.xdotool("mousedown 1 mousemove 550 600 mousemove 480 600 mouseup 1");
    desktop.wait_for_beads("a rope seen from the side", |beads| beads.len() > 5 && width(beads) < 0.8 * width(&small));
    assert!(desktop.title().contains("t = 0.250 s"), "it stayed paused");

    desktop.xdotool("key minus minus");
    desktop.wait_for_title("speed ×0.25");
    desktop.xdotool("key Escape");
    assert!(until("the end", || desktop.viewer.0.try_wait().unwrap()).success());
}

#[test]
fn a_resized_window_is_filled_and_a_blow_up_pauses_it() {
    let arguments = "view rope-sphere --paused --backend cpu --substeps 1 --set rope.0.spring_stiffness=1e7";
    let Some(mut desktop) = Desktop::open(arguments) else { return };
    desktop.xdotool(&format!("windowsize {} 640 400", desktop.window));
    desktop.wait_for_beads("the whole rope in the left half", |beads| beads.len() == 19 && beads[18][0] < 0.5);
    desktop.xdotool("key space");
    desktop.wait_for_title("blew up");
    desktop.xdotool("key q");
    assert_eq!(until("the end", || desktop.viewer.0.try_wait().unwrap()).code(), Some(1));
}
