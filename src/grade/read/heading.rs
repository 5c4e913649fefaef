//! What the name of a column means.

use super::{Fault, Read};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heading {
    Frame,
    /// It counts substeps, or else frames.
    Step,
    Time,
    Particle,
    /// Of x, y, z, vx, vy and vz, the one of this rank; with a particle's number where each has its own columns.
    Value(usize, Option<usize>),
}

const NAMES: [(Heading, &[&str]); 4] = [
    (Heading::Frame, &["frame", "frames", "frameno", "framenumber", "frameindex", "frameid"]),
    (Heading::Step, &["step", "steps", "substep", "iteration", "iter"]),
    (Heading::Time, &["t", "time", "seconds"]),
    (Heading::Particle, &["particle", "particleid", "particleindex", "node", "vertex", "point", "id"]),
];
const POSITION: [&str; 6] = ["", "p", "r", "pos", "position", "particle"];
const VELOCITY: [&str; 5] = ["v", "pv", "vel", "velocity", "particlev"];
const OTHER_UNITS: [&str; 9] = ["mm", "cm", "km", "ms", "mm/s", "cm/s", "km/h", "ft", "in"];

impl Heading {
    pub fn of(name: &str) -> Option<Self> {
        let letters = String::from_iter(name.chars().filter(|it| it.is_alphabetic())).to_lowercase();
        let particle = String::from_iter(name.chars().filter(char::is_ascii_digit)).parse().ok();
        let named = NAMES.iter().find(|(_, names)| particle.is_none() && names.contains(&&*letters));
        named.map(|&(heading, _)| heading).or_else(|| {
            let (axis, rest) = ["x", "y", "z"].iter().enumerate().find_map(|(axis, name)| {
                let rests = [letters.strip_suffix(name), letters.strip_prefix(name)];
                Some((axis, rests.into_iter().flatten().find(|it| POSITION.contains(it) || VELOCITY.contains(it))?))
            })?;
            Some(Self::Value(if POSITION.contains(&rest) { axis } else { 3 + axis }, particle))
        })
    }
}

pub fn has_positions(headings: &[Option<Heading>]) -> bool {
    (0..2).all(|axis| headings.iter().flatten().any(|it| matches!(*it, Heading::Value(own, _) if own == axis)))
}

/// Takes away whatever stands in brackets, unless it is a particle's number.
pub fn without_units(line: &str) -> Read<String> {
    let mut parts = line.split(['(', '[']);
    let mut bare = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let (inside, rest) = part.split_once([')', ']']).unwrap_or(("", part));
        let name = bare.trim_end().rsplit([',', ';', '\t', ' ']).next().unwrap_or_default();
        if OTHER_UNITS.contains(&&*inside.trim().to_lowercase()) && Heading::of(name).is_some() {
            return Err(Fault::new(format!("the column `{name}` is in {inside}")).hint("write metres and seconds"));
        }
        bare.extend([if inside.parse::<usize>().is_ok() { inside } else { "" }, rest]);
    }
    Ok(bare)
}
