//! The moves of the search for a scorecard: add a line, and replace, shorten or drop one.
//!
//! A model's cost is its negative log-likelihood after all weights are refitted, plus its charges.
//! The orthogonal gain proposes lines, and the best few are refitted in full.

use std::sync::Arc;

use rayon::prelude::*;

use super::charges::Charges;
use super::gain::{OrthogonalGain, Scatter};
use super::line::Line;
use super::loss::{Loss, Targets};
use super::newton::{Design, Fit, Prior};
use super::proposals::{Proposal, Proposer, Scans};
use super::stages::Settings;
use super::weighing::{intercepts, mean_and_spread};
use crate::{Job, Result};

/// The log-likelihood to which the search's fits are exact.
const TOLERANCE: f64 = 2e-3;
/// A change must gain this much, so that rounding decides nothing.
const MARGIN: f64 = 0.03;
/// A line is a near-copy if the others leave less than this share of its variance unexplained.
const NEAR_COPY: f64 = 0.1;
/// The lines of each length that are extended by a further condition.
const BEAM: usize = 5;
const WIDE_BEAM: usize = 32;
/// The best proposals that are refitted in full, for a further line and in place of one.
const N_REFITTED: usize = 3;
const N_REPLACEMENTS: usize = 2;

#[derive(Clone)]
pub(super) struct Term {
    pub line: Line,
    values: Arc<[f32]>,
    mean: f64,
    /// As `Prior` takes it.
    spread: f64,
    /// What its charge is multiplied by, because its rows scatter more than the others.
    excess: f64,
    /// The penalty that a near-copy saved by taking weight from other lines. That is no evidence for it.
    relief: f64,
}

#[derive(Clone)]
pub(super) struct Model {
    pub terms: Vec<Term>,
    fit: Fit,
}

impl Model {
    pub fn lines(&self) -> Vec<Line> {
        self.terms.iter().map(|term| term.line.clone()).collect()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub scans: &'a Scans<'a>,
    pub targets: Targets<'a>,
    pub settings: &'a Settings,
    pub charges: Charges<'a>,
    /// The sum of the counts.
    pub n_rows: f64,
    /// The loss that counts as one unit of log-likelihood, and that under the best model so far.
    pub dispersion: f64,
    pub loss: f64,
    pub job: &'a Job,
}

impl<'a> Search<'a> {
    pub fn empty(&mut self) -> Result<Model> {
        let model = self.fitted(Vec::new(), intercepts(&self.targets))?;
        self.adopt(model)
    }

    /// Takes the model's errors as the measure of noise from now on.
    pub fn adopt(&mut self, model: Model) -> Result<Model> {
        let mut dispersion =
            Scatter::new(&self.design(&model.terms), &model.fit.weights, self.job)?.dispersion;
        if self.targets.loss.is_quantity() {
            dispersion *= self.n_rows / (self.n_rows - 1.0 - model.terms.len() as f64).max(1.0);
        }
        let has_changed = (dispersion / self.dispersion - 1.0).abs() > 0.01;
        (self.dispersion, self.loss) = (dispersion, model.fit.loss);
        if has_changed {
            self.fitted(model.terms, model.fit.weights)
        } else {
            Ok(model)
        }
    }

    /// A model of another search, weighed with this one's priors and measure of noise.
    pub fn refitted(&self, model: Model) -> Result<Model> {
        self.fitted(model.terms, model.fit.weights)
    }

    /// The negative log-likelihood, up to a constant.
    pub fn misfit(&self, model: &Model) -> f64 {
        // The variance of a number is fitted too, which turns its loss into a logarithm.
        let floor = 1e-7 * self.n_rows;
        let loss = match self.targets.loss {
            Loss::Squared => {
                (self.loss + floor) * libm::log((model.fit.loss + floor) / (self.loss + floor))
            }
            _ => model.fit.loss,
        };
        loss / self.dispersion + model.fit.penalty
    }

    pub fn cost(&self, model: &Model) -> f64 {
        let weights = model.terms.iter().zip(&model.fit.weights[1..]);
        let signs = weights
            .map(|(term, weight)| Some(f64::from(term.line.sign(&self.settings.signs)?) * weight));
        if !signs
            .into_iter()
            .all(|sign| sign.is_some_and(|sign| sign >= 0.0))
        {
            return f64::INFINITY;
        }
        let n_used = self
            .columns(model)
            .into_iter()
            .filter(|&is_used| is_used)
            .count();
        let freedom = self.charges.of_classes(self.targets.loss.n_outputs());
        let charge =
            |term: &Term| term.excess * self.charges.of_line(&term.line) + term.relief + freedom;
        let charges: f64 = model.terms.iter().map(charge).sum();
        self.misfit(model) + charges + self.charges.of_columns(n_used)
    }

    fn columns(&self, model: &Model) -> Vec<bool> {
        let mut is_used = vec![false; self.scans.table.columns.len()];
        for part in model.terms.iter().flat_map(|term| term.line.parts()) {
            is_used[part.column()] = true;
        }
        is_used
    }

    /// The cheapest of some models, if it beats `model`.
    fn improvement(&self, model: &Model, others: impl IntoIterator<Item = Model>) -> Option<Model> {
        let (mut best, mut least) = (None, self.cost(model));
        for other in others {
            let cost = self.cost(&other);
            if cost < least - MARGIN {
                (best, least) = (Some(other), cost);
            }
        }
        best
    }

    /// The model with at least one and at most `n_lines` further lines, if they pay.
    /// A wide search extends the best line of every column, and so finds pairs of columns of which
    /// neither matters alone.
    pub fn grown(&self, model: &Model, n_lines: usize, is_wide: bool) -> Result<Option<Model>> {
        let proposer = self.proposer(model)?;
        let mut found = proposer.extensions(&Line::default())?;
        let mut level = 0..found.len();
        for length in 1..self.settings.max_conditions {
            let parents = if is_wide && length == 1 {
                let column = |at: &Proposal| at.line.parts().next().map(|part| part.column());
                let columns = found.chunk_by(|a, b| column(a) == column(b));
                let bests = columns.filter_map(|own| own.iter().max_by(|a, b| a.rank(b)));
                best_lines(&Vec::from_iter(bests.cloned()), WIDE_BEAM)
            } else {
                best_lines(&found[level.clone()], BEAM)
            };
            let children = parents.par_iter().map(|parent| proposer.extensions(parent));
            found.extend(children.collect::<Result<Vec<_>>>()?.into_iter().flatten());
            level = level.end..found.len();
        }
        let lines = best_lines(&found, N_REFITTED + 2 * (n_lines - 1));
        let lines: Vec<Line> = lines
            .par_iter()
            .map(|line| proposer.refined(line))
            .collect();
        let (first, further) = lines.split_at(N_REFITTED.min(lines.len()));
        let Some(mut larger) = self.improvement(model, self.with_each(model, first)?) else {
            return Ok(None);
        };
        for line in further.chunks(1) {
            if larger.terms.len() < model.terms.len() + n_lines {
                larger = self
                    .improvement(&larger, self.with_each(&larger, line)?)
                    .unwrap_or(larger);
            }
        }
        Ok(Some(larger))
    }

    /// The model without a line, or with a variation of it or another in its place, if that pays.
    pub fn replaced(&self, model: &Model, index: usize) -> Result<Option<Model>> {
        let (old, without) = (&model.terms[index].line, self.without(model, index)?);
        let proposer = self.proposer(&without)?;
        let shorter = old.shorter();
        let mut bases = [&[Line::default()], &shorter[..]].concat();
        bases.extend((old.len() < self.settings.max_conditions).then(|| old.clone()));
        let found = bases.par_iter().map(|base| proposer.extensions(base));
        let found = found.collect::<Result<Vec<_>>>()?.concat();
        let mut lines = best_lines(&found, N_REPLACEMENTS);
        if !lines.contains(old) {
            lines.push(old.clone());
        }
        let mut lines: Vec<Line> = lines
            .par_iter()
            .map(|line| proposer.refined(line))
            .collect();
        lines.extend(shorter);
        lines.retain(|line| line != old);
        let mut others = self.with_each(&without, &lines)?;
        others.insert(0, without);
        Ok(self.improvement(model, others))
    }

    /// The model without a line, or without one of its parts, if that pays.
    pub fn shortened(&self, model: &Model, index: usize) -> Result<Option<Model>> {
        let (old, without) = (&model.terms[index].line, self.without(model, index)?);
        let shorter = old.shorter();
        let mut others = self.with_each(&without, &shorter)?;
        others.insert(0, without);
        Ok(self.improvement(model, others))
    }

    fn proposer(&self, model: &Model) -> Result<Proposer<'a>> {
        self.job.advance(1);
        let design = self.design(&model.terms);
        let gain = OrthogonalGain::new(
            &design,
            &model.fit.weights,
            self.settings.min_support,
            self.job,
        )?;
        Proposer::new(
            self.scans,
            gain,
            self.settings,
            self.charges,
            self.columns(model),
        )
    }

    /// The model with each of some lines in turn, but for those that it may not have.
    fn with_each(&self, model: &Model, lines: &[Line]) -> Result<Vec<Model>> {
        let is_new = |&(place, line): &(usize, &Line)| {
            !lines[..place].contains(line) && model.terms.iter().all(|term| term.line != *line)
        };
        let larger = lines
            .par_iter()
            .enumerate()
            .filter(is_new)
            .map(|(_, line)| self.with(model, line));
        Ok(larger
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect())
    }

    fn with(&self, model: &Model, line: &Line) -> Result<Option<Model>> {
        let values: Arc<[f32]> = line.values(self.scans.table).into();
        let (support, mean, spread) = mean_and_spread(&values, self.targets.counts, self.n_rows);
        if support.min(self.n_rows - support) < self.settings.min_support.max(1e-6) - 1e-7 {
            return Ok(None);
        }
        let term = Term {
            line: line.clone(),
            values,
            mean,
            spread: if line.trend.is_some() { spread } else { 0.5 },
            excess: 1.0,
            relief: 0.0,
        };
        let outputs = model.fit.weights.chunks_exact(model.terms.len() + 1);
        let start = outputs
            .flat_map(|weights| weights.iter().copied().chain([0.0]))
            .collect();
        let mut larger = self.fitted([&model.terms[..], &[term]].concat(), start)?;
        let relief = model.fit.penalty - larger.fit.penalty;
        if relief > 0.0 {
            match self.design(&larger.terms).novelty(self.job)? {
                ..1e-5 => return Ok(None),
                ..NEAR_COPY => larger.terms[model.terms.len()].relief = relief,
                _ => {}
            }
        }
        if self.targets.loss.is_quantity() || self.targets.weights != self.targets.counts {
            let scatter = Scatter::new(&self.design(&larger.terms), &larger.fit.weights, self.job)?;
            larger.terms[model.terms.len()].excess = scatter.last_excess;
        }
        Ok(Some(larger))
    }

    fn without(&self, model: &Model, index: usize) -> Result<Model> {
        let mut terms = model.terms.clone();
        let mean = terms.remove(index).mean;
        let start = model
            .fit
            .weights
            .chunks_exact(model.terms.len() + 1)
            .flat_map(|weights| {
                let mut weights = weights.to_vec();
                weights[0] += mean * weights.remove(index + 1);
                weights
            });
        self.fitted(terms, start.collect())
    }

    fn design<'b>(&'b self, terms: &'b [Term]) -> Design<'b> {
        let prior = |term: &Term| {
            let mut prior = Prior::new(self.targets.loss, term.spread);
            prior.ridge *= self.charges.rates.ridge;
            prior
        };
        Design {
            targets: self.targets,
            lines: terms.iter().map(|term| &*term.values).collect(),
            priors: terms.iter().map(prior).collect(),
            dispersion: self.dispersion,
        }
    }

    fn fitted(&self, terms: Vec<Term>, start: Vec<f64>) -> Result<Model> {
        let fit = self.design(&terms).fit(start, TOLERANCE, self.job)?;
        Ok(Model { terms, fit })
    }
}

/// The best few different lines. Of two that differ only in their sides, both count.
fn best_lines(found: &[Proposal], n_lines: usize) -> Vec<Line> {
    let mut ranked = Vec::from_iter(found);
    ranked.sort_by(|a, b| b.rank(a));
    let mut lines: Vec<Line> = Vec::new();
    for proposal in ranked {
        if lines.len() == n_lines {
            break;
        }
        if !lines.contains(&proposal.line) {
            lines.push(proposal.line.clone());
        }
    }
    lines
}
