//! The quality of a subgroup under a treatment: `size^a × (its effect − the table's effect)`.
//!
//! An effect is the mean among the treated less that among the others. The size is
//! `treated × others / both`, by weight, as a share of the table's. So a group counts for little
//! if one arm is nearly empty, and with even arms its size is its share of the rows.

use super::quality::{Shape, rounded};
use super::sample::Sample;
use crate::conditions::objective::{Grid, Lanes, Objective, add};
use crate::{Result, memory};

/// A row's statistics are `[wy, w, count, wy²]`, and the same again if it is treated.
pub(super) struct Effect {
    statistics: Vec<Lanes>,
    total: [Arm; 2],
    shape: Shape,
    effective_size: f64,
}

#[derive(Clone, Copy)]
struct Arm {
    weight: f64,
    count: f64,
    mean: f64,
    variance: f64,
}

#[inline(always)]
fn arms(sums: &[Lanes]) -> [Arm; 2] {
    let others: Lanes = std::array::from_fn(|lane| sums[0][lane] - sums[1][lane]);
    [others, sums[1]].map(|[sum, weight, count, squares]| Arm {
        weight,
        count,
        mean: sum / weight,
        variance: squares / weight - (sum / weight).powi(2),
    })
}

#[inline(always)]
fn size([others, treated]: [Arm; 2]) -> f64 {
    others.weight * treated.weight / (others.weight + treated.weight)
}

impl Effect {
    pub fn new(sample: Sample<'_>, shape: Shape) -> Result<Self> {
        let mean = sample.mean();
        let exact = |row: usize| {
            let (y, weight) = (sample.values[row] - mean, sample.weights[row]);
            [weight * y, weight, sample.counts[row], weight * y * y]
        };
        let rows = 0..sample.values.len();
        let grids: [Grid; 4] = std::array::from_fn(|lane| {
            Grid::for_total(rows.clone().map(|row| exact(row)[lane].abs()).sum())
        });
        let mut statistics: Vec<Lanes> = memory::zeroed(2 * rows.len(), "the target")?;
        let mut total = [Lanes::default(); 2];
        for (row, pair) in statistics.chunks_mut(2).enumerate() {
            pair[0] = std::array::from_fn(|lane| grids[lane].round(exact(row)[lane]));
            pair[0][1] = pair[0][1].max(grids[1].step());
            if sample.levels[row] == 1 {
                pair[1] = pair[0];
            }
            add(&mut total, pair);
        }
        Ok(Self {
            statistics,
            total: arms(&total),
            shape,
            effective_size: sample.effective_size(),
        })
    }

    /// The group's share of the size and its distance from the table's effect, if it may be listed.
    #[inline(always)]
    fn measure(&self, sums: &[Lanes], is_cautious: bool) -> Option<(f64, f64)> {
        let (own, all) = (arms(sums), self.total);
        let least = self.shape.min_rest.max(2.0);
        let is_filled = |arm: usize| (least..=all[arm].count - least).contains(&own[arm].count);
        if sums[0][2] < self.shape.min_support || !is_filled(0) || !is_filled(1) {
            return None;
        }
        let mut difference = (own[1].mean - own[0].mean) - (all[1].mean - all[0].mean);
        if self.shape.is_two_sided {
            difference = difference.abs();
        }
        if is_cautious {
            let error = |arm: usize| own[arm].variance.max(all[arm].variance) / own[arm].weight;
            difference /= ((error(0) + error(1)) * size(own)).max(1e-200).sqrt();
        }
        Some((size(own) / size(all), difference))
    }

    /// About the log-likelihood that the group gains.
    pub fn evidence(&self, sums: &[Lanes]) -> f64 {
        let Some((share, difference)) = self.measure(sums, true).filter(|&(_, by)| by > 0.0) else {
            return f64::NEG_INFINITY;
        };
        let weight = self.total[0].weight + self.total[1].weight;
        let size = size(self.total) * self.effective_size / weight;
        size * share / (1.0 - share) * difference * difference / 2.0
    }
}

impl Objective for Effect {
    fn width(&self) -> usize {
        2
    }

    fn statistics(&self) -> &[Lanes] {
        &self.statistics
    }

    #[inline(always)]
    fn score(&self, sums: &[Lanes]) -> f64 {
        match self.measure(sums, self.shape.is_cautious) {
            Some((share, difference)) => rounded(self.shape.power(share) * difference),
            None => f64::NEG_INFINITY,
        }
    }
}
