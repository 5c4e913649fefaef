//! Cutting ropes and cloth with blades.

use glam::DVec3;

use super::Simulation;
use crate::error::Result;
use crate::model::islands::Disturbance;
use crate::scene::{Cloth, Constraint, Handle, check};

impl Simulation {
    /// Parts each of a cloth's threads that now passes through a blade: a triangle, with its corners in m. Returns
    /// how many that were. It waits for the backend, and sets it up again if there were any.
    pub fn cut_cloth(&mut self, cloth: Handle<Cloth>, blade: [impl Into<DVec3>; 3]) -> Result<usize> {
        cloth.get(&self.scene)?;
        pollster::block_on(self.sever(&[blade.map(Into::into)], Some(cloth.index)))
    }

    /// The same for all ropes and cloths, and for any number of blades.
    pub fn cut_through(&mut self, blades: &[[DVec3; 3]]) -> Result<usize> {
        pollster::block_on(self.cut_through_async(blades))
    }

    /// [`cut_through`](Self::cut_through), for callers that have an executor of their own.
    pub async fn cut_through_async(&mut self, blades: &[[DVec3; 3]]) -> Result<usize> {
        self.sever(blades, None).await
    }

    async fn sever(&mut self, blades: &[[DVec3; 3]], only_cloth: Option<usize>) -> Result<usize> {
        blades.as_flattened().iter().try_for_each(|&corner| check::vector("blade", corner, "m"))?;
        let state = self.read_async().await?;
        let is_hit = |first: usize, constraint: &Constraint| {
            blades.iter().any(|&blade| pierces(constraint.ends.map(|end| state.positions[first + end]), blade))
        };
        let constraints =
            self.scene.constraints().enumerate().filter(|(number, _)| only_cloth.is_none() && state.is_intact(*number));
        let segments: Vec<_> = constraints
            .filter_map(|(number, constraint)| Some((constraint.rope.filter(|_| is_hit(0, &constraint))?, number)))
            .collect();
        // Each with its cloth, its number in that, and its number among all.
        let (mut threads, mut number) = (Vec::new(), self.scene.first_thread());
        for (index, (first, cloth)) in self.scene.placed_cloths().enumerate() {
            for (own, constraint) in cloth.constraints().enumerate() {
                let chosen = only_cloth.is_none_or(|only| only == index) && state.is_intact(number);
                threads.extend((chosen && is_hit(first, &constraint)).then_some((index, own, number)));
                number += 1;
            }
        }
        if !threads.is_empty() || segments.iter().any(|&(rope, _)| !self.scene.ropes[rope].cut) {
            self.change(Disturbance::Pushed, |scene| {
                segments.iter().for_each(|&(rope, _)| scene.ropes[rope].cut = true);
                threads.iter().for_each(|&(cloth, own, _)| scene.cloths[cloth].cuts.push(own));
                scene.cloths.iter_mut().for_each(|cloth| cloth.cuts.sort_unstable());
                Ok(())
            })?;
        }
        self.disturb(if threads.is_empty() && segments.is_empty() { Disturbance::None } else { Disturbance::Pushed })?;
        self.pending.cuts = segments.iter().map(|it| it.1).chain(threads.iter().map(|it| it.2)).collect();
        self.finish_async().await?;
        Ok(segments.len() + threads.len())
    }
}

/// A particle that lies in the blade's plane counts as behind it, so that a cut along a row still parts the cloth.
fn pierces([from, to]: [DVec3; 2], [a, b, c]: [DVec3; 3]) -> bool {
    let normal = (b - a).cross(c - a);
    let [before, after] = [from, to].map(|end| (end - a).dot(normal));
    let point = from.lerp(to, before / (before - after));
    (before > 0.0) != (after > 0.0)
        && [[a, b], [b, c], [c, a]].iter().all(|&[p, q]| (q - p).cross(point - p).dot(normal) >= 0.0)
}
