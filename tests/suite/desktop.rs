//! A virtual X server with the real window on it, and the tools that drive it and look at it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{self, ConnectionExt as _};
use x11rb::wrapper::ConnectionExt as _;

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

pub struct Desktop {
    viewer: Running,
    _server: Running,
    /// The window's working folder.
    pub folder: TempDir,
    display: String,
    pub window: String,
}

impl Desktop {
    pub fn open(arguments: &str) -> Option<Self> {
        Self::open_in(tempfile::tempdir().unwrap(), arguments, 1)
    }

    /// `scale` is the screen's pixels to a point.
    pub fn open_in(folder: TempDir, arguments: &str, scale: u32) -> Option<Self> {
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
        let mut viewer = tautline(folder.path(), arguments);
        viewer.env("DISPLAY", &display).env("WINIT_X11_SCALE_FACTOR", scale.to_string()).stderr(Stdio::null());
        let mut desktop =
            Self { viewer: Running(viewer.spawn().unwrap()), _server: server, folder, display, window: String::new() };
        desktop.window =
            until("a window", || Some(desktop.xdotool("search --name Tautline.*t.=")).filter(|id| !id.is_empty()));
        desktop.xdotool(&format!("windowfocus --sync {}", desktop.window));
        Some(desktop)
    }

    pub fn xdotool(&self, arguments: &str) -> String {
        let output = Command::new("xdotool").args(arguments.split(' ')).env("DISPLAY", &self.display).output();
        String::from_utf8_lossy(&output.unwrap().stdout).trim().into()
    }

    /// Presses a key, and returns the exit status.
    pub fn quit(&mut self, key: &str) -> Option<i32> {
        self.xdotool(&format!("key {key}"));
        until("the end", || self.viewer.0.try_wait().unwrap()).code()
    }

    /// Takes shares of the screen's width and height.
    pub fn move_to(&self, [x, y]: [f64; 2]) {
        self.xdotool(&format!("mousemove {:.0} {:.0}", x * WIDTH as f64, y * 720.0));
    }

    /// Plays the part of a file manager in the XDND protocol.
    pub fn drop_file(&self, path: &std::path::Path) {
        let (x, _) = x11rb::connect(Some(&self.display)).unwrap();
        let atom = |name: &str| x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let (source, target, kind) = (x.generate_id().unwrap(), self.window.parse().unwrap(), atom("text/uri-list"));
        let (root, class) = (x.setup().roots[0].root, xproto::WindowClass::INPUT_ONLY);
        x.create_window(0, source, root, 0, 0, 1, 1, 0, class, 0, &Default::default()).unwrap();
        x.set_selection_owner(source, atom("XdndSelection"), x11rb::CURRENT_TIME).unwrap();
        let send =
            |event: [u8; 32]| x.send_event(false, target, xproto::EventMask::NO_EVENT, event).unwrap().check().unwrap();
        let tell =
            |name: &str, words: [u32; 5]| send(xproto::ClientMessageEvent::new(32, target, atom(name), words).into());
        tell("XdndEnter", [source, 5 << 24, kind, 0, 0]);
        tell("XdndPosition", [source, 0, 600 << 16 | 300, 0, atom("XdndActionCopy")]);
        let asked = until("a request", || {
            if let Event::SelectionRequest(it) = x.poll_for_event().unwrap()? { Some(it) } else { None }
        });
        let xproto::SelectionRequestEvent { time, requestor, selection, property, .. } = asked;
        x.change_property8(
            xproto::PropMode::REPLACE,
            requestor,
            property,
            kind,
            format!("file://{}\r\n", path.display()).as_bytes(),
        )
        .unwrap();
        let response_type = xproto::SELECTION_NOTIFY_EVENT;
        send(
            xproto::SelectionNotifyEvent {
                response_type,
                sequence: 0,
                time,
                requestor,
                selection,
                target: kind,
                property,
            }
            .into(),
        );
        tell("XdndDrop", [source, 0, 0, 0, 0]);
        until("the end of the drop", || match x.poll_for_event().unwrap()? {
            Event::ClientMessage(message) => (message.type_ == atom("XdndFinished")).then_some(()),
            _ => None,
        });
    }

    pub fn title(&self) -> String {
        self.xdotool(&format!("getwindowname {}", self.window))
    }

    pub fn wait_for_title(&self, words: &str) {
        until(words, || self.title().contains(words).then_some(()));
    }

    /// A title runs ahead of its picture, so this waits for two more titles. The run must be paused at speed ×1.
    pub fn wait_for_picture(&self, words: &str) {
        self.wait_for_title(words);
        for (key, speed) in [("minus", "×0.5"), ("equal", "×1")] {
            self.xdotool(&format!("key {key}"));
            self.wait_for_title(&format!("speed {speed}"));
        }
    }

    /// The middles of the patches of a colour on the screen.
    pub fn see(&self, colour: fn([u8; 3]) -> bool) -> Vec<[f64; 2]> {
        let dump =
            Command::new("xwd").args(["-root", "-silent"]).env("DISPLAY", &self.display).output().unwrap().stdout;
        // The dump ends with its pixels: blue, green, red and a spare byte.
        let pixels = dump[dump.len() - 4 * WIDTH * 720..].as_chunks().0.iter().map(|&[b, g, r, _]| [r, g, b]);
        patches(&pixels.collect::<Vec<_>>(), WIDTH, colour)
    }

    pub fn wait_for_balls(&self, what: &str, hold: impl Fn(&[[f64; 2]]) -> bool) -> Vec<[f64; 2]> {
        until(what, || Some(self.see(is_amber)).filter(|balls| hold(balls)))
    }
}

pub fn until<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(30));
    }
}
