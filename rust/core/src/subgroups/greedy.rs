//! Greedy search for one conjunction, with restarts (the general-to-specific search of rule
//! learners; Fürnkranz 1999).
//!
//! ```text
//! for each of the STARTS best conditions:
//!     while some condition raises the score by more than its cost: add the best one
//! return the best conjunction whose split is not yet taken
//! ```
//!
//! One [`Histogram`] scores all conditions. The residual factors are this search's results, so it
//! stays as it is; `beam.rs` finds better conjunctions.

use hashbrown::HashSet;

use crate::conditions::histogram::{Histogram, Sums};
use crate::conditions::objective::{Lanes, Objective};
use crate::{Job, Result, bits};

const STARTS: usize = 10;

pub(crate) struct Candidate {
    pub extent: Vec<u64>,
    /// Less the cost of the conditions that were added to reach it.
    pub score: f64,
}

pub(crate) struct Greedy<'a> {
    histogram: Histogram<'a>,
    everything: Vec<u64>,
    taken: HashSet<Vec<u64>>,
    job: &'a Job,
}

impl<'a> Greedy<'a> {
    pub fn new(histogram: Histogram<'a>, job: &'a Job) -> Self {
        Self {
            everything: bits::full(histogram.conditions.n_objects()),
            histogram,
            taken: HashSet::new(),
            job,
        }
    }

    /// Keeps later searches from finding this extent or its complement.
    pub fn take(&mut self, extent: &[u64]) {
        self.taken.insert(self.split(extent));
    }

    /// The best single condition that is not yet taken, or a better conjunction grown from one of
    /// the best few, which may be taken already.
    pub fn best(&self, objective: &impl Objective) -> Result<Option<Candidate>> {
        let sums = self.histogram.over(&self.everything, objective)?;
        let ranked = self.rank(objective, &sums);
        let mut best = self.first_new(&self.everything, &ranked)?;
        for &(condition, gain) in ranked.iter().take(STARTS) {
            let grown = self.grow(objective, &sums, condition, gain)?;
            if grown.score > best.as_ref().map_or(f64::NEG_INFINITY, |best| best.score) {
                best = Some(grown);
            }
        }
        Ok(best)
    }

    /// Starts from one condition, and adds the best next one for as long as it pays its cost.
    fn grow(
        &self,
        objective: &impl Objective,
        sums: &Sums,
        first: usize,
        gain: f64,
    ) -> Result<Candidate> {
        let extent = self.histogram.conditions.extent(first)?.to_vec();
        let is_new = !self.taken.contains(&self.split(&extent));
        let score = if is_new { gain } else { f64::NEG_INFINITY };
        let mut sums = (self.histogram).narrow((&self.everything, sums), &extent, objective)?;
        let mut grown = Candidate { extent, score };
        for n_added in 1.. {
            let ranked = self.rank(objective, &sums);
            let cost = objective.condition_cost() * f64::from(n_added);
            let worthwhile = ranked.partition_point(|(_, gain)| gain - cost > grown.score);
            let Some(mut next) = self.first_new(&grown.extent, &ranked[..worthwhile])? else {
                break;
            };
            sums = (self.histogram).narrow((&grown.extent, &sums), &next.extent, objective)?;
            next.score -= cost;
            grown = next;
        }
        Ok(grown)
    }

    /// The first of the ranked conditions that narrows `extent` to a split not yet taken.
    fn first_new(&self, extent: &[u64], ranked: &[(usize, f64)]) -> Result<Option<Candidate>> {
        for &(condition, score) in ranked {
            self.job.check()?;
            let mut extent = extent.to_vec();
            bits::intersect(&mut extent, self.histogram.conditions.extent(condition)?);
            if !self.taken.contains(&self.split(&extent)) {
                return Ok(Some(Candidate { extent, score }));
            }
        }
        Ok(None)
    }

    /// The side without object 0: an extent and its complement tell a classifier the same.
    fn split(&self, extent: &[u64]) -> Vec<u64> {
        if !bits::contains(extent, 0) {
            return extent.to_vec();
        }
        Vec::from_iter(self.everything.iter().zip(extent).map(|(a, b)| a ^ b))
    }

    /// The conditions that some but not all of a set of objects meet, by falling gain.
    fn rank(&self, objective: &impl Objective, sums: &Sums) -> Vec<(usize, f64)> {
        let mut ranked = Vec::new();
        let visit = |condition, part: &[Lanes]| ranked.push((condition, objective.score(part)));
        self.histogram.for_each_refinement(sums, visit);
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }
}
