//! What the renderer draws can be found again in its pixels.

use tautline::{Backend, Camera, Collider, Options, Particle, Picture, Renderer, Scene, Simulation};

use crate::machine;
use crate::support::*;

pub fn picture(scene: &Scene, options: impl Into<Options>, time: f64, size: [u32; 2]) -> Option<Picture> {
    let gpu = machine::gpu()?;
    let mut simulation = Simulation::new(scene, options).unwrap();
    state_at(&mut simulation, time);
    let camera = Camera::framing(scene).unwrap();
    Some(Renderer::new(gpu, &simulation).unwrap().picture(&mut simulation, &camera, size).unwrap())
}

pub fn found(picture: &Picture, colour: fn([u8; 3]) -> bool) -> Vec<[f64; 2]> {
    patches(picture.pixels(), picture.size()[0] as usize, colour)
}

#[test]
fn the_whole_rope_shows_as_separate_balls_above_the_sphere_at_any_shape_of_picture() {
    let scene = Scene::built_in("rope-sphere").unwrap();
    for size in [[640, 360], [501, 900], [1500, 300]] {
        let Some(picture) = picture(&scene, Backend::Cpu, 0.0, size) else { return };
        let (balls, spheres) = (found(&picture, is_amber), found(&picture, is_blue));
        assert_eq!((balls.len(), spheres.len()), (19, 1), "at {size:?}");
        assert!(balls.iter().all(|ball| ball[1] < spheres[0][1] - 0.1 && (0.05..0.95).contains(&ball[0])), "{balls:?}");
    }
}

#[test]
fn each_backend_draws_the_same_fallen_rope() {
    let scene = Scene::built_in("rope-sphere").unwrap();
    let Some(start) = picture(&scene, Backend::Cpu, 0.0, [640, 360]) else { return };
    let fallen: Vec<_> =
        backends().map(|options| found(&picture(&scene, options, 0.7, [640, 360]).unwrap(), is_amber)).collect();
    for balls in &fallen {
        assert!(balls.len() == 19 && balls[5][1] > found(&start, is_amber)[5][1] + 0.2, "{balls:?}");
        balls.iter().zip(&fallen[0]).for_each(|(ball, same)| assert_near(ball[1], same[1], 0.003, "height"));
    }
}

#[test]
fn a_sphere_hides_what_is_behind_it_and_not_what_is_before_it() {
    for (z, seen) in [(1.3, 1), (-1.3, 0)] {
        let mut scene = Scene::new();
        scene.set_gravity([0.0; 3]).add(Collider::sphere([0.0; 3], 1.0).sticky());
        scene.add(Particle::at([0.0, 0.0, z]).radius(0.1));
        let Some(picture) = picture(&scene, Backend::Cpu, 0.0, [300, 300]) else { return };
        assert_eq!(found(&picture, is_amber).len(), seen);
    }
}

#[test]
fn a_ball_is_lit_from_above_and_its_edge_is_smoothed() {
    let mut scene = Scene::new();
    scene.set_gravity([0.0; 3]).add(Particle::at([0.0; 3]).radius(1.0));
    let Some(picture) = picture(&scene, Backend::Cpu, 0.0, [200, 200]) else { return };
    let red = |x: usize, y: usize| u32::from(picture.pixels()[200 * y + x][0]);
    assert!(red(100, 50) > red(100, 170) + 60);
    let blended = |&y: &usize| {
        let edge = (0..100).find(|&x| red(x, y) > red(0, y) + 10).unwrap();
        red(edge, y) + 15 < red(edge + 1, y)
    };
    assert!((25..75).filter(blended).count() > 15);
}

#[test]
fn a_picture_of_no_size_or_of_another_scene_is_refused() {
    let Some(gpu) = machine::gpu() else { return };
    let scene = Scene::built_in("rope-sphere").unwrap();
    let [mut own, mut other] =
        [&scene, &scene.resized(42).unwrap()].map(|scene| Simulation::new(scene, Backend::Cpu).unwrap());
    let (mut renderer, camera) = (Renderer::new(gpu, &own).unwrap(), Camera::framing(&scene).unwrap());
    assert!(renderer.picture(&mut own, &camera, [0, 10]).is_err());
    assert!(renderer.picture(&mut other, &camera, [10, 10]).is_err());
    assert!(renderer.picture(&mut own, &camera, [1, 1]).is_ok());
}

fn is_green([red, green, blue]: [u8; 3]) -> bool {
    green > 80 && f32::from(green) > 1.5 * f32::from(red) && green > blue
}

/// Where the pixels of a colour are, as columns and rows.
fn pixels_of(picture: &Picture, colour: impl Fn([u8; 3]) -> bool) -> Vec<[f64; 2]> {
    let width = picture.size()[0] as usize;
    let matching = picture.pixels().iter().enumerate().filter(|(_, pixel)| colour(**pixel));
    matching.map(|(at, _)| [(at % width) as f64, (at / width) as f64]).collect()
}

#[test]
fn a_spring_is_drawn_as_a_coil_and_a_rod_as_a_line() {
    let is_steel = |[red, _, blue]: [u8; 3]| red > 90 && blue >= red;
    let width = |scene: &Scene| {
        let columns: Vec<f64> =
            pixels_of(&picture(scene, Backend::Cpu, 0.0, [400, 400])?, is_steel).iter().map(|at| at[0]).collect();
        Some(columns.iter().copied().fold(0.0, f64::max) - columns.iter().copied().fold(400.0, f64::min))
    };
    let (Some(coil), Some(rod)) = (width(&built_in("spring", "")), width(&built_in("pendulum", "rod.0.angle=0")))
    else {
        return;
    };
    assert!((1.0..8.0).contains(&rod) && coil > 15.0, "rod {rod}, coil {coil}");
}

#[test]
fn a_cart_is_tilted_to_the_piece_that_it_is_on_by_every_backend() {
    let scene = built_in("cart", "track.0.points=[[0,3,0],[4,0,0],[8,3,0]] track.0.friction=0");
    for options in backends() {
        let tilt = |time: f64| {
            let body = pixels_of(&picture(&scene, options.clone(), time, [800, 450])?, is_green);
            let mean = [0, 1].map(|axis| body.iter().map(|at| at[axis]).sum::<f64>() / body.len() as f64);
            let moment = |a: usize, b: usize| body.iter().map(|at| (at[a] - mean[a]) * (at[b] - mean[b])).sum::<f64>();
            Some((2.0 * moment(0, 1)).atan2(moment(0, 0) - moment(1, 1)).to_degrees() / 2.0)
        };
        let (Some(down), Some(up)) = (tilt(0.8), tilt(1.8)) else { return };
        assert_near(down, 37.0, 12.0, "going down");
        assert_near(up, -37.0, 12.0, "going up");
    }
}

#[test]
fn a_sphere_that_serves_as_a_floor_does_not_shrink_the_rope() {
    let scene = built_in("rope-sphere", "collider.0.center=[0,-1003,0] collider.0.radius=1000");
    let Some(picture) = picture(&scene, Backend::Cpu, 0.0, [640, 360]) else { return };
    assert_eq!(found(&picture, is_amber).len(), 19);
}
