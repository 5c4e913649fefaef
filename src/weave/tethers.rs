//! How far each particle of a cloth that does not stretch can get from its nearest pins.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Bead;
use super::needs::Neighbours;
use crate::scene::Scene;

/// Its reach is the shortest way along threads. A straight line would be too short, and keep the cloth from shearing.
#[derive(Clone, Copy, Debug)]
pub struct Tether {
    pub pin: usize,
    pub reach: f64,
}

/// Two for each bead, by Dijkstra's search from all pins at once; empty if no cloth has both pins and such threads.
pub fn tethers(scene: &Scene, beads: &[Bead]) -> Vec<[Option<Tether>; 2]> {
    let taut = || scene.placed_cloths().filter(|(_, cloth)| cloth.stretching().is_none());
    let pins: Vec<usize> = (taut().flat_map(|(first, cloth)| first..first + cloth.particle_count()))
        .filter(|&particle| beads[particle].inverse_mass == 0.0)
        .collect();
    if pins.is_empty() {
        return Vec::new();
    }
    let threads = || {
        taut().flat_map(|(first, cloth)| {
            let whole = cloth.lines().enumerate().filter(|(number, _)| cloth.cuts.binary_search(number).is_err());
            whole.map(move |(_, line)| (line.ends.map(|end| first + end), line.law.rest_length))
        })
    };
    let lengths: Vec<f64> = threads().map(|(_, length)| length).collect();
    let neighbours = Neighbours::new(beads.len(), || threads().map(|(ends, _)| ends).enumerate());
    let mut tethers = vec![[None; 2]; beads.len()];
    let open = |slots: &[Option<Tether>; 2], pin: usize| slots[1].is_none() && slots[0].is_none_or(|it| it.pin != pin);
    // Positive numbers have the order of their bits.
    let mut waiting: BinaryHeap<_> = pins.into_iter().map(|pin| Reverse((0, pin, pin))).collect();
    while let Some(Reverse((reach, particle, pin))) = waiting.pop() {
        let (reach, slots) = (f64::from_bits(reach), &mut tethers[particle]);
        if open(slots, pin) {
            slots[usize::from(slots[0].is_some())] = Some(Tether { pin, reach });
            for &[next, thread] in neighbours.around(particle) {
                if beads[next as usize].inverse_mass > 0.0 && open(&tethers[next as usize], pin) {
                    waiting.push(Reverse(((reach + lengths[thread as usize]).to_bits(), next as usize, pin)));
                }
            }
        }
    }
    tethers
}
