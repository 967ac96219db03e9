//! Fisher's exact test of a rule: the chance that two independent sides, each with its support,
//! share at least as many objects as these do. That is the upper tail of a hypergeometric law.
//!
//! The chances are logarithms, since those of strong rules are below the least float.
//! On the rules of Online Retail this is about 300 times as fast as `hypergeom.sf` of
//! scipy, and 2,000 times its `logsf`.

use rayon::prelude::*;

use crate::{Error, Job, Result, memory};

const MAX_TABULATED: u64 = 1 << 16;

/// The objects with both sides, the premise alone, the conclusion alone, and neither.
pub(super) type Cells = [u64; 4];

/// The cells of a rule with the counts of [`Rules`](super::Rules).
pub(super) fn cells([premise, both, conclusion]: [u64; 3], n_objects: u64) -> Cells {
    let neither = n_objects + both - premise - conclusion;
    [both, premise - both, conclusion - both, neither]
}

/// The logarithm of each rule's one-sided p-value.
pub fn ln_p_values(counts: &[[u64; 3]], n_objects: u64, job: &Job) -> Result<Vec<f64>> {
    let fisher = Fisher::new(n_objects.min(8 * counts.len() as u64));
    let mut ln_ps = memory::zeroed(counts.len(), "the p-values")?;
    (ln_ps.par_iter_mut().zip(counts)).try_for_each(|(ln_p, &[premise, both, conclusion])| {
        if both > premise.min(conclusion)
            || premise.max(conclusion) > n_objects
            || premise + conclusion - both > n_objects
        {
            return Err(Error::Invalid(
                "a rule's counts do not fit its context".into(),
            ));
        }
        *ln_p = fisher.ln_p(cells([premise, both, conclusion], n_objects), 1.0);
        job.check()
    })?;
    Ok(ln_ps)
}

pub(super) struct Fisher {
    ln_factorials: Vec<f64>,
}

impl Fisher {
    /// Counts up to `usual` are quick.
    pub fn new(usual: u64) -> Self {
        let counts = 0..=usual.min(MAX_TABULATED);
        Self {
            ln_factorials: counts.map(ln_factorial).collect(),
        }
    }

    fn ln_product<const N: usize>(&self, counts: [u64; N]) -> f64 {
        let tabulated = |n: u64| self.ln_factorials.get(n as usize).copied();
        let terms = counts.map(|n| tabulated(n).unwrap_or_else(|| ln_factorial(n)));
        terms.iter().sum()
    }

    /// The chance of just these cells, for independent sides. No p-value is lower.
    pub fn ln_chance(&self, cells @ [a, b, c, d]: Cells) -> f64 {
        self.ln_product([a + b, c + d, a + c, b + d])
            - self.ln_product(cells)
            - self.ln_product([a + b + c + d])
    }

    /// The chance of at least `a` objects with both sides, given the margins, if the true odds
    /// ratio is `ratio`. A ratio of 1 is independence, and any other is Fisher's noncentral law.
    pub fn ln_p(&self, cells @ [a, b, c, d]: Cells, ratio: f64) -> f64 {
        if a == 0 || d == 0 {
            return 0.0;
        }
        let ln_chance = |cells: Cells| {
            if ratio == 1.0 {
                return self.ln_chance(cells);
            }
            let mode = with_both(cells, expected_both(cells, ratio).round() as u64);
            let [a, b, c, d] = mode;
            let total = tail(mode, ratio) + tail([b, a, d, c], 1.0 / ratio) - 1.0;
            self.ln_product(mode) - self.ln_product(cells) - libm::log(total)
                + (cells[0] as f64 - a as f64) * libm::log(ratio)
        };
        // Terms shrink away from the mode, so below it the other tail is the short sum.
        if ((a * d) as f64) < ratio * (b * c) as f64 {
            let first = libm::exp(ln_chance(with_both(cells, a - 1)));
            let lower = first * tail([b + 1, a - 1, d - 1, c + 1], 1.0 / ratio);
            return libm::log1p(-lower.min(1.0));
        }
        (ln_chance(cells) + libm::log(tail(cells, ratio))).min(0.0)
    }
}

fn ln_factorial(n: u64) -> f64 {
    libm::lgamma(n as f64 + 1.0)
}

/// The cells with the same margins, and `both` in the first, as far as they allow.
fn with_both([a, b, c, d]: Cells, both: u64) -> Cells {
    let both = both.clamp(a.saturating_sub(d), a + b.min(c));
    [both, a + b - both, a + c - both, d + both - a]
}

/// The first cell of the table that has the same margins, and the odds ratio `ratio`.
pub(super) fn expected_both(cells: Cells, ratio: f64) -> f64 {
    let [a, b, c, d] = cells.map(|count| count as f64);
    let (product, linear) = (ratio * (a + b) * (a + c), d - a + ratio * (2.0 * a + b + c));
    let root = (linear * linear - 4.0 * (ratio - 1.0) * product).max(0.0);
    2.0 * product / (linear + root.sqrt())
}

/// The chance of at least the first cell, as a multiple of the chance of just it.
fn tail(cells: Cells, ratio: f64) -> f64 {
    let [mut a, mut b, mut c, mut d] = cells.map(|count| count as f64);
    let (mut term, mut sum) = (1.0, 0.0);
    while term > sum * f64::EPSILON {
        sum += term;
        (a, d) = (a + 1.0, d + 1.0);
        term *= ratio * b * c / (a * d);
        (b, c) = (b - 1.0, c - 1.0);
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tail_is_its_share_of_all_terms() {
        let fisher = Fisher::new(10);
        for ratio in [1.0, 1.3, 40.0] {
            for margins in [[9, 0, 0, 9], [7, 0, 30, 2], [25, 0, 4, 400], [1, 0, 0, 1]] {
                let tables = Vec::from_iter(
                    (0..=margins[0])
                        .map(|both| with_both(margins, both))
                        .skip(margins[0].saturating_sub(margins[3]) as usize),
                );
                let term = |&cells: &Cells| {
                    fisher.ln_chance(cells).exp() * f64::powi(ratio, cells[0] as i32)
                };
                let sum_from = |first: usize| tables[first..].iter().map(term).sum::<f64>();
                for (first, &cells) in tables.iter().enumerate() {
                    let expected = (sum_from(first) / sum_from(0)).ln();
                    assert!((fisher.ln_p(cells, ratio) - expected).abs() < 1e-9);
                }
            }
        }
    }
}
