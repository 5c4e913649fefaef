//! Rope against rope.

use std::f64::consts::PI;

use tautline::glam::{DQuat, DVec3, Vec3Swizzles};
use tautline::{Backend, Collider, Error, Options, Scene, Simulation};

use crate::machine;
use crate::support::*;

/// The determinant of a hanging rope's knot, from the crossings in one view of it: 3 for an overhand knot, and 1 for
/// none. It knows nothing of the solver's contacts.
fn determinant(rope: &[DVec3]) -> f64 {
    let (top, bottom) = (rope[0], rope[rope.len() - 1]);
    let closing =
        [bottom - DVec3::Y, bottom + DVec3::new(9.0, -1.0, 0.0), top + DVec3::new(9.0, 1.0, 0.0), top + DVec3::Y, top];
    let view = DQuat::from_rotation_y(0.31) * DQuat::from_rotation_x(0.07);
    let points: Vec<DVec3> = rope.iter().chain(&closing).map(|&point| view * point).collect();
    // Where along the rope each crossing passes under, and where over.
    let mut crossings = Vec::new();
    for (i, j) in (0..points.len() - 1).flat_map(|j| (0..j.saturating_sub(1)).map(move |i| (i, j))) {
        let (a, b, apart) = (points[i + 1] - points[i], points[j + 1] - points[j], points[j] - points[i]);
        let [s, t] = [b, a].map(|other| apart.xy().perp_dot(other.xy()) / a.xy().perp_dot(b.xy()));
        if [s, t].iter().all(|share| (1e-9..1.0 - 1e-9).contains(share)) {
            let (first, second) = (i as f64 + s, j as f64 + t);
            crossings.push(if (apart + t * b - s * a).z > 0.0 { (first, second) } else { (second, first) });
        }
    }
    crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
    // Fox's colouring: at each crossing, twice the arc above equals the two arcs below.
    let count = crossings.len();
    let mut rows = vec![vec![0.0_f64; count]; count];
    for (index, (row, &(_, over))) in rows.iter_mut().zip(&crossings).enumerate() {
        row[crossings.partition_point(|&(under, _)| under < over) % count] += 2.0;
        row[index] -= 1.0;
        row[(index + 1) % count] -= 1.0;
    }
    let mut product = 1.0;
    for pivot in 1..count {
        let best = (pivot..count).max_by(|&a, &b| rows[a][pivot].abs().total_cmp(&rows[b][pivot].abs())).unwrap();
        rows.swap(pivot, best);
        let above = rows[pivot].clone();
        product *= above[pivot];
        for row in &mut rows[pivot + 1..] {
            let factor = row[pivot] / above[pivot];
            row.iter_mut().zip(&above).for_each(|(entry, above)| *entry -= factor * above);
        }
    }
    product.abs().round()
}

#[test]
fn an_overhand_knot_pulled_tight_stays_tied_in_every_frame() {
    let heavy = Simulation::new(&built_in("knot", "rope.0.end_mass=200"), Backend::Cpu).unwrap();
    for mut simulation in on_each_backend(&built_in("knot", "run.duration=0.8")).chain([heavy]) {
        let frames = all_frames(&mut simulation);
        frames.iter().for_each(|state| assert_eq!(determinant(state.positions()), 3.0, "{simulation:?}"));
        let last = frames.last().unwrap().positions();
        let taken_up = length(last) - last[0].distance(last[last.len() - 1]);
        assert!((0.06..0.13).contains(&taken_up), "a tight knot takes ten diameters, not {taken_up} m");
    }
}

#[test]
fn without_self_collision_it_falls_through_itself() {
    let scene = built_in("knot", "world.self_collision=false");
    assert_eq!(determinant(state_at(&mut Simulation::new(&scene, Backend::Cpu).unwrap(), 0.8).positions()), 1.0);
}

#[test]
fn a_dropped_rope_piles_up_and_comes_to_rest() {
    let mut scene = alone(cord([0.0, 0.02, 0.0], [0.01, 0.8, 0.005], 50).radius(0.006).friction(0.6));
    scene.set_self_collision(true).add(Collider::plane([0.0; 3], [0.0, 1.0, 0.0]).friction(0.8));
    for mut simulation in on_each_backend(&scene) {
        let state = state_at(&mut simulation, 1.8);
        let points = state.positions();
        assert!(points.iter().any(|point| point.y > 0.015), "nothing lies on anything: {simulation:?}");
        assert!(top_speed(&state) < 0.02, "{simulation:?} moves at {}", top_speed(&state));
        for (index, point) in points.iter().enumerate() {
            assert!(points.iter().skip(index + 3).all(|other| other.distance(*point) > 0.0108), "{simulation:?}");
        }
    }
}

#[test]
fn a_rope_across_two_sloping_ones_sticks_or_slides_by_their_friction() {
    let (sine, cosine) = 0.3_f64.sin_cos();
    let (down, up) = (DVec3::new(cosine, -sine, 0.0), DVec3::new(sine, cosine, 0.0));
    for friction in [0.35, 0.1] {
        let rail = cord(-down - DVec3::Z * 0.2, down - DVec3::Z * 0.2, 1).pin_ends().repeat(2, [0.0, 0.0, 0.4]);
        let mut scene = alone(rail.friction(friction));
        let rider = cord(up * 0.01 - DVec3::Z * 0.3, up * 0.01 + DVec3::Z * 0.3, 1);
        scene.set_self_collision(true).add(rider.friction(friction));
        for mut simulation in on_each_backend(&scene) {
            let exact = 0.5 * G * (sine - friction * cosine).max(0.0) * 0.25;
            let slid = state_at(&mut simulation, 0.5).positions()[4].dot(down);
            assert_near(slid, exact, 1e-4 + 0.02 * exact, (friction, &simulation));
        }
    }
}

#[test]
fn too_many_contacts_grow_the_list_on_the_cpu_and_are_reported_by_the_device() {
    let mut scene = Scene::new();
    scene.set_self_collision(true).add(cord([0.0; 3], [1.0, 0.0, 0.0], 1).name("rail").pin_ends());
    scene.add(cord([0.02, 0.01, -0.01], [0.02, 0.01, 0.01], 1).repeat(40, [0.024, 0.0, 0.0]));
    let state = state_at(&mut Simulation::new(&scene, Backend::Cpu).unwrap(), 0.2);
    assert!(state.positions()[2..].iter().all(|point| point.y > 0.009));
    let Some(gpu) = machine::gpu() else { return };
    let mut simulation = Simulation::new(&scene, Options::new(Backend::Gpu).gpu(gpu)).unwrap();
    let error = simulation.step().and_then(|()| simulation.finish()).unwrap_err();
    assert!(
        matches!(&error, Error::Rope(fault) if fault.rope.contains("rail") && fault.cause.contains("more contacts"))
    );
}

#[test]
fn a_light_rope_does_not_stretch_under_a_heavy_one_that_lies_on_it() {
    let mut scene = alone(cord([-0.5, 0.0, 0.0], [0.5, 0.0, 0.0], 21).length(1.05).pin_ends());
    scene.set_self_collision(true).add(cord([0.0, 0.03, -0.5], [0.0, 0.03, 0.5], 21).start_mass(100.0).end_mass(100.0));
    for mut simulation in on_each_backend(&scene) {
        let state = state_at(&mut simulation, 0.7);
        assert!(state.positions()[32].y > -0.2, "it fell through: {simulation:?}");
        assert!(simulation.measure(&state).unwrap().rope_error < 1e-3, "{simulation:?}");
    }
}

#[test]
fn a_rope_winched_until_it_is_thicker_than_its_segments_does_not_fight_itself() {
    let mut scene = Scene::new();
    let rope =
        scene.set_self_collision(true).add(cord([0.0; 3], [0.0, -0.4, 0.0], 10).radius(0.01).end_mass(1.0).pin(0));
    let mut simulation = Simulation::new(&scene, Backend::Cpu).unwrap();
    for frame in 1..=66 {
        let done = (1.0 - (PI * f64::from(frame.min(60)) / 60.0).cos()) / 2.0;
        simulation.winch(rope, 0.4 - 0.3 * done).and_then(|()| simulation.step()).unwrap();
    }
    let state = simulation.read().unwrap();
    assert_near(state.positions()[10].y, -0.1, 1e-4, "the depth");
    assert_near(simulation.tensions(&state).unwrap()[5].newtons / G, 1.005, 0.01, "the load");
}
