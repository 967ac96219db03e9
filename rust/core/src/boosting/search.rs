//! The moves of the search for a rule model: add, replace and shorten a rule.
//!
//! A model's cost is its loss after all weights are refitted, plus a charge for each condition.
//! A beam search on the orthogonal gain (`gain.rs`) proposes rules, and the best few are refitted in
//! full (`newton.rs`) on the cells of objects that meet the same rules (`cells.rs`).

use super::cells::Cells;
use super::gain::{OrthogonalGain, Prices};
use super::loss::{Loss, Targets};
use super::newton::{self, Fit, dot};
use crate::conditions::Conditions;
use crate::conditions::beam::Beam;
use crate::conditions::histogram::Histogram;
use crate::{Job, Result};

/// How many of the beam's best rules are refitted.
const REFITTED: usize = 3;

pub(super) struct Model {
    pub rules: Vec<Vec<u32>>,
    pub cells: Cells,
    pub fit: Fit,
    /// The negative log-likelihood, with the ridge.
    pub misfit: f64,
}

/// The log-likelihood that the conditions of a rule must add.
#[derive(Clone, Copy)]
pub(super) struct Charges {
    pub first: f64,
    pub further: f64,
}

impl Charges {
    pub fn of(self, rule: &[u32]) -> f64 {
        self.first + self.further * (rule.len() - 1) as f64
    }
}

#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub conditions: &'a Conditions,
    pub targets: &'a Targets,
    pub beam: Beam,
    pub min_support: f64,
    pub ridge: f64,
    pub charges: Charges,
    pub job: &'a Job,
}

impl Search<'_> {
    pub fn cost(&self, model: &Model) -> f64 {
        model.misfit + (model.rules.iter().map(|rule| self.charges.of(rule))).sum::<f64>()
    }

    /// By a margin, so that rounding decides nothing.
    pub fn beats(&self, model: &Model, other: &Model) -> bool {
        self.cost(model) < self.cost(other) - 1e-6
    }

    /// The model with a further rule, if one pays.
    pub fn grown(&self, histogram: &Histogram<'_>, model: &Model) -> Result<Option<Model>> {
        let larger = self.extended(histogram, model, None)?;
        Ok(larger.filter(|larger| self.beats(larger, model)))
    }

    /// Takes the first rule out, and puts the best one in at the end, if it pays.
    pub fn replace_first(&self, histogram: &Histogram<'_>, model: &Model) -> Result<Model> {
        let without = self.without(model, 0)?;
        let replaced = self.extended(histogram, &without, Some(&model.rules[0]))?;
        Ok(replaced
            .filter(|replaced| self.beats(replaced, &without))
            .unwrap_or(without))
    }

    /// The model with the best further rule, which may be `removed` or a variation of it.
    fn extended(
        &self,
        histogram: &Histogram<'_>,
        model: &Model,
        removed: Option<&Vec<u32>>,
    ) -> Result<Option<Model>> {
        let prices = Prices {
            ridge: self.ridge,
            min_support: self.min_support,
            condition_cost: self.charges.further * self.variance(&model.fit),
        };
        let gain = OrthogonalGain::new(&model.cells, &model.fit, self.targets, prices)?;
        let seeds = Vec::from_iter(
            removed
                .into_iter()
                .flat_map(|rule| shortened(rule).chain([rule.clone()])),
        );
        let found = self.beam.search(histogram, &gain, &seeds, self.job)?;
        let proposed = (found.iter().map(|found| &found.conjunction))
            .filter(|&rule| Some(rule) != removed && !model.rules.contains(rule));
        let mut best: Option<Model> = None;
        for rule in removed.into_iter().chain(proposed.take(REFITTED)) {
            let Some(larger) = self.with(model, rule)? else {
                continue;
            };
            if best.as_ref().is_none_or(|best| self.beats(&larger, best)) {
                best = Some(larger);
            }
        }
        Ok(best)
    }

    /// Drops conditions and rules for as long as that is no worse.
    pub fn simplified(&self, mut model: Model) -> Result<Model> {
        let mut n_tried = 0;
        while n_tried < model.rules.len() {
            let index = model.rules.len() - 1 - n_tried;
            let without = self.without(&model, index)?;
            let mut best = None;
            for rule in shortened(&model.rules[index]) {
                let Some(shorter) = self.with(&without, &rule)? else {
                    continue;
                };
                if self.has_support(&rule)?
                    && self.beats(&shorter, best.as_ref().unwrap_or(&without))
                {
                    best = Some(shorter);
                }
            }
            let best = best.unwrap_or(without);
            n_tried += 1;
            if !self.beats(&model, &best) {
                (model, n_tried) = (best, 0);
            }
        }
        Ok(model)
    }

    /// Whether enough objects meet the rule, and enough fail it.
    pub fn has_support(&self, rule: &[u32]) -> Result<bool> {
        if self.min_support == 0.0 {
            return Ok(true);
        }
        let inside = self
            .targets
            .weight_of(&self.conditions.common_extent(rule)?);
        Ok(inside.min(self.targets.total_weight() - inside) >= self.min_support)
    }

    /// None for a rule that the others already express, which would only spread the ridge.
    fn with(&self, model: &Model, rule: &[u32]) -> Result<Option<Model>> {
        let cells = model.cells.split(&self.conditions.common_extent(rule)?)?;
        if !cells.last_is_independent()? {
            return Ok(None);
        }
        let rules = [&model.rules[..], &[rule.to_vec()]].concat();
        self.fitted_on(cells, rules, model.fit.weights.clone())
            .map(Some)
    }

    fn without(&self, model: &Model, index: usize) -> Result<Model> {
        let (mut rules, mut weights) = (model.rules.clone(), model.fit.weights.clone());
        let n_outputs = self.targets.n_outputs();
        rules.remove(index);
        weights.drain((index + 1) * n_outputs..(index + 2) * n_outputs);
        self.fitted_on(model.cells.without(index + 1)?, rules, weights)
    }

    pub fn fitted(&self, rules: Vec<Vec<u32>>, start: Vec<f64>) -> Result<Model> {
        self.fitted_on(
            Cells::of_rules(self.conditions, &rules, self.job)?,
            rules,
            start,
        )
    }

    pub fn fitted_on(&self, cells: Cells, rules: Vec<Vec<u32>>, start: Vec<f64>) -> Result<Model> {
        let fit = newton::fit(&cells, self.targets, self.ridge, start, self.job)?;
        Ok(Model {
            misfit: self.targets.misfit(fit.loss),
            rules,
            cells,
            fit,
        })
    }

    /// The loss that counts as one unit of log-likelihood.
    fn variance(&self, fit: &Fit) -> f64 {
        match self.targets.loss {
            Loss::Squared => self.targets.mean_square_error(fit.loss),
            Loss::Logistic | Loss::Multinomial => 1.0,
        }
    }

    /// The ridge of a normal prior that is as wide as the rules' own weights.
    pub fn fitting_ridge(&self, model: &Model) -> f64 {
        let n_outputs = self.targets.n_outputs();
        let weights = &model.fit.weights[n_outputs..];
        let n_free = model.rules.len() * (n_outputs - 1).max(1);
        self.variance(&model.fit) * n_free as f64 / dot(weights, weights)
    }
}

/// The rule without each of its conditions in turn, unless that leaves none.
fn shortened(rule: &[u32]) -> impl Iterator<Item = Vec<u32>> {
    let places = 0..if rule.len() > 1 { rule.len() } else { 0 };
    places.map(|place| [&rule[..place], &rule[place + 1..]].concat())
}
