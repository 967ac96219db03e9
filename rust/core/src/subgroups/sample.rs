//! What is known of each row, beside the conditions that it meets.

use crate::{Error, Result};

#[derive(Clone, Copy)]
pub struct Sample<'a> {
    /// The target, turned so that high values are sought.
    pub values: &'a [f64],
    /// What each row adds to a mean. Above 0.
    pub weights: &'a [f64],
    /// The rows that each row stands for.
    pub counts: &'a [f64],
    /// What the tests compare: the target on an even scale, or with a treatment the arm, 0 or 1.
    /// A search with neither tests nor a treatment needs none.
    pub levels: &'a [u8],
    /// The weights in the tests.
    pub test_weights: &'a [f64],
    pub has_treatment: bool,
}

impl Sample<'_> {
    pub(super) fn check(&self, n_rows: usize, is_tested: bool) -> Result<()> {
        let are_weights = |weights: &[f64]| {
            weights.len() == n_rows && weights.iter().all(|&w| w > 0.0 && w.is_finite())
        };
        let has_levels = self.levels.len() == n_rows
            && !(self.has_treatment && self.levels.iter().any(|&arm| arm > 1));
        let is_valid = self.values.len() == n_rows
            && self.values.iter().all(|value| value.is_finite())
            && [self.weights, self.counts, self.test_weights].map(are_weights) == [true; 3]
            && (has_levels || !(is_tested || self.has_treatment));
        match is_valid && n_rows > 0 {
            true => Ok(()),
            false => Err(Error::Invalid(
                "each row needs a finite target and weight".into(),
            )),
        }
    }

    pub(super) fn mean(&self) -> f64 {
        let weighted = self.values.iter().zip(self.weights);
        weighted.map(|(y, weight)| y * weight).sum::<f64>() / self.weights.iter().sum::<f64>()
    }

    /// The number of rows of equal weight that would give as certain a mean (Kish 1965).
    pub(super) fn effective_size(&self) -> f64 {
        let squares = (self.weights.iter().zip(self.counts)).map(|(w, count)| w * w / count);
        self.weights.iter().sum::<f64>().powi(2) / squares.sum::<f64>()
    }
}
