//! The weights of some lines, by Newton's method.
//!
//! The Hessian is that of each output alone, and is reused for a few steps. L-BFGS (Nocedal 1980)
//! makes up for both.

use std::ops::Range;

use rayon::prelude::*;

use super::loss::{Errors, Loss, Targets};
use crate::cholesky::{Cholesky, add_scaled};
use crate::{Job, Result, bits};

/// The rows of one task. It is fixed, so that threads change no sum.
const TASK: usize = 2048;
/// The rows that are worked on at once, within the cache.
pub(super) const BLOCK: usize = 256;
const STEPS_FOR_A_HESSIAN: usize = 4;
const MAX_STEPS: usize = 100;

/// The values of some lines in each row, and what is known of their weights beforehand.
pub(super) struct Design<'a> {
    pub targets: Targets<'a>,
    pub lines: Vec<&'a [f32]>,
    pub priors: Vec<Prior>,
    /// The loss that counts as one unit of log-likelihood.
    pub dispersion: f64,
}

/// The penalty on a weight. It is a ridge near 0, and grows only in proportion further out, so that
/// nothing is gained by spreading a large weight over copies of its line.
#[derive(Clone, Copy)]
pub(super) struct Prior {
    pub ridge: f64,
    /// The weight at which the one turns into the other.
    pub bend: f64,
    /// A further ridge, with no bend.
    pub extra: f64,
}

impl Prior {
    /// `spread` is the standard deviation of a trend, or 0.5 for a rule.
    pub fn new(loss: Loss, spread: f64) -> Self {
        let (ridge, bend) = match loss {
            Loss::Squared => (8.0, 6.0),
            Loss::Poisson => (6.0, 0.8),
            Loss::Logistic => (2.5, 0.8),
            Loss::Multinomial(_) => (2.0, 0.8),
        };
        Self {
            ridge: ridge * 4.0 * spread * spread,
            bend: bend / (2.0 * spread),
            extra: 0.0,
        }
    }

    /// The penalty, its slope and its curvature.
    fn at(self, weight: f64) -> (f64, f64, f64) {
        let root = (1.0 + (weight / self.bend).powi(2)).sqrt();
        let penalty = (self.ridge / (root + 1.0) + self.extra / 2.0) * weight * weight;
        let slope = (self.ridge / root + self.extra) * weight;
        (
            penalty,
            slope,
            self.ridge / (root * root * root) + self.extra,
        )
    }
}

#[derive(Clone)]
pub(super) struct Fit {
    /// For each output, the intercept and then each line's weight.
    pub weights: Vec<f64>,
    pub loss: f64,
    /// In units of log-likelihood.
    pub penalty: f64,
}

struct Point {
    fit: Fit,
    /// Of the likelihood, so it points downhill.
    gradient: Vec<f64>,
    /// For each output, the lower triangle by rows. It is empty unless asked for.
    hessians: Vec<f64>,
}

impl Design<'_> {
    pub fn n_terms(&self) -> usize {
        self.lines.len() + 1
    }

    /// Stops when a further step would gain less log-likelihood than `tolerance`.
    pub fn fit(&self, start: Vec<f64>, tolerance: f64, job: &Job) -> Result<Fit> {
        let cost = |point: &Point| point.fit.loss + self.dispersion * point.fit.penalty;
        let mut point = self.point(start, true, job)?;
        let (mut factors, mut history) = (Vec::new(), Vec::new());
        for step in 1..=MAX_STEPS {
            if !point.hessians.is_empty() {
                factors = self.factors(&point.hessians)?;
                if factors.len() == 1 {
                    history.clear();
                }
            }
            let direction = direction(&point.gradient, &factors, &history);
            let slope = dot(&direction, &point.gradient);
            if slope.is_nan() || slope <= 2.0 * tolerance * self.dispersion {
                break;
            }
            // Far from the optimum, the Hessian of a class that is nearly certain is no guide.
            let longest = direction
                .iter()
                .fold(0.0, |most: f64, part| most.max(part.abs()));
            let is_quadratic = self.targets.loss == Loss::Squared;
            let mut length = if is_quadratic {
                1.0
            } else {
                (6.0 / longest).min(1.0)
            };
            let next = loop {
                let mut weights = point.fit.weights.clone();
                add_scaled(&mut weights, &direction, length);
                let next = self.point(weights, step % STEPS_FOR_A_HESSIAN == 0, job)?;
                if cost(&next) < cost(&point) - 0.01 * length * slope {
                    break next;
                }
                length /= 3.0;
                if length * slope < tolerance * self.dispersion {
                    return Ok(point.fit);
                }
            };
            let change = (point.gradient.iter().zip(&next.gradient)).map(|(old, new)| old - new);
            let moved = direction.iter().map(|part| part * length);
            history.push((moved.collect(), change.collect()));
            history.drain(..history.len().saturating_sub(10));
            point = next;
        }
        Ok(point.fit)
    }

    /// For each output, the Cholesky factor of the Hessian at these weights.
    pub fn factors_at(&self, weights: &[f64], job: &Job) -> Result<Vec<Cholesky>> {
        self.factors(&self.point(weights.to_vec(), true, job)?.hessians)
    }

    /// The sum of the counts times each two terms, as a lower triangle.
    pub fn moments(&self, job: &Job) -> Result<Vec<f64>> {
        self.sum_over_blocks(
            &vec![0.0; self.n_terms() * self.targets.loss.n_outputs()],
            triangle(self.n_terms()),
            job,
            #[inline(always)]
            |rows, _, sums| self.add_moments(rows.clone(), &self.targets.counts[rows], sums),
        )
    }

    /// The share of the last line's variance that the other lines do not explain.
    pub fn novelty(&self, job: &Job) -> Result<f64> {
        let mut lower = self.moments(job)?;
        (1..=self.n_terms()).for_each(|term| lower[triangle(term) - 1] *= 1.0 + 1e-12);
        let (sum, squares) = (lower[triangle(self.lines.len())], lower[lower.len() - 1]);
        Ok(factor(&lower, self.n_terms())?.last_residual() / (squares - sum * sum / lower[0]))
    }

    fn factors(&self, hessians: &[f64]) -> Result<Vec<Cholesky>> {
        let triangles = hessians.chunks_exact(triangle(self.n_terms()));
        triangles
            .map(|lower| factor(lower, self.n_terms()))
            .collect()
    }

    fn point(&self, weights: Vec<f64>, has_hessian: bool, job: &Job) -> Result<Point> {
        let (n_terms, n_weights) = (self.n_terms(), weights.len());
        let n_hessian = if has_hessian { triangle(n_terms) } else { 0 };
        let n_sums = 1 + n_weights + n_hessian * self.targets.loss.n_outputs();
        let mut sums = self.sum_over_blocks(
            &weights,
            n_sums,
            job,
            #[inline(always)]
            |rows, errors, sums| {
                let (row_weights, n_rows) = (&self.targets.weights[rows.clone()], rows.len());
                sums[0] += dot(&errors.losses, row_weights);
                let (gradients, hessians) = sums[1..].split_at_mut(n_weights);
                for (output, gradient) in gradients.chunks_exact_mut(n_terms).enumerate() {
                    let residuals = &mut errors.residuals[output * n_rows..][..n_rows];
                    multiply(residuals, row_weights);
                    self.add_products(rows.clone(), residuals, gradient);
                    if has_hessian {
                        let curvatures = &mut errors.curvatures[output * n_rows..][..n_rows];
                        multiply(curvatures, row_weights);
                        self.add_moments(
                            rows.clone(),
                            curvatures,
                            &mut hessians[output * n_hessian..],
                        );
                    }
                }
            },
        )?;
        let mut hessians = sums.split_off(1 + n_weights);
        let (mut gradient, mut penalty) = (sums.split_off(1), 0.0);
        for (index, &weight) in weights.iter().enumerate() {
            let (output, term) = (index / n_terms, index % n_terms);
            let (cost, slope, curvature) = self.prior(term).at(weight);
            penalty += cost;
            gradient[index] -= self.dispersion * slope;
            if has_hessian {
                hessians[output * n_hessian + triangle(term + 1) - 1] +=
                    self.dispersion * curvature;
            }
        }
        let loss = sums[0];
        Ok(Point {
            fit: Fit {
                weights,
                loss,
                penalty,
            },
            gradient,
            hessians,
        })
    }

    fn prior(&self, term: usize) -> Prior {
        // Only differences between the classes' intercepts matter, and a class may have no rows.
        let has_classes = matches!(self.targets.loss, Loss::Multinomial(_));
        let ridge = if has_classes { 1e-3 } else { 1e-9 };
        let intercept = Prior {
            ridge,
            bend: f64::INFINITY,
            extra: 0.0,
        };
        term.checked_sub(1)
            .map_or(intercept, |line| self.priors[line])
    }

    /// The errors of some rows under these weights.
    #[inline(always)]
    pub fn predict(&self, weights: &[f64], rows: Range<usize>, errors: &mut Errors) {
        errors.residuals.clear();
        for weights in weights.chunks_exact(self.n_terms()) {
            let start = errors.residuals.len();
            errors.residuals.resize(start + rows.len(), weights[0]);
            for (line, weight) in self.lines.iter().zip(&weights[1..]) {
                for (score, &value) in errors.residuals[start..]
                    .iter_mut()
                    .zip(&line[rows.clone()])
                {
                    *score += weight * f64::from(value);
                }
            }
        }
        self.targets.compare(rows, errors);
    }

    /// Has `add` add to `n_sums` sums for each block of rows, given its errors.
    pub fn sum_over_blocks(
        &self,
        weights: &[f64],
        n_sums: usize,
        job: &Job,
        add: impl Fn(Range<usize>, &mut Errors, &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        let n_rows = self.targets.values.len();
        // Many sums make a task slow and its result large, so there are then fewer tasks.
        let task = TASK.max((n_rows * n_sums / (1 << 22)).next_multiple_of(BLOCK));
        let parts = (0..n_rows.div_ceil(task)).into_par_iter().map(|index| {
            let (mut sums, mut errors) = (vec![0.0; n_sums], Errors::default());
            for start in (index * task..n_rows.min((index + 1) * task)).step_by(BLOCK) {
                job.check()?;
                let rows = start..n_rows.min(start + BLOCK);
                bits::vectorized(
                    #[inline(always)]
                    || {
                        self.predict(weights, rows.clone(), &mut errors);
                        add(rows, &mut errors, &mut sums);
                    },
                );
            }
            Ok(sums)
        });
        let mut sums = vec![0.0; n_sums];
        for part in parts.collect::<Result<Vec<_>>>()? {
            add_scaled(&mut sums, &part, 1.0);
        }
        Ok(sums)
    }

    /// Adds to each of `sums` the product of its term with `factors`.
    #[inline(always)]
    pub fn add_products(&self, rows: Range<usize>, factors: &[f64], sums: &mut [f64]) {
        sums[0] += dot(factors, &[1.0f32; BLOCK]);
        for (sum, line) in sums[1..].iter_mut().zip(&self.lines) {
            *sum += dot(factors, &line[rows.clone()]);
        }
    }

    /// Adds the product of each two terms with `factors` to a lower triangle.
    #[inline(always)]
    pub fn add_moments(&self, rows: Range<usize>, factors: &[f64], lower: &mut [f64]) {
        self.add_products(rows.clone(), factors, &mut lower[..1]);
        let scaled = &mut [0.0; BLOCK][..rows.len()];
        for (term, line) in (1..).zip(&self.lines) {
            scaled.copy_from_slice(factors);
            multiply(scaled, &line[rows.clone()]);
            self.add_products(rows.clone(), scaled, &mut lower[triangle(term)..][..=term]);
        }
    }
}

/// The step that the Hessians and the last few steps suggest.
fn direction(gradient: &[f64], factors: &[Cholesky], history: &[(Vec<f64>, Vec<f64>)]) -> Vec<f64> {
    let (mut direction, mut shares) = (gradient.to_vec(), Vec::new());
    let useful = history
        .iter()
        .filter(|(moved, change)| dot(moved, change) > 0.0);
    for (moved, change) in useful.clone().rev() {
        shares.push(dot(moved, &direction) / dot(moved, change));
        add_scaled(&mut direction, change, -shares[shares.len() - 1]);
    }
    for (part, factor) in direction
        .chunks_exact_mut(gradient.len() / factors.len())
        .zip(factors)
    {
        factor.solve(part, 1);
    }
    for ((moved, change), share) in useful.zip(shares.iter().rev()) {
        let correction = share - dot(change, &direction) / dot(moved, change);
        add_scaled(&mut direction, moved, correction);
    }
    direction
}

/// The entries in the first rows of a lower triangle.
pub(super) fn triangle(n_rows: usize) -> usize {
    n_rows * (n_rows + 1) / 2
}

pub(super) fn factor(lower: &[f64], n_terms: usize) -> Result<Cholesky> {
    let mut factor = Cholesky::default();
    for term in 0..n_terms {
        factor.push(&lower[triangle(term)..][..=term])?;
    }
    Ok(factor)
}

#[inline(always)]
pub(super) fn multiply<T: Copy + Into<f64>>(values: &mut [f64], factors: &[T]) {
    (values.iter_mut().zip(factors)).for_each(|(value, &factor)| *value *= factor.into());
}

/// Over the length of `left`. Sixteen running sums vectorise, and are the same at every width.
#[inline(always)]
pub(super) fn dot<T: Copy + Into<f64>>(left: &[f64], right: &[T]) -> f64 {
    let ((lefts, left_rest), (rights, right_rest)) = (
        left.as_chunks::<16>(),
        right[..left.len()].as_chunks::<16>(),
    );
    let mut sums = [0.0; 16];
    for (left, right) in lefts.iter().zip(rights) {
        for lane in 0..16 {
            sums[lane] += left[lane] * right[lane].into();
        }
    }
    let mut rest = 0.0;
    for (left, &right) in left_rest.iter().zip(right_rest) {
        rest += left * right.into();
    }
    let quarters: [f64; 4] = std::array::from_fn(|lane| {
        (sums[lane] + sums[lane + 8]) + (sums[lane + 4] + sums[lane + 12])
    });
    (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]) + rest
}
