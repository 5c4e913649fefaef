//! The contacts between two pieces as one 6×6 stiffness, so that a face on a face costs a conjugate gradient no more than a
//! point does.

use glam::{DMat3, DVec3};

use super::constraint::Constraint;

pub struct Patch {
    pub key: [u32; 2],
    /// The nodes of the two centres. The second is `None` for a collider.
    nodes: (usize, Option<usize>),
    /// What turns the step of each one's rotation node into an angle.
    scales: [f64; 2],
    /// From the second centre to the first.
    offset: DVec3,
    /// About the first centre: force against step, force against angle, and torque against angle.
    blocks: [DMat3; 3],
}

impl Patch {
    /// An empty one, if a constraint is a contact between two solids. `gyration` gives that of the body with some node.
    pub fn of(contact: &Constraint, gyration: impl Fn(usize) -> f64) -> Option<Self> {
        let [first, second] = contact.levers.map(|it| it.node.map(|node| node as usize));
        let first = first.filter(|_| !contact.is_joint)?;
        let radii = [gyration(first), second.map_or(1.0, gyration)];
        let offset = -contact.levers[1].arm * radii[1] - contact.levers[0].arm * radii[0];
        Some(Self {
            key: contact.key,
            nodes: (first, second),
            scales: radii.map(f64::recip),
            offset,
            blocks: [DMat3::ZERO; 3],
        })
    }

    pub fn add(&mut self, contact: &Constraint) {
        let arm = contact.levers[0].arm / self.scales[0];
        let crossed = |it: DMat3| DMat3::from_cols(arm.cross(it.x_axis), arm.cross(it.y_axis), arm.cross(it.z_axis));
        let between = crossed(contact.stiffness).transpose();
        self.blocks = [self.blocks[0] + contact.stiffness, self.blocks[1] + between, self.blocks[2] + crossed(between)];
    }

    /// Adds its stiffness times some steps.
    #[inline(always)]
    pub fn multiply(&self, step: impl Fn(usize) -> DVec3, sums: &mut [DVec3]) {
        let (&Self { nodes: (first, second), scales, offset, .. }, [linear, between, turning]) = (self, &self.blocks);
        let (mut moved, mut angle) = (step(first), step(first + 1) * scales[0]);
        if let Some(second) = second {
            let its = step(second + 1) * scales[1];
            (moved, angle) = (moved - step(second) - its.cross(offset), angle - its);
        }
        let (force, torque) =
            (*linear * moved + *between * angle, between.transpose_mul_vec3(moved) + *turning * angle);
        sums[first] += force;
        sums[first + 1] += torque * scales[0];
        if let Some(second) = second {
            sums[second] -= force;
            sums[second + 1] -= (torque + offset.cross(force)) * scales[1];
        }
    }
}
