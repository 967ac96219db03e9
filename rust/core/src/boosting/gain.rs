//! What a new line would add to a model whose weights are then all refitted: the orthogonal
//! objective of Yang, Le Bodic, Kamp and Boley (2024).
//!
//! With gradients `g`, Hessian `H` and the present lines `Z`, the line `q` gains
//!
//! ```text
//! (gᵀq)² / (qᵀHq − qᵀHZ (ZᵀHZ)⁻¹ ZᵀHq + λ) / 2
//! ```
//!
//! Each row carries its part of `HZ L⁻ᵀ`, for the Cholesky factor `L` of the middle matrix. What the
//! present lines explain is then a sum of squares of sums over `q`. Several classes share that, as
//! a share of their mean Hessian. Where the rows of `q` scatter more than the others, as they do
//! around an outlier, the gain shrinks in proportion.

use std::ops::Range;

use rayon::prelude::*;

use super::loss::{Errors, Loss};
use super::newton::{BLOCK, Design, Prior, dot, factor, multiply, triangle};
use crate::conditions::objective::{Grid, Lanes, Objective};
use crate::{Job, Result, bits, memory};

const WHAT: &str = "the gradients";
const HESSIAN: usize = 0;
pub(super) const COUNT: usize = 1;
const NOISE: usize = 2;
/// Each output's gradient follows, with several outputs each one's Hessian, and then the present terms.
const GRADIENTS: usize = 3;

pub(super) struct OrthogonalGain {
    statistics: Vec<Lanes>,
    pub scorer: Scorer,
}

/// The gain of a line, from the sums of its rows' statistics.
#[derive(Clone, Copy)]
pub(super) struct Scorer {
    pub width: usize,
    n_outputs: usize,
    /// Where the numbers for the present terms start.
    first_term: usize,
    totals: [f64; GRADIENTS + 1],
    /// The factor by which the numbers for the present terms were raised, to suit the grid.
    magnified: f64,
    grid: Grid,
    ridge: f64,
    dispersion: f64,
    /// The least count on each side of a line.
    min_support: f64,
}

/// How the errors of a model scatter.
pub(super) struct Scatter {
    /// The variance of the gradients, as a multiple of the Hessian.
    pub dispersion: f64,
    /// That multiple in the rows that tell the last line's weight, over the one in all rows.
    pub last_excess: f64,
}

/// Sets the first output's curvatures to the mean of all, and the losses to each row's variance.
/// Both are for one unit of the row's weight.
#[inline(always)]
fn pool_outputs(design: &Design<'_>, rows: Range<usize>, errors: &mut Errors, pooled: &mut [f64]) {
    let (targets, n_rows) = (&design.targets, rows.len());
    pooled.fill(0.0);
    for curvatures in errors.curvatures.chunks_exact(n_rows) {
        crate::cholesky::add_scaled(pooled, curvatures, 1.0 / targets.loss.n_outputs() as f64);
    }
    let (weights, counts) = (&targets.weights[rows.clone()], &targets.counts[rows]);
    let (residuals, variances) = (&errors.residuals[..n_rows], &mut errors.losses[..n_rows]);
    for row in 0..n_rows {
        let square = residuals[row] * residuals[row];
        let variance = if targets.loss.is_quantity() {
            square
        } else {
            pooled[row]
        };
        variances[row] = variance * (weights[row] / counts[row]);
    }
}

impl Scatter {
    pub fn new(design: &Design<'_>, weights: &[f64], job: &Job) -> Result<Self> {
        let sums = design.sum_over_blocks(
            weights,
            6,
            job,
            #[inline(always)]
            |rows, errors, sums| {
                let hessians = &mut [0.0; BLOCK][..rows.len()];
                pool_outputs(design, rows.clone(), errors, hessians);
                let last = design
                    .lines
                    .last()
                    .map_or(&[0.0; BLOCK][..], |line| &line[rows.clone()]);
                for (values, sums) in [hessians, &mut errors.losses]
                    .into_iter()
                    .zip(sums.chunks_mut(3))
                {
                    multiply(values, &design.targets.weights[rows.clone()]);
                    for sum in sums {
                        *sum += dot(values, &[1.0f32; BLOCK]);
                        multiply(values, last);
                    }
                }
            },
        )?;
        let (hessians, variances) = sums.split_at(3);
        let mean = hessians[1] / hessians[0];
        let centred = |sums: &[f64]| sums[2] - 2.0 * mean * sums[1] + mean * mean * sums[0];
        // The least value keeps rounding from passing for signal.
        let dispersion = (variances[0] / hessians[0]).max(1e-6);
        let excess = centred(variances) / centred(hessians) / dispersion;
        Ok(Self {
            dispersion,
            last_excess: excess.max(1.0),
        })
    }
}

impl OrthogonalGain {
    pub fn new(design: &Design<'_>, weights: &[f64], min_support: f64, job: &Job) -> Result<Self> {
        let (targets, n_terms) = (&design.targets, design.n_terms());
        let n_outputs = targets.loss.n_outputs();
        let mut sums = design.sum_over_blocks(
            weights,
            triangle(n_terms) + 3,
            job,
            #[inline(always)]
            |rows, errors, sums| {
                let hessians = &mut [0.0; BLOCK][..rows.len()];
                pool_outputs(design, rows.clone(), errors, hessians);
                let weights = &targets.weights[rows.clone()];
                multiply(hessians, weights);
                design.add_moments(rows.clone(), hessians, &mut sums[3..]);
                sums[0] += dot(&targets.counts[rows], &[1.0f32; BLOCK]);
                sums[1] += dot(&errors.losses, weights);
                sums[2] += dot(&errors.residuals[..weights.len()], weights);
            },
        )?;
        let mut lower = sums.split_off(3);
        let totals = [lower[0], sums[0], sums[1], sums[2]];
        (1..=n_terms).for_each(|term| lower[triangle(term) - 1] += 1e-7 * totals[HESSIAN] + 1e-12);
        let factor = factor(&lower, n_terms)?;
        let first_term = GRADIENTS + n_outputs * (1 + usize::from(n_outputs > 1));
        let scorer = Scorer {
            width: (first_term + n_terms).div_ceil(4),
            n_outputs,
            first_term,
            totals,
            magnified: totals[COUNT].sqrt(),
            grid: Grid::for_total(4.0 * totals[COUNT].max(totals[HESSIAN]).max(totals[NOISE])),
            ridge: Prior::new(targets.loss, 0.5).ridge * design.dispersion,
            dispersion: design.dispersion,
            min_support,
        };
        let mut statistics: Vec<Lanes> = memory::zeroed(targets.values.len() * scorer.width, WHAT)?;
        let blocks = statistics.par_chunks_mut(BLOCK * scorer.width).enumerate();
        let scratch = || (Errors::default(), Vec::new());
        blocks
            .with_min_len(4)
            .try_for_each_init(scratch, |(errors, lanes), (block, out)| {
                let rows = block * BLOCK..block * BLOCK + out.len() / scorer.width;
                bits::vectorized(
                    #[inline(always)]
                    || {
                        design.predict(weights, rows.clone(), errors);
                        scorer.fill(design, rows.clone(), errors, lanes);
                        factor.solve_lower(&mut lanes[first_term * rows.len()..], rows.len());
                        scorer.write(design, rows, lanes, out.as_flattened_mut());
                    },
                );
                job.check()
            })?;
        Ok(Self { statistics, scorer })
    }

    /// The objective for lines that are `values` times a rule.
    pub fn times(&self, values: &[f32]) -> Result<Self> {
        let scorer = self.scorer;
        let mut statistics: Vec<Lanes> = memory::zeroed(self.statistics.len(), WHAT)?;
        let rows = statistics
            .par_chunks_mut(scorer.width)
            .zip(self.statistics.par_chunks(scorer.width));
        rows.zip(values)
            .with_min_len(2048)
            .for_each(|((out, row), &value)| {
                let (out, value) = (out.as_flattened_mut(), f64::from(value));
                for (out, statistic) in out.iter_mut().zip(row.as_flattened()) {
                    *out = scorer.grid.round(statistic * value);
                }
                for lane in scorer.quadratic_lanes() {
                    out[lane] = scorer.grid.round(out[lane] * value);
                }
                out[COUNT] = row[0][COUNT];
            });
        Ok(Self { statistics, scorer })
    }
}

impl Scorer {
    /// The statistics of some rows for one unit of their weights, lane by lane.
    #[inline(always)]
    fn fill(
        self,
        design: &Design<'_>,
        rows: Range<usize>,
        errors: &mut Errors,
        lanes: &mut Vec<f64>,
    ) {
        let hessians = &mut [0.0; BLOCK][..rows.len()];
        pool_outputs(design, rows.clone(), errors, hessians);
        lanes.clear();
        for lane in [&*hessians, hessians, &errors.losses, &errors.residuals] {
            lanes.extend_from_slice(lane);
        }
        if let Loss::Multinomial(_) = design.targets.loss {
            lanes.extend_from_slice(&errors.curvatures);
        }
        hessians
            .iter_mut()
            .for_each(|hessian| *hessian *= self.magnified);
        lanes.extend_from_slice(hessians);
        for line in &design.lines {
            let start = lanes.len();
            lanes.extend_from_slice(hessians);
            multiply(&mut lanes[start..], &line[rows.clone()]);
        }
    }

    /// Weighs the statistics, and lays them out row by row.
    #[inline(always)]
    fn write(self, design: &Design<'_>, rows: Range<usize>, lanes: &mut [f64], out: &mut [f64]) {
        let weights = &design.targets.weights[rows.clone()];
        // Far coarser than the sums need, so that the last bits of a fit decide no tie.
        let coarse = Grid::for_total((1u64 << 16) as f64);
        for (lane, values) in lanes.chunks_exact_mut(rows.len()).enumerate() {
            for (value, weight) in values.iter_mut().zip(weights) {
                *value = self.grid.round(coarse.round(*value) * weight);
            }
            if lane == COUNT {
                for (value, &count) in values.iter_mut().zip(&design.targets.counts[rows.clone()]) {
                    *value = self.grid.round(count).max(self.grid.step());
                }
            }
            for (row, value) in out.chunks_exact_mut(4 * self.width).zip(values) {
                row[lane] = *value;
            }
        }
    }

    /// The statistics that grow with the square of a line's value.
    #[inline(always)]
    pub fn quadratic_lanes(self) -> impl Iterator<Item = usize> {
        [HESSIAN, NOISE]
            .into_iter()
            .chain(GRADIENTS + self.n_outputs..self.first_term)
    }

    pub fn n_outputs(self) -> usize {
        self.n_outputs
    }

    /// The step of one output's score that a set of rows asks for.
    pub fn pull(self, sums: &[f64], output: usize) -> f64 {
        let hessian = if self.n_outputs > 1 {
            GRADIENTS + self.n_outputs + output
        } else {
            HESSIAN
        };
        sums[GRADIENTS + output] / (sums[hessian] + self.ridge)
    }

    /// The log-likelihood that a line adds, if its weight has the `sign`. `spread` is as in `Prior`.
    #[inline(always)]
    pub fn gain(&self, sums: &[f64], sign: i8, is_trend: bool) -> f64 {
        let (hessian, count, n_outputs) = (sums[HESSIAN], sums[COUNT], self.n_outputs);
        let has_support =
            count.min(self.totals[COUNT] - count) >= self.min_support.max(1e-9) - 1e-10;
        let terms = &sums[self.first_term..];
        let explained =
            terms.iter().map(|sum| sum * sum).sum::<f64>() / (self.magnified * self.magnified);
        let unexplained = 1.0 - explained / hessian;
        if !(has_support && unexplained > 1e-5) {
            return f64::NEG_INFINITY;
        }
        if f64::from(sign) * sums[GRADIENTS] < 0.0 {
            return 0.0;
        }
        let ridge = if is_trend {
            self.ridge / 4.0
        } else {
            self.ridge
        };
        let gradients = &sums[GRADIENTS..][..n_outputs];
        if n_outputs > 1 {
            let hessians = &sums[GRADIENTS + n_outputs..][..n_outputs];
            let each = gradients
                .iter()
                .zip(hessians)
                .map(|(g, h)| g * g / (h * unexplained + ridge));
            // The gradients of k classes add up to 0, so one of them says nothing new.
            let share = (n_outputs - 1) as f64 / n_outputs as f64;
            return each.sum::<f64>() * share / (2.0 * self.dispersion);
        }
        let is_most = 2.0 * hessian > self.totals[HESSIAN] && !is_trend;
        let side = |lane: usize| {
            if is_most {
                self.totals[lane] - sums[lane]
            } else {
                sums[lane]
            }
        };
        let scatter = (side(NOISE) - side(GRADIENTS).powi(2) / side(HESSIAN)) / side(HESSIAN);
        gradients[0].powi(2)
            / (hessian * unexplained + ridge)
            / (2.0 * self.dispersion.max(scatter))
    }
}

impl Objective for OrthogonalGain {
    fn width(&self) -> usize {
        self.scorer.width
    }

    fn statistics(&self) -> &[Lanes] {
        &self.statistics
    }

    #[inline(always)]
    fn score(&self, sums: &[Lanes]) -> f64 {
        self.scorer.gain(sums.as_flattened(), 0, false)
    }
}
