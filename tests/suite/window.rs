//! The real window, driven by real keys and a real mouse, and judged by what is on the screen.

use std::fs;

use tautline::SceneFile;

use crate::desktop::{Desktop, until};
use crate::support::*;

fn is_alarm(pixel: [u8; 3]) -> bool {
    pixel.iter().zip([110, 26, 36]).all(|(channel, exact)| channel.abs_diff(exact) < 3)
}

fn is_pin([red, green, blue]: [u8; 3]) -> bool {
    red > 140 && green < red / 2 - 15 && blue < red / 2
}

fn sag(balls: &[[f64; 2]]) -> f64 {
    let heights = || balls.iter().map(|ball| ball[1]);
    heights().fold(0.0, f64::max) - heights().fold(1.0, f64::min)
}

#[test]
fn the_main_job_shows_a_rope_falling_on_a_sphere_and_obeys_keys_and_mouse() {
    let Some(mut desktop) = Desktop::open("") else { return };
    assert!(desktop.title().contains("gpu"), "{}", desktop.title());
    desktop.wait_for_balls("a fallen rope", |balls| balls.len() == 19 && sag(balls) > 0.15);
    assert_eq!(desktop.see(is_blue).len(), 1);

    desktop.xdotool("key space r");
    desktop.wait_for_picture("t = 0.000 s · paused");
    let level = desktop.wait_for_balls("a level rope", |balls| balls.len() == 19 && sag(balls) < 0.03);
    assert!(level[9][1] < desktop.see(is_blue)[0][1] - 0.2, "the sphere waits below");

    desktop.xdotool("key --repeat 15 s");
    desktop.wait_for_picture("t = 0.250 s · paused");
    let stepped = desktop
        .wait_for_balls("a rope that has dropped", |balls| balls.len() == 19 && balls[9][1] > level[9][1] + 0.03);

    let width = |balls: &[[f64; 2]]| balls[balls.len() - 1][0] - balls[0][0];
    desktop.xdotool("mousemove 600 600 click --repeat 2 5");
    let small =
        desktop.wait_for_balls("a smaller rope", |balls| balls.len() == 19 && width(balls) < 0.8 * width(&stepped));
    desktop.xdotool("mousedown 1 mousemove 550 600 mousemove 480 600 mouseup 1");
    desktop.wait_for_balls("a rope seen from the side", |balls| balls.len() > 5 && width(balls) < 0.8 * width(&small));
    assert!(desktop.title().contains("t = 0.250 s"), "it stayed paused");
    desktop.xdotool("key f mousemove 600 600 mousedown 3 mousemove 600 528 mouseup 3");
    desktop.wait_for_balls("a rope a tenth higher", |balls| {
        balls.len() == 19 && (stepped[9][1] - balls[9][1] - 0.1).abs() < 0.01
    });

    desktop.xdotool("key minus minus");
    desktop.wait_for_title("speed ×0.25");
    assert_eq!(desktop.quit("Escape"), Some(0));
}

#[test]
fn a_resized_window_is_filled_and_a_blow_up_pauses_it() {
    let arguments = "view rope-sphere --paused --backend cpu --substeps 1 --set rope.0.spring_stiffness=1e7";
    let Some(mut desktop) = Desktop::open(arguments) else { return };
    desktop.xdotool(&format!("windowunmap --sync {0} windowmap --sync {0} windowsize {0} 9 9", desktop.window));
    desktop.xdotool(&format!("windowsize {0} 640 400 windowfocus --sync {0} key h", desktop.window));
    desktop.wait_for_balls("the whole rope in the left half", |balls| balls.len() == 19 && balls[18][0] < 0.5);
    desktop.xdotool("key space");
    desktop.wait_for_title("blew up");
    until("the explanation", || desktop.see(is_alarm).pop());
    assert_eq!(desktop.quit("q"), Some(1));
}

#[test]
fn a_pendulum_is_posed_by_hand_and_a_ball_is_dragged_and_pinned() {
    let Some(desktop) = Desktop::open("view pendulum --paused --backend cpu --set view.yaw=0") else { return };
    let (bob, pivot) = (desktop.wait_for_balls("a bob", |balls| balls.len() == 1)[0], desktop.see(is_pin)[0]);
    let mirrored = [2.0 * pivot[0] - bob[0], bob[1]];
    desktop.move_to(bob);
    desktop.xdotool("mousedown 1");
    desktop.move_to(mirrored);
    desktop.wait_for_balls("a bob on the other side", |balls| {
        // The ring that marks what is held divides it in two.
        !balls.is_empty() && balls.iter().all(|ball| (ball[0] - mirrored[0]).abs() < 0.02)
    });
    desktop.xdotool("mouseup 1");
    assert!(desktop.title().contains("t = 0.000 s · paused"), "{}", desktop.title());

    let Some(desktop) = Desktop::open("view rope-sphere --paused") else { return };
    let level = desktop.wait_for_balls("a level rope", |balls| balls.len() == 19);
    desktop.xdotool("key p");
    desktop.move_to(level[3]);
    desktop.xdotool("click 1");
    desktop.wait_for_balls("one ball fewer, since a pin is red", |balls| balls.len() == 18);
    desktop.xdotool("key g");
    desktop.move_to(level[12]);
    desktop.xdotool("mousedown 1");
    desktop.move_to([level[12][0], level[12][1] - 0.1]);
    desktop.xdotool("key space");
    until("two seconds", || ["t = 0.", "t = 1."].iter().all(|early| !desktop.title().contains(early)).then_some(()));
    desktop.wait_for_balls("a ball that is held up", |balls| balls.iter().any(|ball| ball[1] < level[12][1] - 0.07));
    assert!(desktop.see(is_pin).iter().any(|pin| (pin[0] - level[3][0]).hypot(pin[1] - level[3][1]) < 0.005));
}

#[test]
fn a_stroke_cuts_a_rope_and_a_collider_is_dragged() {
    // The sphere is sticky, and so is kept clear of the falling rope.
    let aside = "--set collider.0.radius=0.5 --set collider.0.center=[0.3,-3,-1]";
    let Some(desktop) = Desktop::open(&format!("view rope-sphere --paused --backend cpu {aside}")) else { return };
    let (level, sphere) = (desktop.wait_for_balls("a level rope", |balls| balls.len() == 19), desktop.see(is_blue)[0]);
    desktop.xdotool("key c");
    for ball in [0, 17] {
        let x = level[ball][0].midpoint(level[ball + 1][0]);
        desktop.move_to([x, level[ball][1] - 0.05]);
        desktop.xdotool("mousedown 1");
        desktop.move_to([x, level[ball][1] + 0.05]);
        desktop.xdotool("mouseup 1");
    }
    desktop.wait_for_title("implicit");
    desktop.xdotool("key g space");
    desktop.move_to(sphere);
    desktop.xdotool("mousedown 1");
    desktop.move_to([sphere[0] + 0.25, sphere[1]]);
    until("a ball further right", || desktop.see(is_blue).into_iter().find(|now| now[0] > sphere[0] + 0.23));
    desktop.wait_for_balls("only the two end balls", |balls| balls.len() == 2);
}

#[test]
fn the_backend_and_the_integrator_change_in_mid_run_and_the_reference_is_overlaid() {
    let Some(desktop) = Desktop::open("view rope-sphere --paused --backend gpu") else { return };
    desktop.xdotool("key --repeat 30 s");
    desktop.wait_for_picture("gpu · verlet · t = 0.500 s");
    let before = desktop.wait_for_balls("a fallen rope", |balls| balls.len() == 19 && sag(balls) > 0.05);
    desktop.xdotool("key b i");
    desktop.wait_for_title("cpu · midpoint · t = 0.500 s");
    desktop.xdotool("key s");
    desktop.wait_for_title("t = 0.517 s");
    desktop.wait_for_balls("the same rope a frame on", |balls| {
        balls.len() == 19 && (0.002..0.02).contains(&(balls[9][1] - before[9][1]))
    });
    let is_mint = |[red, green, _]: [u8; 3]| green > 230 && red < green - 100;
    assert!(desktop.see(is_mint).is_empty());
    desktop.xdotool("key v s");
    until("an overlay on the rope", || desktop.see(is_mint).into_iter().find(|at| (at[1] - before[9][1]).abs() < 0.08));
}

#[test]
fn a_saved_file_is_reloaded_a_broken_one_is_explained_and_a_dropped_one_opens() {
    let (folder, text) = (tempfile::tempdir().unwrap(), SceneFile::built_in("rope-sphere").unwrap().text().to_string());
    let path = folder.path().join("mine.toml");
    fs::write(&path, &text).unwrap();
    let Some(desktop) = Desktop::open_in(folder, "view mine.toml --paused --backend cpu", 1) else { return };
    desktop.wait_for_balls("19 balls", |balls| balls.len() == 19);
    fs::write(&path, text.replace("particles = 21", "particles = 11")).unwrap();
    desktop.wait_for_balls("9 balls", |balls| balls.len() == 9);

    fs::write(&path, text.replace("particles = 21", "particles = ")).unwrap();
    until("the error", || desktop.see(is_alarm).pop());
    desktop.xdotool("key --repeat 30 s");
    desktop.wait_for_title("t = 0.500 s · paused · speed ×1 · error");
    desktop.wait_for_balls("the last good rope, fallen", |balls| balls.len() == 9 && sag(balls) > 0.03);
    fs::write(&path, &text).unwrap();
    desktop.wait_for_balls("19 balls again", |balls| balls.len() == 19);
    assert!(desktop.see(is_alarm).is_empty());

    let other = desktop.folder.path().join("other.toml");
    fs::write(&other, SceneFile::built_in("spring").unwrap().text()).unwrap();
    desktop.drop_file(&other);
    desktop.wait_for_title("other.toml");
    desktop.wait_for_balls("a weight", |balls| balls.len() == 1);
}

#[test]
fn a_kernel_is_reloaded_when_it_is_saved_and_a_broken_one_is_explained() {
    let (folder, template) = (tempfile::tempdir().unwrap(), tautline::Kernel::TEMPLATE);
    let path = folder.path().join("mine.wgsl");
    fs::write(&path, template).unwrap();
    let Some(desktop) = Desktop::open_in(folder, "view rope-sphere --paused --kernel mine.wgsl", 1) else { return };
    desktop.xdotool("key --repeat 6 s");
    desktop.wait_for_title("t = 0.100 s");
    fs::write(&path, template.replace("normalize", "normalise")).unwrap();
    desktop.wait_for_title("t = 0.100 s · paused · speed ×1 · error");

    // A pull that grows with every stretch, and the wrong way.
    fs::write(&path, template.replace("return (", "return -1000.0 * (")).unwrap();
    desktop.wait_for_title("t = 0.000 s");
    desktop.xdotool("key space");
    until("the blow-up", || desktop.see(is_alarm).pop());
}

#[test]
fn the_panel_s_buttons_and_sliders_work_on_a_dense_screen_and_their_settings_are_saved() {
    let folder = tempfile::tempdir().unwrap();
    let Some(desktop) = Desktop::open_in(folder, "view spring --paused --backend cpu --trails", 2) else { return };
    desktop.xdotool(&format!("windowsize {} 1280 720", desktop.window));
    until("the scene beside the panel", || desktop.see(is_pin).into_iter().find(|pin| pin[0] > 0.5));
    desktop.xdotool("mousemove 176 85 click 1");
    desktop.wait_for_title("t = 0.017 s");
    desktop.xdotool("mousemove 190 689 mousedown 1");
    let saved = until("a file with stronger gravity", || {
        desktop.xdotool("key ctrl+s");
        let files =
            fs::read_dir(desktop.folder.path()).unwrap().filter_map(|it| SceneFile::open(it.unwrap().path()).ok());
        files.filter(|file| file.text().contains("gravity")).find_map(|file| file.scene().ok())
    });
    assert!(saved.appearance().trails && saved.particle_count() == 2 && saved.down().y == -1.0);
    assert!(desktop.title().contains("t = 0.017 s"), "the run went on from where it was");
}

#[test]
fn the_view_turns_while_one_frame_takes_minutes() {
    let heavy = "view rope-sphere --paused --backend reference --substeps 1000000 --particles 420 --set run.duration=0";
    let Some(desktop) = Desktop::open(heavy) else { return };
    let lowest = || desktop.see(is_blue).into_iter().max_by(|a, b| a[1].total_cmp(&b[1]));
    let ball = until("a ball", || lowest().filter(|at| at[1] > 0.5));
    desktop.xdotool("key --repeat 50 s mousemove 400 600 mousedown 3 mousemove 528 600 mouseup 3");
    until("a ball further right", || lowest().filter(|now| now[0] > ball[0] + 0.08));
    assert!(!desktop.title().contains("t = 0.833"), "the steps are still under way");
}
