//! Packs springs, rods and drives, and hangs them on their particles.

use std::collections::BTreeMap;

use super::Model;
use super::layout::{Attachment, Limit, Linkage, Rod, SpringEnd};
use crate::model::precision::NONE;
use crate::model::topology;
use crate::scene::{Drive, Link, RodLink, Scene};
use crate::solver::explicit::step_rules::limit_colours;

/// Every spring that is not a plain rope segment, once from each end, sorted by that end's particle.
pub fn spring_ends(scene: &Scene) -> (Vec<usize>, Vec<SpringEnd>) {
    let both_ends = |Link { ends: [a, b], law }| {
        let end = |other: usize| SpringEnd {
            other: other as u32,
            rest_length: law.rest_length as f32,
            stiffness: law.stiffness as f32,
            damping: law.damping as f32,
            pull_only: law.pull_only.into(),
        };
        [(a, end(b)), (b, end(a))]
    };
    let links: Vec<Link> = scene.spring_links().chain(scene.tie_links()).collect();
    let needed = links.iter().flat_map(|link| link.ends).max().map_or(0, |last| last + 1);
    let fixed: Vec<bool> = scene.point_masses().take(needed).map(|point| point.fixed).collect();
    let mut ends: Vec<_> = links.into_iter().flat_map(both_ends).filter(|&(owner, _)| !fixed[owner]).collect();
    ends.sort_by_key(|&(owner, _)| owner);
    ends.into_iter().unzip()
}

/// The springs that a stretch limit can shorten, and how many there are of each colour.
pub fn limits(scene: &Scene) -> (Vec<Limit>, Vec<usize>) {
    let Some(strain) = scene.rules.stretch_limit else { return Default::default() };
    let (mut colours, fixed) = (limit_colours(scene), Vec::from_iter(scene.point_masses().map(|point| point.fixed)));
    colours.iter_mut().for_each(|colour| colour.retain(|link| link.ends.iter().any(|&end| !fixed[end])));
    let limit = |&Link { ends: [a, b], law }| Limit {
        a: a as u32,
        b: b as u32,
        longest: ((1.0 + strain) * law.rest_length) as f32,
    };
    (colours.iter().flatten().map(limit).collect(), colours.iter().map(Vec::len).collect())
}

impl Model {
    /// How many linkages have their first joints before a particle.
    pub fn linkages_before(&self, particle: u32) -> u32 {
        self.linkages.partition_point(|linkage| self.joints[linkage.first_joint as usize] < particle) as u32
    }

    pub(super) fn attach(&mut self, scene: &Scene, spring_owners: &[usize]) {
        const BARE: Attachment = Attachment { first_spring: 0, spring_count: 0, linkage: NONE, drive: NONE };
        let mut attachments = BTreeMap::new();
        for (index, &owner) in (0..).zip(spring_owners) {
            attachments.entry(owner).or_insert(Attachment { first_spring: index, ..BARE }).spring_count += 1;
        }
        let linkages = topology::linkages(scene);
        let needed = linkages.iter().flat_map(|linkage| &linkage.joints).max().map_or(0, |last| last + 1);
        let point_masses: Vec<_> = scene.point_masses().take(needed.max(scene.particles.len())).collect();
        for (particle, drive) in scene.drives() {
            attachments.entry(particle).or_insert(BARE).drive = self.drives.len() as u32;
            self.drives
                .push(Drive { force: drive.force / point_masses[particle % scene.particles.len()].mass, ..drive });
        }
        // Copies share their rods, whose ends count within the linkage.
        let rod = |link: &RodLink| Rod { a: link.ends[0] as u32, b: link.ends[1] as u32, length: link.length as f32 };
        self.rods = linkages.iter().flat_map(|linkage| &linkage.links).map(rod).collect();
        for first in scene.copy_starts() {
            let mut first_rod = 0;
            for linkage in &linkages {
                for joint in linkage.joints.iter().filter(|&&joint| !point_masses[joint].fixed) {
                    attachments.entry(first + joint).or_insert(BARE).linkage = self.linkages.len() as u32;
                }
                let (joint_count, rod_count) = (linkage.joints.len() as u32, linkage.links.len() as u32);
                let (first_joint, band) = (self.joints.len() as u32, linkage.band as u32);
                self.linkages.push(Linkage { first_joint, joint_count, first_rod, rod_count, band });
                self.joints.extend(linkage.joints.iter().map(|joint| (first + joint) as u32));
                first_rod += rod_count;
            }
        }
        (self.attached, self.attachments) = attachments.into_iter().unzip();
    }
}
