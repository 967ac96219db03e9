//! Whether chance explains a rule, given all the rules that could have been listed.
//!
//! Each size of rule gets a share of alpha, which is divided among all rules of that size that the
//! attributes allow (Webb 2008). So the level holds however few of them the search visits.

use super::sizes::{Premise, SizeModel};
use super::{BestRequest, Candidate, MIN_SUPPORT};
use crate::rules::fisher::{Cells, Fisher, cells, expected_both};
use crate::{Context, Job, Result};

pub(super) struct Significance {
    fisher: Fisher,
    pub sizes: SizeModel,
    ln_alpha: f64,
    n_attributes: f64,
    n_conclusions: f64,
    max_size: usize,
}

impl Significance {
    pub fn new(
        context: &Context,
        supports: &[u32],
        may_conclude: &[bool],
        request: &BestRequest,
        job: &Job,
    ) -> Result<Self> {
        let testable = (0..supports.len()).filter(|&attribute| {
            (MIN_SUPPORT..context.n_objects() as u32).contains(&supports[attribute])
        });
        Ok(Self {
            fisher: Fisher::new(context.n_objects() as u64),
            sizes: SizeModel::new(context, supports, job)?,
            ln_alpha: libm::log(request.alpha),
            n_attributes: testable.clone().count() as f64,
            n_conclusions: testable
                .filter(|&attribute| may_conclude[attribute])
                .count() as f64,
            max_size: request.max_size,
        })
    }

    /// What the p-value of a rule with `size` attributes is multiplied by, as a logarithm.
    fn ln_correction(&self, size: usize) -> f64 {
        let (m, c) = (self.n_attributes, self.n_conclusions);
        let ln_rules = if size == 2 {
            // A pair and its mirror image have one test.
            libm::log(c * (m - c) + c * (c - 1.0) / 2.0)
        } else {
            let choices = (1..size).map(|i| libm::log((m - i as f64) / i as f64));
            libm::log(c) + choices.sum::<f64>()
        };
        // Pairs get half of alpha, triples a quarter, and the largest size what is left.
        ln_rules.max(0.0) + (size.min(self.max_size - 1) - 1) as f64 * std::f64::consts::LN_2
    }

    /// The highest plain p-value that a rule of `size` may have, as a logarithm.
    pub fn ln_level(&self, size: usize) -> f64 {
        self.ln_alpha - self.ln_correction(size)
    }

    /// False for most rules that would fail, and far quicker than the tests.
    pub fn may_pass(
        &self,
        cells: Cells,
        premise: &Premise<'_>,
        conclusion: u32,
        ln_level: f64,
    ) -> bool {
        if self.fisher.ln_chance(cells) > ln_level {
            return false;
        }
        let ratio = premise.odds_ratio(conclusion);
        if ratio == 1.0 {
            return true;
        }
        // The normal law overstates the evidence, or else understates it by less than this allows.
        let surplus = cells[0] as f64 - expected_both(cells, ratio);
        let [a, b, c, d] = cells.map(|count| count as f64);
        let expected = [a - surplus, b + surplus, c + surplus, d - surplus];
        let z_squared = surplus * surplus * expected.map(f64::recip).iter().sum::<f64>();
        surplus > 0.0 && z_squared > -ln_level / 2.0
    }

    /// The logarithm of the rule's corrected p-value, unless that is above alpha.
    ///
    /// It is the highest of several tests. One is of the whole rule. And each attribute of the
    /// premise must raise the conclusion among the objects with the rest of it (Webb 2007).
    pub fn test(
        &self,
        rule: &Candidate,
        n_objects: u64,
        mut support: impl FnMut(&[u32]) -> u64,
    ) -> Option<f64> {
        let ((premise, conclusion), [with_premise, both, _]) = (rule.sides(), rule.counts);
        let ln_correction = self.ln_correction(rule.items.len());
        let corrected = |cells: Cells, given: &[u32], items: &[u32]| {
            let ratio = self.sizes.premise(given, items).odds_ratio(conclusion);
            Some(self.fisher.ln_p(cells, ratio) + ln_correction)
                .filter(|&ln_p| ln_p <= self.ln_alpha)
        };
        let mut highest = corrected(cells(rule.counts, n_objects), &[], premise)?;
        for place in (0..premise.len()).filter(|_| premise.len() > 1) {
            let mut rest = rule.items.to_vec();
            let item = rest.remove(place);
            let given = &rest[..rest.len() - 1];
            let among_given = cells([with_premise, both, support(&rest)], support(given));
            highest = highest.max(corrected(among_given, given, &[item])?);
        }
        Some(highest)
    }
}
