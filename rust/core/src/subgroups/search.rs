//! The searches, and the choice between an exact one and a beam.

use rayon::prelude::*;

use super::discovery::{Method, Request};
use super::effect::Effect;
use super::exact::{Exact, Meter};
use super::quality::{Quality, Shape};
use super::sample::Sample;
use super::selection::{Candidate, Selection};
use super::space::Space;
use crate::conditions::beam::Beam;
use crate::conditions::histogram::Histogram;
use crate::conditions::objective::{Lanes, Objective, add};
use crate::{Job, Result, bits};

/// The steps that [`Method::Auto`] allows an exact search: about a second's worth. A step is one
/// word of one condition's rows.
pub(super) const BUDGET: f64 = 2e9;
/// The bounds are looser for a target of many values, so a step takes longer.
const NUMBER_STEPS: f64 = 3.0;
/// What a word of the exact search's table is charged. It keeps that table under 40 MB.
const BUILDING_STEPS: f64 = 400.0;
/// The time of one entry of a histogram, and of one score.
const ENTRY_STEPS: f64 = 8.0;
const SCORE_STEPS: f64 = 80.0;

/// The quality of a mean, or of a treatment's effect.
pub(super) enum Score {
    Mean(Quality),
    Effect(Effect),
}

impl Score {
    pub fn new(sample: Sample<'_>, shape: Shape) -> Result<Self> {
        Ok(match sample.has_treatment {
            true => Self::Effect(Effect::new(sample, shape)?),
            false => Self::Mean(Quality::new(sample, shape)?),
        })
    }

    pub fn sum_over(&self, extent: &[u64]) -> Vec<Lanes> {
        let (statistics, width) = (self.statistics(), self.width());
        let mut sums = [Lanes::default(); 2];
        for row in bits::members(extent) {
            match width {
                1 => add(&mut sums[..1], &statistics[row as usize..]),
                _ => add(&mut sums, &statistics[2 * row as usize..]),
            }
        }
        sums[..width].to_vec()
    }

    pub fn evidence(&self, sums: &[Lanes]) -> f64 {
        match self {
            Self::Mean(quality) => quality.evidence(sums),
            Self::Effect(effect) => effect.evidence(sums),
        }
    }
}

impl Objective for Score {
    fn width(&self) -> usize {
        1 + usize::from(matches!(self, Self::Effect(_)))
    }

    fn statistics(&self) -> &[Lanes] {
        match self {
            Self::Mean(quality) => quality.statistics(),
            Self::Effect(effect) => effect.statistics(),
        }
    }

    #[inline(always)]
    fn score(&self, sums: &[Lanes]) -> f64 {
        match self {
            Self::Mean(quality) => quality.score(sums),
            Self::Effect(effect) => effect.score(sums),
        }
    }
}

pub(super) struct Search<'a, 'b> {
    pub space: &'a Space,
    pub score: &'b Score,
    pub request: &'a Request,
    pub job: &'a Job,
}

impl Search<'_, '_> {
    /// The steps of an exact search that prunes nothing.
    pub fn exact_steps(&self, max_conditions: usize) -> f64 {
        let Score::Mean(quality) = self.score else {
            let (n_conditions, mut nodes) = (self.space.predicates.len() as f64, 1.0);
            let steps = (0..max_conditions.min(n_conditions as usize)).map(|length| {
                let steps = nodes * self.node_steps(length);
                nodes *= (n_conditions - length as f64) / (length + 1) as f64;
                steps
            });
            return steps.sum();
        };
        let factor = if quality.has_two_values() {
            1.0
        } else {
            NUMBER_STEPS
        };
        factor * self.space.exact_steps(max_conditions)
    }

    pub fn beam_steps(&self, width: usize) -> f64 {
        let later = (1..self.request.max_conditions).map(|length| self.node_steps(length));
        self.node_steps(0) + width as f64 * later.sum::<f64>()
    }

    /// The steps of one histogram and its scores, if each condition halves the rows.
    fn node_steps(&self, length: usize) -> f64 {
        let entries = self.space.n_entries() * 0.5f64.powi(length as i32);
        entries * ENTRY_STEPS + self.space.predicates.len() as f64 * SCORE_STEPS
    }

    /// The result of an exact search, unless the method asks for a beam.
    ///
    /// Pruning saves little on three conditions, so there the worst case decides. On more, or on
    /// sparse rows, it may save nearly everything, and only a try can tell.
    pub fn if_exact<T>(&self, run: impl FnOnce(Option<&Meter>) -> Result<T>) -> Result<Option<T>> {
        let building = self.space.words_to_build() * BUILDING_STEPS;
        let fits = |length: usize| self.exact_steps(length).max(building) <= BUDGET;
        let length = self.request.max_conditions;
        let may_prune = || {
            matches!(self.score, Score::Mean(_)) && (self.space.is_sparse() || fits(length.min(3)))
        };
        match self.request.method {
            Method::Exact => run(None).map(Some),
            Method::Auto if fits(length) => run(None).map(Some),
            Method::Auto if may_prune() => {
                let meter = Meter::new(BUDGET as usize);
                match run(Some(&meter)) {
                    Err(_) if meter.has_run_out() => Ok(None),
                    outcome => outcome.map(Some),
                }
            }
            Method::Auto | Method::Beam => Ok(None),
        }
    }

    pub fn select_exactly(
        &self,
        selection: &mut Selection<'_>,
        meter: Option<&Meter>,
    ) -> Result<()> {
        let (request, job) = (self.request, self.job);
        if let Score::Mean(quality) = self.score {
            let mut exact = Exact::new(self.space.context(job)?, quality, meter, job)?;
            return exact.select(selection, request);
        }
        // Near-repeats may use up the candidates. Those that are listed then repeat themselves.
        let mut capacity = request.k * 100;
        loop {
            let candidates = self.by_trying_all(request.max_conditions, capacity)?;
            let is_all = candidates.len() < capacity;
            selection.extend(candidates, request.k, job)?;
            if is_all || selection.subgroups.len() == request.k {
                return Ok(());
            }
            capacity *= 16;
        }
    }

    /// At most `capacity` of the best conjunctions of each length.
    pub fn best_by_length(&self, capacity: usize, meter: Option<&Meter>) -> Result<Vec<Candidate>> {
        let (max_conditions, job) = (self.request.max_conditions, self.job);
        let Score::Mean(quality) = self.score else {
            let mut found = Vec::new();
            for length in 1..=max_conditions.min(self.space.predicates.len()) {
                found.extend(self.by_trying_all(length, capacity)?);
            }
            return Ok(found);
        };
        let none = Selection::new(self.space, quality, 1.0);
        let exact = Exact::new(self.space.context(job)?, quality, meter, job)?;
        exact.best_by_length(&none, max_conditions, capacity)
    }

    /// At most `capacity` good conjunctions of each length.
    pub fn by_beam(
        &self,
        histogram: &Histogram<'_>,
        width: usize,
        capacity: usize,
    ) -> Result<Vec<Candidate>> {
        let beam = Beam {
            width,
            max_conditions: self.request.max_conditions,
            n_kept: width.max(capacity),
        };
        let found = beam.search(histogram, self.score, self.job)?.into_iter();
        let wanted = found.filter(|found| self.is_wanted(found.score));
        Ok(Vec::from_iter(wanted.map(|found| Candidate {
            attributes: found.conjunction,
            quality: found.score,
            weight: found.weight,
        })))
    }

    fn is_wanted(&self, quality: f64) -> bool {
        quality > 0.0 && quality >= self.request.min_quality
    }

    /// The best conjunctions for a score that has no bound, as an effect has none.
    fn by_trying_all(&self, max_conditions: usize, capacity: usize) -> Result<Vec<Candidate>> {
        let histogram = Histogram::new(self.space.conditions(self.job)?, self.job)?;
        let limits = (max_conditions, capacity);
        let mut best = Vec::new();
        let firsts = self.refine(&histogram, &[], limits, &mut best)?;
        let branches = firsts.into_par_iter().map(|first| {
            let (mut best, mut paths) = (Vec::new(), vec![first]);
            while let Some(path) = paths.pop() {
                paths.extend(self.refine(&histogram, &path, limits, &mut best)?);
            }
            self.job.advance(1);
            Ok(best)
        });
        let longer = branches.try_reduce(Vec::new, |mut best, more| {
            best.extend(more);
            keep_best(&mut best, capacity);
            Ok(best)
        });
        best.extend(longer?);
        keep_best(&mut best, capacity);
        Ok(best)
    }

    /// Offers each refinement by a later condition, and returns those that may grow further.
    fn refine(
        &self,
        histogram: &Histogram<'_>,
        path: &[u32],
        (max_conditions, capacity): (usize, usize),
        best: &mut Vec<Candidate>,
    ) -> Result<Vec<Vec<u32>>> {
        self.job.check()?;
        let sums = histogram.over(&histogram.conditions.common_extent(path)?, self.score)?;
        if best.len() > 2 * capacity {
            keep_best(best, capacity);
        }
        // The first `capacity` are all at least this good.
        let first = best.get(..capacity).unwrap_or_default().iter();
        let least = first.map(|each| each.quality).reduce(f64::min);
        let mut longer = Vec::new();
        histogram.for_each_refinement(&sums, |condition, part| {
            let is_later = path.last().is_none_or(|&last| condition as u32 > last);
            if !is_later || part[0][2] < self.request.min_support {
                return;
            }
            let (quality, weight) = (self.score.score(part), part[0][1]);
            let attributes = || [path, &[condition as u32]].concat();
            if self.is_wanted(quality) && least.is_none_or(|least| quality >= least) {
                let attributes = attributes();
                best.push(Candidate {
                    attributes,
                    quality,
                    weight,
                });
            }
            if path.len() + 1 < max_conditions {
                longer.push(attributes());
            }
        });
        Ok(longer)
    }
}

fn keep_best(candidates: &mut Vec<Candidate>, capacity: usize) {
    candidates.sort_unstable_by(Candidate::order);
    candidates.truncate(capacity);
}
