//! Three equations between two sides, by an augmented Lagrangian. With **f** the force on the first side, **e** how far
//! the steps are from satisfying it, and ρ a penalty, the trial force is **f** − ρ**e**.
//!
//! A contact holds outright along its normal while that presses, and by friction in its plane. A joint holds outright square
//! to its axis, and along that as far as its strength goes. The twin of `shaders/bodies/constraint.wgsl`.

use glam::{DMat3, DVec3};

/// What one body's two nodes add to a constraint's measure: `linear` times the centre's step, and `turning` times the
/// rotation node's plus that crossed with `arm`.
#[derive(Clone, Copy, Default)]
pub struct Lever {
    /// The centre's, if it is a body.
    pub node: Option<u32>,
    pub linear: f64,
    pub turning: f64,
    pub arm: DVec3,
}

#[derive(Clone, Copy, Default)]
pub struct Constraint {
    pub key: [u32; 2],
    pub is_joint: bool,
    /// Its measure is the motion of the first side less that of the second. The first may be some particles, with weights.
    pub particles: [(u32, f64); 3],
    pub count: usize,
    pub levers: [Lever; 2],
    /// What a collider's motion adds to the measure in a substep.
    pub carried: DVec3,
    /// A contact's normal, or a joint's axis if it has one.
    pub normal: DVec3,
    /// Coulomb's μ, or a joint's strength in N.
    pub limit: f64,
    /// How far it may move in a substep before it reaches that limit, in m.
    pub creep: f64,
    /// The penalty under no load, in N/m.
    pub penalty: f64,
    /// Whether that grows with its force. A cloth's particle is free within the solve, so no load comes through it.
    pub bears: bool,
    pub strain: DVec3,
    pub force: DVec3,
    /// Whether it is new, and closing fast; and the speed at which it then rebounds.
    pub strikes: bool,
    pub rebound: f64,
    /// If it is lively: how far a blow or its rebound takes it in the substep, in m; and while it has no force, one over its gap.
    pub blow: f64,
    pub nearness: f64,
    /// As this iteration has it: its force, and the stiffness with which that falls.
    pub trial: DVec3,
    pub stiffness: DMat3,
}

pub fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

impl Lever {
    /// The force on its rotation node.
    #[inline(always)]
    pub fn torque(&self, force: DVec3) -> DVec3 {
        self.turning * force + self.arm.cross(force)
    }
}

impl Constraint {
    #[inline(always)]
    pub fn measure(&self, step: impl Fn(usize) -> DVec3) -> DVec3 {
        let mut sum = DVec3::ZERO;
        self.particles[..self.count].iter().for_each(|&(node, weight)| sum += weight * step(node as usize));
        for lever in &self.levers {
            if let Some(node) = lever.node {
                let turn = step(node as usize + 1);
                sum += lever.linear * step(node as usize) + lever.turning * turn + turn.cross(lever.arm);
            }
        }
        sum
    }

    /// Adds what a force on its first side is on each node.
    #[inline(always)]
    pub fn spread(&self, force: DVec3, sums: &mut [DVec3]) {
        self.particles[..self.count].iter().for_each(|&(node, weight)| sums[node as usize] += weight * force);
        for lever in &self.levers {
            if let Some(node) = lever.node {
                sums[node as usize] += lever.linear * force;
                sums[node as usize + 1] += lever.torque(force);
            }
        }
    }

    /// The part of a vector in the directions in which it holds outright.
    #[inline(always)]
    pub fn hard(&self, vector: DVec3) -> DVec3 {
        let along = self.normal * self.normal.dot(vector);
        if self.is_joint { vector - along } else { along }
    }

    /// Finds its trial force and its stiffness at some penalty, and returns whether it acts. The stiffness along a slip
    /// vanishes only as the force comes round to it, or Newton's method would leap from slipping one way to the other.
    #[inline(always)]
    pub fn linearise(&mut self, penalty: f64) -> bool {
        let trial = self.force - penalty * self.strain;
        let (hard, along) = (self.hard(trial), outer(self.normal, self.normal));
        if !self.is_joint && self.force == DVec3::ZERO && hard.dot(self.normal) <= 0.0 {
            return false;
        }
        let limit = if self.is_joint { self.limit } else { self.limit * self.force.dot(self.normal).max(0.0) };
        let (soft, size) = (trial - hard, (trial - hard).length());
        let (kept, eased) = match size < limit + penalty * self.creep {
            true => (1.0 - penalty * self.creep / (limit + penalty * self.creep), 0.0),
            false if limit == 0.0 => (0.0, 0.0),
            false => (limit / size, (self.force.dot(soft) / (size * limit)).clamp(0.0, 1.0) / (size * size)),
        };
        let [on_normal, square] = if self.is_joint { [kept, 1.0] } else { [1.0, kept] };
        self.trial = hard + soft * kept;
        self.stiffness =
            (DMat3::IDENTITY * square + along * (on_normal - square) - outer(soft, soft * (eased * kept))) * penalty;
        true
    }

    /// Its force once its measure has changed.
    #[inline(always)]
    pub fn corrected(&self, change: DVec3) -> DVec3 {
        let force = self.trial - self.stiffness * change;
        let (hard, pressing) = (self.hard(force), force.dot(self.normal));
        match self.is_joint {
            true => hard + (force - hard).clamp_length_max(self.limit),
            false if pressing > 0.0 => hard + (force - hard).clamp_length_max(self.limit * pressing),
            false => DVec3::ZERO,
        }
    }
}
