//! Places the particles that a file gives no position: a bob by its rod's angle, a weight by its spring's stretch,
//! and a cart at the start of its track.

use glam::DVec3;

use super::document::Document;
use super::tables::{Built, needed};
use crate::error::Invalid;
use crate::scene::{Place, Point, Scene, check};

/// A link's order for where its second end goes, and how it moves, relative to its first.
struct Order {
    key: String,
    ends: [Point; 2],
    offset: DVec3,
    push: DVec3,
}

/// The scene must be valid.
pub fn place(document: &Document, scene: &mut Scene) -> Built<()> {
    let mut placed: Vec<bool> = document.particle.iter().map(|particle| particle.position.is_some()).collect();
    for (particle, placed) in scene.particles.iter_mut().zip(&mut placed).filter(|(_, placed)| !**placed) {
        if let Some(track) = particle.track {
            (particle.position, *placed) = (scene.tracks[track.index].points[0], true);
        } else if let Some(rope) = particle.rope.map(|rope| &scene.ropes[rope.index]).filter(|rope| !rope.is_tied()) {
            (particle.position, *placed) = (rope.point(0), true);
        }
    }
    let mut orders = rod_orders(document, scene)?;
    orders.extend(spring_orders(document, scene)?);
    while let Some(next) = orders.iter().position(|order| is_placed(scene, order.ends[0], &placed)) {
        let Order { key, ends: [from, to], offset, push } = orders.remove(next);
        let Some(index) = loose(scene, to).filter(|&index| !placed[index]) else {
            let hint = "this places the second particle in `between`, so leave that particle's `position` out";
            return Err(Invalid::new(key, "its second particle already has a place").hint(hint));
        };
        if let Place::OnRope { .. } = scene.untie(from) {
            scene.move_tied_ends();
        }
        let carried = loose(scene, from).map_or(DVec3::ZERO, |from| scene.particles[from].velocity);
        scene.particles[index].position = scene.start_of(from) + offset;
        scene.particles[index].velocity += carried + push;
        placed[index] = true;
    }
    let Some(index) = placed.iter().position(|placed| !placed) else { return Ok(()) };
    let hint =
        "give `position = [x, y, z]`, or hang it from a placed particle by a rod's `angle` or a spring's `stretch`";
    Err(Invalid::new(format!("particle.{index}"), "`position` is missing").hint(hint))
}

fn loose(scene: &Scene, point: Point) -> Option<usize> {
    match scene.untie(point) {
        Place::Loose(index) => Some(index),
        Place::OnRope { .. } | Place::OnCloth { .. } => None,
    }
}

fn is_placed(scene: &Scene, point: Point, placed: &[bool]) -> bool {
    match scene.untie(point) {
        Place::Loose(index) => placed[index],
        Place::OnCloth { .. } => true,
        Place::OnRope { rope, .. } => scene.ropes[rope].ties.iter().flatten().all(|&tie| is_placed(scene, tie, placed)),
    }
}

fn rod_orders(document: &Document, scene: &Scene) -> Built<Vec<Order>> {
    let mut orders = Vec::new();
    for (index, (table, rod)) in document.rod.iter().zip(&scene.rods).enumerate() {
        let Some((key, [angle, push])) =
            amounts(&format!("rod.{index}"), ("angle", table.angle, "degrees"), table.push)?
        else {
            continue;
        };
        let length = needed("length", rod.length, "a rod that places its particle needs its length")
            .map_err(|missing| missing.within(format_args!("rod.{index}")))?;
        let (sin, cos) = angle.to_radians().sin_cos();
        let (offset, onward) = (scene.down() * cos + scene.across() * sin, scene.across() * cos - scene.down() * sin);
        orders.push(Order { key, ends: rod.ends, offset: offset * length, push: onward * push });
    }
    Ok(orders)
}

fn spring_orders(document: &Document, scene: &Scene) -> Built<Vec<Order>> {
    let mut orders = Vec::new();
    for (index, (table, spring)) in document.spring.iter().zip(&scene.springs).enumerate() {
        let table_key = format!("spring.{index}");
        let Some((key, [stretch, push])) = amounts(&table_key, ("stretch", table.stretch, "m"), table.push)? else {
            continue;
        };
        let hint = "a spring that places its particle needs its rest length";
        let rest_length =
            needed("rest_length", spring.rest_length, hint).map_err(|missing| missing.within(&table_key))?;
        check::positive(&format!("{table_key}.stiffness"), spring.stiffness, "N/m")?;
        let mass = loose(scene, spring.ends[1]).map_or(0.0, |weight| scene.particles[weight].mass);
        let length = rest_length + mass * scene.gravity.length() / spring.stiffness + stretch;
        if length < 0.0 {
            let hint = format!("the spring is {:.4} m long at rest", length - stretch);
            return Err(Invalid::new(key, "would start the weight beyond the spring's other end").hint(hint));
        }
        orders.push(Order { key, ends: spring.ends, offset: scene.down() * length, push: scene.down() * push });
    }
    Ok(orders)
}

/// If a table has either of its two placing keys: one that it has, and both values, a missing one being zero.
fn amounts(
    table: &str,
    (name, amount, unit): (&str, Option<f64>, &str),
    push: Option<f64>,
) -> Built<Option<(String, [f64; 2])>> {
    let (keys, values) =
        ([name, "push"].map(|name| format!("{table}.{name}")), [amount, push].map(Option::unwrap_or_default));
    check::finite(&keys[0], values[0], unit)?;
    check::finite(&keys[1], values[1], "m/s")?;
    Ok(amount.or(push).map(|_| (keys[usize::from(amount.is_none())].clone(), values)))
}
