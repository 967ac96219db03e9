//! The final weights of some lines, on all rows.
//!
//! A search picks the lines whose weights chance has raised most. So each weight is shrunk by the
//! share of its evidence that the search alone could account for, as in Breiman's garrote (1995).

use rayon::prelude::*;

use super::gain::Scatter;
use super::loss::{Loss, Targets};
use super::newton::{BLOCK, Design, Prior, dot, triangle};
use crate::{Error, Job, Result, bits};

const TOLERANCE: f64 = 1e-10;
const MAX_TURNS: usize = 12;

pub struct Weighed {
    /// For each output, the intercept and then each line's weight.
    pub weights: Vec<f64>,
    /// For each line, the count of the rows in which it is above 0, and its mean.
    pub supports: Vec<f64>,
    pub means: Vec<f64>,
    /// Of each two lines, row by row.
    pub covariances: Vec<f64>,
}

/// `lines` holds each line's value in each row. Its weight keeps its one of `signs`, unless that is
/// 0, and `doubts` is the square of the z-score that a search would give it by chance.
pub fn weigh_lines(
    lines: &[&[f32]],
    signs: &[i8],
    doubts: &[f64],
    targets: Targets<'_>,
    job: &Job,
) -> Result<Weighed> {
    let n_rows = targets.values.len();
    targets.check(n_rows)?;
    if lines.iter().any(|line| line.len() != n_rows)
        || [signs.len(), doubts.len()] != [lines.len(); 2]
    {
        return Err(Error::Invalid("a line does not fit its table".into()));
    }
    let total: f64 = targets.counts.iter().sum();
    let described = lines.par_iter().map(|line| {
        let (support, mean, spread) = mean_and_spread(line, targets.counts, total);
        let is_trend = line.iter().any(|&value| 0.0 < value && value < 1.0);
        (
            (support, mean),
            Prior::new(targets.loss, if is_trend { spread.max(1e-3) } else { 0.5 }),
        )
    });
    let ((supports, means), priors): ((Vec<_>, Vec<_>), _) = described.unzip();
    let mut design = Design {
        targets,
        lines: lines.to_vec(),
        priors,
        dispersion: 1.0,
    };
    let (n_terms, n_outputs) = (design.n_terms(), targets.loss.n_outputs());
    let mut weights = vec![0.0; n_terms * n_outputs];
    (weights
        .iter_mut()
        .step_by(n_terms)
        .zip(intercepts(&targets)))
    .for_each(|(first, own)| *first = own);
    // The penalty and the noise depend on each other. Few rows take several turns to settle them.
    for _ in 0..MAX_TURNS {
        weights = design.fit(weights, 1e-2, job)?.weights;
        let before = design.dispersion;
        design.dispersion = Scatter::new(&design, &weights, job)?.dispersion;
        if !targets.loss.is_quantity() || (design.dispersion / before - 1.0).abs() < 0.05 {
            break;
        }
    }
    shrink(&mut design, &weights, doubts, job)?;
    let mut weights = within_signs(&design, weights, signs, job)?;
    if n_outputs > 1 {
        for term in 0..n_terms {
            let mean = weights[term..].iter().step_by(n_terms).sum::<f64>() / n_outputs as f64;
            weights[term..]
                .iter_mut()
                .step_by(n_terms)
                .for_each(|weight| *weight -= mean);
        }
    }
    let lower = design.moments(job)?;
    let covariance = |(a, b): (usize, usize)| {
        lower[triangle(a.max(b) + 1) + a.min(b) + 1] / total - means[a] * means[b]
    };
    let pairs = (0..lines.len()).flat_map(|a| (0..lines.len()).map(move |b| (a, b)));
    let covariances = pairs.map(covariance).collect();
    Ok(Weighed {
        weights,
        supports,
        means,
        covariances,
    })
}

/// Stiffens the prior of each line whose evidence is little more than its doubt.
fn shrink(design: &mut Design<'_>, weights: &[f64], doubts: &[f64], job: &Job) -> Result<()> {
    let (n_terms, factors) = (design.n_terms(), design.factors_at(weights, job)?);
    for (term, (prior, doubt)) in (1..).zip(design.priors.iter_mut().zip(doubts)) {
        let (mut evidence, mut precision) = (0.0, 0.0);
        for (factor, weights) in factors.iter().zip(weights.chunks_exact(n_terms)) {
            let mut unit = vec![0.0; n_terms];
            unit[term] = 1.0;
            factor.solve_lower(&mut unit, 1);
            let own = 1.0 / (dot(&unit, &unit) * design.dispersion);
            evidence += own * weights[term] * weights[term];
            precision += own / factors.len() as f64;
        }
        prior.extra = precision * doubt / evidence.max(1.0);
    }
    Ok(())
}

/// The best weights that keep their signs, by an active set (Lawson and Hanson 1974).
fn within_signs(design: &Design<'_>, start: Vec<f64>, signs: &[i8], job: &Job) -> Result<Vec<f64>> {
    let mut weights = design.fit(start, TOLERANCE, job)?.weights;
    let mut is_held = vec![false; signs.len()];
    let wrongness = |weights: &[f64], line: usize| -f64::from(signs[line]) * weights[line + 1];
    while let Some(worst) = (0..signs.len())
        .filter(|&line| !is_held[line] && wrongness(&weights, line) > 0.0)
        .max_by(|&a, &b| wrongness(&weights, a).total_cmp(&wrongness(&weights, b)))
    {
        is_held[worst] = true;
        let free = Vec::from_iter((0..signs.len()).filter(|&line| !is_held[line]));
        let smaller = Design {
            lines: free.iter().map(|&line| design.lines[line]).collect(),
            priors: free.iter().map(|&line| design.priors[line]).collect(),
            ..*design
        };
        let terms = Vec::from_iter([0].into_iter().chain(free.iter().map(|line| line + 1)));
        let fitted = smaller.fit(
            terms.iter().map(|&term| weights[term]).collect(),
            TOLERANCE,
            job,
        )?;
        weights.fill(0.0);
        (terms.iter().zip(fitted.weights)).for_each(|(&term, weight)| weights[term] = weight);
    }
    Ok(weights)
}

/// Where the fit of a model with no line starts.
pub(super) fn intercepts(targets: &Targets<'_>) -> Vec<f64> {
    let total: f64 = targets.weights.iter().sum();
    let mean = dot(targets.values, targets.weights) / total;
    match targets.loss {
        Loss::Squared => vec![mean],
        Loss::Logistic => vec![libm::log(mean.max(1e-12) / (1.0 - mean).max(1e-12))],
        Loss::Poisson => {
            let spans = targets
                .offsets
                .iter()
                .zip(targets.weights)
                .map(|(&at, weight)| libm::exp(at) * weight);
            let span = if targets.offsets.is_empty() {
                1.0
            } else {
                spans.sum::<f64>() / total
            };
            vec![libm::log(mean.max(1e-300) / span)]
        }
        Loss::Multinomial(n_classes) => {
            let mut sizes = vec![0.1; n_classes];
            (targets.values.iter().zip(targets.weights))
                .for_each(|(&class, weight)| sizes[class as usize] += weight);
            sizes
                .iter()
                .map(|size| libm::log(size * n_classes as f64 / total))
                .collect()
        }
    }
}

/// The count of the rows in which a line is above 0, and its mean and standard deviation.
pub(super) fn mean_and_spread(values: &[f32], counts: &[f64], total: f64) -> (f64, f64, f64) {
    let mut sums = [0.0; 3];
    for (values, counts) in values.chunks(BLOCK).zip(counts.chunks(BLOCK)) {
        bits::vectorized(
            #[inline(always)]
            || {
                let (mut are_met, mut squares) = ([0.0f32; BLOCK], [0.0f32; BLOCK]);
                for (row, &value) in values.iter().enumerate() {
                    (are_met[row], squares[row]) = (f32::from(value > 0.0), value * value);
                }
                for (sum, factors) in sums.iter_mut().zip([&are_met[..], values, &squares[..]]) {
                    *sum += dot(counts, factors);
                }
            },
        );
    }
    let mean = sums[1] / total;
    (
        sums[0],
        mean,
        (sums[2] / total - mean * mean).max(0.0).sqrt(),
    )
}
