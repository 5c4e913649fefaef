//! How the bindings name parts: by a number among their kind, by a name, or by both kind and number, as in `body.3`.

use tautline::{Anchor, Body, Cloth, Collider, Handle, Invalid, Part, Particle, Result, Rope, Scene, Thing};

/// What a program is given for a part, and can give back.
pub fn label(scene: &Scene, thing: Thing) -> String {
    scene.name_of(thing).ok().flatten().map_or_else(|| thing.to_string(), Into::into)
}

fn unknown(kind: &str, label: &str) -> Invalid {
    Invalid::new("", format!("no {kind} is called `{label}`"))
        .hint("give its `name`, or its kind and its number, as in `body.3`")
}

fn things(scene: &Scene) -> impl Iterator<Item = Thing> {
    let bodies = scene.handles::<Body>().map(Thing::from);
    bodies
        .chain(scene.handles::<Rope>().map(Thing::from))
        .chain(scene.handles::<Cloth>().map(Thing::from))
        .chain(scene.handles::<Collider>().map(Thing::from))
        .chain(scene.handles::<Particle>().map(Thing::from))
}

fn labelled(scene: &Scene, label: &str) -> impl Iterator<Item = Thing> {
    things(scene).filter(move |&it| scene.name_of(it).ok().flatten() == Some(label) || it.to_string() == label)
}

pub fn thing(scene: &Scene, label: &str) -> Result<Thing> {
    Ok(labelled(scene, label).next().ok_or_else(|| unknown("part", label))?)
}

/// `kind` is the name of its table. A negative number counts from the last.
pub fn by_number<T: Part>(scene: &Scene, kind: &str, number: i64) -> Result<Handle<T>> {
    let mut all = scene.handles::<T>();
    let found = match usize::try_from(number) {
        Ok(number) => all.find(|it| it.number() == number),
        Err(_) => usize::try_from(all.len() as i64 + number).ok().and_then(|place| all.nth(place)),
    };
    let hint = || format!("there are {}, numbered from 0 as they were added", scene.handles::<T>().len());
    Ok(found.ok_or_else(|| Invalid::new("", format!("there is no {kind} {number}")).hint(hint()))?)
}

pub fn by_label<T: Part>(scene: &Scene, kind: &str, label: &str) -> Result<Handle<T>> {
    let number = labelled(scene, label).find_map(|it| it.to_string().strip_prefix(kind)?[1..].parse().ok());
    by_number(scene, kind, number.ok_or_else(|| unknown(kind, label))?)
}

/// A body's label, or else a particle's name.
pub fn anchor(scene: &Scene, label: &str) -> Result<Anchor> {
    by_label::<Body>(scene, "body", label).map(Anchor::Body).or_else(|_| scene.find(label).map(Anchor::Point))
}
