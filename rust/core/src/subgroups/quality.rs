//! The quality of a subgroup: `(its share of the weight)^a × (its mean − the table's mean)`
//! (Klösgen 1996).

use super::sample::Sample;
use crate::conditions::objective::{Grid, Lanes, Objective, add};
use crate::{Result, memory};

/// The options of a quality.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// `a`.
    pub exponent: f64,
    /// The fewest rows that a subgroup holds, and the fewest that it leaves out.
    pub min_support: f64,
    pub min_rest: f64,
    /// Whether an effect may differ either way.
    pub is_two_sided: bool,
    /// Whether to mark down the groups that chance gives easily, such as a few rows of a rare class.
    /// They would crowd the real ones out of a search.
    pub is_cautious: bool,
}

impl Shape {
    #[inline(always)]
    pub fn power(&self, share: f64) -> f64 {
        match self.exponent {
            1.0 => share,
            0.5 => share.sqrt(),
            exponent => libm::pow(share, exponent),
        }
    }
}

/// A score cut to 32 bits, so that equal qualities tie whatever the arithmetic that gave them.
#[inline(always)]
pub(super) fn rounded(score: f64) -> f64 {
    f64::from_bits((score.to_bits() + (1 << 19)) >> 20 << 20)
}

/// An object's statistics are its weighted target, its weight and its count.
pub(super) struct Quality {
    statistics: Vec<Lanes>,
    total: Lanes,
    pub shape: Shape,
    /// At least the most by which an object's target is above the mean.
    pub max_deviation: f64,
    /// The fewest objects that can make up the least support.
    pub min_objects: usize,
    variance: f64,
    /// The third central moment over the square of the second, if the shape is cautious.
    skew: f64,
    effective_size: f64,
}

impl Quality {
    pub fn new(sample: Sample<'_>, shape: Shape) -> Result<Self> {
        let (target, mean) = (sample.values, sample.mean());
        let total_weight: f64 = sample.weights.iter().sum();
        let weighted = || target.iter().zip(sample.weights);
        let moment = |power| {
            weighted()
                .map(|(y, w)| w * (y - mean).powi(power))
                .sum::<f64>()
                / total_weight
        };
        // Measured from one of its own values, a target loses no digits, and whole numbers stay whole.
        let distance = |y: &f64| (y - mean).abs();
        let origin = (target.iter().copied()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let origin = origin.unwrap_or(0.0);
        let for_target = Grid::for_total(weighted().map(|(y, w)| (y - origin).abs() * w).sum());
        let for_weights = Grid::for_total(total_weight);
        let for_counts = Grid::for_total(sample.counts.iter().sum());
        let mut statistics: Vec<Lanes> = memory::zeroed(target.len(), "the target")?;
        let mut total = [Lanes::default()];
        for ((row, (y, &weight)), &count) in
            statistics.iter_mut().zip(weighted()).zip(sample.counts)
        {
            let weight = for_weights.round(weight).max(for_weights.step());
            // Rounded twice, so that a weight of 3 gives exactly three times what 1 gives.
            let value = match weight == weight as u64 as f64 {
                true => for_target.round(y - origin),
                false => y - origin,
            };
            *row = [
                for_target.round(value * weight),
                weight,
                for_counts.round(count),
                0.0,
            ];
            add(&mut total, &[*row]);
        }
        let most = sample.counts.iter().copied().fold(0.0, f64::max);
        let variance = if shape.is_cautious { moment(2) } else { 0.0 };
        let mut quality = Self {
            max_deviation: 0.0,
            statistics,
            total: total[0],
            shape,
            min_objects: ((shape.min_support / most).ceil() as usize).max(1),
            variance,
            skew: if variance > 0.0 {
                (moment(3) / variance / variance).max(0.0)
            } else {
                0.0
            },
            effective_size: sample.effective_size(),
        };
        let deviation = |object| quality.excess(object) * quality.total[1] / quality.weight(object);
        quality.max_deviation = (0..target.len())
            .map(deviation)
            .fold(f64::MIN_POSITIVE, f64::max);
        Ok(quality)
    }

    pub fn n_objects(&self) -> usize {
        self.statistics.len()
    }

    pub fn total_weight(&self) -> f64 {
        self.total[1]
    }

    /// At least what an object adds to the share-weighted excess of a subgroup over the mean.
    pub fn excess(&self, object: usize) -> f64 {
        let [value, weight, ..] = self.statistics[object];
        let expected = self.total[0] / self.total[1] * weight;
        (value - expected + 1e-12 * (value.abs() + expected.abs())) / self.total[1]
    }

    pub fn weight(&self, object: usize) -> f64 {
        self.statistics[object][1]
    }

    /// Whether the objects have only two different statistics, as with a class and no weights.
    pub fn has_two_values(&self) -> bool {
        let mut others = self
            .statistics
            .iter()
            .filter(|&row| *row != self.statistics[0]);
        others
            .next()
            .is_none_or(|second| others.all(|row| row == second))
    }

    /// The group's share of the weight and its distance from the table's mean, if it may be listed.
    #[inline(always)]
    fn measure(&self, [value, weight, count, _]: Lanes) -> Option<(f64, f64)> {
        if count < self.shape.min_support || self.total[2] - count < self.shape.min_rest {
            return None;
        }
        // For whole numbers this is exact, so a subgroup at the table's mean gets exactly 0.
        let excess = value * self.total[1] - self.total[0] * weight;
        let mut difference = excess / (weight * self.total[1]);
        // Bennett's bound for a Poisson sum of the same skew, over that for a normal one. It is
        // below 1, so the bounds of the exact search still hold.
        let u = difference * self.skew;
        if u > 1e-3 {
            difference *= (2.0 * ((1.0 + u) * libm::log1p(u) - u)).sqrt() / u;
        }
        Some((weight / self.total[1], difference))
    }

    /// About the log-likelihood that the group gains. The shape must be cautious.
    pub fn evidence(&self, sums: &[Lanes]) -> f64 {
        let Some((share, difference)) = self.measure(sums[0]).filter(|&(_, by)| by > 0.0) else {
            return f64::NEG_INFINITY;
        };
        let explained = share / (1.0 - share) * difference * difference / self.variance;
        -self.effective_size / 2.0 * libm::log1p(-explained.min(1.0 - 1e-12))
    }
}

impl Objective for Quality {
    fn width(&self) -> usize {
        1
    }

    fn statistics(&self) -> &[Lanes] {
        &self.statistics
    }

    #[inline(always)]
    fn score(&self, sums: &[Lanes]) -> f64 {
        match self.measure(sums[0]) {
            Some((share, difference)) => rounded(self.shape.power(share) * difference),
            None => f64::NEG_INFINITY,
        }
    }
}
