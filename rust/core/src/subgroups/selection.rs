//! From candidates to the list: one conjunction for each extent, and no near-repeats.

use std::cmp::Ordering;

use super::space::Space;
use crate::conditions::objective::{Lanes, Objective};
use crate::{Job, Result, bits, memory};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Candidate {
    /// Ascending.
    pub attributes: Vec<u32>,
    pub quality: f64,
    pub weight: f64,
}

impl Candidate {
    /// The stated order: higher quality, more weight, fewer attributes, then earlier attributes.
    pub(super) fn order(&self, other: &Self) -> Ordering {
        (other.quality.total_cmp(&self.quality))
            .then(other.weight.total_cmp(&self.weight))
            .then(self.attributes.len().cmp(&other.attributes.len()))
            .then_with(|| self.attributes.cmp(&other.attributes))
    }
}

pub(super) struct Selection<'a> {
    space: &'a Space,
    /// An objective's statistics, and their width.
    statistics: (&'a [Lanes], usize),
    pub subgroups: Vec<Candidate>,
    pub extents: Vec<Vec<u64>>,
    /// The weight of every object, if they all have the same.
    pub common_weight: Option<f64>,
    max_overlap: f64,
}

impl<'a> Selection<'a> {
    pub fn new(space: &'a Space, objective: &'a impl Objective, max_overlap: f64) -> Self {
        let (statistics, width) = (objective.statistics(), objective.width());
        let first = statistics[0][1];
        let are_equal = statistics.iter().step_by(width).all(|row| row[1] == first);
        Self {
            space,
            statistics: (statistics, width),
            subgroups: Vec::new(),
            extents: Vec::new(),
            common_weight: are_equal.then_some(first),
            max_overlap,
        }
    }

    /// Whether sets of these weights, with this weight in common, may not both be listed.
    pub fn overlaps(&self, a: f64, b: f64, common: f64) -> bool {
        common / (a + b - common) > self.max_overlap || (a == common && b == common)
    }

    /// Whether sets of these weights could overlap too much.
    pub fn may_overlap(&self, a: f64, b: f64) -> bool {
        self.overlaps(a, b, a.min(b))
    }

    /// Takes candidates in the stated order until there are `k` subgroups.
    pub fn extend(&mut self, mut candidates: Vec<Candidate>, k: usize, job: &Job) -> Result<()> {
        candidates.sort_unstable_by(Candidate::order);
        for candidate in candidates {
            if self.subgroups.len() == k {
                break;
            }
            job.check()?;
            let extent = self.space.extent(self.space.named(&candidate.attributes))?;
            if !self.repeats(&extent, candidate.weight) {
                self.push(candidate, extent)?;
            }
        }
        Ok(())
    }

    /// Whether a set of this weight overlaps a listed one too much.
    pub fn repeats(&self, extent: &[u64], weight: f64) -> bool {
        let repeats = |(listed, other): (&Candidate, &Vec<u64>)| {
            let (a, b) = (listed.weight, weight);
            self.may_overlap(a, b) && self.overlaps(a, b, self.weight_in_common(extent, other))
        };
        self.subgroups.iter().zip(&self.extents).rev().any(repeats)
    }

    pub fn push(&mut self, subgroup: Candidate, extent: Vec<u64>) -> Result<()> {
        let bytes = (self.extents.len() + 1) * size_of_val(&extent[..]);
        memory::ensure(bytes, "the subgroups' rows")?;
        self.subgroups.push(subgroup);
        self.extents.push(extent);
        Ok(())
    }

    fn weight_in_common(&self, a: &[u64], b: &[u64]) -> f64 {
        if let Some(weight) = self.common_weight {
            return weight * bits::vectorized(|| bits::count_common(a, b)) as f64;
        }
        let (mut common, (statistics, width)) = (a.to_vec(), self.statistics);
        bits::intersect(&mut common, b);
        (bits::members(&common).map(|row| statistics[row as usize * width][1])).sum()
    }
}
