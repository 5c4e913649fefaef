//! The twin of `shaders/implicit/riders.wgsl`.

use glam::{Vec2, Vec3};

use super::{Part, apart};
use crate::solver::implicit::packed::layout::{Hook, NO_STOP, Wrap};
use crate::solver::implicit::tuning::RIDER;
use crate::solver::implicit::tuning::single::PASSING;

impl Part<'_> {
    fn ends(&self, node: usize) -> [usize; 2] {
        [self.constants[node].a as usize, self.constants[node].b as usize]
    }

    /// If a rider can go on past one end of a node's segment: the next segment's node, and its far particle.
    fn onward(&self, node: usize, end: usize) -> Option<(usize, usize)> {
        let next = self.guides[node].beyond[end] as usize;
        let is_free = self.states.get(next)?.parted == 0 && self.hook(next).is_none_or(|hook| hook.key & RIDER == 0);
        is_free.then(|| (next, self.ends(next).iter().sum::<usize>() - self.ends(node)[end]))
    }

    pub fn ride(&self, node: usize, key: u32, coefficient: f32) -> Wrap {
        let (rider, ends, length) = ((key ^ RIDER) as usize, self.ends(node), self.iterates[node].rest_length);
        let offsets = ends.map(|end| apart(&self.states[rider], &self.states[end]));
        let [(line_a, reach_a), (line_b, reach_b)] = [0, 1].map(|end| {
            let reach = (PASSING * length + 2.0 * self.iterates[ends[end]].step.distance(self.iterates[rider].step))
                .min(0.45 * length);
            let line = self
                .onward(node, end)
                .map_or(offsets[end] - offsets[1 - end], |(_, far)| apart(&self.states[rider], &self.states[far]));
            (line.normalize_or(Vec3::X), if offsets[end].length() < reach { reach } else { 0.0 })
        });
        let stops = Vec2::from([0, 1].map(|end| self.onward(node, end).map_or(0.0, |_| NO_STOP)));
        Wrap { key, pivot: -offsets[0], coefficient, line_a, reach_a, line_b, reach_b, stops, ..Wrap::default() }
    }

    /// Moves each rider that has passed a particle on to the next segment.
    pub fn pass_on(&mut self) {
        while let Some(at) = self.standing.hooks.iter().position(|hook| hook.passing != 0.0) {
            let end = usize::from(std::mem::take(&mut self.standing.hooks[at].passing) > 0.0);
            let (hook, first) = (self.standing.hooks[at], self.component.first_node);
            let (node, rider) = ((hook.node - first) as usize, self.states[(hook.key ^ RIDER) as usize]);
            let (Some((next, far)), ends) = (self.onward(node, end), self.ends(node)) else { continue };
            let [old, new] = [far, ends[1 - end]].map(|it| apart(&rider, &self.states[it]).normalize_or_zero());
            let [behind, beyond] = [ends[1 - end], far].map(|it| apart(&self.states[ends[end]], &self.states[it]));
            let (other, own) = (self.states[ends[1 - end]], &mut self.states[ends[end]]);
            let turned = |own: Vec3, riders: Vec3, others: Vec3| {
                let straight = own - old * old.dot(own - riders);
                straight - new * new.dot(straight - others)
            };
            let shift = behind - new * (behind.length() + hook.surplus);
            let surplus = beyond.length() - (beyond - shift).length();
            own.remainder += shift;
            own.velocity = turned(own.velocity, rider.velocity, other.velocity);
            own.last_step = turned(own.last_step, rider.last_step, other.last_step);
            own.kick = turned(own.kick, rider.kick, other.kick);
            let friction = if self.ends(next)[end] == ends[end] { -hook.friction } else { hook.friction };
            let (hooks, next) = (&mut self.standing.hooks, first + next as u32);
            hooks.retain(|it| it.node != hook.node && it.node != next);
            hooks.insert(hooks.partition_point(|it| it.node < next), Hook { node: next, friction, surplus, ..hook });
        }
    }
}
