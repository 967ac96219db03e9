//! What a rule model predicts, and the price of its errors.

use std::ops::Range;

use super::elementary::{exp, ln};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// The score is a number. The target should have a variance of 1.
    Squared,
    /// The score is the logarithm of a count.
    Poisson,
    /// The score is the log-odds of the second of two classes.
    Logistic,
    /// Each of this many classes has a score.
    Multinomial(usize),
}

impl Loss {
    pub(super) fn n_outputs(self) -> usize {
        match self {
            Loss::Multinomial(n_classes) => n_classes,
            _ => 1,
        }
    }

    /// Whether the target's variance has to be estimated. That of a class follows from its chance.
    pub(super) fn is_quantity(self) -> bool {
        matches!(self, Loss::Squared | Loss::Poisson)
    }
}

/// What the rows should be predicted as.
#[derive(Clone, Copy)]
pub struct Targets<'a> {
    pub loss: Loss,
    /// Numbers, or the position of each row's class.
    pub values: &'a [f64],
    /// What each row's loss is multiplied by.
    pub weights: &'a [f64],
    /// The rows that each row stands for. The rest of its weight is no evidence.
    pub counts: &'a [f64],
    /// Added to the scores, unless it is empty.
    pub offsets: &'a [f64],
}

/// The errors of some neighbouring rows, before their weights. Each output's rows lie together.
#[derive(Default)]
pub(super) struct Errors {
    /// The scores at first, and then each target less its predicted mean.
    pub residuals: Vec<f64>,
    /// The Hessian's diagonal.
    pub curvatures: Vec<f64>,
    pub losses: Vec<f64>,
}

impl Targets<'_> {
    pub(super) fn check(&self, n_rows: usize) -> Result<()> {
        let lengths = [self.values.len(), self.weights.len(), self.counts.len()];
        let n_classes = self.loss.n_outputs().max(2) as f64;
        let is_class = |value: &f64| (0.0..n_classes).contains(value);
        let is_valid = n_rows > 0
            && self.loss.n_outputs() > 0
            && lengths == [n_rows; 3]
            && [0, n_rows].contains(&self.offsets.len())
            && (self.loss.is_quantity() || self.values.iter().all(is_class));
        is_valid
            .then_some(())
            .ok_or_else(|| Error::Invalid("each row needs a target and a weight".into()))
    }

    /// Turns the scores in `errors.residuals` into errors.
    #[inline(always)]
    pub(super) fn compare(&self, rows: Range<usize>, errors: &mut Errors) {
        let (values, n_rows) = (&self.values[rows.clone()], rows.len());
        errors.curvatures.resize(errors.residuals.len(), 1.0);
        errors.losses.resize(n_rows, 0.0);
        for (score, offset) in errors
            .residuals
            .iter_mut()
            .zip(self.offsets.get(rows).unwrap_or(&[]))
        {
            *score += offset;
        }
        let (scores, curvatures) = (
            &mut errors.residuals[..n_rows],
            &mut errors.curvatures[..n_rows],
        );
        let losses = &mut errors.losses[..n_rows];
        match self.loss {
            Loss::Squared => {
                for row in 0..n_rows {
                    scores[row] = values[row] - scores[row];
                    losses[row] = scores[row] * scores[row] / 2.0;
                }
            }
            Loss::Poisson => {
                for row in 0..n_rows {
                    curvatures[row] = exp(scores[row].min(200.0));
                    losses[row] = curvatures[row] - values[row] * scores[row].min(200.0);
                    scores[row] = values[row] - curvatures[row];
                }
            }
            Loss::Logistic => {
                for row in 0..n_rows {
                    let (score, odds) = (scores[row], exp(-scores[row].abs()));
                    let likelier = 1.0 / (1.0 + odds);
                    losses[row] = score.max(0.0) - values[row] * score + ln(1.0 + odds);
                    curvatures[row] = odds * likelier * likelier;
                    scores[row] = values[row]
                        - if score > 0.0 {
                            likelier
                        } else {
                            odds * likelier
                        };
                }
            }
            Loss::Multinomial(_) => compare_classes(values, errors),
        }
    }
}

#[inline(always)]
fn compare_classes(classes: &[f64], errors: &mut Errors) {
    let n_rows = classes.len();
    let (mut largest, mut totals) = (vec![f64::MIN; n_rows], vec![0.0; n_rows]);
    for scores in errors.residuals.chunks_exact(n_rows) {
        (largest.iter_mut().zip(scores))
            .for_each(|(largest, &score)| *largest = score.max(*largest));
    }
    for row in 0..n_rows {
        errors.losses[row] = largest[row] - errors.residuals[classes[row] as usize * n_rows + row];
    }
    for scores in errors.residuals.chunks_exact_mut(n_rows) {
        for row in 0..n_rows {
            scores[row] = exp(scores[row] - largest[row]);
            totals[row] += scores[row];
        }
    }
    (errors.losses.iter_mut().zip(&totals)).for_each(|(loss, &total)| *loss += ln(total));
    let outputs = errors.residuals.chunks_exact_mut(n_rows);
    for (class, (odds, curvatures)) in outputs
        .zip(errors.curvatures.chunks_exact_mut(n_rows))
        .enumerate()
    {
        for row in 0..n_rows {
            let chance = odds[row] / totals[row];
            curvatures[row] = chance * (1.0 - chance);
            odds[row] = f64::from(u8::from(classes[row] == class as f64)) - chance;
        }
    }
}
