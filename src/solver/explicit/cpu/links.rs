//! A block's springs, linkages and drives, arranged abreast.

use std::collections::BTreeMap;

use super::slots::{Arrangement, Slots};
use crate::model::precision::NONE;
use crate::simd::lanes::{LANES, Reals};
use crate::solver::explicit::packed::Model;
use crate::solver::explicit::packed::layout::Linkage;

/// One spring for each lane of a packet, or a blank where the lane has no more.
pub struct SpringRow {
    pub others: Slots,
    /// Zero in a blank.
    pub rest_length: Reals,
    pub stiffness: Reals,
    pub damping: Reals,
    pub pull_only: u64,
}

/// Linkages of one shape, one in each lane.
pub struct LinkageRow {
    pub joints: Vec<Slots>,
    /// Each rod's two joints, and its lengths.
    pub rods: Vec<([usize; 2], Reals)>,
    pub band: usize,
}

#[derive(Default)]
pub struct Links {
    /// For each packet, as far as the last that has any.
    pub springs: Vec<Vec<SpringRow>>,
    pub linkages: Vec<LinkageRow>,
    /// Each driven slot in order, with its drive.
    pub drives: Vec<(usize, usize)>,
}

impl Links {
    pub fn new(model: &Model, arrangement: &Arrangement) -> Self {
        let [first, end] = [arrangement.particles.start, arrangement.particles.end]
            .map(|bound| model.attached.partition_point(|&particle| particle < bound));
        let mut links = Self::default();
        let mut shapes = BTreeMap::<_, Vec<&Linkage>>::new();
        let mut springs = BTreeMap::<usize, [&[_]; LANES]>::new();
        for (&particle, attachment) in model.attached[first..end].iter().zip(&model.attachments[first..end]) {
            if attachment.spring_count > 0 {
                let (packet, lane) = arrangement.place(particle);
                springs.entry(packet).or_default()[lane] =
                    &model.springs[attachment.first_spring as usize..][..attachment.spring_count as usize];
            }
            if attachment.drive != NONE {
                links.drives.push((arrangement.slot(particle), attachment.drive as usize));
            }
            let led = |linkage: &&Linkage| model.joints[linkage.first_joint as usize] as usize == particle;
            if let Some(linkage) = model.linkages.get(attachment.linkage as usize).filter(led) {
                let rods = &model.rods[linkage.first_rod as usize..][..linkage.rod_count as usize];
                let ends: Vec<_> = rods.iter().map(|rod| [rod.a as usize, rod.b as usize]).collect();
                shapes.entry((linkage.band, ends)).or_default().push(linkage);
            }
        }
        links.drives.sort_unstable();
        for (packet, lanes) in springs {
            links.springs.resize_with(packet + 1, Vec::new);
            for depth in 0..lanes.iter().map(|springs| springs.len()).max().unwrap_or(0) {
                let used = lanes.iter().rposition(|springs| depth < springs.len()).map_or(0, |last| last + 1);
                let row = lanes.map(|springs| springs.get(depth).copied().unwrap_or_default());
                let other = |lane: usize| {
                    if row[lane].rest_length > 0.0 { arrangement.slot(row[lane].other as usize) } else { 0 }
                };
                links.springs[packet].push(SpringRow {
                    others: Slots::new((0..used).map(other)),
                    rest_length: Reals(row.map(|spring| spring.rest_length)),
                    stiffness: Reals(row.map(|spring| spring.stiffness)),
                    damping: Reals(row.map(|spring| spring.damping)),
                    pull_only: row.iter().rev().fold(0, |bits, spring| bits << 1 | u64::from(spring.pull_only)),
                });
            }
        }
        for ((_, ends), alike) in &shapes {
            links
                .linkages
                .extend(alike.chunks(LANES).map(|abreast| LinkageRow::new(model, arrangement, abreast, ends)));
        }
        links
    }

    pub fn memory(&self) -> usize {
        let linkage = |row: &LinkageRow| size_of_val(&row.joints[..]) + size_of_val(&row.rods[..]);
        self.springs.iter().map(|rows| size_of_val(&rows[..])).chain(self.linkages.iter().map(linkage)).sum()
    }
}

impl LinkageRow {
    fn new(model: &Model, arrangement: &Arrangement, abreast: &[&Linkage], ends: &[[usize; 2]]) -> Self {
        let joint = |joint: u32| {
            Slots::new(
                abreast
                    .iter()
                    .map(|linkage| arrangement.slot(model.joints[(linkage.first_joint + joint) as usize] as usize)),
            )
        };
        let lengths = |rod: usize| {
            let length = |linkage: &&Linkage| model.rods[linkage.first_rod as usize + rod].length;
            Reals(std::array::from_fn(|lane| abreast.get(lane).map_or(0.0, length)))
        };
        Self {
            joints: (0..abreast[0].joint_count).map(joint).collect(),
            rods: ends.iter().enumerate().map(|(rod, &ends)| (ends, lengths(rod))).collect(),
            band: abreast[0].band as usize,
        }
    }
}
